//! What every trampoline does: find the agent, build the context, and contain the handler.

use std::ptr::null_mut;

use jni_sys::{JNIEnv, jobject};

use super::{extension, trampolines};
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::event::held::Handler;
use crate::event::table::with_event_table;
use crate::java::Class;
use crate::quirks::callbacks::Running;
use crate::quirks::frees::Frees;
use crate::runtime::Runtime;
use crate::runtime::contain::{Culprit, contain};
use crate::{Agent, Env, Event, Live, Pause, Result, sys};

macro_rules! define_callbacks {
    ($(
        $(#[$doc:meta])* $variant:ident, $slot:ident, $raw:ident, $needs:tt, $since:literal;
        fn $handler:ident $parameters:tt;
    )+) => {
        /// A trampoline is compiled only if the agent has its handler.
        fn fill<A: Agent>(table: &mut sys::jvmtiEventCallbacks) {
            $(if const { Event::$variant.is_handled_by(A::HANDLERS) } {
                table.$slot = Some(trampolines::$handler::<A>);
            })+
            table.VMInit = Some(trampolines::vm_init::<A>);
            table.DataDumpRequest = Some(trampolines::data_dump_request::<A>);
            table.VMDeath = Some(trampolines::vm_death::<A>);
        }
    };
}
with_event_table!(define_callbacks);

const PAUSES: &[Event] =
    &[Event::GarbageCollectionStart, Event::GarbageCollectionFinish, Event::ObjectFree];

/// Installs the callbacks, unless an earlier load has: setting them again is like switching every
/// event. Even if `new` fails, a thread that it started must learn when the JVM dies.
pub(super) fn install<A: Agent>(env: &Env) -> Result {
    if const { crate::event::kind::is_written(A::HANDLERS, "extension_event") } {
        env.runtime().extensions.install(extension::callbacks::<A>());
    }
    if const { Event::is_any_handled_by(PAUSES, A::HANDLERS) } {
        env.runtime().pauses.expect.set(Runtime::expect_pauses);
    }
    if const { Event::ObjectFree.is_handled_by(A::HANDLERS) } {
        env.runtime().remove_tags.set(Env::remove_tags);
        env.runtime()
            .frees
            .set(Frees { prepare: Live::prepare_to_end_frees, end: Live::end_frees });
    }
    let events = [sys::JVMTI_EVENT_VM_INIT, sys::JVMTI_EVENT_VM_DEATH];
    let install = || {
        // SAFETY: each trampoline is for its slot, and the environment is never disposed of.
        unsafe { env.listen(env.jvmti(), &events, fill::<A>) }?;
        Ok(class_event::<A> as Handler)
    };
    env.runtime().held.handler.get_or_try_init(install).map(drop)
}

/// Calls the handler of ClassLoad or ClassPrepare.
pub(super) fn class_event<A: Agent>(env: &Env, event: Event, class: &Class<'_>) -> Result {
    match (A::slot().agent(), event) {
        (None, _) => Ok(()),
        (Some(agent), Event::ClassLoad) => agent.class_load(env, class),
        (Some(agent), _) => agent.class_prepare(env, class),
    }
}

/// What the JVM passes to a callback before the event's own arguments.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    event: Event,
    jni: *mut JNIEnv,
    thread: jobject,
}

/// Decides whether an event is delivered, while the runtime is screening them.
///
/// # Safety
/// As for [`Call::new`].
#[cold]
#[inline(never)]
unsafe fn screen(
    runtime: &'static Runtime,
    event: Event,
    jni: *mut JNIEnv,
    thread: jobject,
) -> Option<Running> {
    use Event::*;
    // These come once, so they are not dropped, though their trampolines may hold them back.
    let comes_once = matches!(
        event,
        ThreadStart
            | ThreadEnd
            | VirtualThreadStart
            | VirtualThreadEnd
            | DataDumpRequest
            | ClassFileLoadHook
            | ClassLoad
            | ClassPrepare
    );
    if !comes_once && state::current().muted.get() & runtime.connection().bit != 0 {
        return None;
    }
    let running = Running::begin()?;
    let is_subscribed = |vm: &Live| vm.is_subscribed_here(event).unwrap_or(false);
    let caller = || Call { event, jni, thread }.caller(runtime);
    (!runtime.switches.may_be_surplus(event) || runtime.lend_live(caller(), is_subscribed)?)
        .then_some(running)
}

impl Call {
    /// # Safety
    /// The JVM is calling back for `event`, these are its arguments or null where it has none, and
    /// the result is used only inside that callback.
    #[inline(always)]
    pub(super) unsafe fn new(event: Event, jni: *mut JNIEnv, thread: jobject) -> Self {
        Self { event, jni, thread }
    }

