//! Clocks.

use std::time::Duration;

use crate::context::{ContextKind, state};
use crate::event::pauses::Clocks;
use crate::ffi::call::{check, get};
use crate::quirks::Quirk;
use crate::thread::Thread;
use crate::{Env, Pause, Result, sys};

/// One of JVMTI's three clocks. See [`Env::timer_info`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Timer {
    /// [`Pause::time`]
    Elapsed,
    /// [`Pause::current_thread_cpu_time`]
    CurrentThreadCpu,
    /// [`Thread::cpu_time`]
    ThreadCpu,
}

/// What a clock counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimerKind {
    /// CPU time in user mode.
    UserCpu,
    /// CPU time in user and system mode.
    TotalCpu,
    /// Time on the wall.
    Elapsed,
    /// A kind that is newer than this crate.
    Other,
}

/// A clock's properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimerInfo {
    /// What it counts.
    pub kind: TimerKind,
    /// The reading after which it wraps to zero.
    pub max_value: Duration,
    /// Whether it can jump ahead.
    pub may_skip_forward: bool,
    /// Whether it can jump back.
    pub may_skip_backward: bool,
}

/// JVMTI's nanoseconds are unsigned values in a signed type.
fn nanoseconds(raw: i64) -> Duration {
    Duration::from_nanos(raw as u64)
}

impl Pause {
    #[inline]
    fn stopped_clocks(&self) -> Option<Clocks> {
        (self.kind() == ContextKind::Pause).then(|| state::current().clocks.get())?
    }

    /// The time since an arbitrary origin, on the clock of `System.nanoTime`. In a handler that takes
    /// a `Pause`, it is the time of the event.
    #[doc(alias = "GetTime")]
    pub fn time(&self) -> Result<Duration> {
        if let Some(clocks) = self.stopped_clocks() {
            return Ok(nanoseconds(clocks.time));
        }
        // SAFETY: takes only an out-parameter.
        unsafe { get!(self, GetTime) }.map(nanoseconds)
    }

    /// The CPU time that the current thread has used. In a handler that takes a `Pause`, it is that of
    /// the JVM's thread which sent the event, at that time. Needs
    /// [`GET_CURRENT_THREAD_CPU_TIME`](crate::Capabilities::GET_CURRENT_THREAD_CPU_TIME). Fails
    /// with [`Unsupported`](crate::ErrorKind::Unsupported) on a virtual thread.
    #[doc(alias = "GetCurrentThreadCpuTime")]
    pub fn current_thread_cpu_time(&self) -> Result<Duration> {
        if let Some(Clocks { cpu_time: (code, nanos), .. }) = self.stopped_clocks() {
            return check(self.jvmti(), "GetCurrentThreadCpuTime", code)
                .map(|()| nanoseconds(nanos));
        }
        // SAFETY: takes only an out-parameter.
        unsafe { get!(self, GetCurrentThreadCpuTime) }.map(nanoseconds)
    }
}

impl Env {
    /// The properties of a clock. A CPU clock needs the same capability as reading it.
    #[doc(alias = "GetTimerInfo")]
    #[doc(alias = "GetCurrentThreadCpuTimerInfo", alias = "GetThreadCpuTimerInfo")]
    pub fn timer_info(&self, timer: Timer) -> Result<TimerInfo> {
        // SAFETY: each takes only an out-parameter.
        let info = unsafe {
            match timer {
                Timer::Elapsed => get!(self, GetTimerInfo),
                Timer::CurrentThreadCpu => get!(self, GetCurrentThreadCpuTimerInfo),
                Timer::ThreadCpu => get!(self, GetThreadCpuTimerInfo),
            }
        }?;
        let kind = match info.kind {
            sys::JVMTI_TIMER_USER_CPU => TimerKind::UserCpu,
            sys::JVMTI_TIMER_TOTAL_CPU => TimerKind::TotalCpu,
            sys::JVMTI_TIMER_ELAPSED => TimerKind::Elapsed,
            _ => TimerKind::Other,
        };
        let (may_skip_forward, may_skip_backward) = (info.may_skip_forward, info.may_skip_backward);
        let max_value = nanoseconds(info.max_value);
        Ok(TimerInfo { kind, max_value, may_skip_forward, may_skip_backward })
    }
}

impl Env {
    /// The CPU time that the whole process has used: that of ended threads too, and of the collector's
    /// and the compilers', which JVMTI hides.
    pub fn process_cpu_time(&self) -> Result<Duration> {
        system_cpu_time(CpuClock::Process).ok_or_else(|| std::io::Error::last_os_error().into())
    }
}

/// One of the system's clocks, which can be read without the JVM.
pub(crate) enum CpuClock {
    Process,
    /// The current thread's.
    Thread,
}

#[cfg(unix)]
pub(crate) fn system_cpu_time(clock: CpuClock) -> Option<Duration> {
    let clock = match clock {
        CpuClock::Process => libc::CLOCK_PROCESS_CPUTIME_ID,
        CpuClock::Thread => libc::CLOCK_THREAD_CPUTIME_ID,
    };
    // SAFETY: all zeros are a valid `timespec`.
    let mut time: libc::timespec = unsafe { std::mem::zeroed() };
    // SAFETY: takes only an out-parameter.
    let failed = unsafe { libc::clock_gettime(clock, &raw mut time) };
    (failed == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(windows)]
pub(crate) fn system_cpu_time(clock: CpuClock) -> Option<Duration> {
    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Threading::{
        GetCurrentProcess, GetCurrentThread, GetProcessTimes, GetThreadTimes,
    };
    let [born, died, kernel, user] = &mut [FILETIME::default(); 4];
    // SAFETY: takes a handle of this process or thread, which is always valid, and only out-parameters.
    let worked = unsafe {
        match clock {
            CpuClock::Process => GetProcessTimes(GetCurrentProcess(), born, died, kernel, user),
            CpuClock::Thread => GetThreadTimes(GetCurrentThread(), born, died, kernel, user),
        }
    };
    let ticks = |it: &FILETIME| u64::from(it.dwHighDateTime) << 32 | u64::from(it.dwLowDateTime);
    (worked != 0).then(|| Duration::from_nanos((ticks(kernel) + ticks(user)) * 100))
}

impl Thread<'_> {
    /// The CPU time that this thread has used; it must be alive. Needs
    /// [`GET_THREAD_CPU_TIME`](crate::Capabilities::GET_THREAD_CPU_TIME). Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a virtual thread.
    #[doc(alias = "GetThreadCpuTime")]
    pub fn cpu_time(&self) -> Result<Duration> {
        let _alive = self.keep_alive("GetThreadCpuTime", Quirk::UnguardedThreads)?;
        // SAFETY: the thread is live.
        match unsafe { get!(self, GetThreadCpuTime, self.as_raw()) }? {
            // The system no longer knows a thread that is just ending.
            -1 => {
                crate::error::fail!(ThreadNotAlive, "the thread ended while its CPU time was read")
            }
            nanos => Ok(nanoseconds(nanos)),
        }
    }
}
