//! Copies ahead what many small tasks will read. One block costs two system calls, and so do dozens.

use std::cell::RefCell;

use super::memory::{Blocks, ProcessMemory};
use super::os::BLOCK;
use super::walk::Read;

/// How many pointers of a chain are followed. The rest is copied when it is read.
const PASSES: usize = 12;
/// Half of an empty pipe.
const IN_BATCH: usize = (32 << 10) / BLOCK;

/// Gives what has been copied, and notes what has not.
pub(crate) struct Rehearsal<'b> {
    blocks: &'b Blocks,
    missing: RefCell<Vec<usize>>,
}

impl Read for Rehearsal<'_> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        let start = address - address % BLOCK;
        let Some(&place) = self.blocks.places.get(&start) else {
            self.missing.borrow_mut().push(start);
            return None;
        };
        self.blocks.copies[place][address - start..].first_chunk().copied()
    }
}

impl ProcessMemory {
    /// Runs `read` on each task again and again, until it misses nothing.
    pub(crate) fn prefetch<T>(&self, mut tasks: Vec<T>, mut read: impl FnMut(&Rehearsal<'_>, &T)) {
        let blocks = &mut *self.blocks.borrow_mut();
        for _ in 0..PASSES {
            let rehearsal = Rehearsal { blocks, missing: RefCell::default() };
            tasks.retain(|task| {
                let before = rehearsal.missing.borrow().len();
                read(&rehearsal, task);
                rehearsal.missing.borrow().len() > before
            });
            let mut missing = rehearsal.missing.into_inner();
            missing.sort_unstable();
            missing.dedup();
            for batch in missing.chunks(IN_BATCH) {
                let first = blocks.copies.len();
                blocks.copies.resize(first + batch.len(), [0; BLOCK]);
                let count = self.copier.gather(batch, &mut blocks.copies[first..]);
                blocks.copies.truncate(first + count);
                blocks.places.extend(batch[..count].iter().copied().zip(first..));
            }
        }
    }
}
