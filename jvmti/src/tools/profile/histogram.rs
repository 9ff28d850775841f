//! Durations, in bounded memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use once_cell::race::OnceBox;

use super::striped::Striped;

/// Up to this many different durations are kept exactly.
const MOST_EXACT: usize = 10_000;
/// After that, there are this many values for each doubling.
const FINE_STEPS: u64 = 1024;
/// The same for a recorder. A bucket's middle is then within a sixteenth of all that is in it.
const STEPS: u64 = 8;
/// The last begins at 36 hours.
const BUCKETS: usize = 360;

/// How many low bits do not tell apart `steps` values for each doubling.
#[inline]
fn spare_bits(nanos: u64, steps: u64) -> u32 {
    (nanos | steps).ilog2() - steps.ilog2()
}

fn round_down(nanos: u64) -> u64 {
    nanos >> spare_bits(nanos, FINE_STEPS) << spare_bits(nanos, FINE_STEPS)
}

#[inline]
fn bucket(nanos: u64) -> usize {
    let shift = spare_bits(nanos, STEPS);
    ((u64::from(shift) * STEPS + (nanos >> shift)) as usize).min(BUCKETS - 1)
}

fn middle(bucket: usize) -> u64 {
    let shift = (bucket as u64 / STEPS).saturating_sub(1);
    ((bucket as u64 - shift * STEPS) << shift) + (1 << shift) / 2
}

#[inline]
fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// Durations, such as those of pauses or calls, with their percentiles.
///
/// The count, the total and the longest are exact. So are the percentiles, up to 10,000 different
/// durations; past that they are rounded down by less than 0.1%, which bounds the memory. Adding may
/// allocate. On a hot path, or from many threads, add to a [`HistogramRecorder`].
///
/// ```
/// use jvmti::profile::Histogram;
/// use std::time::Duration;
///
/// let mut pauses = Histogram::new();
/// for millis in [3, 1, 20] {
///     pauses.add(Duration::from_millis(millis));
/// }
/// assert_eq!(pauses.percentile(50.0), Duration::from_millis(3));
/// assert_eq!((pauses.count(), pauses.total()), (3, Duration::from_millis(24)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// How many had each length in nanoseconds.
    counts: BTreeMap<u64, u64>,
    total: Duration,
    longest: Duration,
    is_rounded: bool,
}

impl Histogram {
    /// An empty one.
    pub const fn new() -> Self {
        let (total, longest) = (Duration::ZERO, Duration::ZERO);
        Self { counts: BTreeMap::new(), total, longest, is_rounded: false }
    }

    /// Adds one duration.
    pub fn add(&mut self, time: Duration) {
        (self.total, self.longest) = (self.total.saturating_add(time), self.longest.max(time));
        self.insert(nanos(time), 1);
    }

    /// Adds all that `other` has.
    pub fn merge(&mut self, other: &Self) {
        self.total = self.total.saturating_add(other.total);
        self.longest = self.longest.max(other.longest);
        self.is_rounded |= other.is_rounded;
        for (&nanos, &count) in &other.counts {
            self.insert(nanos, count);
        }
    }

    fn insert(&mut self, nanos: u64, count: u64) {
        let key = if self.is_rounded { round_down(nanos) } else { nanos };
        *self.counts.entry(key).or_default() += count;
        if !self.is_rounded && self.counts.len() > MOST_EXACT {
            self.is_rounded = true;
            for (nanos, count) in std::mem::take(&mut self.counts) {
                self.insert(nanos, count);
            }
        }
    }

    /// How many durations it has.
    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }

    /// Their sum.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The longest, or zero if there is none.
    pub fn longest(&self) -> Duration {
        self.longest
    }

    /// The shortest of the durations that `percent` of them do not exceed, or zero if there is none.
    /// The median is at `50.0`. Zero or less gives the shortest, and 100 or more the longest.
    pub fn percentile(&self, percent: f64) -> Duration {
        // In whole numbers, since 99.9% of 1,000 is a little more than 999 in floating point.
        let (count, billionths) = (u128::from(self.count()), (percent * 1e7).round() as u64);
        let rank = (count * u128::from(billionths)).div_ceil(1_000_000_000);
        let mut seen = 0;
        for (&nanos, &here) in &self.counts {
            seen += u128::from(here);
            if seen >= rank && rank < count {
                return Duration::from_nanos(nanos).min(self.longest);
            }
        }
        self.longest
    }

    /// Whether the percentiles are approximate.
    pub fn is_rounded(&self) -> bool {
        self.is_rounded
    }
}

/// Collects durations for a [`Histogram`] from any number of threads, without a lock.
///
/// The count, the total and the longest are exact. Percentiles are within 6.25%, up to 36 hours. It
/// allocates 3 KiB at its first duration. Once two threads have collided on it, it allocates that
/// for each thread, up to 16.
///
/// ```
/// use jvmti::profile::HistogramRecorder;
/// use std::time::Duration;
///
/// static CALLS: HistogramRecorder = HistogramRecorder::new();
///
/// CALLS.add(Duration::from_micros(70));
/// assert_eq!(CALLS.take().longest(), Duration::from_micros(70));
/// assert_eq!(CALLS.snapshot().count(), 0);
/// ```
#[derive(Default)]
pub struct HistogramRecorder(Striped<OnceBox<Stripe>, 16>);

#[repr(align(64))]
struct Stripe {
    total: AtomicU64,
    longest: AtomicU64,
    buckets: [AtomicU64; BUCKETS],
}

