//! Learns that the exit is about to halt the JVM, where listening for ThreadEnd would cost too much.
//!
//! Each exit does one of two things just before its last ThreadEnd. It runs the last of the JDK's own
//! shutdown hooks, or calls the native method `Shutdown.halt0`, which the JVM links only then. Neither
//! needs a new thread or room in the heap.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use jni_sys::{JNIEnv, jmethodID, jobject};

use crate::classfile::stub;
use crate::context::{Caller, ContextKind, Need};
use crate::error::fail;
use crate::ffi::call::{Jvmti, jni};
use crate::java::Object;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::system::exit::{LAST_HOOK_SLOT, Progress, halts};
use crate::{Capabilities, Live, Result, sys};

/// The JDK uses the slots before this one.
const FIRST_FREE_SLOT: i32 = 3;
const CULPRIT: Culprit<'static> = Culprit::Other("the JVM's exit");

/// The ID of `Shutdown.halt0`.
static HALT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
/// The agents in this library that have a hook.
static HOOKED: Mutex<Vec<&'static Runtime>> = Mutex::new(Vec::new());

impl Live {
    /// Has the exiting thread call [`end_frees`](Self::end_frees). Fails if the exit has begun, or other
    /// agents have taken all the slots.
    pub(super) fn end_frees_before_halt(&self) -> Result {
        let shutdown = self.find_class("java.lang.Shutdown")?;
        HALT.store(shutdown.method("halt0", "(I)V")?.as_raw().cast(), SeqCst);
        let jvmti = self.private_environment(Capabilities::GENERATE_NATIVE_METHOD_BIND_EVENTS)?;
        // SAFETY: the callback is that event's, and the environment is never disposed of.
        unsafe {
            self.listen(jvmti, &[sys::JVMTI_EVENT_NATIVE_METHOD_BIND], |table| {
                table.NativeMethodBind = Some(on_bind);
            })
        }?;
        let class = self.define_for_exit(stub::native_runnable)?;
        // SAFETY: `on_hook` has the signature of `run`. The class has no field for a constructor to
        // set, and the result is a new reference.
        let hook: Object<'_> = unsafe {
            class.register("run", "()V", on_hook as *mut c_void)?;
            let permit = self.admit(Need::JavaAllocating(0))?;
            self.own(permit.make(|jni| jni!(jni, AllocObject, class.as_raw()))?)?
        };
        lock(&HOOKED).push(self.runtime());
        let add = |slot: i32| {
            shutdown.call_static::<()>("add", "(IZLjava/lang/Runnable;)V", &[&slot, &false, &hook])
        };
        let is_added = (FIRST_FREE_SLOT..=LAST_HOOK_SLOT).rev().any(|slot| add(slot).is_ok());
        self.look_for_any_exit();
        if !is_added || self.exit_has_reached(Progress::Halting) {
            fail!(Refused, "cannot follow the exit by its hooks");
        }
        Ok(())
    }

    fn is_about_to_halt(&self) -> Result {
        self.runtime().exit.reach(Progress::Halting);
        self.end_frees()
    }
}

/// # Safety
/// The JVM calls this as a native method.
unsafe extern "system" fn on_hook(jni: *mut JNIEnv, _: jobject) {
    // Any Java that finds the class could call this, and would only end `object_free` early.
    let hooked = std::mem::take(&mut *lock(&HOOKED));
    for runtime in hooked {
        // SAFETY: a native method runs on a Java thread, and this one was bound in a live JVM.
        let caller = unsafe { Caller::new(ContextKind::Native, jni, null_mut()) };
        runtime.serve(caller, CULPRIT, Live::is_about_to_halt);
    }
}

/// # Safety
/// The JVM calls this with the event's arguments, for an environment that listens.
unsafe extern "system" fn on_bind(
    jvmti: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jobject,
    method: jmethodID,
    _: *mut c_void,
    _: *mut *mut c_void,
) {
    if method.cast() != HALT.load(SeqCst) {
        return;
    }
    // SAFETY: upheld by the caller. The event was enabled in the live phase.
    let (runtime, caller) = unsafe {
        (Runtime::of(Jvmti::from_raw(jvmti)), Caller::new(ContextKind::NothingPending, jni, thread))
    };
    let Some(runtime) = runtime else { return };
    runtime.serve(caller, CULPRIT, |vm| {
        if vm.frame(0).is_ok_and(|top| halts(top.location())) {
            return vm.is_about_to_halt();
        }
        // Another agent or a compilation binds it ahead of the call, which will then go unheard.
        runtime.ends.environment(vm).map(drop)
    });
}
