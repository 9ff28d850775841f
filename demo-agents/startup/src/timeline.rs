//! What has been recorded: plain data, which holds nothing in the JVM.

use std::collections::BTreeMap;
use std::time::Duration;

/// The number of the boot loader.
pub(crate) const BOOT: usize = 0;

/// Times count from the beginning of the run. Keys are numbers in the order of first sight.
#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub(crate) classes: BTreeMap<usize, ClassRecord>,
    pub(crate) loaders: BTreeMap<usize, Loader>,
    /// The latest name of each thread, if it could be had.
    pub(crate) threads: BTreeMap<usize, Option<String>>,
    /// The classes beyond the limit.
    pub(crate) left_out: usize,
    /// When the JVM was initialised, the attach was complete, or the period began.
    pub(crate) started: Duration,
    /// When this copy was taken.
    pub(crate) elapsed: Duration,
}

#[derive(Clone)]
pub(crate) struct ClassRecord {
    pub(crate) name: String,
    pub(crate) loader: usize,
    /// It was there before the JVM sent the agent any load event.
    pub(crate) older: bool,
    pub(crate) load: Option<Moment>,
    pub(crate) prepare: Option<Moment>,
    pub(crate) bytes: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Moment {
    pub(crate) at: Duration,
    pub(crate) thread: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Loader {
    pub(crate) class: String,
    pub(crate) name: Option<String>,
}

impl Timeline {
    pub(crate) fn update(
        &mut self,
        class: usize,
        moment: Moment,
        thread_name: Option<String>,
        change: impl FnOnce(&mut ClassRecord, Moment),
    ) {
        let Some(record) = self.classes.get_mut(&class) else { return };
        change(record, moment);
        // Only the threads that a record names are kept, so the limit bounds them too.
        let is_named = [record.load, record.prepare].contains(&Some(moment));
        if let (true, Some(thread)) = (is_named, moment.thread) {
            let name = self.threads.entry(thread).or_default();
            *name = thread_name.or(name.take());
        }
    }

    pub(crate) fn thread_name(&self, moment: Moment) -> Option<&str> {
        self.threads.get(&moment.thread?)?.as_deref()
    }

    /// `boot`, or the loader's name or else its class, with its number: `app#1`.
    pub(crate) fn loader_label(&self, number: usize) -> String {
        match self.loaders.get(&number) {
            Some(Loader { class, name }) => format!("{}#{number}", name.as_ref().unwrap_or(class)),
            None => "boot".to_owned(),
        }
    }
}

impl ClassRecord {
    /// How the agent learnt of the class.
    pub(crate) fn origin(&self) -> &'static str {
        match (self.load, self.older) {
            (Some(_), _) => "event",
            (None, true) => "older",
            (None, false) => "unannounced",
        }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.name.contains('/')
    }

    /// Empty for the unnamed package.
    pub(crate) fn package(&self) -> &str {
        self.name.rsplit_once('.').map_or("", |(package, _)| package)
    }
}
