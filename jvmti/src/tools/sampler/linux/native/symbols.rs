//! The names of one library's functions.

use std::io;
use std::ops::Range;

use object::elf::{self, Sym64};
use object::{NativeEndian, pod};

use super::demangle::{LONGEST_NAME, demangle};
use super::elf_file::ElfFile;
use super::image::{Image, LONGEST_TABLE};
use crate::hotspot::Copier;
use crate::profile::{FrameKind, NamedFrame};
use crate::tools::hash::QuickMap;

type Symbol = Sym64<NativeEndian>;

/// Symbols are read in pieces of this size, which spares touching memory for all of them.
const PIECE: usize = 2048 * size_of::<Symbol>();
/// If the names take more than this, they stay in the file. Few of the JVM's 3 MB are ever needed.
const MOST_COPIED: usize = 128 << 10;
/// How many addresses are remembered.
const MOST_PLACES: usize = 1 << 14;
/// Functions are grouped by stretches of code of this size, which is quicker than sorting them.
const STRETCH: usize = 2 << 10;

pub(super) struct Symbols {
    /// The frame of an address that is in no function.
    library: NamedFrame,
    functions: Functions,
    names: Names,
    /// By a function's start, and by each address that has been asked for.
    frames: QuickMap<u32, NamedFrame>,
    places: QuickMap<usize, NamedFrame>,
}

struct Functions {
    /// Where the code is in memory, and where it begins by the addresses in the file.
    code: Range<usize>,
    base: usize,
    /// For each stretch, the first in `all` of a chain of those that lie in it, if only in part.
    stretches: Vec<u32>,
    all: Vec<Function>,
}

/// Its bounds count from the start of the code.
struct Function {
    start: u32,
    end: u32,
    name: u32,
    /// The next in its chain. Past the end there is none.
    next: u32,
}

enum Names {
    Copied(Vec<u8>),
    InFile(Box<ElfFile>, Range<usize>),
}

impl Symbols {
    /// Without a file, as for the kernel's library or one that was deleted after its loading, they
    /// are those that it exports. Fails only for lack of a file descriptor.
    pub(super) fn read(pipe: &Copier, image: &Image) -> io::Result<Self> {
        let in_file = ElfFile::with_symbols(pipe, image)?.and_then(|file| in_file(file, image));
        let (functions, names) = in_file.unwrap_or_else(|| {
            let (symbols, names) = image.exports(pipe).unwrap_or_default();
            let mut functions = Functions::new(image);
            functions.add(&symbols);
            (functions, Names::Copied(names))
        });
        let path = &image.entry.path;
        let program = if path.as_os_str().is_empty() { std::env::current_exe().ok() } else { None };
        let name = program.as_ref().unwrap_or(path).file_name().unwrap_or("program".as_ref());
        let library = NamedFrame::new(FrameKind::Library, name.to_string_lossy());
        Ok(Self {
            library,
            functions,
            names,
            frames: QuickMap::default(),
            places: QuickMap::default(),
        })
    }

    pub(super) fn frame(&mut self, address: usize) -> NamedFrame {
        if let Some(known) = self.places.get(&address) {
            return known.clone();
        }
        if self.places.len() == MOST_PLACES {
            self.places.clear();
        }
        let frame = self.find(address);
        self.places.entry(address).or_insert(frame).clone()
    }

    /// An address past a function's end is in one that has no symbol, and gets the library's name.
    fn find(&mut self, address: usize) -> NamedFrame {
        let mut aliases = self.functions.at(address).peekable();
        let Some(first) = aliases.peek() else { return self.library.clone() };
        let frame = self.frames.entry(first.start).or_insert_with(|| {
            // The shortest is the one that people know: `malloc`, not `__GI___libc_malloc`.
            let names = aliases.take(16).filter_map(|alias| self.names.get(alias.name as usize));
            match names.min_by_key(String::len) {
                Some(name) => NamedFrame::new(FrameKind::Native, demangle(&name)),
                None => self.library.clone(),
            }
        });
        frame.clone()
    }
}

fn in_file(file: ElfFile, image: &Image) -> Option<(Functions, Names)> {
    let (symbols, names) = file.symbol_table().filter(|(all, _)| all.len() <= LONGEST_TABLE)?;
    let mut functions = Functions::new(image);
    for start in symbols.clone().step_by(PIECE) {
        functions.add(&file.read(start..symbols.end.min(start.saturating_add(PIECE)))?);
    }
    if names.len() <= MOST_COPIED {
        return Some((functions, Names::Copied(file.read(names)?)));
    }
    Some((functions, Names::InFile(Box::new(file), names)))
}

impl Functions {
    fn new(image: &Image) -> Self {
        let Range { start, end } = image.code;
        let code = start..end.min(start + u32::MAX as usize);
        let stretches = vec![u32::MAX; code.len().div_ceil(STRETCH)];
        Self { code, base: start.wrapping_sub(image.entry.bias), stretches, all: Vec::new() }
    }

    fn add(&mut self, table: &[u8]) {
        let symbols = pod::slice_from_bytes::<Symbol>(table, table.len() / size_of::<Symbol>());
        let len = self.code.len();
        for symbol in
            symbols.unwrap_or_default().0.iter().filter(|it| it.st_type() == elf::STT_FUNC)
        {
            let start = (symbol.st_value.get(NativeEndian) as usize).wrapping_sub(self.base);
            let end = start.saturating_add(symbol.st_size.get(NativeEndian) as usize);
            if start < end && end <= len && symbol.st_shndx.get(NativeEndian) != elf::SHN_UNDEF {
                let name = symbol.st_name.get(NativeEndian);
                for stretch in &mut self.stretches[start / STRETCH..end.div_ceil(STRETCH)] {
                    let next = std::mem::replace(stretch, self.all.len() as u32);
                    self.all.push(Function { start: start as u32, end: end as u32, name, next });
                }
            }
        }
    }

    fn at(&self, address: usize) -> impl Iterator<Item = &Function> {
        let offset = address.wrapping_sub(self.code.start);
        let first = self.stretches.get(offset / STRETCH).and_then(|&it| self.all.get(it as usize));
        let near = std::iter::successors(first, |it| self.all.get(it.next as usize));
        near.filter(move |it| it.start as usize <= offset && offset < it.end as usize)
    }
}

impl Names {
    fn get(&self, offset: usize) -> Option<String> {
        let text = |bytes: &[u8]| {
            // A version follows the `@`.
            let name =
                bytes[..bytes.len().min(LONGEST_NAME)].split(|byte| b"\0@".contains(byte)).next();
            Some(String::from_utf8_lossy(name.filter(|name| !name.is_empty())?).into_owned())
        };
        match self {
            Self::Copied(all) => text(all.get(offset..)?),
            Self::InFile(file, all) => {
                let start = all.start.checked_add(offset)?;
                text(&file.read(start..all.end.min(start.saturating_add(LONGEST_NAME)))?)
            }
        }
    }
}
