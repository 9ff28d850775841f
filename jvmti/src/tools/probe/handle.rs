//! An installed probe.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::shared::{PAUSED_ENTRIES, PAUSED_EXITS, Shared, Wishes};
use super::{Engine, Lines, Methods, Site, Skipped, clock, counts, guards, readers};
use crate::classfile::weave::Timing;
use crate::quirks::flags;
use crate::runtime::ledger::Claim;
use crate::runtime::lock;
use crate::{Env, Guard, Live, Result};

/// Keeps methods probed until it is dropped. See [`Live::probe`].
///
/// Dropping it stops the callbacks at once, though one that has begun may still be running. It then
/// restores the bytecode in the way that [`install`](super::Builder::install) changed it, but waits
/// for no other thread. It may be dropped anywhere: where the JVM cannot be called, the restoring
/// follows shortly on another thread. The callbacks are dropped once all that were running have returned.
///
/// To trace the calls that throw, for a minute, from an [agent thread](Live::spawn):
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::probe::Outcome;
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// let probe = vm
///     .probe("com.shop.*::*".parse()?)
///     .on_exit(|vm, call| {
///         if let Outcome::Threw(error) = call.outcome() {
///             vm.warn(format_args!("{} threw {}", call.site(), error.class()?.name()?));
///         }
///         Ok(())
///     })
///     .install()?;
/// std::thread::sleep(Duration::from_secs(60));
/// drop(probe);
/// # Ok(()) }
/// ```
#[must_use = "dropping a probe removes it at once; store it, or call `keep()`"]
pub struct Probe {
    shared: Arc<Shared>,
    /// Removes the probe if the agent's load fails.
    _guard: Guard,
}

impl Probe {
    pub(super) fn install(vm: &Live, mut wishes: Wishes) -> Result<Self> {
        let plan = &mut wishes.plan;
        if plan.timing == Timing::Timed {
            clock::prepare();
        }
        if plan.calls_back() {
            readers::prepare();
        }
        let engine = Engine::of(vm)?;
        engine.open(vm).map_err(|error| error.context("cannot prepare the JVM for probes"))?;
        if plan.counts {
            counts::claim_early(vm, engine);
        }
        // A guard is worth more than a method's speed.
        plan.compiles_huge = wishes.fails_closed
            || flags::find(c"DontCompileHugeMethods").is_some_and(|flag| !flag.is_on());
        let shared = Shared::new(vm, engine, wishes);
        shared.shut_gate(false);
        let weak = Arc::downgrade(&shared);
        // Restoring runs Java, which must not happen under the ledger's monitor.
        let undo = move |_: &Env, _| {
            weak.upgrade().is_some_and(|it| it.retire()).then(|| engine.update_later(None));
            Ok(())
        };
        let guard = Guard::empty(vm).claim(
            vm,
            Claim::Tool(Arc::as_ptr(&shared).addr()),
            None,
            || Ok(()),
            undo,
        )?;
        let probe = Self { shared, _guard: guard };
        engine.add(vm, &probe.shared)?;
        probe.shared.is_installed.store(true, SeqCst);
        if probe.shared.fails_closed {
            guards::require_whole(&probe)?;
        }
        Ok(probe)
    }

    /// Leaves it installed for the rest of the JVM's life.
    pub fn keep(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// Stops or resumes the callbacks, and leaves the bytecode as it is. Counting goes on, and a
    /// call whose entry was heard still has its exit heard.
    ///
    /// It takes nanoseconds, where dropping and installing again stops the JVM twice.
    pub fn set_paused(&self, is_paused: bool) {
        // An entry that is not heard silences its own exit.
        let has_entry = self.shared.callbacks.on_enter.is_some();
        let paused = if has_entry { PAUSED_ENTRIES } else { PAUSED_EXITS };
        self.shared.shut_gate(is_paused);
        match is_paused {
            true => self.shared.silence.fetch_or(paused, SeqCst),
            false => self.shared.silence.fetch_and(!paused, SeqCst),
        };
    }

    /// The methods that have been probed so far, in the order of their [indices](Site::index).
    pub fn sites(&self) -> Vec<Site> {
        lock(&self.shared.roster).sites(false).into_iter().map(|(site, _)| site).collect()
    }

    /// Each site with the calls that have begun there, or nothing unless the probe is
    /// [`counted`](super::Builder::counted). No call is lost between threads, and those of the
    /// agent's own Java count too.
    pub fn counts(&self) -> Vec<(Site, u64)> {
        if self.shared.plan.counts { lock(&self.shared.roster).sites(true) } else { Vec::new() }
    }

    /// Gives the [`counts`](Self::counts), and has them begin again from zero. No call falls between.
    pub fn take_counts(&self) -> Vec<(Site, u64)> {
        if self.shared.plan.counts { lock(&self.shared.roster).take_counts() } else { Vec::new() }
    }

    /// How many classes could not be probed as they were loaded, and were left to another thread.
    /// Their first calls may have been missed.
    pub fn late_classes(&self) -> u64 {
        self.shared.late.load(Relaxed)
    }

    /// The methods that were selected so far and could not be probed, in the order of their names.
    pub fn skipped(&self) -> Vec<Skipped> {
        lock(&self.shared.roster).skipped()
    }

    /// The patterns that have selected no method so far, but no exclusion. A class that is loaded later
    /// may still match, so ask when there is a report to write.
    pub fn unmatched(&self) -> Vec<&Methods> {
        self.shared.selection.unmatched().filter(|_| self.shared.lines.is_none()).collect()
    }

    /// The same for a probe [at lines](Live::probe_line): those at which no loaded class has code.
    pub fn unmatched_lines(&self) -> Vec<&Lines> {
        self.shared.lines.iter().flat_map(|it| it.unmatched()).collect()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let engine = self.shared.engine;
        if self.shared.retire() {
            self.shared.runtime.run_or_defer(move |env| engine.restore(env));
        }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let patterns = self.shared.patterns();
        f.debug_struct("Probe").field("patterns", &patterns).finish_non_exhaustive()
    }
}
