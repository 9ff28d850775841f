//! The names of one library's functions.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use object::elf::{self, Sym64};
use object::{NativeEndian, pod};

use super::demangle::{LONGEST_NAME, demangle};
use super::elf_file::ElfFile;
use super::image::{Image, LONGEST_TABLE};
use super::pipe::Pipe;
use crate::profile::{FrameKind, NamedFrame};

type Symbol = Sym64<NativeEndian>;

/// Symbols are read in pieces of this size, which spares touching memory for all of them.
const PIECE: usize = 2048 * size_of::<Symbol>();
/// If the names take more than this, they stay in the file. Few of the JVM's 3 MB are ever needed.
const MOST_COPIED: usize = 128 << 10;

pub(super) struct Symbols {
    /// The frame of an address that is in no function.
    library: NamedFrame,
    /// The address from which the functions count.
    base: usize,
    /// In the order of their starts.
    functions: Vec<Function>,
    names: Names,
    /// By a function's start.
    frames: HashMap<u32, NamedFrame>,
}

struct Function {
    start: u32,
    size: u32,
    name: u32,
}

enum Names {
    Copied(Vec<u8>),
    InFile(Box<ElfFile>, Range<usize>),
}

impl Symbols {
    /// Without a file, as for the kernel's library or one that was deleted after its loading, they
    /// are those that it exports. Fails only for lack of a file descriptor.
    pub(super) fn read(pipe: &Pipe, image: &Image) -> io::Result<Self> {
        let in_file = ElfFile::with_symbols(pipe, image)?.and_then(|file| in_file(file, image));
        let (mut functions, names) = in_file.unwrap_or_else(|| {
            let (symbols, names) = image.exports(pipe).unwrap_or_default();
            (functions(&symbols, image).collect(), Names::Copied(names))
        });
        functions.sort_unstable_by_key(|function| function.start);
        let path = &image.entry.path;
        let program = if path.as_os_str().is_empty() { std::env::current_exe().ok() } else { None };
        let name = program.as_ref().unwrap_or(path).file_name().unwrap_or("program".as_ref());
        let library = NamedFrame::new(FrameKind::Library, name.to_string_lossy());
        Ok(Self { library, base: image.code.start, functions, names, frames: HashMap::new() })
    }

    pub(super) fn frame(&mut self, address: usize) -> NamedFrame {
        self.function(address).unwrap_or_else(|| self.library.clone())
    }

    fn function(&mut self, address: usize) -> Option<NamedFrame> {
        let offset = u32::try_from(address - self.base).ok()?;
        let before = &self.functions[..self.functions.partition_point(|it| it.start <= offset)];
        let start = before.last()?.start;
        // Past a function's end is one that has no symbol, and the nearest name would be wrong.
        let aliases = before.iter().rev().take_while(|it| it.start == start);
        let mut aliases = aliases.filter(|it| offset - start < it.size).peekable();
        aliases.peek()?;
        let frame = self.frames.entry(start).or_insert_with(|| {
            // The shortest is the one that people know: `malloc`, not `__GI___libc_malloc`.
            let names = aliases.take(16).filter_map(|alias| self.names.get(alias.name as usize));
            match names.min_by_key(String::len) {
                Some(name) => NamedFrame::new(FrameKind::Native, demangle(&name)),
                None => self.library.clone(),
            }
        });
        Some(frame.clone())
    }
}

fn in_file(file: ElfFile, image: &Image) -> Option<(Vec<Function>, Names)> {
    let (symbols, names) = file.symbol_table().filter(|(all, _)| all.len() <= LONGEST_TABLE)?;
    let mut all = Vec::with_capacity(symbols.len() / size_of::<Symbol>());
    for start in symbols.clone().step_by(PIECE) {
        all.extend(functions(
            &file.read(start..symbols.end.min(start.saturating_add(PIECE)))?,
            image,
        ));
    }
    if names.len() <= MOST_COPIED {
        return Some((all, Names::Copied(file.read(names)?)));
    }
    Some((all, Names::InFile(Box::new(file), names)))
}

fn functions(table: &[u8], image: &Image) -> impl Iterator<Item = Function> {
    let symbols = pod::slice_from_bytes::<Symbol>(table, table.len() / size_of::<Symbol>());
    let base = image.code.start.wrapping_sub(image.entry.bias) as u64;
    symbols.unwrap_or_default().0.iter().filter_map(move |symbol| {
        if symbol.st_type() != elf::STT_FUNC || symbol.st_shndx.get(NativeEndian) == elf::SHN_UNDEF
        {
            return None;
        }
        let start = symbol.st_value.get(NativeEndian).checked_sub(base)?.try_into().ok()?;
        let size = symbol.st_size.get(NativeEndian).try_into().ok().filter(|&size| size > 0)?;
        Some(Function { start, size, name: symbol.st_name.get(NativeEndian) })
    })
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
