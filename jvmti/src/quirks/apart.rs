//! Keeps apart two kinds of call that crash HotSpot if they overlap. Calls of one kind may overlap.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use crate::context::state::{self, Marks};
use crate::runtime::poll;

/// How long a call waits before it is refused. The other may be running a handler, or be suspended.
const PATIENCE: Duration = Duration::from_secs(1);
const MOMENT: Duration = Duration::from_millis(5);

/// Copies of the library share one, so its layout and its rules must never change.
#[repr(C)]
pub(super) struct Apart {
    /// The brief calls that are running or waiting. They go first, so long ones cannot starve them.
    brief: AtomicU32,
    long: AtomicU32,
    /// The long calls that are waiting. A brief one leaves them a moment to begin.
    queued: AtomicU32,
    /// How often a brief one has waited in vain since a long one last began. After twice, none waits.
    in_vain: AtomicU32,
}

/// Ends its call on drop.
pub(crate) struct Turn(&'static AtomicU32);

impl Apart {
    pub(super) const fn new() -> Self {
        let [brief, long, queued, in_vain] = [const { AtomicU32::new(0) }; 4];
        Self { brief, long, queued, in_vain }
    }

    /// `own` of the long calls are this thread's, and it cannot wait for those.
    pub(super) fn begin_brief(&'static self, own: u32) -> Option<Turn> {
        poll(MOMENT, || (self.queued.load(SeqCst) == 0).then_some(()));
        let (turn, is_free) = (Turn::begin(&self.brief), || self.long.load(SeqCst) <= own);
        let waits = self.in_vain.load(SeqCst) < 2 && !state::has(Marks::RETRYING);
        if poll(if waits { PATIENCE } else { MOMENT }, || is_free().then_some(())).is_none() {
            self.in_vain.fetch_add(waits.into(), SeqCst);
            return None;
        }
        Some(turn)
    }

    pub(super) fn begin_long(&'static self) -> Option<Turn> {
        let (_queued, is_free) = (Turn::begin(&self.queued), || self.brief.load(SeqCst) == 0);
        let turn =
            poll(PATIENCE, || is_free().then(|| Turn::begin(&self.long)).filter(|_| is_free()));
        turn.inspect(|_| self.in_vain.store(0, SeqCst))
    }

    /// Ends a long call whose turn was forgotten.
    pub(super) fn end_long(&'static self) {
        drop(Turn(&self.long));
    }
}

impl Turn {
    fn begin(calls: &'static AtomicU32) -> Self {
        calls.fetch_add(1, SeqCst);
        Self(calls)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}
