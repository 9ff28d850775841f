//! Gives a context to a thread that the JVM did not call.

use std::cell::OnceCell;
use std::ptr::null_mut;

use jni_sys::{JNI_OK, JNI_VERSION_1_6, JNIEnv, JavaVMAttachArgs};

use super::{Runtime, Stage};
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::error::fail;
use crate::ffi::mutf8;
use crate::java::Global;
use crate::{Live, Result};

thread_local! {
    static UNTIL_END: OnceCell<AttachedForLife> = const { OnceCell::new() };
}

impl Runtime {
    /// The current thread's JNI environment, if it is attached.
    pub(crate) fn current_jni(&self) -> Option<*mut JNIEnv> {
        let (vm, mut jni) = (self.connection.get()?.vm, null_mut());
        // SAFETY: GetEnv may be called on any thread at any time.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut jni, JNI_VERSION_1_6) };
        (status == JNI_OK).then_some(jni.cast())
    }

    /// Lends a context to `body`, attaching the thread for that long if it is not attached.
    pub(crate) fn attach<T>(&'static self, body: impl FnOnce(&Live) -> Result<T>) -> Result<T> {
        if state::has(Marks::NO_JVM) {
            fail!(WrongPhase, "cannot attach inside a pause, or another callback without Java");
        }
        if state::has(Marks::ON_LOAD) || self.stage() == Stage::Starting {
            fail!(WrongPhase, "cannot attach before the JVM has started; wait for `start`");
        }
        let _under_author = state::mark(Marks::UNDER_AUTHOR);
        let (jni, attached) = match self.current_jni() {
            Some(jni) if self.stage() == Stage::Live => (jni, None),
            _ => (self.attach_thread()?, Some(Attached(self))),
        };
        // SAFETY: the JVM has started, and this thread is attached and in no restricted callback.
        let caller = unsafe { Caller::new(ContextKind::Live, jni, null_mut()) };
        self.lend(caller, |env| {
            let vm = env.need_live("attach")?;
            // Each new thread takes a buffer from the heap.
            attached.iter().for_each(|_| vm.look_at_room());
            body(vm)
        })
    }

    /// Keeps the current thread attached until it ends, if it is this library that attaches it.
    pub(crate) fn stay_attached(&'static self) -> Result {
        self.attach(|_| {
            state::set(Marks::STAYS, true);
            Ok(())
        })
    }

    fn attach_thread(&self) -> Result<*mut JNIEnv> {
        if self.stage() == Stage::Live && self.may_lack_room() {
            fail!(
                WrongPhase,
                "cannot attach: the JVM is exiting, and its stopped collector can make no room"
            );
        }
        let name = std::thread::current().name().map(mutf8::encode);
        let name = name.as_ref().map_or(null_mut(), |name| name.as_ptr().cast_mut());
        // In the system group, an application that counts or interrupts its own threads misses it.
        let group = self.system_group.get().filter(|_| state::has(Marks::WORKER));
        let group = group.map_or(null_mut(), Global::as_raw);
        let mut arguments = JavaVMAttachArgs { version: JNI_VERSION_1_6, name, group };
        let (vm, mut jni) = (self.connection().vm, null_mut());
        let arguments = (&raw mut arguments).cast();
        let status = self.delay_death(|| {
            // SAFETY: the JVM is live, and its teardown waits for this call to return.
            let attach =
                || unsafe { ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut jni, arguments) };
            (self.stage() == Stage::Live).then(|| self.come_or_go(attach))
        });
        match status {
            Some(JNI_OK) => Ok(jni.cast()),
            Some(status) => fail!(Other, "the JVM refused to attach this thread ({status})"),
            None => fail!(WrongPhase, "cannot attach: the JVM has shut down"),
        }
    }

    /// Attaching and detaching run Java, which takes locks that a suspended thread may hold.
    fn come_or_go<T>(&self, call: impl FnOnce() -> T) -> T {
        let _muted = state::has(Marks::WORKER).then(|| self.mute());
        self.suspended.lifted_if_stuck(call)
    }

    /// # Safety
    /// `attach` attached this thread, and every context that was lent on it is gone.
    unsafe fn detach(&self) {
        let vm = self.connection().vm;
        // SAFETY: upheld by the caller.
        self.come_or_go(|| unsafe { ((**vm).v1_2.DetachCurrentThread)(vm) });
    }
}

/// Detaches the thread on drop, also when the closure panics, unless it is to stay.
struct Attached(&'static Runtime);

impl Drop for Attached {
    fn drop(&mut self) {
        // A thread that is already ending has no later chance.
        let leave_to_end = |slot: &OnceCell<_>| _ = slot.get_or_init(|| AttachedForLife(self.0));
        if !state::has(Marks::STAYS) || UNTIL_END.try_with(leave_to_end).is_err() {
            // SAFETY: `attach` attached this thread, and the context that it lent is gone.
            unsafe { self.0.detach() };
        }
    }
}

/// Detaches the thread as it ends.
struct AttachedForLife(&'static Runtime);

impl Drop for AttachedForLife {
    fn drop(&mut self) {
        // Once the JVM has gone the call would never return, and someone may be joining this thread.
        // C's `exit` also runs this, and the JVM can call that from inside one of the author's calls.
        self.0.delay_death(|| {
            if self.0.stage() == Stage::Live && !state::has(Marks::UNDER_AUTHOR) {
                // SAFETY: `attach` attached this thread, and is not running on it.
                unsafe { self.0.detach() };
            }
        });
    }
}
