//! Runs the handlers of the events that come while the JVM is stopped.
//!
//! Inside the pause, a handler that took a lock would wait for ever if the holder was calling the JVM,
//! and `println!` takes one. So the pause only notes the time and queues the event. A thread that is
//! never attached runs the handlers, in order.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use once_cell::sync::OnceCell;

use crate::context::{Caller, state};
use crate::ffi::call::{Jvmti, get};
use crate::runtime::contain::Culprit;
use crate::runtime::watchdog::Watched;
use crate::runtime::{Late, Runtime, spawn};
use crate::{Pause, Result, sys};

/// How long anyone waits for one handler. It may need a lock that the waiter holds.
const PATIENCE: Duration = Duration::from_secs(1);

/// After each so many events, the JVM waits for the handlers if they are quick to make progress. That
/// bounds the queue's memory, and loses nothing.
const BACKLOG: (u64, Duration) = (1 << 20, Duration::from_millis(10));

/// JVMTI's clocks as they were when an event came.
#[derive(Clone, Copy)]
pub(crate) struct Clocks {
    pub(crate) time: i64,
    pub(crate) cpu_time: (sys::jvmtiError, i64),
}

impl Clocks {
    /// # Safety
    /// The JVM has called this thread.
    unsafe fn read(jvmti: Jvmti) -> Result<Self> {
        let (raw, mut nanos) = (jvmti.as_raw(), 0);
        // SAFETY: both are legal in a pause. Explaining an error is not, so the second is called bare.
        unsafe {
            let code = (**raw).GetCurrentThreadCpuTime.map(|read| read(raw, &mut nanos));
            let cpu_time = (code.unwrap_or(sys::JVMTI_ERROR_NOT_AVAILABLE), nanos);
            Ok(Self { time: get!(jvmti, GetTime)?, cpu_time })
        }
    }
}

pub(crate) struct Pauses {
    queue: OnceCell<Sender<Box<dyn FnOnce() + Send>>>,
    /// [`Runtime::expect_pauses`], if the agent has a handler for one of these events.
    pub(crate) expect: Late<fn(&'static Runtime) -> Result>,
    catch_up: Late<fn(&Runtime, Duration) -> bool>,
    queued: AtomicU64,
    handled: AtomicU64,
}

impl Pauses {
    pub(crate) const fn new() -> Self {
        Self {
            queue: OnceCell::new(),
            expect: Late::new(),
            catch_up: Late::new(),
            queued: AtomicU64::new(0),
            handled: AtomicU64::new(0),
        }
    }
}

impl Runtime {
    /// Starts the thread. Call it before any such event is switched on.
    pub(crate) fn expect_pauses(&'static self) -> Result {
        self.pauses.catch_up.set(Self::catch_up_within);
        let start = || {
            let (queue, jobs) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
            let work = move || {
                for job in jobs {
                    job();
                    self.pauses.handled.fetch_add(1, Relaxed);
                }
            };
            spawn(format!("{} pauses", self.name), Box::new(work))?;
            Ok(queue)
        };
        self.pauses.queue.get_or_try_init(start).map(drop)
    }

    /// # Safety
    /// The JVM has called this thread.
    pub(crate) unsafe fn after_pause(
        &'static self,
        culprit: Culprit<'static>,
        handler: impl FnOnce(&Pause) -> Result + Send + 'static,
    ) {
        let Some(queue) = self.pauses.queue.get() else { return };
        // SAFETY: upheld by the caller.
        let clocks = unsafe { Clocks::read(self.jvmti()) };
        let _ = queue.send(Box::new(move || {
            let _watch = self.watch(Watched::AfterPause);
            self.lend(Caller::PAUSE, |pause| {
                self.run(culprit, || {
                    let _clocks = state::with(&state::current().clocks, Some(clocks?));
                    handler(pause)
                });
            });
        }));
        if self.pauses.queued.fetch_add(1, Relaxed) % BACKLOG.0 == BACKLOG.0 - 1 {
            self.catch_up_within(BACKLOG.1);
        }
    }

    /// Waits for the handlers of the pauses so far. Gives `false` if one of them is stuck.
    pub(crate) fn catch_up_with_pauses(&self) -> bool {
        self.pauses.catch_up.get().is_none_or(|catch_up| catch_up(self, PATIENCE))
    }

    fn catch_up_within(&self, patience: Duration) -> bool {
        let Some(queue) = self.pauses.queue.get() else { return true };
        let (done, caught_up) = mpsc::channel::<()>();
        let _ = queue.send(Box::new(move || drop(done)));
        loop {
            let before = self.pauses.handled.load(Relaxed);
            if caught_up.recv_timeout(patience) != Err(RecvTimeoutError::Timeout) {
                return true;
            } else if self.pauses.handled.load(Relaxed) == before {
                return false;
            }
        }
    }
}
