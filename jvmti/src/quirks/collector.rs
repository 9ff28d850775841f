//! How much can be allocated once the collector has stopped, as some do before the JVM's last events.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use super::Quirk;
use crate::error::fail;
use crate::java::{Global, Object};
use crate::system::exit::Progress;
use crate::{Live, Result};

pub(crate) struct Room {
    /// The `java.lang.Runtime`, which tells how much of the heap is free.
    runtime: Global,
    /// How much of that may be out of an allocation's reach.
    reserve: i64,
    /// The most that has been free since the collector stopped.
    most_free: AtomicI64,
}

impl Live {
    /// Looks up early what allocates. Without it, nothing is allocated once the collector has stopped.
    pub(crate) fn note_collector(&self) -> Result {
        if !Quirk::CollectorStopsEarly.applies() {
            return Ok(());
        }
        let class = self.find_class("java.lang.Runtime")?;
        let runtime: Object<'_> = class.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
        let max: i64 = runtime.call("maxMemory", "()J", &[])?;
        // Shenandoah keeps a twentieth of the heap.
        let reserve = (4 << 20)
            + match (Quirk::ReservedPages.applies(), Quirk::PagedHeap.applies()) {
                (true, _) => (64 + 2 * self.processors()? as i64) << 20,
                (_, true) => (max / 16).min(64 << 20),
                _ => max / 12,
            };
        let room = Room { runtime: Global::new(&runtime)?, reserve, most_free: 0.into() };
        let _ = self.runtime().exit.room.set(Box::new(room));
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn has_collector_stopped(&self) -> bool {
        self.runtime().exit.has_reached(Progress::Halting) && Quirk::CollectorStopsEarly.applies()
    }

    /// Fails if allocating `bytes` could wait for a collector that has stopped.
    #[inline]
    pub(crate) fn check_heap(&self, bytes: usize) -> Result {
        if self.has_collector_stopped() { self.check_room(bytes) } else { Ok(()) }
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
        let ask = |name| runtime.call::<i64>(name, "()J", &[]);
        let free = ask("maxMemory")? - ask("totalMemory")? + ask("freeMemory")?;
        let spent = room.most_free.fetch_max(free, SeqCst).max(free) - free;
        // Shenandoah counts the gaps between objects as free, and each may be as large as its object.
        let gaps = if Quirk::PagedHeap.applies() {
            0
        } else {
            spent.saturating_add_unsigned(bytes as u64)
        };
        if usize::try_from((free - room.reserve).saturating_sub(gaps)).is_ok_and(|it| bytes <= it) {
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
