//! The probe for `method=`, which asks only for what the settings need.

use std::sync::Arc;
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::{Exit, Methods, Outcome, Probe};

use crate::Settings;
use crate::findings::Findings;
use crate::record::Recorder;
use crate::slow::Watch;
use crate::times::Table;

pub(crate) struct MethodProbe {
    pub(crate) probe: Probe,
    times: Arc<Table>,
    watch: Option<Arc<Watch>>,
    sees_entries: bool,
}

impl MethodProbe {
    pub(crate) fn install(
        vm: &Live,
        settings: &Settings,
        recorder: &Arc<Recorder>,
    ) -> Result<Option<Self>> {
        if settings.method.is_empty() {
            return Ok(None);
        }
        let probe = vm.probe_all(settings.method.iter().cloned());
        let times = Arc::new(Table::new());
        let watch = settings.slower.map(|limit| Arc::new(Watch::new(limit, recorder.clone())));

        let table = times.clone();
        let probe = match (settings.count, settings.slower.zip(watch.clone())) {
            (true, None) => probe.counted(),
            (false, None) => probe
                .timed()
                .on_exit(move |_, call| call.elapsed().map(|it| add_time(&table, call, it))),
            // A quick call never leaves Java, so nothing knows of one that is running.
            (true, Some((limit, watch))) => {
                let probe = probe.counted().with_arguments().slower_than(limit);
                probe.on_exit(move |vm, call| {
                    watch.add_slow(vm, call, call.elapsed()?.as_nanos() as u64)
                })
            }
            (false, Some((_, watch))) => {
                let same = watch.clone();
                let probe =
                    probe.with_arguments().on_enter(move |vm, call| Ok(same.enter(vm, call)));
                probe.on_exit(move |vm, call| {
                    let nanos = Probe::nanos().saturating_sub(call.token());
                    add_time(&table, call, Duration::from_nanos(nanos));
                    watch.leave(vm, call, nanos)
                })
            }
        };
        let table = times.clone();
        let probe = probe.on_unload(move |gone, rest| table.merge(gone.index(), rest.index()));
        let probe = probe.install()?;
        // At launch the application's classes are still to come.
        if vm.agent_info()?.is_attached() {
            for pattern in probe.unmatched() {
                vm.warn(one_line(&format!("method={pattern} has matched nothing yet")));
            }
        }
        Ok(Some(Self { probe, times, watch, sees_entries: !settings.count }))
    }

    /// If it `takes` them, it begins again from zero.
    pub(crate) fn add_to(&self, vm: &Live, findings: &mut Findings, takes: bool) {
        findings.unmatched = self.probe.unmatched().into_iter().cloned().collect();
        if let Some(watch) = &self.watch {
            // In this order, a call that ends meanwhile is hardly ever in neither.
            findings.running = self.sees_entries.then(|| watch.running(vm, &self.probe));
            findings.slow = watch.slowest(takes);
        }
        let _still = self.times.hold_still();
        let counts = if takes { self.probe.take_counts() } else { self.probe.counts() };
        let uncounted = || self.probe.sites().into_iter().map(|site| (site, 0)).collect();
        for (site, calls) in if counts.is_empty() { uncounted() } else { counts } {
            let key = [site.class(), site.name(), site.descriptor()].map(str::to_owned);
            let totals = findings.methods.entry(key).or_default();
            totals.calls += calls;
            self.times.add_to(site.index(), totals, takes);
        }
    }
}

/// Refuses an exclusion that none of the list's other patterns would accept as its own. A probe
/// allows one that leaves out nothing, but from a person that is a slip.
pub(crate) fn check_exclusions(list: &[Methods]) -> Result {
    let (excluding, including): (Vec<_>, Vec<_>) =
        list.iter().map(Methods::to_string).partition(|it| it.starts_with('!'));
    for exclusion in excluding.iter().flat_map(|it| it.split('!').skip(1)) {
        let mut tries = including.iter().map(|it| format!("{it}!{exclusion}").parse::<Methods>());
        let Some(first) = tries.next() else {
            let cause =
                format!("!{exclusion} only leaves out; add a method= that says what to trace");
            return Err(Error::invalid_input(cause));
        };
        if !tries.any(|it| it.is_ok()) {
            first?;
        }
    }
    Ok(())
}

/// A callback that lends its call to no other function need not build it.
#[inline(always)]
fn add_time(table: &Table, call: &Exit<'_>, time: Duration) {
    table.add(call.site().index(), time, matches!(call.outcome(), Outcome::Threw(_)));
}
