//! From a reference to the object's address, under each collector.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::reader::Direct;
use crate::Result;
use crate::hotspot::view::View;
use crate::hotspot::walk::Read;
use crate::quirks::flags::{self, Flag};

/// The lowest bits of an object's first word, when the rest is the address of a newer copy.
const MOVED: usize = 3;
/// The generational ZGC keeps this many bits below an address, and sets them in a null too.
const COLOUR_BITS: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct References {
    /// The base and the shift of those that have 32 bits.
    compressed: Option<(usize, u32)>,
    collector: Collector,
    /// The addresses of the flag that is set during a collector's pause, and of the count of those.
    is_collecting: usize,
    collections: usize,
    follows_stale: bool,
}

#[derive(Clone, Copy)]
enum Collector {
    /// It moves objects only in a pause.
    Pausing,
    /// An old copy points to the new one, and stays until a pause after all references are mended.
    Shenandoah,
    /// A reference may point to freed memory if it has one of the bits in the word at `stale`.
    Z { stale: usize },
    /// The same, and the word at `shift` says where a reference has its address, whose highest bit
    /// is `top`.
    GenerationalZ { stale: usize, shift: usize, top: u32 },
}

impl References {
    pub(super) fn read(view: &View) -> Result<Self> {
        let heap = view.follow("Universe", "_collectedHeap", "CollectedHeap")?;
        let is_collecting = heap.address_of("_is_stw_gc_active");
        let is_on = |name| flags::find(name).is_some_and(Flag::is_on);
        Ok(Self {
            compressed: is_on(c"UseCompressedOops").then(|| compression(view)).transpose()?,
            collector: match (is_on(c"UseZGC"), is_on(c"UseShenandoahGC")) {
                (true, _) => z(view)?,
                (_, true) => Collector::Shenandoah,
                _ => Collector::Pausing,
            },
            is_collecting: is_collecting.or_else(|_| heap.address_of("_is_gc_active"))?,
            collections: heap.address_of("_total_collections")?,
            follows_stale: false,
        })
    }

    /// With these, a stale reference is taken to be of an object that has not moved. They are for
    /// checked copies, and for what can be confirmed in another way.
    pub(super) fn hopeful(self) -> Self {
        Self { follows_stale: true, ..self }
    }

    /// What `read` found, unless objects may have been moved under it.
    pub(super) fn between_pauses<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.era()?;
        let found = read();
        found.filter(|_| self.era() == Some(before))
    }

    fn era(&self) -> Option<(isize, usize)> {
        // SAFETY: only the collector's own variables are read, which last as long as the process.
        let variables = unsafe { Direct::new() };
        fence(SeqCst);
        let stale = match self.collector {
            Collector::Z { stale } | Collector::GenerationalZ { stale, .. } => {
                variables.word(stale, 0)?
            }
            Collector::Pausing | Collector::Shenandoah => 0,
        };
        let is_collecting = variables.byte(self.is_collecting, 0)? != 0;
        fence(SeqCst);
        let collections = variables.int(self.collections, 0)?;
        fence(SeqCst);
        (!is_collecting).then_some((collections, stale))
    }

    /// The object in a field, which may be null. `object` may be too, and then there is none.
    pub(super) fn field(&self, memory: &impl Read, object: usize, field: usize) -> Option<usize> {
        if object == 0 {
            return None;
        }
        let pointer = match self.compressed {
            None => memory.word(object, field)?,
            Some((base, shift)) => match memory.int(object, field)? as u32 as usize {
                0 => 0,
                short => base.wrapping_add(short.wrapping_shl(shift)),
            },
        };
        self.follow(memory, pointer)
    }

    /// The address of the object that a whole word refers to, or zero for null.
    pub(super) fn follow(&self, memory: &impl Read, pointer: usize) -> Option<usize> {
        // SAFETY: only the collector's own variables are read, which last as long as the process.
        let variable = |address| unsafe { Direct::new() }.word(address, 0);
        match self.collector {
            _ if pointer == 0 => Some(0),
            Collector::Pausing => Some(pointer),
            Collector::Shenandoah => {
                let first = memory.word(pointer, 0)?;
                Some(if first & MOVED == MOVED && first > 7 { first & !7 } else { pointer })
            }
            Collector::Z { stale } => {
                (self.follows_stale || pointer & variable(stale)? == 0).then_some(pointer)
            }
            Collector::GenerationalZ { .. } if pointer >> COLOUR_BITS == 0 => Some(0),
            Collector::GenerationalZ { top, .. } if self.follows_stale => {
                pointer.checked_shr(pointer.checked_ilog2()?.checked_sub(top)?)
            }
            Collector::GenerationalZ { stale, shift, .. } => {
                let address = pointer.checked_shr(variable(shift)? as u32)?;
                (pointer & variable(stale)? == 0).then_some(address)
            }
        }
    }
}

fn compression(view: &View) -> Result<(usize, u32)> {
    let named = |owner, prefix: &str| {
        let base = view.global(owner, &format!("{prefix}_base"))?;
        Ok((base, view.global(owner, &format!("{prefix}_shift"))?))
    };
    named("CompressedOops", "")
        .or_else(|_: crate::Error| named("CompressedOops", "_narrow_oop."))
        .or_else(|_| named("Universe", "_narrow_oop."))
}

fn z(view: &View) -> Result<Collector> {
    // Where a JDK has two ZGCs, the names of the older one begin with X.
    let z = if flags::find(c"ZGenerational").is_some_and(|it| !it.is_on()) { 'X' } else { 'Z' };
    let owner = format!("{z}GlobalsForVMStructs");
    let variables = view.follow(&owner, "_instance_p", &owner)?;
    if let Ok(stale) = variables.get(&format!("_{z}AddressBadMask")) {
        return Ok(Collector::Z { stale });
    }
    Ok(Collector::GenerationalZ {
        stale: variables.get("_ZPointerLoadBadMask")?,
        shift: variables.get("_ZPointerLoadShift")?,
        top: view.memory.read::<usize>(variables.get("_ZAddressOffsetMask")?)?.count_ones(),
    })
}
