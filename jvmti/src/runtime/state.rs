//! The one static that `#[jvmti_agent]` emits.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use jni_sys::JavaVM;
use once_cell::sync::OnceCell;

use super::contain::Failures;
use super::ledger::Ledger;
use super::parts::{Hooks, Values};
use super::turns::Turns;
use super::watchdog::Watchdog;
use super::worker::{Queue, Role};
use super::{Late, lock, poll};
use crate::context::state::{self, Restore};
use crate::event::held::HeldEvents;
use crate::event::pauses::Pauses;
use crate::event::switches::Switches;
use crate::ffi::call::Jvmti;
use crate::java::{ClassLoader, Global, Weak};
use crate::output::voice::Voice;
use crate::quirks::frees::Frees;
use crate::sys;
use crate::system::exit::Exit;
use crate::system::extension::Extensions;
use crate::thread::ThreadGroup;
use crate::thread::{ends::Ends, suspended::Suspended};
use crate::{AgentInfo, Env, Live, Result};

const CALL: u64 = 1 << 32;
/// Counting the threads that are in Java spares each event a look at a thread-local, but costs each
/// call two writes to shared memory. So after this many calls, one caller stays counted for good.
const COUNTED_CALLS: u64 = 10_000;

/// An agent and its runtime.
pub struct Slot<A> {
    /// Null, or a leaked `A`. Callbacks run during and after unloading, so it is never freed.
    agent: AtomicPtr<A>,
    pub(crate) runtime: Runtime,
}

impl<A> Slot<A> {
    /// An agent that has not been loaded.
    pub const fn new(name: &'static str, handlers: &'static [&'static str]) -> Self {
        Self { agent: AtomicPtr::new(std::ptr::null_mut()), runtime: Runtime::new(name, handlers) }
    }
}

impl<A: Sync> Slot<A> {
    #[inline(always)]
    pub(crate) fn agent(&self) -> Option<&'static A> {
        // SAFETY: only `publish` stores here, and only static references.
        unsafe { self.agent.load(Acquire).as_ref() }
    }

    pub(crate) fn publish(&self, agent: Option<&'static A>) {
        let agent = agent.map_or(std::ptr::null(), std::ptr::from_ref);
        self.agent.store(agent.cast_mut(), Release);
    }
}

/// How far the JVM has come, as far as this agent has been told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Starting,
    Live,
    Dead,
}

/// Made by the first load and reused by every later one, so that failed loads leak nothing.
pub(crate) struct Connection {
    pub(crate) vm: *mut JavaVM,
    /// This agent's bit in a thread's sets of agents.
    pub(crate) bit: u64,
}

// SAFETY: the `JavaVM` pointer is valid on every thread for the life of the process.
unsafe impl Send for Connection {}
// SAFETY: as for `Send`.
unsafe impl Sync for Connection {}

/// The library's state for one agent.
pub(crate) struct Runtime {
    pub(crate) name: &'static str,
    /// The names of the methods that the agent wrote.
    pub(crate) handlers: &'static [&'static str],
    pub(crate) voice: Voice,
    pub(crate) hooks: Mutex<Option<Hooks>>,
    pub(super) parts: Values,
    /// Set before the connection, and never changed.
    pub(crate) jvmti: AtomicPtr<sys::jvmtiEnv>,
    pub(crate) connection: OnceCell<Connection>,
    /// Held for the length of a load.
    pub(crate) loading: Mutex<()>,
    pub(crate) turns: Turns,
    stage: AtomicU8,
    /// How many threads are calling Java for this agent, and in units of [`CALL`], how many calls
    /// have been counted.
    java_callers: AtomicU64,
    /// How many threads are doing something that the JVM's exit should not cut short.
    unfinished: AtomicUsize,
    /// Whether the agent has held the capability to tag.
    pub(crate) may_have_tags: AtomicBool,
    /// Takes those tags away after a failed load.
    pub(crate) remove_tags: Late<fn(&Env) -> Result>,
    /// Whether it has held one to watch fields, which it can get only at launch.
    pub(crate) may_watch_fields: AtomicBool,
    pub(crate) exit: Exit,
    /// The thread group of the workers.
    pub(crate) system_group: OnceCell<Global<ThreadGroup<'static>>>,
    /// The loader that called `System.loadLibrary`, if that started the agent.
    pub(crate) home_loader: Mutex<Option<Arc<Weak<ClassLoader<'static>>>>>,
    pub(crate) info: Mutex<Option<AgentInfo>>,
    pub(crate) ledger: Ledger,
    pub(super) workers: [Queue; Role::ALL.len()],
    pub(crate) watchdog: Watchdog,
    pub(crate) held: HeldEvents,
    pub(crate) failures: Failures,
    pub(crate) suspended: Suspended,
    pub(crate) ends: Ends,
    pub(crate) switches: Switches,
    pub(crate) pauses: Pauses,
    pub(crate) frees: Late<Frees>,
    pub(crate) prepare_guards: Late<fn(&Live) -> Result>,
    /// What agent threads wait on outside the JVM, whose exit would wait for them.
    pub(crate) waits: Mutex<Vec<std::sync::Weak<Condvar>>>,
    pub(crate) extensions: Extensions,
}

