//! What a run has found, apart from the JVM.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jvmti::probe::{Methods, Probe};

use crate::lines::Log;
use crate::record::Record;
use crate::slow::{Ranking, Running};
use crate::times::Totals;
use crate::values::Unfit;

/// A class's name, a method's name and its descriptor.
pub(crate) type Key = [String; 3];

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) methods: BTreeMap<Key, Totals>,
    pub(crate) skipped: BTreeMap<Key, String>,
    pub(crate) unmatched: Vec<Methods>,
    pub(crate) late_classes: u64,
    pub(crate) unfit: Vec<Unfit>,
    pub(crate) slow: Ranking<Record>,
    /// `None` if they are not looked for.
    pub(crate) running: Option<Running>,
    pub(crate) lines: Vec<Log>,
}

impl Findings {
    /// Adds what a probe could not do.
    pub(crate) fn add_gaps(&mut self, probe: &Probe) {
        self.late_classes += probe.late_classes();
        for it in probe.skipped() {
            let key = [it.class(), it.name(), it.descriptor()].map(str::to_owned);
            self.skipped.insert(key, it.reason().to_owned());
        }
    }

    /// The methods, the costliest first.
    pub(crate) fn ranked(&self) -> Vec<(&Key, &Totals)> {
        let mut methods = Vec::from_iter(&self.methods);
        methods.sort_by_key(|(_, totals)| Reverse((totals.times.total(), totals.calls)));
        methods
    }

    /// Leaves only the types of the application's values.
    pub(crate) fn hide_values(&mut self) {
        let running = self.running.iter_mut().flat_map(|it| &mut it.kept);
        for record in running.chain(&mut self.slow.kept) {
            record.hide_values();
        }
        for pass in self.lines.iter_mut().flat_map(|it| &mut it.hits) {
            pass.hide_values();
        }
    }
}
