//! Keeps apart two kinds of call that crash HotSpot if they overlap. Calls of one kind may overlap.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::context::state::{self, Marks};
use crate::runtime::lock;

/// How long a call waits before it is refused. The other may be running a handler, or be suspended.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Apart {
    calls: Mutex<Calls>,
    changed: Condvar,
}

#[derive(Clone, Copy)]
struct Calls {
    brief: usize,
    long: usize,
    /// The brief calls that are waiting. They go first, so that long ones cannot starve them.
    waiting: usize,
    /// How often one has waited in vain since a long call last ended. After twice, none waits.
    in_vain: usize,
}

/// Ends its call on drop.
pub(crate) struct Turn {
    apart: &'static Apart,
    is_brief: bool,
}

impl Apart {
    pub(super) const fn new() -> Self {
        Self {
            calls: Mutex::new(Calls { brief: 0, long: 0, waiting: 0, in_vain: 0 }),
            changed: Condvar::new(),
        }
    }

    /// `own` of the long calls are this thread's, and it cannot wait for those.
    pub(super) fn begin_brief(&'static self, own: usize) -> Option<Turn> {
        lock(&self.calls).waiting += 1;
        let (mut calls, is_free) = self.wait(|calls| calls.long > own && calls.in_vain < 2);
        calls.in_vain += usize::from(!is_free && !state::has(Marks::RETRYING));
        let is_free = calls.long <= own;
        calls.waiting -= 1;
        calls.brief += usize::from(is_free);
        self.changed.notify_all();
        is_free.then(|| Turn { apart: self, is_brief: true })
    }

    pub(super) fn begin_long(&'static self) -> Option<Turn> {
        let (mut calls, is_free) = self.wait(|calls| calls.brief + calls.waiting > 0);
        calls.long += usize::from(is_free);
        is_free.then(|| Turn { apart: self, is_brief: false })
    }

    /// Ends a long call whose turn was forgotten.
    pub(super) fn end_long(&'static self) {
        drop(Turn { apart: self, is_brief: false });
    }

    fn wait(&self, is_busy: impl Fn(Calls) -> bool) -> (MutexGuard<'_, Calls>, bool) {
        let patience = if state::has(Marks::RETRYING) { PATIENCE / 200 } else { PATIENCE };
        let woken = self.changed.wait_timeout_while(lock(&self.calls), patience, |it| is_busy(*it));
        let (calls, waited) = woken.unwrap_or_else(PoisonError::into_inner);
        (calls, !waited.timed_out())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let calls = &mut *lock(&self.apart.calls);
        *(if self.is_brief { &mut calls.brief } else { &mut calls.long }) -= 1;
        calls.in_vain = if self.is_brief { calls.in_vain } else { 0 };
        self.apart.changed.notify_all();
    }
}
