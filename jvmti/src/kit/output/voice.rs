//! Where an agent's messages go: standard error, or its log.

use std::cell::Cell;
use std::fmt;
use std::path::Path;
use std::sync::Mutex;

use super::{Output, Sink, one_line, warn};
use crate::runtime::lock;

pub(crate) struct Voice {
    name: &'static str,
    logs: Mutex<Logs>,
}

struct Logs {
    standing: Option<Output>,
    /// The log that the running load has named.
    passing: Option<Output>,
}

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
pub(crate) fn advise(message: fmt::Arguments<'_>) {
    if let Some(loading) = LOADING.get() {
        loading.voice.say(&message.to_string());
    }
}

impl Voice {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, logs: Mutex::new(Logs { standing: None, passing: None }) }
    }

    /// Writes a line under the agent's name.
    pub(crate) fn say(&self, message: &str) {
        let line = format!("{}: {}", self.name, one_line(message));
        if !self.log(&line) {
            warn(format_args!("{line}"));
        }
    }

    /// Adds `text` to the log, and tells whether there is one that took it.
    pub(crate) fn log(&self, text: &str) -> bool {
        let logs = lock(&self.logs);
        let log = logs.passing.as_ref().or(logs.standing.as_ref()).cloned();
        drop(logs);
        log.is_some_and(|log| log.write_line(text).is_ok())
    }

    /// Whether this regular file is a log.
    pub(crate) fn logs_to(&self, path: &Path) -> bool {
        let logs = lock(&self.logs);
        let mut logs = logs.passing.iter().chain(&logs.standing);
        logs.any(|log| matches!(&log.sink, Sink::File(file) if file.path() == path))
    }

    /// Uses this log until the next call.
    pub(crate) fn set_passing_log(&self, log: Option<Output>) {
        lock(&self.logs).passing = log;
    }

    /// Goes on using the passing log, if there is one.
    pub(crate) fn keep_log(&self) {
        let logs = &mut *lock(&self.logs);
        logs.standing = logs.passing.clone().or(logs.standing.take());
    }
}
