//! The clock of timed calls, for an author who notes when a call began.

use super::{Probe, clock};

impl Probe {
    /// Nanoseconds since some fixed moment, on the clock of [`timed`](super::Builder::timed) probes.
    /// It is the same on every thread, and on Linux x86-64 usually cheaper than `Instant::now`. The
    /// first reading can take 2 ms.
    ///
    /// As a call's [token](super::Exit::token) it replaces `timed`, where the entry needs the time too.
    ///
    /// ```
    /// # use jvmti::probe::Probe;
    /// let began = Probe::nanos();
    /// std::thread::sleep(std::time::Duration::from_millis(10));
    /// assert!(Probe::nanos() - began > 9_000_000);
    /// ```
    #[inline]
    pub fn nanos() -> u64 {
        clock::prepare();
        clock::since(0)
    }
}
