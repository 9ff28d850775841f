//! Contexts: what the JVM lends to the agent's code, and the proof of what is legal there.
//!
//! Each derefs to the one below it, so a method is written once, on the weakest context that
//! allows it. The methods themselves live with their subjects.

mod gate;
mod handle;
mod info;
mod lend;
mod load;
pub(crate) mod state;

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;
use std::ptr::null_mut;

use jni_sys::{JNIEnv, jobject};

pub(crate) use gate::Need;
pub use handle::VmHandle;
pub use info::AgentInfo;
pub(crate) use lend::Caller;
pub use load::{Delivery, Load};

use crate::error::fail;
use crate::ffi::call::{Jni, Jvmti};
use crate::runtime::Runtime;
use crate::{Result, sys};

/// The context of an event that may come while the JVM is stopped: GC start and finish, and
/// ObjectFree.
///
/// The JVM does not wait for these handlers. They run in order on a thread of the library's, as soon
/// as that wakes, so they may take locks and print. That thread cannot call the JVM, so this offers
/// only clocks, which stand at the moment of the event, and [sending](crate::sync::Sender::send) to an
/// agent thread.
///
/// [`Live::collect_garbage`], reports and [`vm_death`](crate::Agent::vm_death) wait for the handlers
/// of the events so far. Other handlers do not, so to learn whether their event came after a pause,
/// compare the two [times](Self::time).
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::sync::Sender;
/// # use std::sync::Mutex;
/// # use std::time::Duration;
/// # struct Pauses { began: Mutex<Duration>, lengths: Sender<Duration> }
/// # impl Pauses {
/// fn garbage_collection_start(&self, pause: &Pause) -> Result {
///     *self.began.lock()? = pause.time()?;
///     Ok(())
/// }
///
/// fn garbage_collection_finish(&self, pause: &Pause) -> Result {
///     let length = pause.time()? - *self.began.lock()?;
///     self.lengths.send(pause, length); // An agent thread receives it, and can call Java.
///     Ok(())
/// }
/// # }
/// ```
pub struct Pause {
    runtime: &'static Runtime,
    /// Present from the start phase on, where the JVM lends one that can manage references.
    jni: Option<Jni>,
    /// The current thread if the event named it, else null. Also makes contexts `!Send + !Sync`.
    thread: jobject,
    kind: ContextKind,
    pub(crate) locals: Locals,
    /// Set inside [`Live::with_events`].
    pub(crate) unmuted: Cell<bool>,
    /// Set once the gate has let a call through, which may have loaded classes.
    pub(crate) is_admitted: Cell<bool>,
    /// Set by then too, if a callback runs on a virtual thread.
    pub(crate) is_virtual: Cell<bool>,
    /// Null, or the `Culprit` that the context was lent to, which outlives it.
    pub(crate) culprit: Cell<*const ()>,
    /// Set once this callback has asked for its own top frame to be popped.
    pub(crate) unwinding: Cell<bool>,
}

/// What kind of code a context was lent to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ContextKind {
    /// The handler of a pause, on a thread that is not a Java thread.
    Pause,
    /// `Agent_OnLoad`.
    OnLoad,
    /// Somewhere else that Java cannot run.
    NoJava,
    /// Java can run.
    Live,
    /// The same in a native method of the application's.
    Native,
    /// Java can run, and the event begins with no exception pending.
    NothingPending,
    /// The same in a call that was woven into any method, one of the JDK's too.
    #[allow(dead_code, reason = "only a feature weaves")]
    Woven,
    /// Java can run, and the thread's top frame is interpreted.
    Interpreter,
    /// The same, and the thread stands between two bytecodes of its top frame.
    Bytecode,
}

impl ContextKind {
    #[inline(always)]
    fn has_java(self) -> bool {
        !matches!(self, Self::Pause | Self::OnLoad | Self::NoJava)
    }
}

/// How many local references the crate holds in this callback, and how many the JVM expects.
pub(crate) struct Locals {
    pub(crate) held: Cell<usize>,
    pub(crate) reserved: Cell<usize>,
}

