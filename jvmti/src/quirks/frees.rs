//! Switches ObjectFree off for the exit, on the one thread where that cannot freeze the JVM.
//!
//! HotSpot's service thread reports frees. Any other that switches the event, sets the callbacks or
//! runs the exit first waits for such a report, where no pause can stop it; and a pause stops the
//! report. So the event is switched on once and stays on, and only the service thread switches it off.
//! That thread also reports new stubs, and linking a method of a new signature makes one.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jni_sys::jint;
use once_cell::race::OnceBox;

use super::Quirk;
use crate::classfile::stub;
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind, Need};
use crate::error::fail;
use crate::ffi::call::{Jvmti, jni, length};
use crate::java::{Class, Global};
use crate::runtime::{Runtime, poll};
use crate::{Capabilities, Event, Live, Result, sys};

/// The service thread may have a queue of other events to send first.
const PATIENCE: Duration = Duration::from_secs(10);

/// The two steps of this guard, which only an agent with `object_free` links.
#[derive(Clone, Copy)]
pub(crate) struct Frees {
    pub(crate) prepare: fn(&Live) -> Result,
    pub(crate) end: fn(&Live) -> Result,
}

/// A class to link if the heap has no room for a new one at the exit.
#[derive(Default)]
struct Spare(OnceBox<Global<Class<'static>>>);

/// Whether the exit will be heard of without ThreadEnd, once that has been tried.
#[derive(Default)]
struct IsHooked(OnceBox<bool>);

impl Live {
    fn must_end_frees(&self) -> bool {
        Quirk::FreesDeadlock.applies() && self.runtime().switches.is_pooled_on(Event::ObjectFree)
    }

    /// If ObjectFree is on, gets ready for the exit.
    pub(crate) fn prepare_to_end_frees(&self) -> Result {
        if self.must_end_frees() {
            let hook =
                || Quirk::CostlyThreadEvents.applies() && self.end_frees_before_halt().is_ok();
            if !self.runtime().part::<IsHooked>().0.get_or_init(|| Box::new(hook())) {
                self.runtime().ends.environment(self)?;
            }
            let spare = || Global::new(&self.define_stub()?).map(Box::new);
            self.runtime().part::<Spare>().0.get_or_try_init(spare)?;
        }
        Ok(())
    }

    /// Called in the exiting thread's ThreadEnd, or just before it.
    pub(crate) fn end_frees(&self) -> Result {
        // Whoever subscribes after this knows of the exit.
        drop(self.runtime().ledger.exclusive(self)?);
        if !self.must_end_frees() {
            return Ok(());
        }
        let _marked = state::mark(Marks::ENDING_FREES);
        let jvmti = self.private_environment(Capabilities::empty())?;
        // SAFETY: the callback is that event's, and the environment is never disposed of.
        unsafe {
            self.listen(jvmti, &[sys::JVMTI_EVENT_DYNAMIC_CODE_GENERATED], |table| {
                table.DynamicCodeGenerated = Some(on_stub);
            })
        }?;
        // The spare comes second, because a tool may have linked it by now.
        let spare = self.runtime().part::<Spare>().0.get();
        let class = self.define_stub().or_else(|error| spare.ok_or(error)?.get(self))?;
        // SAFETY: the class is live. Looking for any method links it. One that is not found would need
        // room for an exception.
        let _ = self.admit(Need::Jni)?.run(|jni| unsafe {
            jni!(jni, GetMethodID, class.as_raw(), c"hashCode".as_ptr(), c"()I".as_ptr())
        });
        if poll(PATIENCE, || (!self.must_end_frees()).then_some(())).is_none() {
            fail!(Other, "the JVM's service thread has not switched `object_free` off");
        }
        Ok(())
    }

    fn define_stub(&self) -> Result<Class<'_>> {
        self.define_for_exit(stub::with_new_signature)
    }

    /// Defines the class that `make` gives for a new number. Threads that race define one each.
    pub(super) fn define_for_exit(&self, make: fn(u64) -> Vec<u8>) -> Result<Class<'_>> {
        static DEFINED: AtomicU64 = AtomicU64::new(0);
        let unique = (&raw const DEFINED).addr() as u64 ^ (DEFINED.fetch_add(1, Relaxed) << 48);
        let bytes = make(unique);
        let len = length(bytes.len())?;
        // The author may be holding a lock that the class file hook takes.
        let _unhooked = state::with(&state::current().hooking, u64::MAX);
        // SAFETY: the class has no code, and the result is a new reference to it.
        unsafe {
            self.own(self.admit(Need::JavaAllocating(0))?.make(|jni| {
                jni!(jni, DefineClass, std::ptr::null(), null_mut(), bytes.as_ptr().cast(), len)
            })?)
        }
    }
}

/// # Safety
/// The JVM calls this on its service thread, for an environment that listens.
unsafe extern "system" fn on_stub(
    jvmti: *mut sys::jvmtiEnv,
    _: *const c_char,
    _: *const c_void,
    _: jint,
) {
    // SAFETY: upheld by the caller.
    let Some(runtime) = (unsafe { Runtime::of(Jvmti::from_raw(jvmti)) }) else { return };
    // SAFETY: it claims nothing but that the JVM called this thread.
    let caller = unsafe { Caller::new(ContextKind::NoJava, null_mut(), null_mut()) };
    let _marked = state::mark(Marks::ENDING_FREES);
    // The exiting thread reports a failure.
    let _ = runtime.lend(caller, |env| env.set_pooled(Event::ObjectFree, false));
}
