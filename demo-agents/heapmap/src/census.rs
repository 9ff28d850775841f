//! Counts all that is in the heap, reachable or not.
//!
//! JVMTI hides some references altogether, such as those of call sites and dynamic constants. What
//! they hold shows only as the difference between this count and that of a walk from the roots.

use jvmti::heap::{Heap, Visit};
use jvmti::prelude::*;
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Count {
    pub(crate) instances: u64,
    pub(crate) bytes: u64,
}

impl Count {
    pub(crate) fn add(&mut self, instances: u64, bytes: u64) {
        self.instances += instances;
        self.bytes += bytes;
    }

    /// The application runs between two counts, so the part may be greater than the whole.
    pub(crate) fn without(self, part: Self) -> Self {
        match self.instances.saturating_sub(part.instances) {
            0 => Self::default(),
            instances => Self { instances, bytes: self.bytes.saturating_sub(part.bytes) },
        }
    }
}

/// By the class's tag. Index 0 has the classes whose tag is not under `tags`.
pub(crate) fn take(heap: Heap<'_>, tags: usize) -> Result<Vec<Count>> {
    let mut counts = vec![Count::default(); tags];
    heap.walk().objects(|object| {
        let class = object.class_tag() as usize;
        counts[if class < tags { class } else { 0 }].add(1, object.size());
        Visit::Continue
    })?;
    Ok(counts)
}
