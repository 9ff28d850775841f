//! Describing a probe, and installing it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::selection::Selection;
use super::shared::{Callbacks, Wishes};
use super::states::States;
use super::{Call, Exit, Methods, Probe, Site, guards, natives};
use crate::classfile::weave::{Plan, Timing};
use crate::error::fail;
use crate::{Live, Result};

/// What [`on_enter`](Builder::on_enter) can return: `()`, or a `u64` for the [exit](Exit::token).
#[diagnostic::on_unimplemented(
    message = "`on_enter` returns `()` or a `u64`",
    note = "to carry a `{Self}` to the exit, use `around`"
)]
pub trait Token: sealed::Token {}

impl Token for () {}
impl Token for u64 {}

mod sealed {
    pub trait Token {
        fn number(self) -> u64;
    }

    impl Token for () {
        #[inline]
        fn number(self) -> u64 {
            0
        }
    }

    impl Token for u64 {
        #[inline]
        fn number(self) -> u64 {
            self
        }
    }
}

/// A probe that is not installed yet, from [`Live::probe`]. It pays only for what it is asked for.
#[must_use = "a probe does nothing until `install()`"]
pub struct Builder<'a> {
    vm: &'a Live,
    patterns: Vec<Methods>,
    plan: Plan,
    callbacks: Callbacks,
    fails_closed: bool,
    /// Whether `around` has replaced a callback, or one of its own has been replaced.
    is_overruled: bool,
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
        self.probe_all([methods])
    }

    /// The same for a list, such as the values of an option.
    pub fn probe_all(&self, methods: impl IntoIterator<Item = Methods>) -> Builder<'_> {
        let (patterns, (plan, callbacks)) = (Vec::from_iter(methods), Default::default());
        Builder { vm: self, patterns, plan, callbacks, fails_closed: false, is_overruled: false }
    }
}

impl Builder<'_> {
    /// Selects these methods too, or leaves them out if the pattern begins with `!`. One that several
    /// patterns select is probed once.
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

    /// Lets the callbacks change a call, with [`Call::throw`], [`Call::set_argument`] and
    /// [`Exit::set_result`]. If a callback fails or panics, the call goes on without its changes.
    ///
    /// A constructor is then entered before its `super(…)`, and gets no exit if that throws.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let probe = vm.probe("com.shop.Orders::list(int)".parse()?).with_arguments().acting();
    /// let capped = probe.on_enter(|_, call| call.set_argument(0, &call.argument::<i32>(0)?.min(100)));
    /// capped.install()?.keep();
    /// # Ok(()) }
    /// ```
    pub fn acting(mut self) -> Self {
        self.plan.acts = true;
        self
    }

    /// Makes it an [acting](Self::acting) probe that guards its methods: if the entry callback fails or
    /// panics, the call throws `SecurityException`, wherever it [can](Call::throw).
    ///
    /// [`install`](Self::install) then loads the JDK's classes that are named outright, and fails if a
    /// loaded method is [skipped](Probe::skipped). One that is skipped later is reported as an error. The
    /// agent's own Java is not checked, nor is any call while the probe is paused.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let guard = vm.probe("com.shop.Bank::refund(long)".parse()?).with_arguments().fail_closed();
    /// let guard = guard.on_enter(|vm, call| match call.argument::<i64>(0)? {
    ///     0..=10_000 => Ok(()),
    ///     _ => call.throw(&vm.new_exception("java.lang.SecurityException", "over the limit")?),
    /// });
    /// guard.install()?.keep();
    /// # Ok(()) }
    /// ```
    pub fn fail_closed(mut self) -> Self {
        self.fails_closed = true;
        self.acting()
    }

    /// Runs `callback` as each call begins: in a constructor, after `super(…)`, and in a
    /// `synchronized` method, with the lock held. It returns `()`, or a number that is the call's
    /// [token](Exit::token). If it fails, that call gets no exit callback.
    ///
    /// A callback runs on the application's thread, and does not hear of the calls that the agent's
    /// own Java makes. It is dropped after the probe, on a thread of the library's.
    pub fn on_enter<T: Token>(
        mut self,
        callback: impl Fn(&Live, &Call<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        self.plan.enters = true;
        self.is_overruled |= self.plan.has_state;
        let numbering = move |vm: &Live, call: &Call<'_>| callback(vm, call).map(T::number);
        self.callbacks.on_enter = Some(natives::on_enter::<_, false>(numbering));
        self
    }

    /// Sets both callbacks, and gives `exit` what `enter` returned for the same call, on whichever
    /// carrier a virtual thread is by then.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// let renaming = vm.probe("java.lang.Thread::setName".parse()?).around(
    ///     |vm, _| vm.current_thread()?.name(),
    ///     |vm, exit, old| {
    ///         vm.warn(format_args!("{old:?} is now {:?}", vm.current_thread()?.name()?));
    ///         Ok(())
    ///     },
    /// );
    /// renaming.install()?.keep();
    /// # Ok(()) }
    /// ```
    ///
    /// The state of a call that [gets no exit](Self::on_exit) is dropped: at once if it was too quick or
    /// was made to throw, and else with the probe, or by a later call once the collector has run. That
    /// takes a weak reference for each call, so on a hot method prefer a [token](Exit::token).
    pub fn around<S: Send + 'static>(
        mut self,
        enter: impl Fn(&Live, &Call<'_>) -> Result<S> + Send + Sync + 'static,
        exit: impl Fn(&Live, &Exit<'_>, S) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.is_overruled |= self.plan.calls_back();
        let states = Arc::new(States::new());
        let same = states.clone();
        self = self
            .on_enter(move |vm, call| {
                let state = enter(vm, call)?;
                if call.is_to_throw()? { Ok(0) } else { states.put(vm, call, state) }
            })
            .on_exit(move |vm, call| {
                let Some(state) = same.take(call.token()) else { return Ok(()) };
                match call.entry.probe.plan.timing {
                    Timing::SlowerThan(nanos) if call.elapsed()?.as_nanos() < nanos as u128 => {
                        Ok(())
                    }
                    _ => exit(vm, call, state),
                }
            });
        self.plan.has_state = true;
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
        self.is_overruled |= self.plan.has_state;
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
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the probe would do nothing, lacks the
    /// callback that one of its settings is for, or has patterns that leave nothing to select.
    pub fn install(self) -> Result<Probe> {
        let Self { vm, patterns, plan, callbacks, fails_closed, is_overruled } = self;
        if patterns.is_empty() {
            fail!(InvalidInput, "the probe has no pattern");
        }
        if is_overruled {
            fail!(InvalidInput, "`around` sets both callbacks, so a probe cannot have others too");
        }
        if !plan.counts && !plan.calls_back() {
            fail!(
                InvalidInput,
                "the probe would do nothing; add `on_enter`, `on_exit` or `counted`"
            );
        }
        if plan.timing != Timing::Untimed && !plan.exits {
            fail!(InvalidInput, "only `on_exit` is told the time, and the probe has none");
        }
        if fails_closed && !plan.enters {
            fail!(InvalidInput, "only `on_enter` can refuse a call, and the probe has none");
        }
        if plan.acts && !plan.calls_back() {
            fail!(InvalidInput, "only a callback can act, and the probe has none");
        }
        let selection = Selection::new(patterns)?;
        if fails_closed {
            guards::prepare(vm, &selection)?;
        }
        Probe::install(vm, Wishes { selection, lines: None, plan, callbacks, fails_closed })
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("patterns", &self.patterns).finish_non_exhaustive()
    }
}
