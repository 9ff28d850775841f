//! A thread's CPU clock that can still be read once the thread has ended, with no event switched on.
//!
//! The thread leaves its last reading as it detaches, or in the destructor of a thread-local. By then
//! the JVM has forgotten it, and the process may be exiting. So that step only asks the system for the
//! time and stores it: it takes no lock, and runs neither the JVM nor the author's code.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Thread;
use crate::java::Global;
use crate::runtime::poll;
use crate::system::timers::{CpuClock, system_cpu_time};
use crate::{ErrorKind, Live, Result};

/// How long a thread that the JVM has forgotten may take to leave its reading.
const PATIENCE: Duration = Duration::from_secs(2);

/// Where a thread leaves its last reading.
type End = Arc<OnceLock<Duration>>;

struct Own(Cell<Option<End>>);

thread_local! {
    static OWN: Own = const { Own(Cell::new(None)) };
    /// Whether `OWN` has been used. A first use during the thread's last destructors would leak.
    static HAS_OWN: Cell<bool> = const { Cell::new(false) };
    /// The system thread's clock when it last detached.
    static DETACHED_AT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn now() -> Duration {
    system_cpu_time(CpuClock::Thread).unwrap_or_default()
}

impl Own {
    fn share(&self) -> End {
        let end = self.0.take().unwrap_or_default();
        self.0.set(Some(Arc::clone(&end)));
        end
    }

    fn stop(&self, time: Duration) {
        if let Some(end) = self.0.take() {
            let _ = end.set(time);
        }
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        self.stop(now());
    }
}

pub(crate) fn has_detached() {
    let time = now();
    let _ = DETACHED_AT.try_with(|at| at.set(time));
    if HAS_OWN.try_with(Cell::get).unwrap_or(true) {
        let _ = OWN.try_with(|own| own.stop(time));
    }
}

/// The CPU clock of a platform thread, which stops when the thread ends. See [`Thread::cpu_clock`].
///
/// It keeps the `Thread` object alive, so drop it soon after it has stopped.
#[derive(Debug)]
pub struct ThreadClock {
    thread: Global<Thread<'static>>,
    /// What the system thread used as earlier Java threads.
    zero: Duration,
    /// The nanoseconds of the latest reading.
    latest: AtomicU64,
    /// There if the thread will leave its last reading.
    end: Option<End>,
    /// There once it was found to have ended without leaving one.
    lost: OnceLock<()>,
}

impl Thread<'_> {
    /// Like [`cpu_time`](Self::cpu_time), but it can be read after the thread's end too. It spares an agent
    /// `thread_end`, which can [slow virtual threads](crate::Env::slows_virtual_threads).
    ///
    /// Take it on the thread itself, as in `thread_start`. Then it is [exact](ThreadClock::is_exact), and
    /// leaves out what the same system thread used before it last detached: `main` comes back as
    /// `DestroyJavaVM`.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # use jvmti::thread::ThreadClock;
    /// # use std::sync::Mutex;
    /// static CLOCKS: Mutex<Vec<ThreadClock>> = Mutex::new(Vec::new());
    ///
    /// fn thread_start(_: &Live, thread: &Thread<'_>) -> Result {
    ///     let clock = thread.cpu_clock()?;
    ///     CLOCKS.lock()?.push(clock);
    ///     Ok(())
    /// }
    ///
    /// fn vm_death(vm: &Live) -> Result {
    ///     let clocks = std::mem::take(&mut *CLOCKS.lock()?);
    ///     for clock in clocks {
    ///         vm.warn(format_args!("{}: {:?}", clock.thread(vm)?.name()?, clock.read(vm)?));
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn cpu_clock(&self) -> Result<ThreadClock> {
        let (thread, mut zero, mut end) = (Global::new(self)?, Duration::ZERO, None);
        if self.is_current() && !self.is_virtual() {
            let _ = HAS_OWN.try_with(|has| has.set(true));
            end = OWN.try_with(Own::share).ok();
            zero = DETACHED_AT.try_with(Cell::get).unwrap_or_default();
        }
        Ok(ThreadClock { thread, zero, latest: 0.into(), end, lost: OnceLock::new() })
    }
}

impl ThreadClock {
    /// The CPU time that the thread has used. It needs what [`Thread::cpu_time`] does, and fails as that
    /// does, except for a thread that is not alive: then the clock stops.
    pub fn read(&self, vm: &Live) -> Result<Duration> {
        let mut time = self.last_reading();
        if time.is_none() && !self.has_stopped() {
            time = match self.thread(vm)?.cpu_time() {
                Err(error) if error.kind() == ErrorKind::ThreadNotAlive => self.await_end(),
                time => Some(time?),
            };
        }
        let nanos = time.unwrap_or_default().as_nanos() as u64;
        let latest = self.latest.fetch_max(nanos, Relaxed).max(nanos);
        Ok(Duration::from_nanos(latest).saturating_sub(self.zero))
    }

    fn last_reading(&self) -> Option<Duration> {
        self.end.as_ref()?.get().copied()
    }

    fn await_end(&self) -> Option<Duration> {
        let time = self.end.as_ref().and_then(|_| poll(PATIENCE, || self.last_reading()));
        if time.is_none() {
            let _ = self.lost.set(());
        }
        time
    }

    /// Whether the thread is known to have ended. It does not call the JVM. An exact clock learns that a
    /// moment after the end, and any clock from a [`read`](Self::read).
    pub fn has_stopped(&self) -> bool {
        self.last_reading().is_some() || self.lost.get().is_some()
    }

    /// Whether it will stop at the thread's very end. One that was taken on another thread stops at
    /// its last reading instead, so read that one often.
    pub fn is_exact(&self) -> bool {
        self.end.is_some()
    }

    /// The thread, which has its name even when it has ended.
    pub fn thread<'a>(&self, vm: &'a Live) -> Result<Thread<'a>> {
        self.thread.get(vm)
    }
}
