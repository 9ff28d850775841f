//! The clock of timed calls. Reading the system's clock twice would cost more than all the rest of
//! a call, so where the kernel itself tells the time by the processor's counter, that is read.

use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

static CLOCK: OnceBox<Clock> = OnceBox::new();

enum Clock {
    /// Nanoseconds in a tick, with 32 bits after the point.
    Counter(u64),
    System(Instant),
}

/// Chooses the clock, which takes 2 ms the first time.
pub(super) fn prepare() {
    CLOCK.get_or_init(|| Box::new(rate().map_or(Clock::System(Instant::now()), Clock::Counter)));
}

#[inline(always)]
pub(super) fn now() -> i64 {
    match CLOCK.get() {
        Some(Clock::Counter(_)) => counter() as i64,
        Some(Clock::System(origin)) => system(origin),
        None => 0,
    }
}

#[cold]
fn system(origin: &Instant) -> i64 {
    origin.elapsed().as_nanos() as i64
}

/// The nanoseconds since a reading.
#[inline(always)]
pub(super) fn since(start: i64) -> u64 {
    let ticks = now().wrapping_sub(start).max(0) as u64;
    match CLOCK.get() {
        Some(&Clock::Counter(rate)) => ((u128::from(ticks) * u128::from(rate)) >> 32) as u64,
        _ => ticks,
    }
}

#[inline(always)]
fn counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    0
}

/// Linux uses the counter only if it is steady, and the same on every core.
fn rate() -> Option<u64> {
    let source = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    if !cfg!(target_arch = "x86_64") || std::fs::read_to_string(source).ok()?.trim() != "tsc" {
        return None;
    }
    // The narrowest of several tries is one that nothing interrupted.
    let both = || {
        let tries = (0..16).map(|_| (counter(), Instant::now(), counter()));
        let (before, time, after) = tries.min_by_key(|it| it.2.wrapping_sub(it.0))?;
        Some((before / 2 + after / 2, time))
    };
    let first = both()?;
    std::thread::sleep(Duration::from_millis(2));
    let second = both()?;
    let ticks = second.0.checked_sub(first.0)?;
    ((second.1 - first.1).as_nanos() << 32).checked_div(ticks.into())?.try_into().ok()
}
