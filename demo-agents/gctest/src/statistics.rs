//! Pause lengths, in bounded memory.

use std::collections::BTreeMap;
use std::time::Duration;

/// Up to this many different lengths are kept exactly.
const EXACT_LENGTHS: usize = 10_000;
/// After that a length keeps only its leading bits: 1,024 values for each doubling, within 0.1%.
const KEPT_BITS: u32 = 11;

#[derive(Default)]
pub(super) struct Statistics {
    count: u64,
    total: Duration,
    longest: Duration,
    /// How many pauses had each length in nanoseconds.
    lengths: BTreeMap<u64, u64>,
    is_rounded: bool,
}

pub(super) struct Summary {
    pub(super) count: u64,
    pub(super) total: Duration,
    pub(super) median: Duration,
    pub(super) p99: Duration,
    pub(super) longest: Duration,
    /// Whether `median` and `p99` are rounded down.
    pub(super) is_rounded: bool,
}

fn round(nanos: u64) -> u64 {
    let spare_bits = (u64::BITS - nanos.leading_zeros()).saturating_sub(KEPT_BITS);
    nanos >> spare_bits << spare_bits
}

impl Statistics {
    pub(super) fn add(&mut self, length: Duration) {
        self.count += 1;
        self.total += length;
        self.longest = self.longest.max(length);
        let nanos = length.as_nanos() as u64;
        *self.lengths.entry(if self.is_rounded { round(nanos) } else { nanos }).or_default() += 1;
        if !self.is_rounded && self.lengths.len() > EXACT_LENGTHS {
            self.is_rounded = true;
            for (nanos, count) in std::mem::take(&mut self.lengths) {
                *self.lengths.entry(round(nanos)).or_default() += count;
            }
        }
    }

    pub(super) fn summary(&self) -> Summary {
        let Self { count, total, longest, is_rounded, .. } = *self;
        let (median, p99) = (self.percentile(50), self.percentile(99));
        Summary { count, total, median, p99, longest, is_rounded }
    }

    /// The shortest length that `percent` of the pauses do not exceed.
    fn percentile(&self, percent: u64) -> Duration {
        let (rank, mut seen) = ((self.count * percent).div_ceil(100), 0);
        let found = self.lengths.iter().find(|(_, count)| {
            seen += **count;
            seen >= rank
        });
        Duration::from_nanos(found.map_or(0, |(nanos, _)| *nanos))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(lengths: impl IntoIterator<Item = u64>) -> Statistics {
        let mut statistics = Statistics::default();
        lengths.into_iter().for_each(|nanos| statistics.add(Duration::from_nanos(nanos)));
        statistics
    }

    #[test]
    fn few_pauses_give_exact_percentiles() {
        let summary = of((1..=200).rev().map(|n| n * 1_000_001)).summary();
        assert_eq!(summary.median.as_nanos(), 100_000_100);
        assert_eq!(summary.p99.as_nanos(), 198_000_198);
        assert!(!summary.is_rounded);
        assert_eq!(of([]).summary().median, Duration::ZERO);
        assert_eq!(of([7]).summary().p99.as_nanos(), 7);
    }

    #[test]
    fn a_million_pauses_take_little_memory_and_stay_within_a_thousandth() {
        let statistics = of((1..=1_000_000).map(|n| n * 1_001));
        assert!(statistics.lengths.len() < 15_000);
        let summary = statistics.summary();
        assert!(summary.is_rounded);
        assert_eq!(summary.total.as_nanos(), 500_000_500_000 * 1_001);
        assert_eq!(summary.longest.as_nanos(), 1_001_000_000);
        assert!((500_000_000..=500_500_000).contains(&summary.median.as_nanos()));
        assert!((990_000_000..=990_990_000).contains(&summary.p99.as_nanos()));
    }
}
