//! CPU time and wall time, from the library's sampler.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti::prelude::*;
use jvmti::probe::Recompiler;
use jvmti::sampler::{Sample, Sampler};
use jvmti::sync::PauseMutex;

use crate::recorder::{NOT_RESOLVED, Recorder};

/// Records each sample, and has the code of a biased one compiled again.
pub(crate) fn receiver(
    recompile: Option<bool>,
    recorder: impl Fn() -> Option<Arc<Recorder>> + Send + 'static,
) -> impl FnMut(&Live, Sample) -> Result + Send + 'static {
    let (mut recompiler, advice) = match recompile {
        None => (Some(Recompiler::new()), "add the option `recompile`, or "),
        Some(true) => (Some(Recompiler::forced()), ""),
        Some(false) => (None, ""),
    };
    move |vm, sample| {
        let Some(recorder) = recorder() else { return Ok(()) };
        recorder.add_sample(&sample)?;
        let plan = Arc::clone(&recorder.plan);
        // The end of a period waits for whoever has its recorder.
        drop(recorder);
        if let Some(Err(why)) = recompiler.as_mut().map(|it| it.resolve(vm, &sample)) {
            let why = format!(
                "time in {NOT_RESOLVED} may belong to an inlined method, as that code was compiled before \
                 the profiler began, and {why}; {advice}start the JVM with \
                 -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"
            );
            plan.unresolved.with(move |slot| slot.replace(why));
        }
        Ok(())
    }
}

/// The sampler that is on.
#[derive(Default)]
pub(crate) struct Running {
    sampler: PauseMutex<Option<Sampler>>,
    /// How many of its dropped samples a recorder has been told of.
    dropped: AtomicU64,
}

impl Running {
    pub(crate) fn keep(&self, sampler: Sampler) {
        self.dropped.store(0, Relaxed);
        self.sampler.with(|slot| slot.replace(sampler));
    }

    pub(crate) fn count_dropped(&self, recorder: &Recorder) {
        if let Some(dropped) = self.sampler.with(|slot| slot.as_ref().map(Sampler::dropped)) {
            recorder.dropped.fetch_add(dropped - self.dropped.swap(dropped, Relaxed), Relaxed);
        }
    }

    pub(crate) fn stop(&self, recorder: &Recorder) {
        self.count_dropped(recorder);
        self.sampler.with(Option::take);
    }
}
