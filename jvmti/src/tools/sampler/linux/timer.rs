//! The kernel's timers. Nothing here locks or allocates.
//!
//! These are the system calls themselves. An older C library keeps its functions for them in another
//! file, and hides the number that a signal brings.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::time::Duration;

use libc::{c_int, clockid_t, itimerspec, timespec};

use crate::sampler::Clock;

const BILLION: u64 = 1_000_000_000;
const ZERO: timespec = timespec { tv_sec: 0, tv_nsec: 0 };

/// The id of each timer plus one, or zero. A signal brings its timer's place here. It brings an id too,
/// but under an emulator not the one that the timer was given.
static IDS: [AtomicI32; 1 << 16] = [const { AtomicI32::new(0) }; 1 << 16];
/// The bits of a signal's value that are the caller's, below that place.
const TAG_BITS: usize = 8;

/// The tag and the id of the timer whose signal has brought `value`, unless that has been deleted.
pub(super) fn sender(value: usize) -> Option<(u8, c_int)> {
    let id = IDS.get(value >> TAG_BITS)?.load(SeqCst).wrapping_sub(1);
    (id >= 0).then_some((value as u8, id))
}

fn nanos(time: timespec) -> u64 {
    (time.tv_sec as u64).wrapping_mul(BILLION).wrapping_add(time.tv_nsec as u64)
}

fn read(clock: clockid_t) -> Option<u64> {
    let mut time = ZERO;
    // SAFETY: the kernel checks the clock, and writes only the time.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then(|| nanos(time))
}

/// The clock of `System.nanoTime`.
pub(super) fn now() -> Duration {
    Duration::from_nanos(read(libc::CLOCK_MONOTONIC).unwrap_or(0))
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

/// A timer that sends a signal to its thread. On the CPU clock, it does so first at the next tick at
/// which that is running, and on the wall clock only when it is fired.
pub(super) struct Timer {
    id: c_int,
    place: &'static AtomicI32,
}

impl Timer {
    /// # Safety
    /// The signal has a handler for good.
    pub(super) unsafe fn start(
        os_id: i32,
        clock: Clock,
        signal: c_int,
        tag: u8,
    ) -> io::Result<Self> {
        // Places are taken in turn, so that a late signal is not taken for a new timer's.
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let mut places = IDS.iter().map(|_| NEXT.fetch_add(1, Relaxed) % IDS.len());
        let index = places.find(|&it| IDS[it].compare_exchange(0, -1, SeqCst, SeqCst).is_ok());
        let index = index.ok_or(io::ErrorKind::QuotaExceeded)?;
        let mut timer = Self { id: -1, place: &IDS[index] };
        // SAFETY: it is plain data.
        let mut event: libc::sigevent = unsafe { std::mem::zeroed() };
        (event.sigev_notify, event.sigev_notify_thread_id) = (libc::SIGEV_THREAD_ID, os_id);
        event.sigev_signo = signal;
        event.sigev_value.sival_ptr = (index << TAG_BITS | usize::from(tag)) as _;
        let counts = if clock == Clock::Cpu { clock_of(os_id) } else { libc::CLOCK_MONOTONIC };
        // SAFETY: the kernel checks that the thread is this process's, and writes only the id.
        if unsafe { libc::syscall(libc::SYS_timer_create, counts, &event, &mut timer.id) } != 0 {
            return Err(io::Error::last_os_error());
        }
        timer.place.store(timer.id.wrapping_add(1), SeqCst);
        if clock == Clock::Cpu {
            timer.fire();
        }
        Ok(timer)
    }

    /// A timer has at most one signal under way, so they cannot pile up for a thread that is not running.
    pub(super) fn fire(&self) {
        set(self.id, 1, 0);
    }

    pub(super) fn id(&self) -> c_int {
        self.id
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.place.store(0, SeqCst);
        // SAFETY: the timer is this value's own, or there is none with its id.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.id) };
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
