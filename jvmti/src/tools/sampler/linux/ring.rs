//! Where the signal handler leaves its samples. Writing neither locks nor allocates.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::native::Snapshot;
use super::thread_name::ThreadName;
use super::timer;
use crate::hotspot::walk::{Frame, Layout, Read};
use crate::sampler::Quality;

pub(super) const MOST_FRAMES: usize = 2048;

const FREE: u8 = 0;
const BUSY: u8 = 1;
const READY: u8 = 2;

/// What a sample has beside its frames.
pub(super) struct Head {
    pub(super) os_id: i32,
    pub(super) timer: i32,
    pub(super) time: Duration,
    pub(super) weight: Duration,
    pub(super) label: u64,
    pub(super) quality: Quality,
    pub(super) pc: usize,
    /// Where the interpreter was, if it was running. It does not always save that in the frame.
    pub(super) bytecode: usize,
    pub(super) native: Snapshot,
    pub(super) thread_name: ThreadName,
}

impl Head {
    /// That of a sample which no signal has taken.
    pub(super) fn bare(os_id: i32, weight: Duration, quality: Quality) -> Self {
        let (time, (label, pc, bytecode, native, thread_name)) = (timer::now(), Default::default());
        Self { os_id, timer: -1, time, weight, label, quality, pc, bytecode, native, thread_name }
    }
}

/// A sample that has not been named.
pub(super) struct Taken {
    pub(super) head: Head,
    pub(super) frames: Vec<Raw>,
    /// The thread's name, if that is known already.
    pub(super) name: Option<Arc<str>>,
}

/// A frame that has not been named.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Raw {
    Interpreted {
        method: usize,
        bytecode: usize,
    },
    /// The id tells whether the code at that address is still the same.
    Compiled {
        nmethod: usize,
        id: u32,
        offset: u32,
    },
}

impl Raw {
    pub(super) fn of(layout: &Layout, memory: &impl Read, frame: Frame) -> Self {
        match frame {
            Frame::Interpreted { method, bytecode } => Self::Interpreted { method, bytecode },
            Frame::Compiled { nmethod, offset } => {
                let id = memory.int(nmethod, layout.blob.compile_id).unwrap_or(0) as u32;
                Self::Compiled { nmethod, id, offset: offset as u32 }
            }
        }
    }
}

/// All zeros is an empty one. Most of its pages are never touched.
#[repr(C)]
pub(super) struct Slot {
    head: UnsafeCell<MaybeUninit<Head>>,
    len: AtomicUsize,
    frames: [[AtomicUsize; 2]; MOST_FRAMES],
}

// SAFETY: only the thread that has moved its state to `BUSY` touches `head`.
unsafe impl Sync for Slot {}

// A slot that a panic has left half written is never read.
impl std::panic::RefUnwindSafe for Slot {}

impl Slot {
    pub(super) fn clear(&self) {
        self.len.store(0, Relaxed);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.len.load(Relaxed) == MOST_FRAMES
    }

    /// Does nothing if it is full.
    pub(super) fn push(&self, frame: Raw) {
        let words = match frame {
            Raw::Interpreted { method, bytecode } => [method & !1, bytecode],
            Raw::Compiled { nmethod, id, offset } => {
                [nmethod | 1, ((id as usize) << 32) | offset as usize]
            }
        };
        let len = self.len.load(Relaxed);
        if let Some(place) = self.frames.get(len) {
            place.iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
            self.len.store(len + 1, Relaxed);
        }
    }

    fn frames(&self) -> Vec<Raw> {
        let load = |word: &AtomicUsize| word.load(Relaxed);
        let frame = |words: &[AtomicUsize; 2]| match words.each_ref().map(load) {
            [method, bytecode] if method & 1 == 0 => Raw::Interpreted { method, bytecode },
            [nmethod, both] => Raw::Compiled {
                nmethod: nmethod & !1,
                id: (both >> 32) as u32,
                offset: both as u32,
            },
        };
        self.frames[..load(&self.len)].iter().map(frame).collect()
    }
}

pub(super) struct Ring {
    pub(super) slots: &'static [Slot],
    /// Those of the slots. They are apart, so that a search touches no slot's page.
    pub(super) states: Box<[AtomicU8]>,
    pub(super) dropped: AtomicU64,
}

impl Ring {
    /// Takes each slot that is in `state`, as the iterator gets to it.
    fn claim(&self, state: u8) -> impl Iterator<Item = (&AtomicU8, &Slot)> {
        self.states.iter().zip(self.slots).filter(move |(it, _)| {
            it.load(Relaxed) == state && it.compare_exchange(state, BUSY, Acquire, Relaxed).is_ok()
        })
    }

    /// Lends `fill` an empty slot, or counts a dropped sample. It is the first, so few are ever touched.
    pub(super) fn write(&self, fill: impl FnOnce(&Slot) -> Head) {
        let Some((state, slot)) = self.claim(FREE).next() else {
            self.dropped.fetch_add(1, Relaxed);
            return;
        };
        slot.clear();
        let head = fill(slot);
        // SAFETY: the slot is ours.
        unsafe { (*slot.head.get()).write(head) };
        state.store(READY, Release);
    }

    /// Takes the samples that are ready, oldest first.
    pub(super) fn drain(&self) -> Vec<Taken> {
        let mut all = Vec::new();
        for (state, slot) in self.claim(READY) {
            // SAFETY: the slot is ours, and was ready.
            let head = unsafe { (*slot.head.get()).assume_init_read() };
            all.push(Taken { head, frames: slot.frames(), name: None });
            state.store(FREE, Release);
        }
        all.sort_by_cached_key(|it| it.head.time);
        all
    }
}