/// Its data is valid after any panic, and every public handle refers to it.
impl std::panic::RefUnwindSafe for Runtime {}

impl Runtime {
    const fn new(name: &'static str, handlers: &'static [&'static str]) -> Self {
        Self {
            name,
            handlers,
            voice: Voice::new(name),
            hooks: Mutex::new(None),
            parts: Values::new(),
            jvmti: AtomicPtr::new(std::ptr::null_mut()),
            connection: OnceCell::new(),
            loading: Mutex::new(()),
            turns: Turns::new(),
            stage: AtomicU8::new(Stage::Starting as u8),
            java_callers: AtomicU64::new(0),
            unfinished: AtomicUsize::new(0),
            may_have_tags: AtomicBool::new(false),
            remove_tags: Late::new(),
            may_watch_fields: AtomicBool::new(false),
            exit: Exit::new(),
            system_group: OnceCell::new(),
            home_loader: Mutex::new(None),
            info: Mutex::new(None),
            ledger: Ledger::new(),
            workers: [const { Queue::new() }; Role::ALL.len()],
            watchdog: Watchdog::new(),
            held: HeldEvents::new(),
            failures: Failures::new(),
            suspended: Suspended::new(),
            ends: Ends::new(),
            switches: Switches::new(),
            pauses: Pauses::new(),
            frees: Late::new(),
            prepare_guards: Late::new(),
            waits: Mutex::new(Vec::new()),
            extensions: Extensions::new(),
        }
    }

    #[inline]
    pub(crate) fn connection(&self) -> &Connection {
        self.connection.get().expect("contexts are made only after the agent has connected")
    }

    #[inline(always)]
    pub(crate) fn jvmti(&self) -> Jvmti {
        // SAFETY: the agent's own environment is never disposed of, and is asked for only once made.
        unsafe { Jvmti::from_raw(self.jvmti.load(Relaxed)) }
    }

    pub(crate) fn info(&self) -> Option<AgentInfo> {
        lock(&self.info).clone()
    }

    pub(crate) fn stage(&self) -> Stage {
        [Stage::Starting, Stage::Live, Stage::Dead][usize::from(self.stage.load(SeqCst))]
    }

    #[inline(always)]
    pub(crate) fn has_started(&self) -> bool {
        self.stage.load(Acquire) != Stage::Starting as u8
    }

    /// Stages only advance.
    pub(crate) fn reach(&self, stage: Stage) {
        self.stage.fetch_max(stage as u8, SeqCst);
    }

    /// Runs `body`, which does not unwind, and has [`die`](Self::die) wait for it.
    pub(crate) fn delay_death<T>(&self, body: impl FnOnce() -> T) -> T {
        self.unfinished.fetch_add(1, SeqCst);
        let result = body();
        self.unfinished.fetch_sub(1, SeqCst);
        result
    }

    /// Notes the JVM's death, and waits briefly for the threads that began something before it.
    pub(crate) fn die(&'static self) {
        self.reach(Stage::Dead);
        self.dismiss_workers();
        lock(&self.waits).iter().filter_map(|it| it.upgrade()).for_each(|it| it.notify_all());
        poll(Duration::from_secs(1), || (self.unfinished.load(SeqCst) == 0).then_some(()));
    }

    /// Whether an event may have to be dropped. It is one load, for the trampolines.
    #[inline(always)]
    pub(crate) fn is_screening(&self) -> bool {
        // A thread always sees the increment that its own call made or relied on.
        self.java_callers.load(Relaxed) % CALL != 0
    }

    /// Has [`is_screening`](Self::is_screening) be true from now on.
    pub(crate) fn screen_events(&self) {
        self.java_callers.fetch_or(CALL / 2, SeqCst);
    }

    /// Whether the agent itself is calling Java on this thread.
    #[inline(always)]
    pub(crate) fn is_muted(&self) -> bool {
        #[cold]
        #[inline(never)]
        fn on_this_thread(runtime: &Runtime) -> bool {
            state::current().muted.get() & runtime.connection().bit != 0
        }
        self.is_screening() && on_this_thread(self)
    }

    /// Holds back this thread's events until the result is dropped.
    #[inline(always)]
    pub(crate) fn mute(&self) -> Muted<'_> {
        let callers = &self.java_callers;
        let is_counted = callers.load(Relaxed) / CALL < COUNTED_CALLS
            && callers.fetch_add(CALL + 1, Relaxed) / CALL + 1 != COUNTED_CALLS;
        let muted = &state::current().muted;
        Muted {
            callers: is_counted.then_some(callers),
            _bit: state::with(muted, muted.get() | self.connection().bit),
        }
    }
}

pub(crate) struct Muted<'r> {
    callers: Option<&'r AtomicU64>,
    _bit: Restore<'static, u64>,
}

impl Drop for Muted<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(callers) = self.callers {
            callers.fetch_sub(1, Relaxed);
        }
    }
}
