//! Where an agent's messages go: to its log and to whoever attached it, or else to standard error.

use std::cell::Cell;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::caller::{Caller, PERIOD_IS_LOST, RUN_GOES_ON, RUN_IS_REPORTED};
use super::{Output, Sink, one_line, warn};
use crate::runtime::lock;

pub(crate) struct Voice {
    name: &'static str,
    state: Mutex<State>,
}

struct State {
    /// Those of the latest run.
    standing: Listeners,
    /// Those that the running load has named.
    passing: Listeners,
}

#[derive(Clone)]
struct Listeners {
    log: Option<Arc<dyn Log>>,
    caller: Option<Arc<Caller>>,
}

/// An [`Output`], in a form that an agent without a log does not link.
trait Log: Send + Sync {
    fn takes(&self, text: &str) -> bool;
    fn is_file(&self, path: &Path) -> bool;
}

impl Log for Output {
    fn takes(&self, text: &str) -> bool {
        self.write_line(text).is_ok()
    }

    fn is_file(&self, path: &Path) -> bool {
        matches!(&self.sink, Sink::File(file) if file.path() == path)
    }
}

const NOBODY: Listeners = Listeners { log: None, caller: None };

/// An agent that is being loaded.
#[derive(Clone, Copy)]
pub(crate) struct Loading {
    pub(crate) voice: &'static Voice,
    /// Tells apart the loads at launch. An attach has none.
    pub(crate) launch_number: Option<usize>,
}

thread_local! {
    /// Options are parsed without a context, and ask here on whose behalf.
    pub(crate) static LOADING: Cell<Option<Loading>> = const { Cell::new(None) };
}

/// Ends the load on drop.
pub(crate) struct Loaded(Option<Loading>);

impl Loading {
    pub(crate) fn begin(self) -> Loaded {
        Loaded(LOADING.replace(Some(self)))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        LOADING.set(self.0);
    }
}

/// Warns the person who is loading an agent on this thread, if anyone is.
pub(super) fn advise(message: fmt::Arguments<'_>) {
    if let Some(loading) = LOADING.get() {
        loading.voice.say(&message.to_string());
    }
}

impl Voice {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, state: Mutex::new(State { standing: NOBODY, passing: NOBODY }) }
    }

    /// Writes a line under the agent's name.
    pub(crate) fn say(&self, message: &str) {
        let line = format!("{}: {}", self.name, one_line(message));
        if !self.log(&line) {
            warn(format_args!("{line}"));
        }
    }

    /// Gives `text` to the log and to the caller, and tells whether either took it.
    pub(crate) fn log(&self, text: &str) -> bool {
        let state = lock(&self.state);
        let log = state.passing.log.clone().or_else(|| state.standing.log.clone());
        let caller = state.passing.caller.clone().or_else(|| state.standing.caller.clone());
        drop(state);
        log.is_some_and(|log| log.takes(text)) | caller.is_some_and(|caller| caller.send(text))
    }

    /// Whether this regular file is a log.
    pub(crate) fn logs_to(&self, path: &Path) -> bool {
        let state = lock(&self.state);
        let mut logs = state.passing.log.iter().chain(&state.standing.log);
        logs.any(|log| log.is_file(path))
    }

    /// Uses this log until the load ends.
    pub(crate) fn set_log(&self, log: Output) {
        lock(&self.state).passing.log = Some(Arc::new(log));
    }

    /// Tells this caller until the load ends.
    pub(crate) fn set_caller(&self, caller: Option<Caller>) {
        lock(&self.state).passing.caller = caller.map(Arc::new);
    }

    pub(crate) fn end_load(&self) {
        lock(&self.state).passing = NOBODY;
    }

    /// Keeps the listeners of this load for the run that it has begun.
    pub(crate) fn begin_run(&self) {
        let state = &mut *lock(&self.state);
        state.standing = state.passing.clone();
        if let Some(caller) = &state.standing.caller {
            caller.send(RUN_GOES_ON);
        }
    }

    /// Has the run's listeners hear what `work` says, and not this load's.
    pub(crate) fn for_the_run<T>(&self, work: impl FnOnce() -> T) -> T {
        let passing = std::mem::replace(&mut lock(&self.state).passing, NOBODY);
        let result = work();
        lock(&self.state).passing = passing;
        result
    }

    pub(crate) fn tell_of_lost_period(&self) {
        if let Some(caller) = &lock(&self.state).standing.caller {
            caller.send(PERIOD_IS_LOST);
        }
    }

    /// Lets the run's caller go. The log stays, for what comes late.
    pub(crate) fn end_run(&self, is_reported: bool) {
        if let Some(caller) = lock(&self.state).standing.caller.take().filter(|_| is_reported) {
            caller.send(RUN_IS_REPORTED);
        }
    }
}
