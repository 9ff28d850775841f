//! The buffers for copies of stacks. Taking one neither locks nor allocates.
//!
//! The first free buffer is taken, so memory is used only for as many as have been needed at once.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use once_cell::race::OnceBox;

use crate::Result;
use crate::tools::sampler::linux::setup::reserve;

/// The size of a buffer. It holds the whole stack of the JVM's compilers nearly always.
const SIZE: usize = 32 << 10;
const IN_GROUP: usize = u64::BITS as usize;

static POOL: OnceBox<Vec<Group>> = OnceBox::new();

struct Group {
    /// A bit for each buffer.
    taken: AtomicU64,
    address: usize,
}

pub(crate) fn prepare() -> Result {
    let create = || {
        // SAFETY: it takes only a name.
        let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
        // As many as a ring has slots, up to a round of samples at 1 ms on 32 cores.
        let groups = 2 * cores.clamp(8, 32) as usize;
        let first = reserve::<[u8; IN_GROUP * SIZE]>(groups)?;
        let group = |index| Group { taken: 0.into(), address: first.wrapping_add(index) as usize };
        Ok(Box::new((0..groups).map(group).collect()))
    };
    POOL.get_or_try_init(create).map(drop)
}

/// Dropping it gives it back.
pub(super) struct Buffer {
    group: &'static Group,
    index: u32,
}

impl Buffer {
    pub(super) fn take() -> Option<Self> {
        POOL.get()?.iter().find_map(|group| {
            let set_lowest_zero = |taken: u64| Some(taken | taken.checked_add(1)?);
            let before = group.taken.fetch_update(Acquire, Relaxed, set_lowest_zero).ok()?;
            Some(Self { group, index: before.trailing_ones() })
        })
    }

    fn start(&self) -> *mut [u8; SIZE] {
        (self.group.address + self.index as usize * SIZE) as _
    }
}

impl Deref for Buffer {
    type Target = [u8; SIZE];

    fn deref(&self) -> &Self::Target {
        // SAFETY: the memory is never freed, and is ours while our bit is set.
        unsafe { &*self.start() }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.start() }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.group.taken.fetch_and(!(1 << self.index), Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_distinct_run_out_and_come_back() {
        prepare().unwrap();
        let mut all = Vec::from_iter(std::iter::from_fn(Buffer::take));
        assert_eq!(all.len(), POOL.get().unwrap().len() * IN_GROUP);
        assert!(all.windows(2).all(|two| two[0].start().addr() + SIZE <= two[1].start().addr()));
        let freed = all.remove(70).start();
        let again = Buffer::take().unwrap();
        assert!(again.start() == freed && Buffer::take().is_none());
    }
}
