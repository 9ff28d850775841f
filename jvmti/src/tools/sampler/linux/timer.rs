//! The kernel's timers on a thread's CPU clock. Nothing here locks or allocates.
//!
//! These are the system calls themselves. An older C library keeps its functions for them in another
//! file, and hides the number that a signal brings.

use std::io;
use std::time::Duration;

use libc::{c_int, clockid_t, itimerspec, timespec};

const BILLION: u64 = 1_000_000_000;
const ZERO: timespec = timespec { tv_sec: 0, tv_nsec: 0 };

fn nanos(time: timespec) -> u64 {
    (time.tv_sec as u64).wrapping_mul(BILLION).wrapping_add(time.tv_nsec as u64)
}

fn read(clock: clockid_t) -> Option<u64> {
    let mut time = ZERO;
    // SAFETY: the kernel checks the clock, and writes only the time.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then(|| nanos(time))
}

/// The clock that `pthread_getcpuclockid` would give for this thread.
fn clock_of(os_id: i32) -> clockid_t {
    (!os_id << 3) | 6
}

/// `None` once the thread has ended.
pub(super) fn cpu_time(os_id: i32) -> Option<Duration> {
    read(clock_of(os_id)).map(Duration::from_nanos)
}

/// The nanoseconds between the kernel's ticks, at which alone it looks at these timers.
pub(super) fn tick() -> u64 {
    let mut time = ZERO;
    // SAFETY: the kernel writes only the time.
    unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC_COARSE, &mut time) };
    nanos(time)
}

pub(super) fn current_os_id() -> i32 {
    // SAFETY: it takes no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

/// A timer that sends a signal to its thread, first at the next tick at which that is running.
pub(super) struct Timer(c_int);

impl Timer {
    /// # Safety
    /// The signal has a handler for good, which takes `value`.
    pub(super) unsafe fn start(os_id: i32, signal: c_int, value: usize) -> io::Result<Self> {
        // SAFETY: it is plain data.
        let mut event: libc::sigevent = unsafe { std::mem::zeroed() };
        (event.sigev_notify, event.sigev_notify_thread_id) = (libc::SIGEV_THREAD_ID, os_id);
        (event.sigev_signo, event.sigev_value.sival_ptr) = (signal, value as _);
        let mut id: c_int = 0;
        // SAFETY: the kernel checks that the thread is this process's, and writes only the id.
        if unsafe { libc::syscall(libc::SYS_timer_create, clock_of(os_id), &event, &mut id) } != 0 {
            return Err(io::Error::last_os_error());
        }
        set(id, 1, 0);
        Ok(Self(id))
    }

    pub(super) fn id(&self) -> c_int {
        self.0
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this value's own.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}

/// Gives the time that was left and the period, or `None` if the timer has been deleted.
fn set(id: c_int, first: u64, period: u64) -> Option<(u64, u64)> {
    let time = |nanos| timespec { tv_sec: (nanos / BILLION) as _, tv_nsec: (nanos % BILLION) as _ };
    let new = itimerspec { it_value: time(first), it_interval: time(period) };
    let mut old = itimerspec { it_value: ZERO, it_interval: ZERO };
    // SAFETY: the kernel checks the id, and writes only the old times.
    let status = unsafe { libc::syscall(libc::SYS_timer_settime, id, 0, &new, &mut old) };
    (status == 0).then(|| (nanos(old.it_value), nanos(old.it_interval)))
}

/// Gives `sample` the nanoseconds that a signal from timer `id` stands for, unless that has been deleted.
///
/// The timer stands still meanwhile. Otherwise a sample that took longer than the interval would bring
/// the next signal at once, and the thread would never move on.
///
/// A thread may end before a whole interval has passed. So its first tick is always a sample, and
/// stands for one tick. From then on the timer repeats from a random phase, which gives every later
/// tick the same chance.
pub(super) fn expire(
    id: c_int,
    overruns: c_int,
    interval: u64,
    tick: u64,
    sample: impl FnOnce(u64),
) {
    let Some((left, period)) = set(id, 0, 0) else { return };
    let left = if period == 0 {
        sample(tick);
        let random = read(libc::CLOCK_MONOTONIC).unwrap_or(0).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((u128::from(random) * u128::from(interval)) >> 64) as u64
    } else {
        sample(interval.saturating_mul(u64::from(overruns.unsigned_abs()) + 1));
        left
    };
    set(id, left.max(1), interval);
}
