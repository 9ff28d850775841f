//! CPU time, from the library's sampler.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::sampler::{Sampler, is_older_code_biased};
use jvmti::sync::PauseMutex;

use crate::recorder::Recorder;

#[derive(Default)]
pub(crate) struct Cpu {
    sampler: PauseMutex<Option<Arc<Sampler>>>,
    /// How many of its dropped samples a recorder has been told of.
    dropped: AtomicU64,
}

impl Cpu {
    /// `is_late` says that the application is running already.
    pub(crate) fn start(
        &self,
        vm: &Live,
        interval: Duration,
        is_late: bool,
        recorder: impl Fn() -> Option<Arc<Recorder>> + Send + 'static,
    ) -> Result {
        let sampler = vm.sample_cpu(interval, move |_, sample| {
            if let Some(recorder) = recorder() {
                recorder.add_sample(&sample, None)?;
            }
            Ok(())
        })?;
        if is_late && is_older_code_biased(vm).unwrap_or(true) {
            vm.warn(
                "time in code that is already compiled will go to its safepoints, often in a caller; \
                 start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints to avoid that",
            );
        }
        self.dropped.store(0, Relaxed);
        self.sampler.with(|slot| slot.replace(Arc::new(sampler)));
        Ok(())
    }

    /// Waits for the samples that have been taken.
    pub(crate) fn settle(&self, vm: &Live, recorder: &Recorder) {
        let Some(sampler) = self.sampler.with(|slot| slot.clone()) else { return };
        let missing =
            sampler.flush(vm).err().map(|it| format!("the latest samples are missing: {it}"));
        let dropped = sampler.dropped();
        let dropped = dropped - self.dropped.swap(dropped, Relaxed);
        recorder
            .gaps
            .with(move |gaps| (gaps.dropped, gaps.other) = (gaps.dropped + dropped, missing));
    }

    pub(crate) fn stop(&self, vm: &Live, recorder: &Recorder) {
        self.settle(vm, recorder);
        self.sampler.with(Option::take);
    }
}
