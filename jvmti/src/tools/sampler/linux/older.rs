//! Has the compilers describe code between safepoints too, and knows the code that is older than that.

use std::collections::HashSet;

use once_cell::sync::OnceCell;

use super::reach::Mapped;
use crate::hotspot::walk::{Layout, Read};
use crate::quirks::flags;

/// No compiled method is shorter, with its header.
const SHORTEST: usize = 256;

/// The compile ids. An id is never used again.
static OLDER: OnceCell<HashSet<u32>> = OnceCell::new();

/// Leaves the flag alone if it was given.
pub(super) fn describe_new_code(layout: &Layout) {
    if let Some(flag) = flags::find(c"DebugNonSafepoints").filter(|flag| flag.given().is_none()) {
        OLDER.get_or_init(|| {
            // SAFETY: each compilation reads it as it begins.
            unsafe { flag.switch_on() };
            compiled(layout)
        });
    }
}

fn compiled(layout: &Layout) -> HashSet<u32> {
    let (memory, mut ids) = (&Mapped::code(layout), HashSet::new());
    for heap in &layout.code.heaps {
        let (mut at, end) = (heap.code.start, memory.word(heap.code.end_field, 0).unwrap_or(0));
        while at < end {
            if let Some((blob, after)) = layout.code.blob(memory, at) {
                if layout.is_nmethod(memory, blob) == Some(true) {
                    ids.extend(memory.int(blob, layout.blob.compile_id).map(|id| id as u32));
                }
                at = after;
            }
            at += SHORTEST;
        }
    }
    ids
}

/// Whether `pc` is in the code at `nmethod`, which has this id, and that is older.
pub(super) fn is_running(layout: &Layout, nmethod: usize, id: u32, pc: usize) -> bool {
    OLDER.get().is_some_and(|older| older.contains(&id))
        && layout.code.blob(&Mapped::code(layout), pc).is_some_and(|(start, _)| start == nmethod)
}
