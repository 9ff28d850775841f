//! A bare JVMTI raw monitor, under the ledger and `RawMonitor`.

use std::marker::PhantomData;
use std::time::Duration;

use super::Runtime;
use crate::ffi::call::{get, jvmti};
use crate::ffi::mutf8;
use crate::{Env, Result, sys};

pub(crate) struct Monitor {
    runtime: &'static Runtime,
    raw: sys::jrawMonitorID,
}

// SAFETY: a raw monitor exists to be shared. `enter` states which threads may use it.
unsafe impl Send for Monitor {}
// SAFETY: as for `Send`.
unsafe impl Sync for Monitor {}

impl Monitor {
    pub(crate) fn new(env: &Env, name: &str) -> Result<Self> {
        let name = mutf8::encode(name);
        // SAFETY: the name is a terminated string, which the JVM copies.
        let raw = unsafe { get!(env, CreateRawMonitor, name.as_ptr()) }?;
        Ok(Self { runtime: env.runtime(), raw })
    }

    /// # Safety
    /// The JVM is past `Agent_OnLoad`, and this thread is attached. Elsewhere, entering
    /// crashes or excludes nobody.
    pub(crate) unsafe fn enter(&self) -> Result<MonitorGuard<'_>> {
        // SAFETY: upheld by the caller. The monitor lives until `self` is dropped.
        unsafe { jvmti!(self.runtime, RawMonitorEnter, self.raw) }?;
        Ok(MonitorGuard { monitor: self, on_this_thread: PhantomData })
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        let raw = self.raw as usize;
        self.runtime.run_or_defer(move |env| {
            // SAFETY: every waiter borrowed the monitor, so none is left. If a forgotten guard
            // still holds it the JVM refuses, and the monitor leaks.
            let _ = unsafe { jvmti!(env, DestroyRawMonitor, raw as sys::jrawMonitorID) };
        });
    }
}

/// Ownership of a monitor by the current thread.
pub(crate) struct MonitorGuard<'m> {
    monitor: &'m Monitor,
    on_this_thread: PhantomData<*const ()>,
}

impl MonitorGuard<'_> {
    pub(crate) fn wait(&self, limit: Option<Duration>) -> Result {
        // Zero means no limit to the JVM, and its clock arithmetic overflows on huge values.
        let millis =
            limit.map_or(0, |limit| limit.as_nanos().div_ceil(1_000_000).clamp(1, 1 << 36));
        // SAFETY: this thread entered the monitor.
        unsafe { jvmti!(self.monitor.runtime, RawMonitorWait, self.monitor.raw, millis as i64) }
    }

    pub(crate) fn notify_one(&self) -> Result {
        // SAFETY: this thread entered the monitor.
        unsafe { jvmti!(self.monitor.runtime, RawMonitorNotify, self.monitor.raw) }
    }

    pub(crate) fn notify_all(&self) -> Result {
        // SAFETY: this thread entered the monitor.
        unsafe { jvmti!(self.monitor.runtime, RawMonitorNotifyAll, self.monitor.raw) }
    }
}

impl Drop for MonitorGuard<'_> {
    fn drop(&mut self) {
        // SAFETY: this thread entered the monitor.
        let _ = unsafe { jvmti!(self.monitor.runtime, RawMonitorExit, self.monitor.raw) };
    }
}
