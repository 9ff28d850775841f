//! Finds the file that has all of a library's symbols.
//!
//! Files are read and never mapped, since a mapped one that is truncated raises SIGBUS.

use std::ffi::{CStr, OsStr};
use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::FileHeader;
use object::{NativeEndian, pod};

use super::image::{self, Image, LONGEST_TABLE};
use crate::hotspot::Copier;

const DEBUG_FILES: &str = "/usr/lib/debug";

type Section = SectionHeader64<NativeEndian>;

pub(super) struct ElfFile {
    file: File,
    when_opened: Metadata,
    sections: Vec<Section>,
    /// The section that has the others' names.
    titles: usize,
}

impl ElfFile {
    /// The library's own file if that is not stripped, or else its debug file. Fails only for lack of
    /// a file descriptor, so that it is worth trying again.
    pub(super) fn with_symbols(pipe: &Copier, image: &Image) -> io::Result<Option<Self>> {
        let (path, id) = (&image.entry.path, image.build_id(pipe));
        // The loader has no path for the program itself.
        let path = if path.as_os_str().is_empty() { Path::new("/proc/self/exe") } else { path };
        // By now the path may lead to another version.
        let own = Self::open(path)?.filter(|file| match id {
            Some(_) => file.build_id() == id,
            None => {
                image.first_page(pipe).is_some_and(|page| file.read(0..page.len()) == Some(page))
            }
        });
        if own.as_ref().is_some_and(|own| own.symbol_table().is_some()) {
            return Ok(own);
        }
        let Some([first, rest @ ..]) = id.as_deref() else { return Ok(None) };
        let rest = rest.iter().fold(String::new(), |text, byte| text + &format!("{byte:02x}"));
        let mut places = vec![format!("{DEBUG_FILES}/.build-id/{first:02x}/{rest}.debug").into()];
        places.extend(own.and_then(|own| own.debug_links(path)).into_iter().flatten());
        for place in places {
            let file = Self::open(&place)?;
            if file.as_ref().is_some_and(|it| it.build_id() == id && it.symbol_table().is_some()) {
                return Ok(file);
            }
        }
        Ok(None)
    }

    fn open(path: &Path) -> io::Result<Option<Self>> {
        // Opening a FIFO would wait for a writer.
        match File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
        {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                Err(error)
            }
            opened => Ok(opened.ok().and_then(Self::parse)),
        }
    }

    fn parse(file: File) -> Option<Self> {
        let when_opened = file.metadata().ok().filter(Metadata::is_file)?;
        let mut new = Self { file, when_opened, sections: Vec::new(), titles: 0 };
        let header = new.read(0..size_of::<FileHeader64<NativeEndian>>())?;
        let header = FileHeader64::<NativeEndian>::parse(&*header).ok()?;
        let start = header.e_shoff(NativeEndian) as usize;
        let len = usize::from(header.e_shnum(NativeEndian)) * size_of::<Section>();
        let sections = new.read(start..start.checked_add(len)?)?;
        new.sections = pod::slice_from_all_bytes(&sections).ok()?.to_vec();
        new.titles = header.e_shstrndx(NativeEndian).0.into();
        Some(new)
    }

    /// `None` too if the file has been written to since it was opened.
    pub(super) fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; Some(range.len()).filter(|&len| len <= LONGEST_TABLE)?];
        self.file.read_exact_at(&mut bytes, range.start as u64).ok()?;
        let version = |it: &Metadata| (it.len(), it.modified().ok());
        (version(&self.file.metadata().ok()?) == version(&self.when_opened)).then_some(bytes)
    }

    /// Where the symbols are, and where their names.
    pub(super) fn symbol_table(&self) -> Option<(Range<usize>, Range<usize>)> {
        let symbols = self.of_type(elf::SHT_SYMTAB).next()?;
        let names = self.sections.get(symbols.sh_link.get(NativeEndian) as usize)?;
        Some((range(symbols), range(names)))
    }

    fn of_type(&self, kind: elf::SectionType) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |it| it.sh_type.get(NativeEndian) == kind)
    }

    fn build_id(&self) -> Option<Vec<u8>> {
        self.of_type(elf::SHT_NOTE).find_map(|notes| {
            image::build_id(&self.read(range(notes))?, notes.sh_addralign.get(NativeEndian))
        })
    }

    /// Where debuggers look for the file that this one, which is at `path`, names.
    fn debug_links(&self, path: &Path) -> Option<[PathBuf; 3]> {
        let titles = self.read(range(self.sections.get(self.titles)?))?;
        let link = self.sections.iter().find(|section| {
            let title = titles.get(section.sh_name.get(NativeEndian) as usize..);
            title.is_some_and(|title| title.starts_with(b".gnu_debuglink\0"))
        })?;
        let (link, path) = (self.read(range(link))?, path.canonicalize().ok()?);
        let name = OsStr::from_bytes(CStr::from_bytes_until_nul(&link).ok()?.to_bytes());
        let folder = path.parent()?;
        let mirror = Path::new(DEBUG_FILES).join(folder.strip_prefix("/").ok()?);
        Some([folder.join(name), folder.join(".debug").join(name), mirror.join(name)])
    }
}

fn range(section: &Section) -> Range<usize> {
    let start = section.sh_offset.get(NativeEndian) as usize;
    start..start.saturating_add(section.sh_size.get(NativeEndian) as usize)
}
