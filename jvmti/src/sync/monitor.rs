//! JVMTI's raw monitor, owning the data that it guards.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

use crate::error::fail;
use crate::runtime::monitor::{Monitor, MonitorGuard};
use crate::{Env, ErrorKind, Live, Result};

/// A mutex and condition variable that the JVM knows about: a suspended thread does not take it,
/// and a wait can be interrupted.
///
/// It can be made in `new`, but locking needs a [`Live`]. With a [`Pause`](crate::Pause),
/// use a `Mutex` or a [`channel`](super::channel).
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::sync::RawMonitor;
/// fn put(vm: &Live, queue: &RawMonitor<Vec<String>>, line: String) -> Result {
///     let mut lines = queue.lock(vm)?;
///     lines.push(line);
///     lines.notify_one()
/// }
///
/// // On an agent thread.
/// fn take_all(vm: &Live, queue: &RawMonitor<Vec<String>>) -> Result<Vec<String>> {
///     let mut lines = queue.lock(vm)?;
///     lines.wait_while(None, |lines| lines.is_empty())?;
///     Ok(std::mem::take(&mut *lines))
/// }
/// ```
pub struct RawMonitor<T> {
    monitor: Monitor,
    /// The JVM lets an owner enter again, and takes virtual threads on one carrier for one owner.
    /// This flag keeps those out too.
    borrowed: AtomicBool,
    data: UnsafeCell<T>,
}

// SAFETY: as for `Mutex`: only the thread that set `borrowed` reaches the data.
unsafe impl<T: Send> Sync for RawMonitor<T> {}

/// Holds a [`RawMonitor`] until it is dropped, and derefs to its data.
#[must_use = "dropping the guard unlocks the monitor at once"]
pub struct RawMonitorGuard<'a, T> {
    owner: &'a RawMonitor<T>,
    entered: MonitorGuard<'a>,
    vm: &'a Live,
    data: PhantomData<&'a mut T>,
}

impl<T> RawMonitor<T> {
    /// Makes a monitor. The name is for the JVM's diagnostics.
    #[doc(alias = "CreateRawMonitor", alias = "DestroyRawMonitor")]
    pub fn new(env: &Env, name: &str, data: T) -> Result<Self> {
        Ok(Self {
            monitor: Monitor::new(env, name)?,
            borrowed: AtomicBool::new(false),
            data: UnsafeCell::new(data),
        })
    }

    /// Waits for the monitor and takes it. Fails with [`Refused`](ErrorKind::Refused) if this
    /// thread already holds it.
    #[doc(alias = "RawMonitorEnter", alias = "RawMonitorExit")]
    pub fn lock<'a>(&'a self, vm: &'a Live) -> Result<RawMonitorGuard<'a, T>> {
        // SAFETY: a live context proves an attached thread in a started JVM.
        let entered = unsafe { self.monitor.enter() }?;
        // The JVM keeps other threads out, so the flag needs no atomic exchange, which is slow.
        if self.borrowed.load(Acquire) {
            fail!(Refused, "this thread already holds the raw monitor");
        }
        self.borrowed.store(true, Release);
        Ok(RawMonitorGuard { owner: self, entered, vm, data: PhantomData })
    }
}

impl<T> RawMonitorGuard<'_, T> {
    /// Releases the monitor until another thread notifies it, or `limit` passes, for as long as
    /// `condition` holds. Gives `false` if the time ran out with the condition still true.
    ///
    /// Fails with [`Interrupted`](ErrorKind::Interrupted) if the thread is interrupted. The monitor
    /// is then still held, and the thread's interrupt flag is still set.
    #[doc(alias = "RawMonitorWait")]
    pub fn wait_while(
        &mut self,
        limit: Option<Duration>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> Result<bool> {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        while condition(self) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return Ok(false);
            }
            self.wait(left)?;
        }
        Ok(true)
    }

    fn wait(&mut self, limit: Option<Duration>) -> Result {
        self.owner.borrowed.store(false, Release);
        let waited = self.entered.wait(limit);
        // The JVM has given the monitor back, whatever the result, so no other guard is left.
        self.owner.borrowed.store(true, Release);
        if waited.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
            // The JVM cleared the flag, but it is the application's.
            self.vm.current_thread()?.call::<()>("interrupt", "()V", &[])?;
        }
        waited
    }

    /// Wakes one thread that is waiting.
    #[doc(alias = "RawMonitorNotify")]
    pub fn notify_one(&self) -> Result {
        self.entered.notify_one()
    }

    /// Wakes every thread that is waiting.
    #[doc(alias = "RawMonitorNotifyAll")]
    pub fn notify_all(&self) -> Result {
        self.entered.notify_all()
    }
}

impl<T> Deref for RawMonitorGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard set `borrowed`, and clears it only while it is itself borrowed mutably.
        unsafe { &*self.owner.data.get() }
    }
}

impl<T> DerefMut for RawMonitorGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.owner.data.get() }
    }
}

impl<T> Drop for RawMonitorGuard<'_, T> {
    fn drop(&mut self) {
        self.owner.borrowed.store(false, Release);
    }
}
