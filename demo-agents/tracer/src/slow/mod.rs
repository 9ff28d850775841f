//! The callbacks under `slower=`. They note each call while it runs, and record it if it ends slow.
//!
//! `threads.rs` finds a thread's `open.rs` calls, of which `running.rs` reports the overdue ones.
//! `ended.rs` records the rest, for `slowest.rs` to rank.

mod ended;
mod held;
mod open;
mod ration;
mod running;
mod slowest;
mod threads;
mod wrappers;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::{Call, Exit, Probe, Site};

use crate::record::{Record, Recorder};
use ended::SlowCalls;
use held::Held;
use open::{Open, OpenCalls};
use ration::Ration;
use running::frames_of;
use threads::Threads;

pub(crate) use running::Running;
pub(crate) use slowest::Ranking;

const LEAST_NANOS_BETWEEN_CHECKS: u64 = 10_000_000;

thread_local! {
    /// Holding a call's values costs several times what timing it does. Sites have rations of their
    /// own as far as these go, so that a hot method leaves those of the others alone.
    static RATIONS: RefCell<[Ration<200, 200_000>; 32]> = const { RefCell::new([Ration::FULL; 32]) };
}

pub(crate) struct Watch {
    threshold: u64,
    recorder: Arc<Recorder>,
    threads: Threads,
    slow: SlowCalls,
}

impl Watch {
    pub(crate) fn new(threshold: Duration, recorder: Arc<Recorder>) -> Self {
        let threshold = threshold.as_nanos().try_into().unwrap_or(u64::MAX);
        Self { threshold, recorder, threads: Threads::new(), slow: SlowCalls::new(threshold) }
    }

    /// Gives the call's token, which is the time at which it began.
    #[inline]
    pub(crate) fn enter(&self, vm: &Live, call: &Call<'_>) -> u64 {
        let (site, mut began) = (call.site().index(), Probe::nanos());
        let is_rare = RATIONS.with_borrow_mut(|all| all[site % all.len()].take(began));
        // A call is timed even if it cannot be noted, as on a thread that is still attaching.
        let _ = self.threads.with_current(vm, is_rare, |thread| {
            let mut values = None;
            if is_rare {
                self.forget_lost(vm, &thread.open, call.site(), began)?;
                values = Some(Arc::new(Held::new(call)?));
                began = Probe::nanos();
            }
            thread.open.push(Open { site, began, values });
            Ok(())
        });
        began
    }

    /// For a call that [`enter`](Self::enter) has seen.
    #[inline]
    pub(crate) fn leave(&self, vm: &Live, call: &Exit<'_>, nanos: u64) -> Result {
        let _ = self.threads.with_current(vm, false, |thread| {
            thread.open.pop((call.token(), call.site().index()));
            Ok(())
        });
        if nanos >= self.threshold { self.add_slow(vm, call, nanos) } else { Ok(()) }
    }

    pub(crate) fn add_slow(&self, vm: &Live, call: &Exit<'_>, nanos: u64) -> Result {
        self.threads
            .with_current(vm, false, |it| self.slow.add(vm, &self.recorder, it, call, nanos))
    }

    pub(crate) fn running(&self, vm: &Live, probe: &Probe) -> Running {
        running::find(vm, self, probe)
    }

    pub(crate) fn slowest(&self, takes: bool) -> Ranking<Record> {
        self.slow.ranking(takes)
    }

    /// A report believes in a call if its method has a frame. So a call whose exit was lost must go
    /// once its method is called again, or it could pass for the owner of a later call's frame.
    fn forget_lost(&self, vm: &Live, open: &OpenCalls, site: &Site, now: u64) -> Result {
        let index = site.index();
        let long_ago = now.saturating_sub(self.threshold.max(LEAST_NANOS_BETWEEN_CHECKS));
        let is_suspect = |it: &Open| it.site == index && it.began < long_ago;
        if open.checked.load(Relaxed) > long_ago || !open.change(|all| all.iter().any(is_suspect)) {
            return Ok(());
        }
        // One frame is the new call's.
        let frames = frames_of(site, &vm.current_thread()?.stack(usize::MAX)?)?.len().max(1) - 1;
        open.change(|all| {
            let mut left = all.iter().filter(|it| it.site == index).count();
            all.retain(|it| {
                left -= usize::from(it.site == index);
                it.site != index || left < frames
            });
        });
        // A deep recursion has a long stack to read, so it is read more seldom.
        open.checked.store(now + 100 * Probe::nanos().saturating_sub(now), Relaxed);
        Ok(())
    }
}
