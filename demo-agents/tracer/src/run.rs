//! One run: its probe, and what that has found.

use std::collections::BTreeMap;
use std::sync::Arc;

use jvmti::prelude::*;
use jvmti::probe::{Methods, Outcome, Probe};

use crate::Settings;
use crate::slow::{Records, SlowCalls};
use crate::times::{Table, Totals};

/// A class's name, a method's name and its descriptor.
pub(crate) type Key = [String; 3];

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) methods: BTreeMap<Key, Totals>,
    pub(crate) skipped: BTreeMap<Key, String>,
    pub(crate) unmatched: Vec<Methods>,
    pub(crate) late_classes: u64,
    pub(crate) slow: Records,
}

pub(crate) struct Run {
    probe: Probe,
    times: Arc<Table>,
    slow: Arc<SlowCalls>,
    /// How many late classes earlier periods have reported.
    late_before: u64,
}

impl Run {
    pub(crate) fn begin(vm: &Live, settings: &Settings) -> Result<Self> {
        let (times, slow) = (Arc::new(Table::new()), Arc::new(SlowCalls::new()));
        let (table, log, patterns) = (times.clone(), slow.clone(), &settings.method);
        let probe = patterns[1..]
            .iter()
            .cloned()
            .fold(vm.probe(patterns[0].clone()), |probe, it| probe.also(it));
        let probe = if settings.slower.is_some() { probe.with_arguments() } else { probe };
        let probe = match (settings.count, settings.slower) {
            (true, None) => probe.counted(),
            (true, Some(limit)) => {
                probe.counted().slower_than(limit).on_exit(move |vm, call| log.record(vm, call))
            }
            (false, limit) => probe.timed().on_exit(move |vm, call| {
                let (time, is_thrown) =
                    (call.elapsed()?, matches!(call.outcome(), Outcome::Threw(_)));
                table.add(call.site().index(), time, is_thrown);
                if limit.is_some_and(|limit| time >= limit) { log.record(vm, call) } else { Ok(()) }
            }),
        };
        let table = times.clone();
        let probe = probe.on_unload(move |gone, rest| table.merge(gone.index(), rest.index()));
        Ok(Self { probe: probe.install()?, times, slow, late_before: 0 })
    }

    pub(crate) fn read(&self) -> Findings {
        self.findings(false)
    }

    /// Each call is in exactly one of the results.
    pub(crate) fn take(&mut self) -> Findings {
        let findings = self.findings(true);
        self.late_before += findings.late_classes;
        findings
    }

    pub(crate) fn end(&mut self) -> Findings {
        self.probe.set_paused(true);
        self.take()
    }

    fn findings(&self, takes: bool) -> Findings {
        let key = |names: [&str; 3]| names.map(str::to_owned);
        let mut findings = Findings {
            unmatched: self.probe.unmatched().into_iter().cloned().collect(),
            late_classes: self.probe.late_classes() - self.late_before,
            slow: self.slow.records(takes),
            ..Findings::default()
        };
        for it in self.probe.skipped() {
            let names = key([it.class(), it.name(), it.descriptor()]);
            findings.skipped.insert(names, it.reason().to_owned());
        }
        let _still = self.times.hold_still();
        let counts = if takes { self.probe.take_counts() } else { self.probe.counts() };
        let uncounted = || self.probe.sites().into_iter().map(|site| (site, 0)).collect();
        for (site, calls) in if counts.is_empty() { uncounted() } else { counts } {
            let names = key([site.class(), site.name(), site.descriptor()]);
            let totals = findings.methods.entry(names).or_default();
            totals.calls += calls;
            self.times.add_to(site.index(), totals, takes);
        }
        findings
    }
}
