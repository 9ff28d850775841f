//! Shutdown hooks that run Rust.
//!
//! Such a hook is a thread with nothing to do. The exit waits for it, and so for its ThreadStart event.

use std::sync::{Arc, Mutex};

use jni_sys::{JNIEnv, jobject};
use once_cell::race::OnceBox;

use super::Thread;
use crate::context::{Caller, ContextKind};
use crate::ffi::call::Jvmti;
use crate::java::{Global, Object};
use crate::quirks::callbacks::Running;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::{Capabilities, Live, Result, sys};

#[derive(Default)]
struct Hooks {
    jvmti: OnceBox<Jvmti>,
    all: Mutex<Vec<Arc<Hook>>>,
}

struct Hook {
    thread: Global<Thread<'static>>,
    body: Mutex<Option<Body>>,
}

type Body = Box<dyn FnOnce(&Live) -> Result + Send>;

impl Live {
    /// Runs `body` as the JVM begins to exit, beside the application's shutdown hooks and on a thread of
    /// its own. The exit waits for it. Unlike in [`vm_death`](crate::Agent::vm_death), the JVM is still
    /// whole, so it can [collect garbage](Self::collect_garbage).
    ///
    /// It cannot be taken back, and `Runtime.halt` skips it. Fails with
    /// [`Exception`](crate::ErrorKind::Exception) once the exit has begun.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn example(vm: &Live) -> Result {
    /// vm.on_shutdown(|vm| {
    ///     vm.collect_garbage()?;
    ///     vm.warn(format_args!("{} classes are still loaded", vm.classes()?.len()));
    ///     Ok(())
    /// })?;
    /// # Ok(()) }
    /// ```
    pub fn on_shutdown(&self, body: impl FnOnce(&Live) -> Result + Send + 'static) -> Result {
        let hooks = self.runtime().part::<Hooks>();
        hooks.jvmti.get_or_try_init(|| {
            let jvmti = self.private_environment(Capabilities::empty())?;
            let events = [sys::JVMTI_EVENT_THREAD_START];
            // SAFETY: the callback is that event's, and the environment is never disposed of.
            unsafe { self.listen(jvmti, &events, |table| table.ThreadStart = Some(on_thread)) }
                .map(|()| Box::new(jvmti))
        })?;
        let thread = self.unstarted_thread(&format!("{} shutdown", self.runtime().name))?;
        let hook = Hook { thread: Global::new(&thread)?, body: Mutex::new(Some(Box::new(body))) };
        lock(&hooks.all).push(Arc::new(hook));
        let class = self.find_class("java.lang.Runtime")?;
        let runtime: Object<'_> = class.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
        runtime.call("addShutdownHook", "(Ljava/lang/Thread;)V", &[&thread])
    }
}

unsafe extern "system" fn on_thread(jvmti: *mut sys::jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    // SAFETY: these are the event's own arguments, and it was enabled in the live phase.
    let (runtime, caller) = unsafe {
        (Runtime::of(Jvmti::from_raw(jvmti)), Caller::new(ContextKind::Live, jni, thread))
    };
    let (Some(runtime), Some(_running)) = (runtime, Running::begin()) else { return };
    runtime.serve(caller, Culprit::Other("a shutdown hook"), |vm| {
        // SAFETY: it is the event's thread.
        let Some(thread) = (unsafe { vm.lent_nullable::<Thread<'_>>(thread) }) else {
            return Ok(());
        };
        // The JVM must not be called under the lock.
        let all = lock(&runtime.part::<Hooks>().all).clone();
        let hook = all.iter().find(|hook| hook.thread.refers_to(&thread));
        hook.and_then(|hook| lock(&hook.body).take()).map_or(Ok(()), |body| body(vm))
    });
}
