//! The methods that the library has added to the JVM. No stack shows their frames.

use std::sync::atomic::{AtomicUsize, Ordering::Acquire, Ordering::SeqCst};

use crate::java::Method;
use crate::quirks::peers::common;
use crate::sys::jvmtiFrameInfo;

const PLACES: usize = 1024;

/// A hash table of method IDs, at most half full. Copies of the library share one, so its layout and
/// its rules must never change.
#[repr(C)]
pub(crate) struct Hidden {
    count: AtomicUsize,
    ids: [AtomicUsize; PLACES],
}

impl Hidden {
    pub(crate) const fn new() -> Self {
        Self { count: AtomicUsize::new(0), ids: [const { AtomicUsize::new(0) }; PLACES] }
    }

    #[inline]
    fn places(&self, id: usize) -> impl Iterator<Item = &AtomicUsize> {
        let first = ((id as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize;
        (first..first + PLACES).map(|place| &self.ids[place % PLACES])
    }

    #[inline]
    pub(super) fn has(&self, frame: &jvmtiFrameInfo) -> bool {
        let id = frame.method.addr();
        self.places(id).map(|it| it.load(Acquire)).take_while(|&it| it != 0).any(|it| it == id)
    }
}

/// Its class must never be unloaded.
#[allow(dead_code, reason = "only a feature adds methods")]
pub(crate) fn hide(method: &Method<'_>) {
    let (all, id) = (&common().hidden, method.as_raw().addr());
    if all.count.fetch_add(1, SeqCst) < PLACES / 2 {
        all.places(id).any(|place| place.compare_exchange(0, id, SeqCst, SeqCst).is_ok());
    }
}

/// How many frames to ask for beyond those that are wanted.
#[inline]
pub(crate) fn margin() -> usize {
    if common().hidden.count.load(Acquire) == 0 { 0 } else { 4 }
}

/// Moves the other frames to the front, and says how many those are.
#[inline]
pub(crate) fn remove(frames: &mut [jvmtiFrameInfo]) -> usize {
    if margin() == 0 {
        return frames.len();
    }
    let (all, mut kept) = (&common().hidden, 0);
    for index in 0..frames.len() {
        frames[kept] = frames[index];
        kept += usize::from(!all.has(&frames[index]));
    }
    kept
}
