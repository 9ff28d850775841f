//! How much can be allocated once the collector has stopped, as some do before the JVM's last events.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};

use super::Quirk;
use crate::context::Need;
use crate::error::fail;
use crate::ffi::call::jni;
use crate::java::{Global, Object};
use crate::runtime::Runtime;
use crate::system::exit::Progress;
use crate::{Env, Live, Result};

pub(crate) struct Room {
    /// The `java.lang.Runtime`, which tells how much of the heap is free.
    runtime: Global,
    /// How much of that may be out of an allocation's reach.
    reserve: i64,
    /// The most that has been free since the collector stopped.
    most_free: AtomicI64,
    /// Whether the latest check found no room.
    was_lacking: AtomicBool,
    /// The check, so that an agent that never makes a `Room` does not link it.
    check: fn(&Live, usize) -> Result,
}

/// Asks the `Runtime` for a size. Every agent links this file, so it does without the checked calls.
fn bytes_of(runtime: &Object<'_>, name: &CStr) -> Result<i64> {
    let class = runtime.class()?;
    // SAFETY: the references are live, and the method is the object's and takes nothing.
    runtime.env().admit(Need::Java)?.run(|jni| unsafe {
        let method = jni!(jni, GetMethodID, class.as_raw(), name.as_ptr(), c"()J".as_ptr());
        if method.is_null() {
            0
        } else {
            jni!(jni, CallLongMethodA, runtime.as_raw(), method, [].as_ptr())
        }
    })
}

impl Runtime {
    #[inline(always)]
    pub(crate) fn has_collector_stopped(&self) -> bool {
        self.exit.has_reached(Progress::Halting) && Quirk::CollectorStopsEarly.applies()
    }

    /// Whether any allocation could wait for ever, for a caller that cannot run Java to find out.
    pub(crate) fn may_lack_room(&self) -> bool {
        self.has_collector_stopped()
            && self.exit.room.get().is_none_or(|it| it.was_lacking.load(SeqCst))
    }
}

impl Env {
    /// Fails if a look into a compiled frame could wait for a collector that has stopped.
    pub(crate) fn check_heap_for_frame(&self) -> Result {
        self.live().filter(|_| Quirk::WalkAllocates.applies()).map_or(Ok(()), |vm| vm.check_heap(0))
    }
}

impl Live {
    /// Keeps [`Runtime::may_lack_room`] up to date.
    pub(crate) fn look_at_room(&self) {
        let _ = self.runtime().exit.room.get().map(|room| (room.check)(self, 0));
    }

    /// Looks up early what allocates. Without it, nothing is allocated once the collector has stopped.
    pub(crate) fn note_collector(&self) -> Result {
        if !Quirk::CollectorStopsEarly.applies() {
            return Ok(());
        }
        let class = self.resolve(None, "Ljava/lang/Runtime;", true)?;
        let (class, name, takes) = (class.as_raw(), c"getRuntime", c"()Ljava/lang/Runtime;");
        // SAFETY: the class is live, the method takes nothing, and its result is a new reference.
        let runtime: Object<'_> = unsafe {
            self.own(self.java(|jni| {
                let method = jni!(jni, GetStaticMethodID, class, name.as_ptr(), takes.as_ptr());
                if method.is_null() {
                    return std::ptr::null_mut();
                }
                jni!(jni, CallStaticObjectMethodA, class, method, [].as_ptr())
            })?)
        }?;
        let max = bytes_of(&runtime, c"maxMemory")?;
        // Shenandoah keeps a twentieth of the heap.
        let reserve = (4 << 20)
            + match (Quirk::ReservedPages.applies(), Quirk::PagedHeap.applies()) {
                (true, _) => (64 + 2 * self.processors()? as i64) << 20,
                (_, true) => (max / 16).min(64 << 20),
                _ => max / 12,
            };
        let (most_free, was_lacking) = Default::default();
        let (runtime, check) = (Global::new(&runtime)?, Self::check_heap);
        let room = Room { runtime, reserve, most_free, was_lacking, check };
        let _ = self.runtime().exit.room.set(Box::new(room));
        Ok(())
    }

    /// Fails if allocating `bytes` could wait for a collector that has stopped.
    #[inline]
    pub(crate) fn check_heap(&self, bytes: usize) -> Result {
        if self.runtime().has_collector_stopped() { self.check_room(bytes) } else { Ok(()) }
    }

    /// Fails if a heap walk could wait for a collector that has stopped. It holds every thread meanwhile,
    /// the exiting one too, so it cannot leave noticing the exit to that.
    pub(crate) fn check_heap_for_walk(&self) -> Result {
        if !Quirk::WalkAllocates.applies() {
            return Ok(());
        }
        self.look_for_any_exit();
        self.check_heap(0).map_err(|error| error.context("cannot walk the heap"))
    }

    #[cold]
    fn check_room(&self, bytes: usize) -> Result {
        let Some(room) = self.runtime().exit.room.get() else {
            fail!(WrongPhase, "the JVM is exiting, and its collector has stopped");
        };
        let runtime = room.runtime.get(self)?;
        let ask = |name| bytes_of(&runtime, name);
        let free = ask(c"maxMemory")? - ask(c"totalMemory")? + ask(c"freeMemory")?;
        let spent = room.most_free.fetch_max(free, SeqCst).max(free) - free;
        // Shenandoah counts the gaps between objects as free, and each may be as large as its object.
        let gaps = if Quirk::PagedHeap.applies() {
            0
        } else {
            spent.saturating_add_unsigned(bytes as u64)
        };
        let left = usize::try_from((free - room.reserve).saturating_sub(gaps));
        room.was_lacking.store(left.is_err(), SeqCst);
        if left.is_ok_and(|it| bytes <= it) {
            return Ok(());
        }
        fail!(
            WrongPhase,
            "the JVM is exiting, its collector has stopped, and only {} MiB of the heap is free: \
             an allocation could wait for ever",
            free >> 20
        )
    }
}
