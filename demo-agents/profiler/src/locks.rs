//! Time blocked on monitors, and on the locks of `java.util.concurrent`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jvmti::control;
use jvmti::java::Array;
use jvmti::prelude::*;
use jvmti::profile::{FrameKind, NamedFrame, Tally, TallyKey};
use jvmti::thread::StorageRef;

use crate::options::{Mode, Plan};
use crate::recorder::Recorder;

const MONITORENTER: u8 = 0xc2;

/// Times are nanoseconds since `origin`.
pub(crate) struct Locks {
    origin: Instant,
    started: AtomicU64,
    interval: AtomicU64,
    /// The sum of the waits that were shorter than the interval.
    short_waits: AtomicU64,
}

/// When a thread began to wait, and where. It is kept with the Java thread, because a virtual thread
/// may get the monitor on another carrier.
#[derive(Default)]
struct Blocked(Mutex<Option<(u64, TallyKey)>>);

impl Locks {
    pub(crate) fn new() -> Self {
        let [started, interval, short_waits] = Default::default();
        Self { origin: Instant::now(), started, interval, short_waits }
    }

    pub(crate) fn restart(&self, interval: Duration) {
        self.interval.store(interval.as_nanos() as u64, Relaxed);
        self.started.store(self.now(), Relaxed);
    }

    /// Monitors have events, and the other locks need a probe.
    pub(crate) fn start(
        &'static self,
        vm: &Live,
        plan: &Plan,
        recorder: impl Fn() -> Option<Arc<Recorder>> + Send + Sync + 'static,
    ) -> Result {
        let probe = vm.on_lock_wait(move |vm, wait| {
            let waited = wait.elapsed();
            let (Some(weight), Some(recorder)) = (self.weigh(waited.as_nanos() as u64), recorder())
            else {
                return Ok(());
            };
            let stack = recorder.current(vm, wait.class())?;
            // To the application, taking the stack is part of the wait, as it is for a monitor.
            stack.add(weight + (wait.elapsed() - waited).as_nanos() as u64);
            Ok(())
        });
        match probe {
            Ok(probe) => return control::hold(vm, probe),
            Err(why) => {
                plan.lack(format!("waits for the locks of java.util.concurrent are missing: {why}"))
            }
        }
        Ok(())
    }

    /// The wait that completes an interval's worth of short ones stands for them all.
    fn weigh(&self, wait: u64) -> Option<u64> {
        let interval = self.interval.load(Relaxed);
        let counts = wait >= interval
            || self.short_waits.fetch_add(wait, Relaxed) % interval >= interval - wait;
        counts.then_some(wait.max(interval))
    }

    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    /// The stack is taken here, where the thread has nothing better to do and holds up nobody.
    pub(crate) fn begin_wait(
        &self,
        vm: &Live,
        recorder: &Recorder,
        monitor: &Object<'_>,
    ) -> Result {
        let (now, Some(blocked)) = (self.now(), blocked(vm)?) else { return Ok(()) };
        let stack = take_stack(vm, recorder, monitor)?.key();
        *blocked.0.lock()? = Some((now, stack));
        Ok(())
    }

    pub(crate) fn end_wait(&self, vm: &Live, recorder: &Recorder, monitor: &Object<'_>) -> Result {
        let (now, Some(blocked)) = (self.now(), blocked(vm)?) else { return Ok(()) };
        let wait =
            blocked.0.lock()?.take().filter(|&(since, _)| since >= self.started.load(Relaxed));
        let (Some((since, key)), Mode::Lock(_)) = (wait, recorder.plan.mode) else { return Ok(()) };
        if let Some(weight) = self.weigh(now.saturating_sub(since)) {
            // A wait that began in an earlier period counts in this one.
            let stack =
                recorder.stacks.find(key).map_or_else(|| take_stack(vm, recorder, monitor), Ok);
            stack?.add(weight);
        }
        Ok(())
    }
}

fn take_stack<'r>(vm: &Live, recorder: &'r Recorder, monitor: &Object<'_>) -> Result<Tally<'r>> {
    if is_a_classs_lock(vm, monitor).unwrap_or(false) {
        recorder.current_below(vm, NamedFrame::new(FrameKind::Note, "[class_initialization]"))
    } else {
        recorder.current(vm, &monitor.class()?)
    }
}

fn blocked(vm: &Live) -> Result<Option<StorageRef<'_, Blocked>>> {
    match vm.thread_storage() {
        // A thread also takes monitors as it attaches and as it ends.
        Err(error) if matches!(error.kind(), ErrorKind::ThreadNotAlive | ErrorKind::NotFound) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// HotSpot links and initialises a class under the lock of an empty `int[]`. A program may lock one
/// too, but does so with an instruction, which the frame is at or has just passed.
fn is_a_classs_lock(vm: &Live, monitor: &Object<'_>) -> Result<bool> {
    let is_empty = monitor.clone().cast::<Array<'_>>().is_ok_and(|array| array.is_empty());
    if !is_empty || monitor.class()?.name()? != "int[]" {
        return Ok(false);
    }
    vm.with_stack(1, |stack| {
        let Some((at, top)) = stack.frames().find_map(|top| Some((top.index()? as usize, top)))
        else {
            return Ok(true);
        };
        let code = top.method().bytecode()?;
        Ok(!code.get(at.saturating_sub(1)..=at).is_some_and(|near| near.contains(&MONITORENTER)))
    })
}
