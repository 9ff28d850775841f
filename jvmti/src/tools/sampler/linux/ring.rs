//! Where the signal handler leaves its samples. Writing neither locks nor allocates.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use super::native::Snapshot;
use super::thread_name::ThreadName;
use super::timer;
use crate::sampler::Quality;

pub(super) const MOST_FRAMES: usize = 2048;

const FREE: usize = 0;
const BUSY: usize = 1;
const READY: usize = 2;
/// How many slots a writer tries.
const TRIES: usize = 8;

/// What a sample has beside its frames.
pub(super) struct Head {
    pub(super) os_id: i32,
    pub(super) timer: i32,
    pub(super) time: Duration,
    pub(super) nanos: u64,
    pub(super) quality: Quality,
    pub(super) pc: usize,
    /// Where the interpreter was, if it was running. It does not always save that in the frame.
    pub(super) bytecode: usize,
    pub(super) native: Snapshot,
    pub(super) thread_name: ThreadName,
}

impl Head {
    /// That of a sample which no signal has taken.
    pub(super) fn bare(os_id: i32, nanos: u64, quality: Quality) -> Self {
        let (time, (pc, bytecode, native, thread_name)) = (timer::now(), Default::default());
        Self { os_id, timer: -1, time, nanos, quality, pc, bytecode, native, thread_name }
    }
}

/// A frame that has not been named.
#[derive(Clone, Copy)]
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

/// All zeros is a free one. Most of its pages are never touched.
#[repr(C)]
pub(super) struct Slot {
    state: AtomicUsize,
    head: UnsafeCell<MaybeUninit<Head>>,
    len: AtomicUsize,
    frames: [[AtomicUsize; 2]; MOST_FRAMES],
}

// SAFETY: only the thread that has moved `state` to `BUSY` touches `head`.
unsafe impl Sync for Slot {}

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
    pub(super) next: AtomicUsize,
    pub(super) dropped: AtomicU64,
}

impl Ring {
    /// Lends `fill` an empty slot, or counts a dropped sample.
    pub(super) fn write(&self, fill: impl FnOnce(&Slot) -> Head) {
        let mut tickets = (0..TRIES).map(|_| self.next.fetch_add(1, Relaxed));
        let claimed = tickets.find_map(|ticket| {
            let slot = self.slots.get(ticket.checked_rem(self.slots.len())?)?;
            slot.state.compare_exchange(FREE, BUSY, Acquire, Relaxed).ok().map(|_| slot)
        });
        let Some(slot) = claimed else {
            self.dropped.fetch_add(1, Relaxed);
            return;
        };
        slot.clear();
        let head = fill(slot);
        // SAFETY: the slot is ours.
        unsafe { (*slot.head.get()).write(head) };
        slot.state.store(READY, Release);
    }

    /// Takes the samples that are ready, about oldest first.
    pub(super) fn drain(&self) -> impl Iterator<Item = (Head, Vec<Raw>)> {
        let (newer, older) = self.slots.split_at(self.next.load(Relaxed) % self.slots.len());
        let claim = |slot: &&Slot| {
            slot.state.load(Relaxed) == READY
                && slot.state.compare_exchange(READY, BUSY, Acquire, Relaxed).is_ok()
        };
        older.iter().chain(newer).filter(claim).map(|slot| {
            // SAFETY: the slot is ours, and was ready.
            let sample = (unsafe { (*slot.head.get()).assume_init_read() }, slot.frames());
            slot.state.store(FREE, Release);
            sample
        })
    }
}