    /// For a callback that is given no JNI environment although it runs on a Java thread.
    pub(super) fn with_current_jni(self, runtime: &Runtime) -> Self {
        Self { jni: runtime.current_jni().unwrap_or(null_mut()), ..self }
    }

    /// What the specification, and HotSpot, allow in this event once the JVM is live.
    #[inline(always)]
    pub(super) fn caller(self, runtime: &'static Runtime) -> Caller {
        use Event::*;
        let kind = match self.event {
            GarbageCollectionStart | GarbageCollectionFinish | ObjectFree => return Caller::PAUSE,
            VmStart | DynamicCodeGenerated | CompiledMethodLoad | CompiledMethodUnload => {
                ContextKind::NoJava
            }
            ResourceExhausted if !self.is_on_visible_thread(runtime) => ContextKind::NoJava,
            VmDeath | DataDumpRequest | ClassFileLoadHook | ResourceExhausted => ContextKind::Live,
            // An attaching thread raises events before it has a `Thread` object.
            _ if self.thread.is_null() => ContextKind::NoJava,
            Breakpoint | SingleStep | MethodEntry => ContextKind::Bytecode,
            FieldAccess | FieldModification | MethodExit | FramePop => ContextKind::Interpreter,
            Exception | ExceptionCatch | NativeMethodBind => ContextKind::NothingPending,
            _ => ContextKind::Live,
        };
        // SAFETY: the kind follows from the event that was promised to `new`.
        unsafe { Caller::new(kind, self.jni, self.thread) }
    }

    /// Whether the current thread is one that Java can see. Compiler threads are not.
    #[cold]
    fn is_on_visible_thread(self, runtime: &'static Runtime) -> bool {
        // SAFETY: it claims only that references work, where the phase says so.
        let caller = unsafe { Caller::new(ContextKind::NoJava, self.jni, self.thread) };
        let is_listed = |env: &Env| {
            env.expect_outer_locals_if_redefining();
            let current = env.current_thread()?;
            Ok(current.is_virtual() || env.all_threads()?.contains(&current))
        };
        contain(|| runtime.lend(caller, is_listed)).unwrap_or(false)
    }

    /// The agent, if it is to hear of this event now.
    #[inline(always)]
    fn listener<A: Agent>(self) -> Option<(&'static A, &'static Runtime, Running)> {
        let (agent, runtime) = (A::slot().agent()?, &A::slot().runtime);
        if matches!(self.event, Event::ThreadStart | Event::ThreadEnd) && state::has(Marks::WORKER)
        {
            return None;
        }
        let running = match runtime.is_screening() {
            // SAFETY: promised to `new`.
            true => unsafe { screen(runtime, self.event, self.jni, self.thread) }?,
            false => Running::UNCOUNTED,
        };
        Some((agent, runtime, running))
    }

    /// Dispatches an event whose handler runs Java. One that comes too early for that, in the JVM's
    /// life or the thread's, is dropped: HotSpot sends even method entries before the live phase.
    #[inline(always)]
    pub(super) fn live<A: Agent>(self, handler: impl FnOnce(&'static A, &Live) -> Result) {
        let Some((agent, runtime, _running)) = self.listener::<A>() else { return };
        runtime.serve(self.caller(runtime), Culprit::Handler(self.event), |vm| handler(agent, vm));
    }

    /// Dispatches DataDumpRequest, after any report that is being written.
    pub(crate) fn dump<A: Agent>(self, handler: impl FnOnce(&'static A, &Live) -> Result) {
        let runtime = &A::slot().runtime;
        let Some(_turn) = runtime.turn() else { return };
        self.with_current_jni(runtime).live::<A>(handler);
    }

    /// Dispatches an event that can come in any phase.
    #[inline(always)]
    pub(super) fn any_phase<A: Agent>(self, handler: impl FnOnce(&'static A, &Env) -> Result) {
        let Some((agent, runtime, _running)) = self.listener::<A>() else { return };
        let culprit = Culprit::Handler(self.event);
        runtime.lend(self.caller(runtime), |env| {
            env.culprit.set((&raw const culprit).cast());
            // That one can come with an exception pending.
            if self.event != Event::ResourceExhausted {
                env.expect_outer_locals();
            }
            runtime.run(culprit, || handler(agent, env));
            env.deliver_held_events();
        });
    }

    /// Dispatches an event that may come while the JVM is stopped.
    pub(super) fn pause<A: Agent>(
        self,
        handler: impl FnOnce(&'static A, &Pause) -> Result + Send + 'static,
    ) {
        let runtime = &A::slot().runtime;
        if let Some(agent) =
            A::slot().agent().filter(|_| !runtime.switches.may_be_surplus(self.event))
        {
            let culprit = Culprit::Handler(self.event);
            // SAFETY: promised to `new`.
            unsafe { runtime.after_pause(culprit, move |pause| handler(agent, pause)) };
        }
    }
}
