//! Describing a probe, and installing it.

use std::fmt;
use std::time::Duration;

use super::selection::Selection;
use super::shared::{Callbacks, Shared};
use super::{Call, Engine, Exit, Methods, Probe, Site, clock, counts, natives, readers};
use crate::classfile::weave::{Plan, Timing};
use crate::error::fail;
use crate::quirks::flags;
use crate::{Live, Result};

/// A probe that is not installed yet, from [`Live::probe`]. It pays only for what it is asked for.
#[must_use = "a probe does nothing until `install()`"]
pub struct Builder<'a> {
    vm: &'a Live,
    patterns: Vec<Methods>,
    plan: Plan,
    callbacks: Callbacks,
}

impl Live {
    /// Begins a probe of `methods`, in the classes that are loaded and in those that will be.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn count(vm: &Live) -> Result {
    /// let probe = vm.probe("com.shop.*::*".parse()?).counted().install()?;
    /// std::thread::sleep(std::time::Duration::from_secs(10));
    /// for (site, calls) in probe.counts() {
    ///     println!("{calls} {site}");
    /// }
    /// # Ok(()) }
    /// ```
    pub fn probe(&self, methods: Methods) -> Builder<'_> {
        let (patterns, plan) = (vec![methods], Plan::default());
        Builder { vm: self, patterns, plan, callbacks: Callbacks::default() }
    }
}

impl Builder<'_> {
    /// Selects these methods too. One that several patterns select is probed once.
    pub fn also(mut self, methods: Methods) -> Self {
        self.patterns.push(methods);
        self
    }

    /// Counts each call as it begins, in Java and with no native call. See [`Probe::counts`].
    pub fn counted(mut self) -> Self {
        self.plan.counts = true;
        self
    }

    /// Lets the callbacks read the [arguments](Call::argument). They stay alive until the exit.
    pub fn with_arguments(mut self) -> Self {
        self.plan.passes_arguments = true;
        self
    }

    /// Lets the exit callback read the [elapsed time](Exit::elapsed).
    pub fn timed(mut self) -> Self {
        if self.plan.timing == Timing::Untimed {
            self.plan.timing = Timing::Timed;
        }
        self
    }

    /// Times each call in Java, and runs the exit callback only for one that took at least this long.
    pub fn slower_than(mut self, threshold: Duration) -> Self {
        self.plan.timing = Timing::SlowerThan(threshold.as_nanos().try_into().unwrap_or(i64::MAX));
        self
    }

    /// Runs `callback` as each call begins: in a constructor, after `super(…)`, and in a
    /// `synchronized` method, with the lock held. What it returns is the call's
    /// [token](Exit::token). If it fails, that call gets no exit callback.
    ///
    /// A callback runs on the application's thread, and does not hear of the calls that the agent's
    /// own Java makes. It is dropped after the probe, on a thread of the library's.
    pub fn on_enter(
        mut self,
        callback: impl Fn(&Live, &Call<'_>) -> Result<u64> + Send + Sync + 'static,
    ) -> Self {
        self.plan.enters = true;
        self.callbacks.on_enter = Some(natives::on_enter(callback));
        self
    }

    /// Runs `callback` as each call returns or throws, in the way of [`on_enter`](Self::on_enter).
    ///
    /// A call whose entry was heard gets no exit if it was too quick for
    /// [`slower_than`](Self::slower_than), the probe has been dropped, the stack has no room for the
    /// callback, or an agent has popped its frame or forced it to return.
    pub fn on_exit(
        mut self,
        callback: impl Fn(&Live, &Exit<'_>) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.plan.exits = true;
        self.callbacks.on_exit = Some(natives::on_exit(callback));
        self
    }

    /// Runs `callback` with a site whose classes have all been unloaded, and with the site
    /// `[unloaded]::*`, which stands for it from then on. Move what a table has under the first
    /// [index](Site::index) to the second, because a new site will get the first. Without this
    /// callback no index is used twice.
    ///
    /// The library looks for such sites after every 8,192 new ones, or more, on a thread of its own.
    pub fn on_unload(mut self, callback: impl Fn(&Site, &Site) + Send + Sync + 'static) -> Self {
        self.callbacks.on_unload = Some(Box::new(callback));
        self
    }

    /// Rewrites the methods. When it returns `Ok`, each selected method of a prepared class is probed
    /// or [skipped](Probe::skipped). Calls that are already running report nothing.
    ///
    /// This retransforms classes, so the agent's [class file
    /// hook](crate::Agent::class_file_load_hook) may run meanwhile, and so may the callbacks.
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused), and leaves no probe, if a loaded class needs
    /// it and cannot have it: where this thread cannot retransform, as in the class file hook or while
    /// it has others suspended; if another thread has been retransforming the class for five seconds;
    /// and if `-XX:MaxMetaspaceSize` leaves too little room.
    ///
    /// Methods that cannot be probed are no error: see [`Probe::skipped`]. Fails with
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the probe would do nothing, or is timed
    /// and has no exit callback.
    pub fn install(self) -> Result<Probe> {
        let Self { vm, patterns, mut plan, callbacks } = self;
        if !plan.counts && !plan.calls_back() {
            fail!(
                InvalidInput,
                "the probe would do nothing; add `on_enter`, `on_exit` or `counted`"
            );
        }
        if plan.timing != Timing::Untimed && !plan.exits {
            fail!(InvalidInput, "only `on_exit` is told the time, and the probe has none");
        }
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
        plan.compiles_huge =
            flags::find(c"DontCompileHugeMethods").is_some_and(|flag| !flag.is_on());
        Probe::install(vm, Shared::new(vm, engine, Selection::new(patterns)?, plan, callbacks))
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("patterns", &self.patterns).finish_non_exhaustive()
    }
}
