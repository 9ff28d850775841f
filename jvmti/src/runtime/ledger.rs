//! Counts what the agent has switched on, so that overlapping guards undo it only once and a
//! failed load undoes all of it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use jni_sys::jobject;
use once_cell::sync::OnceCell;

use super::monitor::{Monitor, MonitorGuard};
use super::worker::Role;
use super::{Late, Runtime, lock};
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::java::{Global, Object};
use crate::quirks::attaching;
use crate::{Env, ErrorKind, Event, Result};

/// Something that can be switched on. Capabilities sort first, so they are undone last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    Capability(u64),
    /// A private environment, by its address.
    Environment(usize),
    Event(u8),
    ExtensionEvent(usize),
    /// By its serial number.
    Breakpoint(u64),
    Watch {
        field: usize,
        writes: bool,
    },
    /// Something of a tool's, by its address.
    #[allow(dead_code, reason = "only a feature has such things")]
    Tool(usize),
}

impl Claim {
    pub(crate) fn event(event: Event) -> Self {
        Self::Event(event as u8)
    }
}

/// A claim, the identity hash of its thread or class, and a serial number.
type Key = (Claim, i32, u64);

/// Switches a claim off. It is given the claim's thread or class, or null.
type Undo = Box<dyn Fn(&Env, jobject) -> Result + Send>;

type Undoer = fn(&Ledger, &Env, Vec<Key>);

type Subject = Arc<Global<Object<'static>>>;

struct Entry {
    holders: usize,
    subject: Option<Subject>,
    undo: Undo,
}

impl Entry {
    /// Tells whether a guard has refused. Any other error means that the thing is gone already: its
    /// thread ended, its class was redefined, or the JVM died.
    fn is_refused_undoing(&self, env: &Env) -> bool {
        let subject = self.subject.as_deref().map_or(std::ptr::null_mut(), Global::as_raw);
        (self.undo)(env, subject).is_err_and(|error| error.kind() == ErrorKind::Refused)
    }
}

pub(crate) struct Ledger {
    /// Orders changes. The JVM does not let a suspended thread take a raw monitor, as it would a
    /// mutex, and suspending happens under this one, so its holder is never suspended by the agent.
    monitor: OnceCell<Monitor>,
    entries: Mutex<(BTreeMap<Key, Entry>, u64)>,
    /// What is left of the guards whose undoing was refused.
    overdue: Mutex<Vec<Vec<Key>>>,
    /// The first claim sets it.
    undo: Late<Undoer>,
}

impl Ledger {
    pub(super) const fn new() -> Self {
        Self {
            monitor: OnceCell::new(),
            entries: Mutex::new((BTreeMap::new(), 0)),
            overdue: Mutex::new(Vec::new()),
            undo: Late::new(),
        }
    }

    pub(crate) fn open(&self, env: &Env) -> Result {
        self.monitor.get_or_try_init(|| Monitor::new(env, "safe-jvmti ledger")).map(drop)
    }

