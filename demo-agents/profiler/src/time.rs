//! CPU time, from the library's sampler.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::Recompiler;
use jvmti::profile::{FrameKind, NamedFrame};
use jvmti::sampler::Sampler;
use jvmti::sync::PauseMutex;

use crate::recorder::Recorder;

#[derive(Default)]
pub(crate) struct Cpu {
    sampler: PauseMutex<Option<Arc<Sampler>>>,
    /// How many of its dropped samples a recorder has been told of.
    dropped: AtomicU64,
    /// Why some of this run's hot code was not compiled again.
    unresolved: PauseMutex<Option<String>>,
}

impl Cpu {
    pub(crate) fn start(
        &'static self,
        vm: &Live,
        interval: Duration,
        recompile: Option<bool>,
        recorder: impl Fn() -> Option<Arc<Recorder>> + Send + 'static,
    ) -> Result {
        let (mut recompiler, advice) = match recompile {
            None => (Some(Recompiler::new()), "add the option `recompile`, or "),
            Some(true) => (Some(Recompiler::forced()), ""),
            Some(false) => (None, ""),
        };
        self.unresolved.with(Option::take);
        let mark = NamedFrame::new(FrameKind::Note, "[not_resolved]");
        let sampler = vm.sample_cpu(interval, move |vm, sample| {
            let top = sample.is_biased().then(|| mark.clone());
            let Some(added) = recorder().map(|it| it.add_sample(&sample, top)) else { return Ok(()) };
            if let Some(Err(why)) = recompiler.as_mut().map(|it| it.resolve(vm, &sample)) {
                let gap = format!(
                    "time in {mark} may belong to an inlined method, as that code was compiled before \
                     the profiler began, and {why}; {advice}start the JVM with \
                     -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"
                );
                self.unresolved.with(move |slot| slot.replace(gap));
            }
            added
        })?;
        self.dropped.store(0, Relaxed);
        self.sampler.with(|slot| slot.replace(Arc::new(sampler)));
        Ok(())
    }

    /// Waits for the samples that have been taken.
    pub(crate) fn settle(&self, vm: &Live, recorder: &Recorder) {
        let Some(sampler) = self.sampler.with(|slot| slot.clone()) else { return };
        let missing =
            sampler.flush(vm).err().map(|it| format!("the latest samples are missing: {it}"));
        let missing = missing.or_else(|| self.unresolved.with(|it| it.clone()));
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
