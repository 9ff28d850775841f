//! An installed probe.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use super::natives::{OnEnter, OnExit};
use super::refusals::{self, PINNED, refusal};
use super::site::{Names, OFFERED, UNUSED, WOVEN};
use super::{Engine, Methods, Site, Skipped, counts};
use crate::classfile::weave::{Plan, Reason};
use crate::java::Modifiers;
use crate::runtime::ledger::Claim;
use crate::runtime::{Runtime, lock};
use crate::{Env, Guard, Live, Result};

const PAUSED_ENTRIES: u8 = 1;
const PAUSED_EXITS: u8 = 2;
const REMOVED: u8 = 4;
pub(super) const NO_ENTRIES: u8 = PAUSED_ENTRIES | REMOVED;
pub(super) const NO_EXITS: u8 = PAUSED_EXITS | REMOVED;

const UNCHANGED: &str = "the JVM did not change its class: ";
const TRY_SUBTYPES: &str = "; a + after the class selects the methods that implement it";

/// What the handle, the engine and the sites share. Old frames can call in at any later time, so it
/// is never freed.
pub(super) struct Shared {
    pub(super) id: u64,
    pub(super) runtime: &'static Runtime,
    pub(super) plan: Plan,
    pub(super) on_enter: Option<OnEnter>,
    pub(super) on_exit: Option<OnExit>,
    /// [`PAUSED_ENTRIES`], [`PAUSED_EXITS`] and [`REMOVED`].
    pub(super) silence: AtomicU8,
    spares_jdk: bool,
    /// Each pattern, and whether it has selected a method.
    patterns: Vec<(Methods, AtomicBool)>,
    sites: Mutex<HashMap<Names, &'static Site>>,
    skipped: Mutex<BTreeMap<Names, String>>,
}

/// A method's name, descriptor and flags.
pub(super) type Declared = (String, String, Modifiers);

impl Shared {
    pub(super) fn leak(
        env: &Env,
        patterns: Vec<Methods>,
        plan: Plan,
        on_enter: Option<OnEnter>,
        on_exit: Option<OnExit>,
    ) -> &'static Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Box::leak(Box::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            runtime: env.runtime(),
            plan,
            on_enter,
            on_exit,
            silence: 0.into(),
            spares_jdk: plan.calls_back() && refusals::traces_pinned_threads(env),
            patterns: patterns.into_iter().map(|pattern| (pattern, false.into())).collect(),
            sites: Mutex::default(),
            skipped: Mutex::default(),
        }))
    }

    pub(super) fn needs_supertypes(&self) -> bool {
        self.patterns.iter().any(|(pattern, _)| pattern.has_subtypes)
    }

    /// Whether a class with this method may turn out to be a subtype that is wanted.
    pub(super) fn may_want(&self, name: &str) -> bool {
        self.patterns.iter().any(|(pattern, _)| pattern.has_subtypes && pattern.takes_name(name))
    }

    pub(super) fn takes_class(&self, class: &str, supertypes: &[String]) -> bool {
        self.patterns.iter().any(|(pattern, _)| pattern.takes_class(class, supertypes))
    }

    /// The indices of the methods to rewrite. Those that are selected but refused are noted.
    pub(super) fn select(
        &self,
        class: &str,
        supertypes: &[String],
        all: &[Declared],
    ) -> Vec<usize> {
        let patterns = self.patterns.iter().filter(|it| it.0.takes_class(class, supertypes));
        let patterns: Vec<_> = patterns.collect();
        let is_chosen = |&index: &usize| {
            let (name, _, modifiers) = &all[index];
            let taking = patterns.iter().filter(|(pattern, _)| pattern.takes_name(name));
            if taking.clone().map(|(_, has_matched)| has_matched.store(true, Relaxed)).count() == 0
            {
                return false;
            }
            let is_target = |it: &Declared| it.0 == *name && !it.2.contains(Modifiers::BRIDGE);
            let is_bridge = modifiers.contains(Modifiers::BRIDGE) && all.iter().any(is_target);
            let why = refusal(class, name, *modifiers).or(is_bridge.then_some(refusals::BRIDGE));
            let why = why.or((self.spares_jdk && refusals::is_of_jdk(class)).then_some(PINNED));
            let Some(reason) = why else { return true };
            let lacks_plus = modifiers.contains(Modifiers::ABSTRACT)
                && taking.clone().all(|(pattern, _)| !pattern.has_subtypes);
            let advice = if lacks_plus { TRY_SUBTYPES } else { "" };
            self.skip(class, &all[index], &format!("{reason}{advice}"));
            false
        };
        (0..all.len()).filter(is_chosen).collect()
    }

    pub(super) fn skip(&self, class: &str, (name, descriptor, _): &Declared, reason: &str) {
        // A program can make hidden classes without end, which differ only in what follows the `/`.
        let class = class.split('/').next().unwrap_or(class);
        lock(&self.skipped).insert([class, name, descriptor].map(str::to_owned), reason.to_owned());
    }

    pub(super) fn site(&'static self, class: &str, of: &Declared) -> Result<&'static Site, Reason> {
        let (names, mut sites) = ([class, &of.0, &of.1].map(str::to_owned), lock(&self.sites));
        if let Some(site) = sites.get(&names) {
            return Ok(site);
        }
        let site = Site::new(self, sites.len(), names.clone())?;
        sites.insert(names, site);
        Ok(site)
    }

    /// Follows the JVM's answer to a retransformation, for a method that was offered in it.
    pub(super) fn settle(&self, class: &str, of: &Declared, failure: Option<&str>) {
        let names = [class, &of.0, &of.1].map(str::to_owned);
        let site = lock(&self.sites).get(&names).copied();
        let change = |to| {
            site.is_some_and(|it| it.state.compare_exchange(OFFERED, to, Relaxed, Relaxed).is_ok())
        };
        let mut skipped = lock(&self.skipped);
        match failure {
            Some(reason) if change(UNUSED) || site.is_none() => {
                skipped.entry(names).or_insert_with(|| format!("{UNCHANGED}{reason}"));
            }
            None if change(WOVEN)
                && skipped.get(&names).is_some_and(|it| it.starts_with(UNCHANGED)) =>
            {
                skipped.remove(&names);
            }
            _ => {}
        }
    }

    /// Silences it for good, and tells whether that is news.
    fn retire(&self, engine: &Engine) -> bool {
        let is_news = self.silence.fetch_or(REMOVED, SeqCst) & REMOVED == 0;
        engine.remove(self);
        is_news
    }
}

