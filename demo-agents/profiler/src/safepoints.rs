//! Wall time where the library has no sampler: the stacks of platform threads, taken at safepoints.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jvmti::control;
use jvmti::prelude::*;
use jvmti::profile::{Tally, TallyKey};

use crate::recorder::{MAX_FRAMES, Recorder};

/// A thread's id and the CPU time that it has used. While that stands still, so does its stack.
type Progress = (u64, Duration);

/// Samples until the run ends.
pub(crate) fn start(
    vm: &Live,
    period: Duration,
    recorder: impl Fn() -> Option<Arc<Recorder>> + Send + 'static,
) -> Result {
    control::hold(vm, vm.add_capabilities(Capabilities::GET_THREAD_CPU_TIME)?)?;
    let (running, stop) = mpsc::channel::<()>();
    vm.spawn("profiler", move |vm| run(recorder, vm, period, &stop))?;
    control::hold(vm, running)
}

/// Samples until the other end of `stop` is dropped.
fn run(
    recorder: impl Fn() -> Option<Arc<Recorder>>,
    vm: &Live,
    period: Duration,
    stop: &Receiver<()>,
) -> Result {
    let (mut previous, mut known) = (Instant::now(), HashMap::<Progress, Option<TallyKey>>::new());
    let own = vm.current_thread()?;
    while stop.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
        let Some(recorder) = recorder() else { break };
        // A late sample stands for all the time since the one before.
        let now = Instant::now();
        let weight = (now - std::mem::replace(&mut previous, now)).as_nanos() as u64;
        let (mut before, mut moved, mut progresses) =
            (std::mem::take(&mut known), Vec::new(), Vec::new());
        for thread in vm.threads()?.into_iter().filter(|thread| *thread != own) {
            let progress = thread.id().and_then(|id| Ok((id, thread.cpu_time()?))).ok();
            let unmoved =
                progress.filter(|_| CLOCK_IS_EXACT).and_then(|it| before.remove_entry(&it));
            let stack = unmoved.and_then(|(_, key)| recorder.stacks.find(key?));
            if let Some(stack) = stack {
                stack.add(weight);
            }
            // A key from an earlier period finds nothing, and the stack is then taken again.
            match unmoved.filter(|(_, key)| key.is_none() || stack.is_some()) {
                Some((progress, key)) => _ = known.insert(progress, key),
                None => {
                    moved.push(thread);
                    progresses.push(progress);
                }
            }
        }
        // Only this stops the JVM.
        for (taken, progress) in vm.stacks_of(&moved, MAX_FRAMES + 1)?.iter().zip(progresses) {
            let has_frames = !taken.frames.is_empty();
            let stack =
                has_frames.then(|| recorder.other(&taken.thread, &taken.frames)).transpose()?;
            if let Some(stack) = stack {
                stack.add(weight);
            }
            known.extend(progress.map(|progress| (progress, stack.map(Tally::key))));
        }
    }
    Ok(())
}

/// Windows counts a thread's time in ticks, so it can move on without a sign.
const CLOCK_IS_EXACT: bool = !cfg!(windows);
