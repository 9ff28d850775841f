//! Keeps a platform thread from ending while the JVM is asked about it.
//!
//! HotSpot frees its record of a thread soon after ThreadEnd, and some of its functions do not
//! guard against that: on JDK 8 nearly all that take a thread, and later those that reach its JVMTI
//! state. So a private environment hears of each end, after the agent's own, and tags the thread
//! under the ledger's monitor. Whoever holds that monitor and finds the thread listed
//! and not ended can use it.

use std::ptr::null_mut;

use jni_sys::{JNIEnv, jobject};
use once_cell::sync::OnceCell;

use super::{Thread, storage};
use crate::context::{Caller, ContextKind};
use crate::ffi::call::{Jvmti, check, get, jvmti};
use crate::quirks::callbacks::Running;
use crate::quirks::{Quirk, callbacks};
use crate::runtime::Runtime;
use crate::runtime::contain::Culprit;
use crate::runtime::monitor::MonitorGuard;
use crate::system::exit::halts;
use crate::{Capabilities, Live, Result, sys};

/// The tags of a thread whose end will be heard, and of one that is past it. The address of its
/// storage can stand for the first.
pub(super) const LISTED: i64 = 1;
pub(super) const ENDED: i64 = 2;

pub(crate) struct Ends {
    environment: OnceCell<Jvmti>,
    /// Ends of virtual threads cost the JVM time, so they are asked for only when needed.
    of_virtual: OnceCell<()>,
}

impl Ends {
    pub(crate) const fn new() -> Self {
        Self { environment: OnceCell::new(), of_virtual: OnceCell::new() }
    }

    /// The environment that hears of the ends. It also holds the threads' storage.
    #[inline]
    pub(crate) fn environment(&self, vm: &Live) -> Result<Jvmti> {
        self.environment_if_any().map_or_else(|| self.create_environment(vm), Ok)
    }

    #[inline]
    pub(super) fn environment_if_any(&self) -> Option<Jvmti> {
        self.environment.get().copied()
    }

    #[cold]
    fn create_environment(&self, vm: &Live) -> Result<Jvmti> {
        let _exclusive = vm.runtime().ledger.exclusive(vm)?;
        let create = || {
            let jvmti = vm.private_environment(Capabilities::TAG_OBJECTS)?;
            // SAFETY: `ended` is for both events, and the environment is never disposed of.
            unsafe {
                vm.listen(jvmti, &[sys::JVMTI_EVENT_THREAD_END], |table| {
                    table.ThreadEnd = Some(ended::<false>);
                    table.VirtualThreadEnd = Some(ended::<true>);
                })
            }?;
            // After this pause, a thread that was too far on to send the event is in no list.
            vm.await_pause()?;
            Ok(jvmti)
        };
        self.environment.get_or_try_init(create).copied()
    }

    /// Call it under the ledger's monitor.
    pub(super) fn include_virtual(&self, vm: &Live) -> Result {
        let (jvmti, event) = (self.environment(vm)?, sys::JVMTI_EVENT_VIRTUAL_THREAD_END);
        // SAFETY: the JVM only reads the set, and a null thread means every thread.
        let enable = || unsafe {
            jvmti!(jvmti, AddCapabilities, &Capabilities::SUPPORT_VIRTUAL_THREADS.to_raw())?;
            jvmti!(jvmti, SetEventNotificationMode, sys::JVMTI_ENABLE, event, null_mut())
        };
        self.of_virtual.get_or_try_init(|| vm.switching(enable)).copied()
    }
}

impl Thread<'_> {
    /// On a JVM that has `quirk`, keeps the thread from ending until the result is dropped. Fails
    /// as `function` would if it is past its ThreadEnd.
    #[inline]
    pub(crate) fn keep_alive(
        &self,
        function: &'static str,
        quirk: Quirk,
    ) -> Result<Option<MonitorGuard<'static>>> {
        if !quirk.applies() || !self.env().runtime().has_started() || self.is_current() {
            return Ok(None);
        }
        // Without a live context there is no monitor to take.
        let vm = self.env().need_live("ask this JDK about another thread")?;
        let (jvmti, exclusive) =
            (vm.runtime().ends.environment(vm)?, vm.runtime().ledger.exclusive(vm)?);
        // SAFETY: the thread is a live reference.
        let tag = |thread: &Thread<'_>| unsafe { get!(jvmti, GetTag, thread.as_raw()) };
        if tag(self)? == 0 && !self.is_virtual() {
            for thread in vm.all_threads()? {
                // SAFETY: the thread is a live reference.
                unsafe { jvmti!(jvmti, SetTag, thread.as_raw(), tag(&thread)?.max(LISTED)) }?;
            }
        }
        if matches!(tag(self)?, 0 | ENDED) && !self.is_virtual() {
            check(jvmti, function, sys::JVMTI_ERROR_THREAD_NOT_ALIVE)?;
        }
        Ok(exclusive)
    }
}

/// # Safety
/// The JVM calls this on a thread that is ending, for the private environment. `VIRTUAL` tells the event.
unsafe extern "system" fn ended<const VIRTUAL: bool>(
    jvmti: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jobject,
) {
    // SAFETY: the private environment is never disposed of.
    let jvmti = unsafe { Jvmti::from_raw(jvmti) };
    // SAFETY: upheld by the caller.
    let Some(runtime) = (unsafe { Runtime::of(jvmti) }) else { return };
    let Some(running) = Running::begin() else { return };
    // SAFETY: the JVM was live when the environment was made, and this is one of its Java threads.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, thread) };
    runtime.serve(caller, Culprit::Other("a thread's end"), |vm| {
        let is_virtual = vm.current_thread()?.is_virtual();
        // The thread that runs the JVM's exit gets ThreadEnd too, even a virtual one, and goes on to VMDeath.
        let is_halting = || !VIRTUAL && vm.frame(0).is_ok_and(|top| halts(top.location()));
        let runs_exit = (!is_virtual || is_halting()) && vm.notice_exiting_thread();
        if !is_virtual && !runs_exit {
            let _exclusive = runtime.ledger.exclusive(vm)?;
            // SAFETY: the event lends the thread.
            unsafe { jvmti!(jvmti, SetTag, thread, ENDED) }?;
        }
        // SAFETY: upheld by the caller.
        let freed = unsafe { storage::free(vm, jvmti, runs_exit) };
        if !runs_exit {
            return freed;
        }
        drop(running);
        let ended = runtime.frees.get().map_or(Ok(()), |frees| (frees.end)(vm));
        callbacks::close(vm);
        freed.and(ended)
    });
}