/// Keeps methods probed until it is dropped. See [`Live::probe`].
///
/// Dropping it stops the callbacks at once, though one that has begun may still be running. It then
/// restores the bytecode in the way that [`install`](super::Builder::install) changed it, but waits
/// for no other thread. It may be dropped anywhere: where the JVM cannot be called, the restoring
/// follows shortly on another thread.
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
    shared: &'static Shared,
    engine: &'static Engine,
    /// Removes the probe if the agent's load fails.
    _guard: Guard,
}

impl Probe {
    pub(super) fn install(
        vm: &Live,
        engine: &'static Engine,
        shared: &'static Shared,
    ) -> Result<Self> {
        // Restoring runs Java, which must not happen under the ledger's monitor.
        let undo = move |_: &Env, _| {
            shared.retire(engine).then(|| engine.update_later(None));
            Ok(())
        };
        let claim = Claim::Tool(std::ptr::from_ref(shared).addr());
        let guard = Guard::empty(vm).claim(vm, claim, None, || Ok(()), undo)?;
        let probe = Self { shared, engine, _guard: guard };
        engine.add(vm, shared).map(|()| probe)
    }

    /// Leaves it installed for the rest of the JVM's life.
    pub fn keep(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// Stops or resumes the callbacks, and leaves the bytecode as it is. Counting goes on, and a
    /// call whose entry was heard still has its exit heard.
    ///
    /// Prefer this to dropping and installing again and again, which costs the JVM some metaspace
    /// each time.
    pub fn set_paused(&self, is_paused: bool) {
        // An entry that is not heard silences its own exit.
        let paused = if self.shared.plan.enters { PAUSED_ENTRIES } else { PAUSED_EXITS };
        match is_paused {
            true => self.shared.silence.fetch_or(paused, SeqCst),
            false => self.shared.silence.fetch_and(!paused, SeqCst),
        };
    }

    /// The methods that have been probed so far, in the order of their [indices](Site::index).
    pub fn sites(&self) -> Vec<&'static Site> {
        let mut sites = Vec::from_iter(lock(&self.shared.sites).values().copied());
        sites.retain(|site| site.state.load(Relaxed) != UNUSED);
        sites.sort_by_key(|site| site.index());
        sites
    }

    /// Each site with the calls that have begun there, or nothing unless the probe is
    /// [`counted`](super::Builder::counted). No call is lost between threads, and those of the
    /// agent's own Java count too.
    pub fn counts(&self) -> Vec<(&'static Site, u64)> {
        let sites = self.sites().into_iter().filter(|_| self.shared.plan.counts);
        sites.map(|site| (site, counts::read(site.number))).collect()
    }

    /// The methods that were selected so far and could not be probed, in the order of their names.
    pub fn skipped(&self) -> Vec<Skipped> {
        let all = lock(&self.shared.skipped).clone();
        all.into_iter().map(|(names, reason)| Skipped { names, reason }).collect()
    }

    /// The patterns that have selected no method so far. A class that is loaded later may still
    /// match, so ask when there is a report to write.
    pub fn unmatched(&self) -> Vec<&Methods> {
        let patterns = self.shared.patterns.iter();
        patterns.filter(|(_, has_matched)| !has_matched.load(Relaxed)).map(|it| &it.0).collect()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let engine = self.engine;
        if self.shared.retire(engine) {
            self.shared.runtime.run_or_defer(move |env| engine.restore(env));
        }
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let patterns = Vec::from_iter(self.shared.patterns.iter().map(|it| &it.0));
        f.debug_struct("Probe").field("patterns", &patterns).finish_non_exhaustive()
    }
}
