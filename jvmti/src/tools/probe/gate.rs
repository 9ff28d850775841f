//! Limits how often a line calls back.
//!
//! Java reads one word before it gathers any variable, and goes on unless that is 0. So a line that is
//! over its limit reads no clock and makes no native call. The callback that uses up the limit shuts
//! the gate, and a thread that lasts for the rest of that second opens it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::Result;
use crate::classfile::weave::bridge::GATES;
use crate::error::fail;
use crate::runtime::lock;

const WINDOW: Duration = Duration::from_secs(1);

/// The reasons for which a gate is shut.
const FREE: u64 = 1;
const PAUSED: u64 = 2;
const USED_UP: u64 = 4;

static WORDS: [AtomicU64; GATES] = [const { AtomicU64::new(FREE) }; GATES];

pub(super) fn address() -> usize {
    WORDS.as_ptr().expose_provenance()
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
                "an agent can have 1,024 probes at lines; give one of them several lines"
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
        let word = self.word();
        if passed >= limit - 1 && word.fetch_or(USED_UP, SeqCst) & USED_UP == 0 {
            let open = move || _ = word.fetch_and(!USED_UP, SeqCst);
            let timer =
                std::thread::Builder::new().name("jvmti-gate".to_owned()).spawn(move || {
                    std::thread::sleep(end.saturating_duration_since(Instant::now()));
                    open();
                });
            if timer.is_err() {
                open();
            }
        }
        passed < limit
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.word().store(FREE, SeqCst);
    }
}
