//! Records slow calls as they end, each with its wrappers.

use jvmti::prelude::*;
use jvmti::probe::{Exit, Probe, Site};
use jvmti::sync::PauseMutex;

use super::slowest::{Rank, Ranking, Slowest};
use super::threads::Traced;
use super::wrappers::{MOST_WRAPPERS, wraps};
use crate::record::{MOST_FRAMES, Record, Recorder};

/// A thread's latest slow call, recorded or not, whose wrappers may end next.
pub(crate) struct Latest {
    site: Site,
    rank: Rank,
    /// Its time, with what recording it has taken, which its wrappers wait for too.
    nanos: u64,
    /// Tells a call around it from the next one, even under `count`, which times by another clock.
    middle: u64,
}

pub(crate) struct SlowCalls {
    threshold: u64,
    slowest: PauseMutex<Slowest<Record>>,
}

impl SlowCalls {
    pub(crate) fn new(threshold: u64) -> Self {
        Self { threshold, slowest: PauseMutex::new(Slowest::new()) }
    }

    pub(crate) fn add(
        &self,
        vm: &Live,
        recorder: &Recorder,
        thread: &Traced,
        call: &Exit<'_>,
        nanos: u64,
    ) -> Result {
        let (site, ended) = (call.site(), Probe::nanos());
        let began = ended.saturating_sub(nanos);
        let wrapped = thread.latest_slow.with(Option::take).filter(|inner| {
            inner.middle > began
                && wraps((site.name(), nanos), (inner.site.name(), inner.nanos), self.threshold)
        });
        let (rank, middle) = ((nanos, began, thread.id), began + nanos / 2);
        if let Some(Latest { rank, .. }) = wrapped {
            let has_room = |it: &mut Record| it.wrappers.len() < MOST_WRAPPERS;
            if self.slowest.with(|all| all.get(rank).is_some_and(has_room)) {
                let wrapper = recorder.ended(call, nanos)?;
                self.slowest.with(|all| all.get(rank).map(|it| it.wrappers.push(wrapper)));
            }
        } else if self.slowest.with(|all| all.admits(nanos, ended)) {
            let (call, thread) = (recorder.ended(call, nanos)?, vm.current_thread()?);
            let record = vm.with_stack(MOST_FRAMES, |it| recorder.record(call, &thread, it))?;
            self.slowest.with(|all| all.keep(rank, record));
        }
        let mut latest =
            wrapped.unwrap_or_else(|| Latest { site: site.clone(), rank, nanos, middle });
        latest.nanos += Probe::nanos().saturating_sub(ended);
        thread.latest_slow.with(|it| *it = Some(latest));
        Ok(())
    }

    pub(crate) fn ranking(&self, takes: bool) -> Ranking<Record> {
        self.slowest.with(|all| all.ranking(takes))
    }
}
