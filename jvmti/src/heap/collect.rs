//! Asking for a collection.

use crate::context::Need;
use crate::ffi::call::jvmti;
use crate::quirks::Quirk;
use crate::runtime::worker::Role;
use crate::{Live, Result};

impl Live {
    /// Runs a full garbage collection, and waits for it and for the handlers of its pauses, unless
    /// one of those is stuck for a second.
    ///
    /// Before JDK 26, ZGC and Shenandoah stop as the JVM exits, so under them this fails with
    /// [`WrongPhase`](crate::ErrorKind::WrongPhase) once the shutdown hooks have run. From
    /// [`vm_death`](crate::Agent::vm_death) on it fails under every collector. A
    /// [`Walk`](super::Walk) can still tell what is reachable.
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) in
    /// [`sampled_object_alloc`](crate::Agent::sampled_object_alloc) under generational ZGC, and under
    /// a collector that stops early if the heap is too full for the thread that does the waiting.
    #[doc(alias = "ForceGarbageCollection")]
    pub fn collect_garbage(&self) -> Result {
        // SAFETY: takes no arguments.
        let collect = |vm: &Live| unsafe { jvmti!(vm, ForceGarbageCollection) };
        self.admit(Need::Collect)?;
        if Quirk::CollectorStopsEarly.applies() {
            // The call never returns if the collector stops meanwhile.
            let worker = self.runtime().worker(Role::Collector);
            self.look_for_exit();
            self.check_collector()?;
            worker.summon(self, "collect garbage")?;
            worker.ask(collect, || self.check_collector())?;
        } else {
            collect(self)?;
        }
        self.runtime().catch_up_with_pauses();
        Ok(())
    }
}
