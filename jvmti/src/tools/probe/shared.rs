//! What a probe's handle, the engine and the table of sites share.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex};

use super::engine::Held;
use super::freeing::{Garbage, free_later};
use super::lines::AtLines;
use super::natives::{OnEnter, OnExit};
use super::refusals::{self, refusal};
use super::roster::Roster;
use super::selection::{Candidate, Selection};
use super::site::Names;
use super::{Annotation, Engine, Site, Skipped, guards};
use crate::classfile::weave::{Plan, Reason};
use crate::java::Modifiers;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::{Env, Error};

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

/// What a builder has gathered.
pub(super) struct Wishes {
    pub(super) selection: Selection,
    pub(super) lines: Option<AtLines>,
    pub(super) plan: Plan,
    pub(super) callbacks: Callbacks,
    pub(super) fails_closed: bool,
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
    /// During its installation, the classes that any thread has retransformed for it.
    pub(super) given: Mutex<Option<Vec<Held>>>,
    /// Why it stays out of the JDK's classes, if it does.
    spares_jdk: Option<Reason>,
    pub(super) selection: Selection,
    pub(super) lines: Option<AtLines>,
    pub(super) fails_closed: bool,
    pub(super) is_installed: AtomicBool,
    /// Of its callbacks, so that a noisy probe does not hide another's first.
    pub(super) failures: AtomicU64,
    pub(super) roster: Mutex<Roster>,
}

/// A method's name, descriptor and flags.
pub(super) type Declared = (String, String, Modifiers);

/// A class whose methods are to be chosen from.
#[derive(Clone, Copy)]
pub(super) struct Owner<'s> {
    pub(super) name: &'s str,
    pub(super) supertypes: &'s [String],
    pub(super) methods: &'s [Declared],
}

impl<'s> Owner<'s> {
    fn candidate(self, index: usize) -> Candidate<'s> {
        let (name, descriptor, _) = &self.methods[index];
        Candidate { class: self.name, supertypes: self.supertypes, name, descriptor }
    }
}

pub(super) fn names(class: &str, (name, descriptor, _): &Declared) -> Names {
    [stem(class), name, descriptor].map(str::to_owned)
}

/// A program can make hidden classes without end, which differ only in what follows the `/`.
pub(super) fn stem(class: &str) -> &str {
    class.split('/').next().unwrap_or(class)
}

impl Shared {
    pub(super) fn new(env: &Env, engine: &'static Engine, wishes: Wishes) -> Arc<Self> {
        let Wishes { selection, lines, plan, callbacks, fails_closed } = wishes;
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
            selection,
            lines,
            fails_closed,
            is_installed: false.into(),
            failures: 0.into(),
            roster: Mutex::new(Roster::new(plan.counts)),
        })
    }

    /// Whether it takes a class file to tell which methods it wants. JVMTI gives no annotations.
    pub(super) fn reads_class_files(&self) -> bool {
        self.selection.needs_annotations() || self.lines.is_some()
    }

    /// What it selects, as the author wrote it.
    pub(super) fn patterns(&self) -> Vec<String> {
        match &self.lines {
            Some(lines) => lines.all().map(ToString::to_string).collect(),
            None => self.selection.patterns().map(ToString::to_string).collect(),
        }
    }

    /// Keeps its lines from calling back.
    pub(super) fn shut_gate(&self, is_shut: bool) {
        if let Some(lines) = &self.lines {
            lines.gate.set_paused(is_shut || self.callbacks.on_enter.is_none());
        }
    }

    /// The indices of the methods to rewrite, or of those to [look at](Self::reads_class_files).
    pub(super) fn select(&self, class: Owner<'_>) -> Vec<usize> {
        let is_chosen = |&index: &usize| match self.reads_class_files() {
            true => self.selection.may_take(class.candidate(index)),
            false => self.accepts(class, index, &[]),
        };
        (0..class.methods.len()).filter(is_chosen).collect()
    }

    /// Whether to rewrite a method. One that is selected but refused is noted.
    pub(super) fn accepts(&self, class: Owner<'_>, index: usize, marks: &[Annotation]) -> bool {
        let Some(has_plus) = self.selection.take(class.candidate(index), marks) else {
            return false;
        };
        let method @ (name, _, modifiers) = &class.methods[index];
        let is_target = |it: &Declared| it.0 == *name && !it.2.contains(Modifiers::BRIDGE);
        // A bridge can also lead to a superclass's method, which a guard must not miss.
        let is_bridge = modifiers.contains(Modifiers::BRIDGE)
            && !self.fails_closed
            && class.methods.iter().any(is_target);
        let why = refusal(class.name, name, *modifiers).or(is_bridge.then_some(refusals::BRIDGE));
        let why = why.or(self.spares_jdk.filter(|_| refusals::is_of_jdk(class.name)));
        let Some(reason) = why else { return true };
        let lacks_plus = modifiers.contains(Modifiers::ABSTRACT) && !has_plus;
        let advice = if lacks_plus { TRY_SUBTYPES } else { "" };
        self.skip(class.name, method, &format!("{reason}{advice}"));
        false
    }

    pub(super) fn skip(&self, class: &str, method: &Declared, reason: &str) {
        lock(&self.roster).skip(names(class, method), reason.to_owned());
        if self.fails_closed && self.is_installed.load(SeqCst) && guards::is_gap(reason) {
            let skipped = Skipped { names: names(class, method), reason: reason.to_owned() };
            self.runtime.run(Culprit::Other("a guard has a gap"), || Err(Error::other(skipped)));
        }
        self.engine.note_growth();
    }

    /// Silences it for good, and tells whether that is news.
    pub(super) fn retire(&self) -> bool {
        self.silence.store(PAUSED_ENTRIES | PAUSED_EXITS, SeqCst);
        self.is_installed.store(false, SeqCst);
        self.shut_gate(true);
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
