//! Keeps probed code from allocating for a callback: over a line's limit, and while the heap is full.
//!
//! Java reads one word first, and goes on unless that is 0. So a line that is over its limit reads no
//! clock and makes no native call. Whoever shuts a gate starts a thread that opens it in time.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::Result;
use crate::classfile::weave::bridge::{GATES, HEAP};
use crate::error::fail;
use crate::runtime::{lock, spawn};

const WINDOW: Duration = Duration::from_secs(1);

/// The reasons for which a gate is shut.
const FREE: u64 = 1;
const PAUSED: u64 = 2;
const USED_UP: u64 = 4;

static WORDS: [AtomicU64; GATES] = {
    let mut words = [const { AtomicU64::new(FREE) }; GATES];
    words[HEAP] = AtomicU64::new(0);
    words
};

pub(super) fn address() -> usize {
    WORDS.as_ptr().expose_provenance()
}

/// Follows an allocation that has failed. Each further one would cost a full collection.
pub(super) fn spare_heap() {
    shut_until(&WORDS[HEAP], Instant::now() + WINDOW);
}

fn shut_until(word: &'static AtomicU64, end: Instant) {
    if word.fetch_or(USED_UP, SeqCst) & USED_UP != 0 {
        return;
    }
    let open = move || _ = word.fetch_and(!USED_UP, SeqCst);
    let timer = move || {
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
        open();
    };
    if spawn("jvmti-gate".to_owned(), Box::new(timer)).is_err() {
        open();
    }
}

pub(super) struct Gate {
    pub(super) index: u16,
    per_second: Option<u32>,
    /// When this second ends, and how many have passed in it.
    window: Mutex<(Instant, u32)>,
}

impl Gate {
    pub(super) fn new(per_second: Option<u32>) -> Result<Self> {
        let take = |word: &AtomicU64| {
            word.fetch_update(SeqCst, SeqCst, |it| (it & FREE != 0).then_some(0)).is_ok()
        };
        let Some(index) = WORDS.iter().position(take) else {
            fail!(
                Refused,
                "an agent can have 1,023 probes at lines; give one of them several lines"
            );
        };
        Ok(Self { index: index as u16, per_second, window: Mutex::new((Instant::now(), 0)) })
    }

    fn word(&self) -> &'static AtomicU64 {
        &WORDS[usize::from(self.index)]
    }

    pub(super) fn set_paused(&self, is_paused: bool) {
        match is_paused {
            true => self.word().fetch_or(PAUSED, SeqCst),
            false => self.word().fetch_and(!PAUSED, SeqCst),
        };
    }

    /// Several threads can be past the gate as it shuts, so this is what keeps the limit exact.
    pub(super) fn admits(&self) -> bool {
        let Some(limit) = self.per_second else { return true };
        let mut window = lock(&self.window);
        let now = Instant::now();
        if now >= window.0 {
            *window = (now + WINDOW, 0);
        }
        let (end, passed) = *window;
        window.1 = passed.saturating_add(1);
        drop(window);
        if passed >= limit - 1 {
            shut_until(self.word(), end);
        }
        passed < limit
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.word().store(FREE, SeqCst);
    }
}
