//! A limit on how often something costly is done.

/// Allows a burst, and then one in each interval. It holds the time at which the whole burst will be
/// allowed again.
#[derive(Clone, Copy)]
pub(crate) struct Ration<const BURST: u64, const INTERVAL_NANOS: u64>(u64);

impl<const BURST: u64, const INTERVAL_NANOS: u64> Ration<BURST, INTERVAL_NANOS> {
    pub(crate) const FULL: Self = Self(0);

    #[inline]
    pub(crate) fn take(&mut self, now: u64) -> bool {
        let next = now.max(self.0) + INTERVAL_NANOS;
        let is_allowed = next <= now + INTERVAL_NANOS * BURST;
        if is_allowed {
            self.0 = next;
        }
        is_allowed
    }
}
