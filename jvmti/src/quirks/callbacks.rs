//! Ends the agent's events just before an exit that would wait for their handlers.
//!
//! That exit waits where no pause can stop it. So a handler that calls the JVM during a pause cannot
//! return, and the exit waits its full minute. The exiting thread's ThreadEnd can wait without harm.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use super::Quirk;
use crate::Live;
use crate::context::state::{self, Marks};
use crate::runtime::poll;

const PATIENCE: Duration = Duration::from_secs(5);

/// The handlers that are running, of all agents in this library.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Counts a handler until it is dropped, and remembers whether it is inside another. It is one byte,
/// because every trampoline holds one.
pub(crate) struct Running(Option<bool>);

impl Running {
    pub(crate) const UNCOUNTED: Self = Self(None);

    /// `None` if it is too late for an event.
    pub(crate) fn begin() -> Option<Self> {
        if !Quirk::CallbacksHoldExit.applies() {
            return Some(Self::UNCOUNTED);
        }
        RUNNING.fetch_add(1, SeqCst);
        let running = Self(Some(state::has(Marks::HOLDS_EXIT)));
        state::set(Marks::HOLDS_EXIT, true);
        (!IS_CLOSED.load(SeqCst) || state::has(Marks::RUNS_EXIT)).then_some(running)
    }
}

impl Drop for Running {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn end(is_nested: bool) {
            state::set(Marks::HOLDS_EXIT, is_nested);
            RUNNING.fetch_sub(1, SeqCst);
        }
        self.0.map(end).unwrap_or_default();
    }
}

/// Whether events have ended for every thread but the exiting one.
pub(crate) fn is_closed() -> bool {
    Quirk::CallbacksHoldExit.applies() && IS_CLOSED.load(SeqCst)
}

/// Called in the exiting thread's ThreadEnd.
pub(crate) fn close(vm: &Live) {
    state::set(Marks::RUNS_EXIT, true);
    // Whoever holds the monitor counts on hearing of a thread's end.
    let exclusive = vm.runtime().ledger.exclusive(vm);
    IS_CLOSED.store(true, SeqCst);
    drop(exclusive);
    if poll(PATIENCE, || (RUNNING.load(SeqCst) == 0).then_some(())).is_none() {
        vm.warn("a handler has not returned, and this JVM's exit waits up to a minute for it");
    }
}