impl Stripe {
    #[cold]
    fn new() -> Box<Self> {
        let [total, longest] = Default::default();
        Box::new(Self { total, longest, buckets: [const { AtomicU64::new(0) }; BUCKETS] })
    }
}

impl HistogramRecorder {
    /// An empty one.
    pub const fn new() -> Self {
        Self(Striped::new(OnceBox::new()))
    }

    /// Adds one duration.
    #[inline]
    pub fn add(&self, time: Duration) {
        let (stripe, nanos) = (self.0.own().get_or_init(Stripe::new), nanos(time));
        let before = stripe.total.load(Relaxed);
        if stripe.total.fetch_add(nanos, Relaxed) != before && !self.0.is_spread() {
            self.0.spread();
        }
        if nanos > stripe.longest.load(Relaxed) {
            stripe.longest.fetch_max(nanos, Relaxed);
        }
        stripe.buckets[bucket(nanos)].fetch_add(1, Relaxed);
    }

    /// Adds all that `other` has.
    pub fn merge(&self, other: &Histogram) {
        if other.counts.is_empty() && other.total.is_zero() {
            return;
        }
        let stripe = self.0.own().get_or_init(Stripe::new);
        stripe.total.fetch_add(nanos(other.total), Relaxed);
        stripe.longest.fetch_max(nanos(other.longest), Relaxed);
        for (&nanos, &count) in &other.counts {
            stripe.buckets[bucket(nanos)].fetch_add(count, Relaxed);
        }
    }

    /// What it has. A duration that is being added may be in some of the figures only.
    pub fn snapshot(&self) -> Histogram {
        self.read(|word| word.load(Relaxed))
    }

    /// The same, after which it begins again. Each duration is in the count of exactly one result,
    /// and in the total of exactly one.
    pub fn take(&self) -> Histogram {
        self.read(|word| if word.load(Relaxed) == 0 { 0 } else { word.swap(0, Relaxed) })
    }

    fn read(&self, read: impl Fn(&AtomicU64) -> u64) -> Histogram {
        let mut all = Histogram::new();
        for stripe in self.0.all().filter_map(OnceBox::get) {
            all.total += Duration::from_nanos(read(&stripe.total));
            all.longest = all.longest.max(Duration::from_nanos(read(&stripe.longest)));
            for (bucket, word) in stripe.buckets.iter().enumerate() {
                if let count @ 1.. = read(word) {
                    all.is_rounded = true;
                    all.insert(middle(bucket), count);
                }
            }
        }
        all
    }
}

impl fmt::Debug for HistogramRecorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HistogramRecorder").field(&self.snapshot()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(lengths: impl IntoIterator<Item = u64>) -> Histogram {
        let mut histogram = Histogram::new();
        lengths.into_iter().for_each(|nanos| histogram.add(Duration::from_nanos(nanos)));
        histogram
    }

    #[test]
    fn few_durations_give_exact_percentiles() {
        let histogram = of((1..=1_000).rev().map(|n| n * 1_000_001));
        for (percent, rank) in [(-1.0, 1), (50.0, 500), (99.0, 990), (99.9, 999), (1e30, 1_000)] {
            assert_eq!(histogram.percentile(percent).as_nanos(), rank * 1_000_001, "{percent}");
        }
        assert!(!histogram.is_rounded());
        assert_eq!(of([]).percentile(50.0), Duration::ZERO);
        assert_eq!(of([7]).percentile(99.0).as_nanos(), 7);
    }

    #[test]
    fn a_million_durations_take_little_memory_and_stay_within_a_thousandth() {
        let histogram = of((1..=1_000_000).map(|n| n * 1_001));
        assert!(histogram.counts.len() < 15_000 && histogram.is_rounded());
        assert_eq!(histogram.total().as_nanos(), 500_000_500_000 * 1_001);
        assert_eq!(histogram.longest().as_nanos(), 1_001_000_000);
        assert!((500_000_000..=500_500_000).contains(&histogram.percentile(50.0).as_nanos()));
        assert!((990_000_000..=990_990_000).contains(&histogram.percentile(99.0).as_nanos()));
    }

    #[test]
    fn a_bucket_s_middle_is_in_it_and_within_a_sixteenth_of_its_times() {
        let times = std::iter::successors(Some(0_u64), |nanos| Some(nanos + 1 + nanos / 97));
        for nanos in times.take_while(|&nanos| nanos < 36 * 3_600_000_000_000) {
            assert!(middle(bucket(nanos)).abs_diff(nanos) <= nanos / 16, "{nanos}");
        }
        assert!((0..BUCKETS).all(|it| bucket(round_down(middle(it))) == it));
    }

    #[test]
    fn a_recorder_loses_nothing_among_threads_or_in_merging() {
        let (recorder, other, mut all) =
            (HistogramRecorder::new(), HistogramRecorder::new(), of([]));
        let add = || (1..=10_000).for_each(|micros| recorder.add(Duration::from_micros(micros)));
        add();
        recorder.0.spread();
        std::thread::scope(|scope| {
            (0..3).for_each(|_| drop(scope.spawn(add)));
            (0..50).for_each(|_| other.merge(&recorder.take()));
        });
        all.merge(&other.snapshot());
        all.merge(&recorder.take());
        assert_eq!((all.count(), all.total().as_micros()), (40_000, 4 * 50_005_000));
        assert_eq!((all.longest().as_micros(), recorder.snapshot().count()), (10_000, 0));
        assert!(all.percentile(50.0).as_micros().abs_diff(5_000) <= 5_000 / 16);
        assert!(all.percentile(99.0).as_micros().abs_diff(9_900) <= 9_900 / 16);
    }
}
