//! The one gate. A call that can run Java, allocate or throw needs a permit, and only this file gives
//! one, so a guard that is added here holds for every context.

use jni_sys::jobject;

use super::state::{self, Marks};
use super::{ContextKind, Env, Live};
use crate::error::fail;
use crate::ffi::call::{Jni, jni};
use crate::quirks::carriers::Pinned;
use crate::quirks::peers::is_any_redefining;
use crate::quirks::{Quirk, classes, reference_lock};
use crate::runtime::watchdog::Watched;
use crate::runtime::worker::Role;
use crate::system::exit::Progress;
use crate::{Error, ErrorKind, Result};

/// What a call is about to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// It may raise events, but runs no bytecode and is not expected to allocate, even an exception.
    Jni,
    /// It allocates about this many bytes, and runs no bytecode.
    Allocate(usize),
    /// It may run Java, which allocates nothing or for which the caller has checked the heap.
    Java,
    /// It runs Java, and allocates about this many bytes itself.
    JavaAllocating(usize),
    Redefine,
    Collect,
    /// It stops other threads.
    Suspend,
}

/// Proves that the gate has admitted a call.
#[derive(Clone, Copy)]
pub(crate) struct Permit<'a> {
    vm: &'a Live,
    pub(crate) jni: Jni,
}

impl Env {
    #[inline(always)]
    pub(crate) fn admit(&self, need: Need) -> Result<Permit<'_>> {
        let vm = self.need_live("run Java")?;
        let permit = Permit { vm, jni: vm.jni()? };
        let no_java = Marks::NO_JVM | Marks::ON_LOAD | Marks::UNWINDING;
        let no_bytecode = no_java | Marks::NO_BYTECODE;
        let bars = match need {
            Need::Jni | Need::Allocate(_) => no_java,
            Need::Java | Need::JavaAllocating(_) => no_bytecode,
            Need::Redefine => no_bytecode | Marks::REDEFINING,
            Need::Collect => Marks::NO_JVM | Marks::ALLOCATING,
            Need::Suspend => Marks::NO_JVM,
        };
        let _peers =
            (need == Need::Redefine && is_any_redefining()).then(|| state::mark(Marks::REDEFINING));
        if state::has(bars) {
            return Err(refusal(bars));
        }
        match need {
            Need::Collect => return vm.check_collector().map(|()| permit),
            Need::Suspend => return vm.check_resumer().map(|()| permit),
            _ if self.is_admitted.get() => self.check_nothing_pending(permit.jni)?,
            _ => vm.admit_first(permit.jni)?,
        }
        match need {
            Need::Allocate(bytes) | Need::JavaAllocating(bytes) => vm.check_heap(bytes)?,
            Need::Redefine => {
                vm.check_heap(0)?;
                classes::check_room(vm)?;
                reference_lock::check_lets_collect(vm)?;
            }
            _ => {}
        }
        Ok(permit)
    }

    /// Makes a call that can run Java, or throw.
    #[inline(always)]
    pub(crate) fn java<T>(&self, call: impl FnOnce(Jni) -> T) -> Result<T> {
        self.admit(Need::JavaAllocating(0))?.run(call)
    }
}

impl Live {
    /// What holds for the whole of a callback is checked once.
    #[inline(always)]
    fn admit_first(&self, jni: Jni) -> Result {
        // This comes first, because asking about exceptions would take the one meant for the access.
        self.check_outside_memory_access()?;
        self.check_nothing_pending(jni)?;
        // The application's own Java has called a native method, so its thread is whole.
        if self.kind != ContextKind::Native {
            self.check_thread_finished()?;
        }
        self.is_admitted.set(true);
        Ok(())
    }

    pub(crate) fn check_collector(&self) -> Result {
        let stops = Quirk::CollectorStopsEarly.applies();
        if self.exit_has_reached(if stops { Progress::Halting } else { Progress::Dying }) {
            fail!(
                WrongPhase,
                "cannot collect garbage while the JVM exits, as its collector may have stopped; \
                 collect earlier, or walk the references to see what is reachable"
            );
        }
        Ok(())
    }

    /// The cleanup thread ends a suspension that is dropped where the JVM cannot be called, or that
    /// holds up the exit. Both steps run Java, which may not be possible once threads are stopped.
    fn check_resumer(&self) -> Result {
        self.follow_exit();
        let cleanup = self.runtime.worker(Role::Cleanup);
        cleanup.summon(self, "suspend threads").map(|()| cleanup.keep_ticking())
    }
}

#[cold]
#[inline(never)]
fn refusal(bars: Marks) -> Error {
    use ErrorKind::{Refused, WrongPhase};
    let is = |mark| state::has(bars & mark);
    let (kind, text) = if is(Marks::UNWINDING) {
        (WrongPhase, "cannot run Java after `pop` or `force_return` in this callback")
    } else if is(Marks::FRAME_POP) {
        (
            Refused,
            "cannot run Java in `frame_pop` on this JDK, which could then crash; use \
             `method_exit`, or hand the work to another thread",
        )
    } else if is(Marks::BOOT_HOOK) {
        (
            Refused,
            "cannot run Java in the hook of a class that the boot loader is loading, as the JDK \
             may need that class; use `class_prepare`",
        )
    } else if is(Marks::UNMOUNTING) {
        (
            Refused,
            "cannot run Java while a virtual thread is being unmounted, as it might never run \
             again; use the event of its next mounting",
        )
    } else if is(Marks::REDEFINING) {
        (
            Refused,
            "this thread is already redefining classes, and the JVM would wait for itself; hand \
             the class to another thread",
        )
    } else if is(Marks::ALLOCATING) {
        (
            Refused,
            "cannot collect garbage in an allocation's handler, as that can corrupt generational \
             ZGC's heap; collect after it has returned",
        )
    } else {
        (WrongPhase, "cannot call the JVM inside a pause")
    };
    Error::new(kind, text)
}

impl<'a> Permit<'a> {
    /// Hold the result while running Java that the author chose, which may block.
    #[inline(always)]
    pub(crate) fn may_block(self) -> Option<Pinned<'a>> {
        self.vm.is_virtual.get().then(|| Pinned::begin(self.vm))
    }

    /// Makes the call with this agent's events muted. It never leaves an exception pending.
    #[inline(always)]
    pub(crate) fn run<T>(self, call: impl FnOnce(Jni) -> T) -> Result<T> {
        self.run_unless(call, |_| false)
    }

    /// The same for a call that makes an object, and gives null if it throws.
    #[inline(always)]
    pub(crate) fn make(self, call: impl FnOnce(Jni) -> jobject) -> Result<jobject> {
        self.run_unless(call, |made| !made.is_null())
    }

    #[inline(always)]
    fn run_unless<T>(self, call: impl FnOnce(Jni) -> T, succeeded: fn(&T) -> bool) -> Result<T> {
        let (Self { vm, jni }, runtime) = (self, self.vm.runtime);
        let _muted = (!vm.unmuted.get()).then(|| runtime.mute());
        let _watch =
            runtime.suspended.is_by_this_thread().then(|| runtime.watch(Watched::Suspender));
        let result = call(jni);
        // SAFETY: takes no arguments.
        if !succeeded(&result) && unsafe { jni!(jni, ExceptionCheck) } {
            return Err(vm.take_exception(jni));
        }
        Ok(result)
    }
}
