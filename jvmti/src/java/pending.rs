//! An exception that is pending before the agent has called anything.
//!
//! It is either the application's, which some events come in the middle of, or a stop. Asking JNI
//! about exceptions is what makes a stop pending, and HotSpot aborts if some callbacks return so.
//! A stop is therefore sent again, to be thrown when the thread is back in Java.

use super::Object;
use crate::context::ContextKind;
use crate::error::fail;
use crate::ffi::call::{Jni, jni, jvmti};
use crate::quirks::{Quirk, peers};
use crate::{Capabilities, Env, Live, Result};

impl Env {
    #[inline]
    pub(crate) fn check_nothing_pending(&self, jni: Jni) -> Result {
        // SAFETY: takes no arguments.
        if unsafe { jni!(jni, ExceptionCheck) } { self.refuse_for_pending(jni) } else { Ok(()) }
    }

    /// Follows a copy that cannot throw, because `-Xcheck:jni` may insist on the question.
    /// A stop does not spoil the copy.
    #[inline]
    pub(super) fn note_nothing_thrown(&self, jni: Jni) {
        if Quirk::InsistentChecks.applies() {
            let _ = self.check_nothing_pending(jni);
        }
    }

    #[cold]
    #[inline(never)]
    fn refuse_for_pending(&self, jni: Jni) -> Result {
        let Some(exception) = self.is_stop(jni).then(|| self.clear_exception(jni)).flatten() else {
            fail!(WrongPhase, "cannot run Java while the application has an exception pending");
        };
        let (_loan, thread) =
            (self.add_capabilities(Capabilities::SIGNAL_THREAD)?, self.current_thread()?);
        // SAFETY: both references are live, and the second was thrown, so it is a Throwable.
        unsafe { jvmti!(self, StopThread, thread.as_raw(), exception.as_raw()) }?;
        // Older JDKs only queue the request, and it would end the handler's next call instead.
        // A later pause waits behind it.
        if let (true, Some(vm)) = (Quirk::QueuedStops.applies(), self.live()) {
            vm.await_pause()?;
        }
        fail!(WrongPhase, "cannot run Java: this thread is being stopped with an exception")
    }

    fn is_stop(&self, jni: Jni) -> bool {
        // These events begin with nothing pending, whoever may have sent the stop.
        use ContextKind::{Bytecode, Interpreter, NothingPending, Woven};
        if matches!(self.kind(), NothingPending | Woven | Interpreter | Bytecode) {
            return true;
        }
        // SAFETY: these calls are legal with an exception pending, which announcing an owned reference
        // is not. The handle is gone before its reference is deleted.
        unsafe {
            let raw = jni!(jni, ExceptionOccurred);
            let hash = self.lent(raw).and_then(|pending: Object<'_>| pending.identity_hash());
            jni!(jni, DeleteLocalRef, raw);
            hash.is_ok_and(|hash| peers::common().is_stop(hash))
        }
    }
}

impl Live {
    /// Runs `body` without the application's exception, if one is pending. JNI allows hardly any call
    /// beside one.
    pub(crate) fn with_pending_aside<T>(&self, body: impl FnOnce() -> T) -> T {
        struct Aside<'a>(Jni, Object<'a>);

        impl Drop for Aside<'_> {
            fn drop(&mut self) {
                // SAFETY: the reference is live, and was thrown, so it is a Throwable.
                unsafe { jni!(self.0, Throw, self.1.as_raw()) };
            }
        }

        // Asking would take the exception that is meant for an access to memory.
        let jni = self.jni().ok().filter(|_| self.check_outside_memory_access().is_ok());
        // SAFETY: takes no arguments.
        let _aside = match jni.filter(|&jni| unsafe { jni!(jni, ExceptionCheck) }) {
            Some(jni) if self.is_stop(jni) => {
                let _sent_again = self.refuse_for_pending(jni);
                None
            }
            Some(jni) => self.clear_exception(jni).map(|exception| Aside(jni, exception)),
            None => None,
        };
        body()
    }
}
