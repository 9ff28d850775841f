//! The one place where a context is made.

use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

use jni_sys::{JNIEnv, jobject};

use super::state::{self, Marks};
use super::{ContextKind, Env, Live, Locals, Pause};
use crate::ffi::call::Jni;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, Stage};
use crate::{Result, sys};

/// What is known about the code that a context is to be lent to.
#[derive(Clone, Copy)]
pub(crate) struct Caller {
    jni: *mut JNIEnv,
    thread: jobject,
    kind: ContextKind,
}

impl Caller {
    /// # Safety
    /// For as long as the result is used: `jni` is null or the current thread's environment, `thread`
    /// is null or a reference to that thread, and `kind` is true of it once the JVM is live.
    #[inline(always)]
    pub(crate) unsafe fn new(kind: ContextKind, jni: *mut JNIEnv, thread: jobject) -> Self {
        Self { jni, thread, kind }
    }

    /// A pause's handler, on any thread. Its context claims nothing.
    pub(crate) const PAUSE: Self =
        Self { jni: null_mut(), thread: null_mut(), kind: ContextKind::Pause };
}

impl Runtime {
    /// The phase decides what JNI may do, because early on the JVM passes an environment that does
    /// not work yet.
    #[inline(always)]
    fn context(&'static self, Caller { jni, thread, kind }: Caller) -> Env {
        // Only a live JVM lets native methods be bound.
        let is_live =
            matches!(kind, ContextKind::Native | ContextKind::Woven) || self.has_started();
        let phase = || if is_live { sys::JVMTI_PHASE_LIVE } else { self.ask_phase() };
        let (jni, kind) = match NonNull::new(jni).map(|jni| (jni, phase())) {
            Some((jni, sys::JVMTI_PHASE_LIVE)) => (Some(jni), kind),
            Some((jni, sys::JVMTI_PHASE_START)) => (Some(jni), ContextKind::NoJava),
            _ => (None, if kind.has_java() { ContextKind::NoJava } else { kind }),
        };
        // SAFETY: it is this thread's environment, and it works in these phases.
        let jni = jni.map(|jni| unsafe { Jni::from_raw(jni) });
        let locals = Locals { held: Cell::new(0), reserved: Cell::new(0) };
        let [unmuted, is_admitted, is_virtual, unwinding] = [const { Cell::new(false) }; 4];
        let (runtime, culprit) = (self, Cell::new(std::ptr::null()));
        Env(Pause {
            runtime,
            jni,
            thread,
            kind,
            locals,
            unmuted,
            is_admitted,
            is_virtual,
            culprit,
            unwinding,
        })
    }

    #[cold]
    #[inline(never)]
    fn ask_phase(&self) -> sys::jvmtiPhase {
        // SAFETY: a thread that has a JNI environment is attached.
        let phase = unsafe { self.jvmti().phase() };
        // Another agent's VMInit can come first, and raise this one's events. What their handlers
        // begin, the workers must be able to finish.
        if phase == sys::JVMTI_PHASE_LIVE {
            self.reach(Stage::Live);
        }
        phase
    }

    /// Lends `body` the context that the caller and the JVM's phase allow.
    #[inline(always)]
    pub(crate) fn lend<T>(&'static self, caller: Caller, body: impl FnOnce(&Env) -> T) -> T {
        let env = self.context(caller);
        let marks = if env.kind == ContextKind::OnLoad { Marks::ON_LOAD } else { Marks::NO_JVM };
        let _marked = env.live().is_none().then(|| state::mark(marks));
        body(&env)
    }

    /// The same, but only if Java can run.
    #[inline(always)]
    pub(crate) fn lend_live<T>(
        &'static self,
        caller: Caller,
        body: impl FnOnce(&Live) -> T,
    ) -> Option<T> {
        self.context(caller).live().map(body)
    }

    /// Runs the whole of a callback that needs Java, unless it comes too early for that.
    #[inline(always)]
    pub(crate) fn serve(
        &'static self,
        caller: Caller,
        culprit: Culprit<'_>,
        body: impl FnOnce(&Live) -> Result,
    ) {
        let env = self.context(caller);
        let Some(vm) = env.live() else { return };
        vm.culprit.set((&raw const culprit).cast());
        self.run(culprit, || body(vm));
        vm.deliver_held_events();
        if vm.kind == ContextKind::Bytecode && vm.unwinding.get() {
            state::set(Marks::UNWINDING, false);
        }
    }
}

impl Live {
    /// Lends a context for another handler on this thread, which may not leave the top frame.
    pub(crate) fn without_frame_control(&self, body: impl FnOnce(&Live)) {
        let caller =
            Caller { jni: self.as_raw_jni(), thread: self.thread, kind: ContextKind::Live };
        self.runtime.lend_live(caller, body);
    }
}
