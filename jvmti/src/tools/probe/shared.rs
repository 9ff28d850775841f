//! What a probe's handle, the engine and the table of sites share.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex};

use super::engine::Held;
use super::freeing::{Garbage, free_later};
use super::natives::{OnEnter, OnExit};
use super::refusals::{self, refusal};
use super::roster::Roster;
use super::site::Names;
use super::{Engine, Methods, Site};
use crate::Env;
use crate::classfile::weave::{Plan, Reason};
use crate::java::Modifiers;
use crate::runtime::{Runtime, lock};

pub(super) const PAUSED_ENTRIES: u8 = 1;
pub(super) const PAUSED_EXITS: u8 = 2;

const TRY_SUBTYPES: &str = "; a + after the class selects the methods that implement it";

pub(super) type OnUnload = Box<dyn Fn(&Site, &Site) + Send + Sync>;

#[derive(Default)]
pub(super) struct Callbacks {
    pub(super) on_enter: Option<OnEnter>,
    pub(super) on_exit: Option<OnExit>,
    pub(super) on_unload: Option<OnUnload>,
}

pub(super) struct Shared {
    pub(super) id: u64,
    pub(super) runtime: &'static Runtime,
    pub(super) engine: &'static Engine,
    pub(super) plan: Plan,
    pub(super) callbacks: Callbacks,
    /// [`PAUSED_ENTRIES`] and [`PAUSED_EXITS`].
    pub(super) silence: AtomicU8,
    /// How many classes were left to a worker when their code could run.
    pub(super) late: AtomicU64,
    /// While its installation waits, the classes that other threads have retransformed for it.
    pub(super) given: Mutex<Option<Vec<Held>>>,
    /// Why it stays out of the JDK's classes, if it does.
    spares_jdk: Option<Reason>,
    /// Each pattern, and whether it has selected a method.
    patterns: Vec<(Methods, AtomicBool)>,
    pub(super) roster: Mutex<Roster>,
}

/// A method's name, descriptor and flags.
pub(super) type Declared = (String, String, Modifiers);

pub(super) fn names(class: &str, (name, descriptor, _): &Declared) -> Names {
    [stem(class), name, descriptor].map(str::to_owned)
}

/// A program can make hidden classes without end, which differ only in what follows the `/`.
pub(super) fn stem(class: &str) -> &str {
    class.split('/').next().unwrap_or(class)
}

impl Shared {
    pub(super) fn new(
        env: &Env,
        engine: &'static Engine,
        patterns: Vec<Methods>,
        plan: Plan,
        callbacks: Callbacks,
    ) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            runtime: env.runtime(),
            engine,
            plan,
            callbacks,
            silence: 0.into(),
            late: 0.into(),
            given: Mutex::default(),
            spares_jdk: refusals::of_whole_jdk(env, plan),
            patterns: patterns.into_iter().map(|pattern| (pattern, false.into())).collect(),
            roster: Mutex::new(Roster::new(plan.counts)),
        })
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Methods> {
        self.patterns.iter().map(|it| &it.0)
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = &Methods> {
        self.patterns.iter().filter(|(_, has_matched)| !has_matched.load(Relaxed)).map(|it| &it.0)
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
            let (name, descriptor, modifiers) = &all[index];
            let taking = patterns.iter().filter(|it| it.0.takes_method(name, descriptor));
            if taking.clone().map(|(_, has_matched)| has_matched.store(true, Relaxed)).count() == 0
            {
                return false;
            }
            let is_target = |it: &Declared| it.0 == *name && !it.2.contains(Modifiers::BRIDGE);
            let is_bridge = modifiers.contains(Modifiers::BRIDGE) && all.iter().any(is_target);
            let why = refusal(class, name, *modifiers).or(is_bridge.then_some(refusals::BRIDGE));
            let why = why.or(self.spares_jdk.filter(|_| refusals::is_of_jdk(class)));
            let Some(reason) = why else { return true };
            let lacks_plus = modifiers.contains(Modifiers::ABSTRACT)
                && taking.clone().all(|(pattern, _)| !pattern.has_subtypes);
            let advice = if lacks_plus { TRY_SUBTYPES } else { "" };
            self.skip(class, &all[index], &format!("{reason}{advice}"));
            false
        };
        (0..all.len()).filter(is_chosen).collect()
    }

    pub(super) fn skip(&self, class: &str, method: &Declared, reason: &str) {
        lock(&self.roster).skip(names(class, method), reason.to_owned());
        self.engine.note_growth();
    }

    /// Silences it for good, and tells whether that is news.
    pub(super) fn retire(&self) -> bool {
        self.silence.store(PAUSED_ENTRIES | PAUSED_EXITS, SeqCst);
        self.engine.remove(self);
        let entries = lock(&self.roster).close();
        entries.map(|entries| free_later(self.runtime, Garbage::Entries(entries))).is_some()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        free_later(self.runtime, Garbage::Callbacks(std::mem::take(&mut self.callbacks)));
    }
}
