//! Orders the hooks in which agents write reports, so that an older one cannot replace a newer.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::{Runtime, lock};
use crate::context::state::thread_key;

/// How long a hook waits for the one before. That one may be stuck, and the JVM must still end.
const PATIENCE: Duration = Duration::from_secs(10);

/// Lets `data_dump_request`, `load_again` and `vm_death` run one at a time, and `vm_death` last.
pub(crate) struct Turns {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// The threads that have a turn.
    running: Vec<usize>,
    is_closed: bool,
}

/// Ends its turn on drop.
pub(crate) struct Turn<'t>(&'t Turns);

impl Turns {
    pub(super) const fn new() -> Self {
        Self {
            state: Mutex::new(State { running: Vec::new(), is_closed: false }),
            changed: Condvar::new(),
        }
    }

    fn next(&self) -> Option<Turn<'_>> {
        let is_busy = |state: &mut State| !state.running.is_empty() && !state.is_closed;
        let woken = self.changed.wait_timeout_while(lock(&self.state), PATIENCE, is_busy);
        let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        if state.is_closed {
            return None;
        }
        state.running.push(thread_key());
        Some(Turn(self))
    }

    /// Refuses all further turns, and waits for the one that is running, unless that is what called
    /// `System.exit`.
    pub(crate) fn close(&self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        self.changed.notify_all();
        let is_busy = |state: &mut State| state.running.iter().any(|&key| key != thread_key());
        drop(self.changed.wait_timeout_while(state, PATIENCE, is_busy));
    }
}

impl Runtime {
    /// Waits for a turn. There is none once the last has been asked for.
    pub(crate) fn turn(&self) -> Option<Turn<'_>> {
        self.turns.next().inspect(|_| _ = self.catch_up_with_pauses())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).running.retain(|&key| key != thread_key());
        self.0.changed.notify_all();
    }
}
