//! The names of threads, from their records.

use super::references::References;
use super::{Heap, offset_of, shape_of};
use crate::hotspot::memory::ProcessMemory;
use crate::hotspot::threads::java_threads;
use crate::hotspot::view::View;
use crate::hotspot::walk::Read;
use crate::thread::Thread;
use crate::{Live, Result};

/// In bytes, of which a character takes one or two.
const LONGEST: usize = 512;

/// The offsets of fields: that of a `Thread`, those of a `String`, and those of its array.
pub(super) struct NameFields {
    name: usize,
    value: usize,
    /// It is zero for Latin-1. Without it, every string has UTF-16.
    coder: Option<usize>,
    length: usize,
    elements: usize,
}

impl NameFields {
    pub(super) fn read(
        vm: &Live,
        view: &View,
        references: &References,
        thread: &Thread<'_>,
    ) -> Result<Self> {
        let string = vm.new_string("")?.class()?;
        let coder = string.field("coder").ok().map(|it| offset_of(&it, "B")).transpose()?;
        let array = if coder.is_some() { "[B" } else { "[C" };
        let shape = shape_of(view, references, &vm.resolve(None, array, false)?)?;
        let shift = view.tables.constant("Klass::_lh_header_size_shift")? as u32;
        let elements = usize::from(shape.wrapping_shr(shift) as u8);
        Ok(Self {
            name: offset_of(&thread.base_field("name")?, "Ljava/lang/String;")?,
            value: offset_of(&string.field("value")?, array)?,
            coder,
            // It follows an object's header, which has two words at most, and padding may follow it.
            length: elements.saturating_sub(4).min(16),
            elements,
        })
    }

    fn copy(&self, references: &References, memory: &impl Read, thread: usize) -> Option<Name> {
        let string = references.field(memory, thread, self.name)?;
        let array = references.field(memory, string, self.value).filter(|&it| it != 0)?;
        let coder = self.coder.map_or(Some(1), |coder| memory.byte(string, coder))?;
        let count = usize::try_from(memory.int(array, self.length)?).ok()?;
        let length = if self.coder.is_some() { count } else { count.checked_mul(2)? };
        let mut name = Name { bytes: [0; LONGEST], length, is_wide: coder != 0 };
        // An object is padded to a whole word.
        let places = name.bytes.get_mut(..length.checked_next_multiple_of(4)?)?.chunks_exact_mut(4);
        for (place, offset) in places.zip((self.elements..).step_by(4)) {
            place.copy_from_slice(&memory.bytes::<4>(array.wrapping_add(offset))?);
        }
        Some(name)
    }
}

/// A copy of a Java string, made without allocating.
pub(crate) struct Name {
    bytes: [u8; LONGEST],
    length: usize,
    is_wide: bool,
}

impl Name {
    pub(crate) fn text(&self) -> String {
        let bytes = &self.bytes[..self.length];
        if !self.is_wide {
            return bytes.iter().copied().map(char::from).collect();
        }
        let units = bytes.chunks_exact(2).map(|unit| u16::from_ne_bytes([unit[0], unit[1]]));
        char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

impl Heap {
    /// The current thread's name. A signal handler may call this.
    ///
    /// # Safety
    /// `record` is the current thread's `JavaThread`.
    pub(crate) unsafe fn own_name(&self, record: usize) -> Option<Name> {
        // SAFETY: upheld by the caller, and `copy` reads a string's fields and elements.
        unsafe {
            self.with_own_thread(record, |objects, thread| {
                self.names.copy(&self.references, objects, thread)
            })
        }
    }

    /// What may be the name of one of the JVM's own threads, whose record does not say of what kind it
    /// is: a compiler's has a `Thread`, and a collector's has a C string.
    pub(crate) fn likely_name(&self, memory: &ProcessMemory, record: usize) -> Option<String> {
        let references = &self.references.hopeful();
        memory.afresh(|memory| match self.thread(references, memory, memory, record) {
            Some(thread) => Some(self.names.copy(references, memory, thread)?.text()),
            None => {
                let field = self.tables.offset("NamedThread", "_name").ok()?;
                memory.c_string(memory.word(record, field)?).ok()
            }
        })
    }

    /// The record of the Java thread, hidden or not, that the operating system knows by this number.
    pub(crate) fn record_of(&self, os_id: i32) -> Option<usize> {
        let view = View { tables: self.tables, memory: ProcessMemory::open().ok()? };
        let id = |record| view.at(record, "JavaThread").follow("_osthread", "OSThread");
        let is_it = |&record: &usize| {
            id(record).and_then(|it| it.get::<i32>("_thread_id")).is_ok_and(|id| id == os_id)
        };
        // The newest are last.
        java_threads(&view).ok()?.into_iter().rfind(is_it)
    }
}
