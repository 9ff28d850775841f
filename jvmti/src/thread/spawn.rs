//! Agent threads.

use std::ffi::c_void;
use std::ptr::null_mut;

use jni_sys::JNIEnv;

use super::Thread;
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::ffi::call::jvmti;
use crate::java::Value;
use crate::runtime::Runtime;
use crate::runtime::contain::Culprit;
use crate::{Live, Result, sys};

struct Start {
    runtime: &'static Runtime,
    name: String,
    body: Box<dyn FnOnce(&Live) -> Result + Send>,
}

impl Live {
    /// Runs `body` on a new daemon thread of the JVM, where it may do anything. An error or a panic
    /// ends that thread and is reported.
    ///
    /// Whichever thread starts it, its context class loader is the system's, and it inherits nothing
    /// else that could keep an application's loader alive.
    ///
    /// The JVM exits without waiting for it to end: from then on its calls fail or never return, so
    /// finish anything that matters in [`vm_death`](crate::Agent::vm_death). HotSpot does give a
    /// thread that is busy or asleep in Rust up to 300 ms to call it. One that waits on a
    /// [`RawMonitor`](crate::sync::RawMonitor), on a [channel](crate::sync::channel) or in Java, causes no such delay.
    #[doc(alias = "RunAgentThread")]
    pub fn spawn(
        &self,
        name: &str,
        body: impl FnOnce(&Live) -> Result + Send + 'static,
    ) -> Result<Thread<'_>> {
        let thread = self.unstarted_thread(name)?;
        let start =
            Start { runtime: self.runtime(), name: format!("thread {name}"), body: Box::new(body) };
        let (start, priority) = (Box::into_raw(Box::new(start)), sys::JVMTI_THREAD_NORM_PRIORITY);
        // SAFETY: the thread has not started. The box passes to `run`, or is taken back on failure.
        unsafe {
            jvmti!(self, RunAgentThread, thread.as_raw(), Some(run), start.cast(), priority)
                .inspect_err(|_| drop(Box::from_raw(start)))?;
        }
        Ok(thread)
    }

    pub(super) fn unstarted_thread(&self, name: &str) -> Result<Thread<'_>> {
        // In the system group, an application that counts or interrupts its own threads misses it.
        let group = self.top_thread_groups()?.into_iter().next();
        let thread = self.find_class("java.lang.Thread")?;
        let thread: Thread<'_> = thread
            .new_object("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &[&group, &name])?
            .cast()?;
        self.disinherit(&thread)?;
        Ok(thread)
    }

    /// Removes what a new thread has taken over from the current one.
    fn disinherit(&self, thread: &Thread<'_>) -> Result {
        let loader = self.system_class_loader()?;
        thread.call::<()>("setContextClassLoader", "(Ljava/lang/ClassLoader;)V", &[&loader])?;
        let class = thread.class()?;
        for name in ["inheritableThreadLocals", "inheritedAccessControlContext"] {
            // Newer JDKs lack the second.
            let Ok(field) = class.field(name) else { continue };
            // SAFETY: the JDK itself sets both to null when a thread ends, and checks for that.
            unsafe { field.set_unchecked(Some(thread), &Value::Null) }?;
        }
        Ok(())
    }
}

/// # Safety
/// The JVM calls this once, on the new thread, with the box from `spawn`.
unsafe extern "system" fn run(_: *mut sys::jvmtiEnv, jni: *mut JNIEnv, start: *mut c_void) {
    // SAFETY: upheld by the caller.
    let Start { runtime, name, body } = *unsafe { Box::from_raw(start.cast::<Start>()) };
    // SAFETY: this is a Java thread of a live JVM.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, null_mut()) };
    let _under_author = state::mark(Marks::UNDER_AUTHOR);
    runtime.serve(caller, Culprit::Other(&name), body);
}