    /// Excludes other threads. In `Agent_OnLoad` there are none that could call the JVM.
    pub(crate) fn exclusive(&self, env: &Env) -> Result<Option<MonitorGuard<'_>>> {
        attaching::has_attached();
        match self.monitor.get() {
            _ if state::has(Marks::ON_LOAD) => Ok(None),
            // SAFETY: a live context proves an attached thread in a started JVM.
            Some(monitor) if env.live().is_some() => unsafe { monitor.enter() }.map(Some),
            _ => fail!(WrongPhase, "this can be done only in `new`, or with a `Live` context"),
        }
    }

    pub(crate) fn holds(&self, claim: Claim) -> bool {
        lock(&self.entries)
            .0
            .range((claim, i32::MIN, 0)..)
            .next()
            .is_some_and(|(key, _)| key.0 == claim)
    }

    /// Whether there is a claim about exactly this thread or class. Ask under the monitor.
    pub(crate) fn holds_for(&self, claim: Claim, subject: Option<&Object<'_>>) -> bool {
        self.find((claim, i32::MIN, 0)..=(claim, i32::MAX, u64::MAX), subject).is_some()
    }

    /// The JVM is asked outside the mutex, since its exit stops a thread for good in any call.
    fn find(&self, keys: RangeInclusive<Key>, subject: Option<&Object<'_>>) -> Option<Key> {
        let entries = lock(&self.entries);
        let alike =
            Vec::from_iter(entries.0.range(keys).map(|(key, it)| (*key, it.subject.clone())));
        drop(entries);
        let is_about = |held: &Option<Subject>| match (held, subject) {
            (Some(held), Some(subject)) => held.refers_to(subject),
            (held, subject) => held.is_none() && subject.is_none(),
        };
        alike.into_iter().find(|(_, held)| is_about(held)).map(|(key, _)| key)
    }

    /// Undoes everything but environments, which may be in use. Guards that outlive this find their
    /// entries gone.
    pub(crate) fn clear(&self, env: &Env) {
        let Ok(_exclusive) = self.exclusive(env) else { return };
        let mut keys = Vec::new();
        for (key, entry) in &mut lock(&self.entries).0 {
            if !matches!(key.0, Claim::Environment(_)) {
                entry.holders = 1;
                keys.push(*key);
            }
        }
        self.give_back(env, keys);
    }

    fn give_back(&self, env: &Env, keys: Vec<Key>) {
        if let Some(undo) = self.undo.get() {
            undo(self, env, keys);
        }
    }

    fn undo(&self, env: &Env, mut keys: Vec<Key>) {
        let Ok(_exclusive) = self.exclusive(env) else { return };
        while let Some(key) = keys.pop() {
            let mut entries = lock(&self.entries);
            if let Some(entry) = entries.0.get_mut(&key).filter(|entry| entry.holders > 1) {
                entry.holders -= 1;
                continue;
            }
            let entry = entries.0.remove(&key);
            drop(entries);
            if let Some(entry) = entry.filter(|entry| entry.is_refused_undoing(env)) {
                lock(&self.entries).0.insert(key, entry);
                keys.push(key);
                lock(&self.overdue).push(keys);
                return env.runtime().worker(Role::Cleanup).keep_ticking();
            }
        }
    }

    /// Tries again what was refused. The cleanup thread calls this now and then.
    pub(super) fn retry(&self, env: &Env) {
        let _marked = state::mark(Marks::RETRYING);
        let overdue = std::mem::take(&mut *lock(&self.overdue));
        overdue.into_iter().for_each(|keys| self.give_back(env, keys));
    }
}

/// Keeps something switched on until it is dropped: capabilities, an event, a breakpoint or a watch.
///
/// Overlapping guards count, so the last one to go switches it off. A guard may be dropped
/// anywhere. Where the JVM cannot be called (in a pause, or on a thread that is not attached), or
/// could crash on the change just then, the undoing follows shortly on another thread.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// // On for good.
/// vm.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
///
/// // On for a second. The agent has this event's handler, and `new` chose `Delivery::Deferred`.
/// let listening = vm.subscribe(Event::MonitorContendedEnter)?;
/// std::thread::sleep(Duration::from_secs(1));
/// drop(listening);
/// # Ok(()) }
/// ```
#[must_use = "dropping a guard undoes it at once; store it, or call `keep()`"]
pub struct Guard {
    runtime: &'static Runtime,
    keys: Vec<Key>,
}

impl Guard {
    /// Leaves it switched on for the rest of the JVM's life.
    pub fn keep(mut self) {
        self.keys.clear();
    }

    pub(crate) fn empty(env: &Env) -> Self {
        Self { runtime: env.runtime(), keys: Vec::new() }
    }

    /// Adds a claim about `subject`, a thread or class. `switch_on` runs for every holder.
    pub(crate) fn claim(
        self,
        env: &Env,
        claim: Claim,
        subject: Option<&Object<'_>>,
        switch_on: impl FnOnce() -> Result,
        undo: impl Fn(&Env, jobject) -> Result + Send + 'static,
    ) -> Result<Self> {
        self.claim_boxed(env, claim, subject, Box::new(switch_on), Box::new(undo))
    }

    /// One copy serves every kind of claim.
    fn claim_boxed(
        mut self,
        env: &Env,
        claim: Claim,
        subject: Option<&Object<'_>>,
        switch_on: Box<dyn FnOnce() -> Result + '_>,
        undo: Undo,
    ) -> Result<Self> {
        let ledger = &self.runtime.ledger;
        let _exclusive = ledger.exclusive(env)?;
        ledger.undo.set(Ledger::undo);
        let hash = subject.map(Object::identity_hash).transpose()?.unwrap_or(0);
        let global = subject.map(Global::new).transpose()?.map(Arc::new);
        switch_on()?;
        let key = ledger.find((claim, hash, 0)..=(claim, hash, u64::MAX), subject);
        let (entries, serial) = &mut *lock(&ledger.entries);
        *serial += 1;
        let key = key.unwrap_or((claim, hash, *serial));
        let new = || Entry { holders: 0, subject: global.clone(), undo };
        entries.entry(key).or_insert_with(new).holders += 1;
        self.keys.push(key);
        Ok(self)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let (ledger, keys) = (&self.runtime.ledger, std::mem::take(&mut self.keys));
        if !keys.is_empty() {
            self.runtime.run_or_defer(move |env| ledger.give_back(env, keys));
        }
    }
}

impl std::fmt::Debug for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}