/// The context of an event that can arrive before the JVM has started, or on a thread that cannot
/// run Java.
///
/// The handles that such an event brings can be inspected and tagged. Whatever runs Java, uses a
/// field or the elements of an array, or walks the heap fails with
/// [`WrongPhase`](crate::ErrorKind::WrongPhase) unless [`live`](Env::live) gives a context.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # struct Alarm;
/// # impl Alarm {
/// fn resource_exhausted(&self, env: &Env, event: &Exhaustion<'_>) -> Result {
///     env.warn(event.description());
///     // The event can come on a compiler's thread, which has no `Live`.
///     if let Some(vm) = env.live() {
///         vm.warn(format_args!("{} threads are alive", vm.threads()?.len()));
///     }
///     Ok(())
/// }
/// # }
/// ```
#[repr(transparent)]
pub struct Env(Pause);

/// The context of a Java thread in a running JVM: most events, agent threads and native methods.
/// All of JVMTI and JNI is legal here.
///
/// An [agent thread](Live::spawn) is lent one of its own:
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// vm.spawn("census", |vm| {
///     loop {
///         let (threads, classes) = (vm.threads()?.len(), vm.classes()?.len());
///         vm.warn(format_args!("{threads} threads, {classes} classes"));
///         std::thread::sleep(Duration::from_secs(10));
///     }
/// })?;
/// # Ok(()) }
/// ```
#[repr(transparent)]
pub struct Live(Env);

impl Pause {
    #[inline(always)]
    pub(crate) fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    #[inline(always)]
    pub(crate) fn jvmti(&self) -> Jvmti {
        self.runtime.jvmti()
    }

    #[inline(always)]
    pub(crate) fn kind(&self) -> ContextKind {
        self.kind
    }

    /// The current thread if the event named it, else null.
    #[inline(always)]
    pub(crate) fn lent_thread(&self) -> jobject {
        self.thread
    }

    /// The agent's JVMTI environment, for use with [`sys`].
    pub fn as_raw(&self) -> *mut sys::jvmtiEnv {
        self.jvmti().as_raw()
    }
}

impl Env {
    /// The full context, if the JVM has started and this thread can run Java.
    #[inline]
    pub fn live(&self) -> Option<&Live> {
        // SAFETY: `Live` is a transparent wrapper, whose one invariant is the kind tested here.
        self.kind.has_java().then(|| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    /// The full context, or an error that says why `what` cannot be done.
    #[inline]
    pub(crate) fn need_live(&self, what: &str) -> Result<&Live> {
        match self.live() {
            Some(vm) => Ok(vm),
            None => fail!(
                WrongPhase,
                "cannot {what}: the JVM is starting, or this thread cannot run Java"
            ),
        }
    }

    #[inline(always)]
    pub(crate) fn jni_if_any(&self) -> Option<Jni> {
        self.0.jni
    }

    #[inline]
    pub(crate) fn jni(&self) -> Result<Jni> {
        match self.0.jni {
            Some(jni) => Ok(jni),
            None => fail!(WrongPhase, "object references are not available in this callback"),
        }
    }

    /// Writes a line under the agent's name, to the [`log=`](crate::control) file and the command
    /// `jvmti`, or else to standard error. Unlike `eprintln!`, it does not panic on a closed pipe
    /// or wait for ever on a full one.
    pub fn warn(&self, message: impl fmt::Display) {
        self.runtime.say(message.to_string());
    }
}

impl Live {
    /// Tells the compiler what every `Live` has, so that it drops the tests of inlined code.
    #[inline(always)]
    pub(crate) fn as_env(&self) -> &Env {
        // SAFETY: a `Live` is an `Env` that `live` accepts, and `lend.rs` gives those JNI.
        unsafe {
            std::hint::assert_unchecked(self.0.jni_if_any().is_some() && self.0.live().is_some())
        };
        &self.0
    }

    /// The current thread's JNI environment, for use with [`sys`].
    pub fn as_raw_jni(&self) -> *mut JNIEnv {
        self.0.0.jni.map_or(null_mut(), |jni| jni.as_raw())
    }
}

impl Deref for Env {
    type Target = Pause;

    #[inline(always)]
    fn deref(&self) -> &Pause {
        &self.0
    }
}

impl Deref for Live {
    type Target = Env;

    #[inline(always)]
    fn deref(&self) -> &Env {
        &self.0
    }
}

/// Implements `Debug` as the type's bare name.
macro_rules! opaque_debug {
    ($($name:ident $(<$($parameter:tt),+>)?),+) => {$(
        impl $(<$($parameter),+>)? std::fmt::Debug for $name $(<$($parameter),+>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )+};
}
pub(crate) use opaque_debug;

opaque_debug!(Pause, Env, Live, Load<'a>, VmHandle);
