//! The jobs of `c/jobs.c` that have no agent of their own. The option names the job.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti::prelude::*;
use jvmti::sync::RawMonitor;

struct Ours {
    /// Whether MethodEntry takes the monitor, or else the stack.
    locks: bool,
    guarded: RawMonitor<usize>,
    total: AtomicUsize,
}

impl Ours {
    fn add(&self, amount: usize) -> Result {
        self.total.fetch_add(amount, Relaxed);
        Ok(())
    }
}

#[jvmti_agent]
impl Agent for Ours {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let job = load.raw_options();
        for (event, wanted) in [
            (Event::MethodEntry, job == "monitor" || job == "stack"),
            (Event::Exception, job == "exception"),
            (Event::SampledObjectAlloc, job == "alloc"),
            (Event::GarbageCollectionStart, job == "gc"),
            (Event::GarbageCollectionFinish, job == "gc"),
        ] {
            load.set_delivery(event, if wanted { Delivery::Required } else { Delivery::Omitted });
        }
        let guarded = RawMonitor::new(load, "guarded", 0)?;
        Ok(Self { locks: job == "monitor", guarded, total: AtomicUsize::new(0) })
    }

    fn method_entry(&self, vm: &Live, _: &Method<'_>) -> Result {
        if self.locks {
            *self.guarded.lock(vm)? += 1;
            return Ok(());
        }
        vm.with_stack(256, |stack| self.add(stack.frames().len()))
    }

    fn exception(&self, _: &Live, _: &Thrown<'_>) -> Result {
        self.add(1)
    }

    fn sampled_object_alloc(&self, _: &Live, _: &Allocation<'_>) -> Result {
        self.add(1)
    }

    fn garbage_collection_start(&self, _: &Pause) -> Result {
        self.add(1)
    }

    fn garbage_collection_finish(&self, _: &Pause) -> Result {
        self.add(1)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        println!("ours total {}", self.total.load(Relaxed) + *self.guarded.lock(vm)?);
        Ok(())
    }
}
