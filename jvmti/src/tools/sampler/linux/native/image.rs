//! A library as it lies in memory.
//!
//! It can be unloaded at any time, and its pages raise SIGBUS once its file has been truncated. So it
//! is read by checked copies, unless the JVM could not go on without it.

use std::borrow::Cow;
use std::ops::Range;

use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Module, Unwinder as _};
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::NoteIterator;
use object::{NativeEndian, pod};

use super::libraries::Entry;
use crate::hotspot::Copier;

/// No table that is longer is read.
pub(super) const LONGEST_TABLE: usize = 256 << 20;

pub(super) type Unwinder = framehop::UnwinderNative<Cow<'static, [u8]>, MayAllocateDuringUnwind>;
type Segment = ProgramHeader64<NativeEndian>;

pub(super) struct Image {
    pub(super) entry: Entry,
    /// From its first executable byte to its last.
    pub(super) code: Range<usize>,
    /// Whether it is never unloaded.
    pub(super) lasts: bool,
    segments: Vec<Segment>,
}

impl Image {
    /// It lasts if it has one of the addresses in `lasting`.
    pub(super) fn read(pipe: &Copier, entry: Entry, lasting: &[usize]) -> Option<Self> {
        let (address, count) = entry.headers;
        let bytes = copy(pipe, address..address.checked_add(count * size_of::<Segment>())?)?;
        let segments = pod::slice_from_all_bytes(&bytes).ok()?.to_vec();
        let mut image = Self { entry, code: 0..0, lasts: false, segments };
        let is_code = |it: &&Segment| it.p_flags.get(NativeEndian).contains(elf::PF_X);
        let mut code = image.of_type(elf::PT_LOAD).filter(is_code).map(|it| image.range(it));
        let first = code.next()?;
        image.code = first.start..code.last().unwrap_or(first).end;
        image.lasts = lasting.iter().any(|&address| image.rest_of_segment(address).is_some());
        Some(image)
    }

    pub(super) fn is(&self, entry: &Entry) -> bool {
        (self.entry.bias, self.entry.headers) == (entry.bias, entry.headers)
    }

    fn of_type(&self, kind: elf::ProgramType) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(move |it| it.p_type.get(NativeEndian) == kind)
    }

    fn range(&self, segment: &Segment) -> Range<usize> {
        let start = self.entry.bias.wrapping_add(segment.p_vaddr.get(NativeEndian) as usize);
        start..start.saturating_add(segment.p_filesz.get(NativeEndian) as usize)
    }

    fn rest_of_segment(&self, address: usize) -> Option<Range<usize>> {
        let mut loaded = self.of_type(elf::PT_LOAD).map(|it| self.range(it));
        Some(address..loaded.find(|range| range.contains(&address))?.end)
    }

    /// Where the library has no tables for unwinding, it follows frame pointers.
    pub(super) fn unwinder(&self, pipe: &Copier) -> Unwinder {
        let (mut unwinder, code) = (Unwinder::new(), wide(&self.code));
        if let Some(tables) = self.unwind_tables(pipe) {
            unwinder.add_module(Module::new(String::new(), code.clone(), code.start, tables));
        }
        unwinder
    }

    fn unwind_tables(
        &self,
        pipe: &Copier,
    ) -> Option<ExplicitModuleSectionInfo<Cow<'static, [u8]>>> {
        let table = |range: &Range<usize>| {
            if self.lasts && range.end <= self.rest_of_segment(range.start)?.end {
                // SAFETY: it lies in a segment that stays loaded, and nothing writes to these tables.
                let bytes = unsafe { std::slice::from_raw_parts(range.start as _, range.len()) };
                return Some(Cow::Borrowed(bytes));
            }
            copy(pipe, range.clone()).map(Cow::Owned)
        };
        let index_at = self.range(self.of_type(elf::PT_GNU_EH_FRAME).next()?);
        let index = table(&index_at)?;
        // Version 1, with the distance to `.eh_frame` in the encoding that linkers use.
        let [1, 0x1b, _, _, a, b, c, d, ..] = *index else { return None };
        let distance = i32::from_ne_bytes([a, b, c, d]) as isize;
        // Nothing in memory says where it ends, but little follows it.
        let frames_at = self.rest_of_segment(index_at.start.checked_add_signed(4 + distance)?)?;
        Some(ExplicitModuleSectionInfo {
            base_svma: self.code.start as u64,
            eh_frame: Some(table(&frames_at)?),
            eh_frame_svma: Some(wide(&frames_at)),
            eh_frame_hdr: Some(index),
            eh_frame_hdr_svma: Some(wide(&index_at)),
            ..Default::default()
        })
    }

    pub(super) fn build_id(&self, pipe: &Copier) -> Option<Vec<u8>> {
        let find =
            |it: &Segment| build_id(&copy(pipe, self.range(it))?, it.p_align.get(NativeEndian));
        self.of_type(elf::PT_NOTE).find_map(find)
    }

    /// How its file began: with the places and sizes of all its parts.
    pub(super) fn first_page(&self, pipe: &Copier) -> Option<Vec<u8>> {
        let first = self.range(self.of_type(elf::PT_LOAD).next()?);
        copy(pipe, first.start..first.start + first.len().min(4096))
    }

    /// The table of the symbols that it exports, and their names.
    pub(super) fn exports(&self, pipe: &Copier) -> Option<(Vec<u8>, Vec<u8>)> {
        let dynamic = copy(pipe, self.range(self.of_type(elf::PT_DYNAMIC).next()?))?;
        let dynamic: &[elf::Dyn64<NativeEndian>] = pod::slice_from_all_bytes(&dynamic).ok()?;
        let value = |tag| {
            let entry = dynamic.iter().find(|it| it.d_tag.get(NativeEndian) == tag)?;
            Some(entry.d_val.get(NativeEndian) as usize)
        };
        // Some loaders have added the bias already.
        let place = |tag| {
            let (value, bias) = (value(tag)?, self.entry.bias);
            self.rest_of_segment(value).or_else(|| self.rest_of_segment(value.wrapping_add(bias)))
        };
        let (symbols, names) = (place(elf::DT_SYMTAB)?, place(elf::DT_STRTAB)?.start);
        // Its length is not given. It ends where another table begins.
        let others = [elf::DT_STRTAB, elf::DT_HASH, elf::DT_GNU_HASH, elf::DT_VERSYM];
        let starts = others.into_iter().filter_map(place).map(|other| other.start);
        let end = starts.filter(|&start| start > symbols.start).fold(symbols.end, usize::min);
        let names = copy(pipe, names..names.checked_add(value(elf::DT_STRSZ)?)?)?;
        Some((copy(pipe, symbols.start..end)?, names))
    }
}

/// Finds it among the notes of a segment or a section.
pub(super) fn build_id(notes: &[u8], alignment: u64) -> Option<Vec<u8>> {
    let notes = NoteIterator::<FileHeader64<_>>::new(NativeEndian, alignment, notes).ok()?;
    let id = notes.map_while(Result::ok).find(|note| {
        note.name() == elf::ELF_NOTE_GNU && note.n_type(NativeEndian) == elf::NT_GNU_BUILD_ID
    })?;
    Some(id.desc().to_vec())
}

fn copy(pipe: &Copier, range: Range<usize>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; Some(range.len()).filter(|&len| len <= LONGEST_TABLE)?];
    pipe.copy(range.start, &mut bytes).then_some(bytes)
}

fn wide(range: &Range<usize>) -> Range<u64> {
    range.start as u64..range.end as u64
}
