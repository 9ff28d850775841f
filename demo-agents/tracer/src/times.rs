//! The times of each method's calls. Adding one takes no lock.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// A bucket is an eighth of a doubling, so its middle is within 6.25% of every time in it.
const STEPS: u64 = 8;
/// The last begins at 33 hours.
const BUCKETS: usize = 360;
const STRIPES: usize = 16;

fn bucket(nanos: u64) -> usize {
    let shift = (nanos | STEPS).ilog2() - STEPS.ilog2();
    ((u64::from(shift) * STEPS + (nanos >> shift)) as usize).min(BUCKETS - 1)
}

fn middle(bucket: usize) -> u64 {
    let shift = (bucket as u64 / STEPS).saturating_sub(1);
    ((bucket as u64 - shift * STEPS) << shift) + (1 << shift) / 2
}

/// What a report says of one method. Times are in nanoseconds.
#[derive(Clone, Default)]
pub(crate) struct Totals {
    pub(crate) calls: u64,
    pub(crate) thrown: u64,
    pub(crate) total: u64,
    pub(crate) longest: u64,
    buckets: BTreeMap<usize, u64>,
}

impl Totals {
    /// The time within which this share of the calls ended.
    pub(crate) fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.calls * percent).div_ceil(100), 0);
        let reached = self.buckets.iter().find(|&(_, calls)| {
            seen += calls;
            seen >= rank
        });
        match reached {
            Some((&bucket, _)) if rank < self.calls => middle(bucket).min(self.longest),
            _ => self.longest,
        }
    }
}

#[repr(align(64))]
struct Stripe {
    total: AtomicU64,
    longest: AtomicU64,
    thrown: AtomicU64,
    buckets: [AtomicU64; BUCKETS],
}

impl Stripe {
    fn new() -> Box<Self> {
        let [total, longest, thrown] = Default::default();
        Box::new(Self { total, longest, thrown, buckets: [const { AtomicU64::new(0) }; BUCKETS] })
    }

    fn sums(&self) -> impl Iterator<Item = &AtomicU64> {
        [&self.total, &self.thrown].into_iter().chain(&self.buckets)
    }
}

/// A stripe takes 3 KB, so a method has only the first until two threads collide there.
#[derive(Default)]
struct Times {
    is_contended: AtomicBool,
    stripes: [OnceLock<Box<Stripe>>; STRIPES],
}

pub(crate) struct Table {
    /// By site. Row `n` has room for 2ⁿ of them.
    rows: [OnceLock<Box<[Times]>>; usize::BITS as usize],
    merging: Mutex<()>,
}

fn place(site: usize) -> (usize, usize) {
    let row = (site + 1).ilog2() as usize;
    (row, site + 1 - (1 << row))
}

fn own_stripe() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static STRIPE: usize = THREADS.fetch_add(1, Relaxed) % STRIPES;
    }
    STRIPE.with(|stripe| *stripe)
}

impl Table {
    pub(crate) fn new() -> Self {
        Self { rows: [const { OnceLock::new() }; usize::BITS as usize], merging: Mutex::new(()) }
    }

    #[inline]
    fn of(&self, site: usize) -> &Times {
        let (row, column) = place(site);
        &self.rows[row].get_or_init(|| (0..1 << row).map(|_| Times::default()).collect())[column]
    }

    /// The stripes that a site has used.
    fn stripes(&self, site: usize) -> impl Iterator<Item = &Stripe> {
        let (row, column) = place(site);
        let stripes = self.rows[row].get().into_iter().flat_map(move |row| &row[column].stripes);
        stripes.filter_map(|stripe| stripe.get().map(|it| &**it))
    }

    /// Keeps times from moving between sites until the result is dropped.
    pub(crate) fn hold_still(&self) -> impl Sized {
        self.merging.lock()
    }

    /// Moves the times of a site that gets no more calls to another.
    pub(crate) fn merge(&self, from: usize, to: usize) {
        let _still = self.hold_still();
        for from in self.stripes(from) {
            let to = self.of(to).stripes[0].get_or_init(Stripe::new);
            to.longest.fetch_max(from.longest.swap(0, Relaxed), Relaxed);
            for (from, to) in from.sums().zip(to.sums()).filter(|it| it.0.load(Relaxed) != 0) {
                to.fetch_add(from.swap(0, Relaxed), Relaxed);
            }
        }
    }

    #[inline]
    pub(crate) fn add(&self, site: usize, time: Duration, is_thrown: bool) {
        let (times, nanos) = (self.of(site), time.as_nanos() as u64);
        let is_contended = times.is_contended.load(Relaxed);
        let stripe =
            times.stripes[if is_contended { own_stripe() } else { 0 }].get_or_init(Stripe::new);
        let before = stripe.total.load(Relaxed);
        if stripe.total.fetch_add(nanos, Relaxed) != before && !is_contended {
            times.is_contended.store(true, Relaxed);
        }
        stripe.buckets[bucket(nanos)].fetch_add(1, Relaxed);
        if nanos > stripe.longest.load(Relaxed) {
            stripe.longest.fetch_max(nanos, Relaxed);
        }
        if is_thrown {
            stripe.thrown.fetch_add(1, Relaxed);
        }
    }

    /// If it `takes` them, the site's times begin again from zero.
    pub(crate) fn add_to(&self, site: usize, totals: &mut Totals, takes: bool) {
        let read = |sum: &AtomicU64| match sum.load(Relaxed) {
            1.. if takes => sum.swap(0, Relaxed),
            value => value,
        };
        for stripe in self.stripes(site) {
            totals.thrown += read(&stripe.thrown);
            totals.total += read(&stripe.total);
            totals.longest = totals.longest.max(read(&stripe.longest));
            let counts = stripe.buckets.iter().map(read);
            for (bucket, calls) in counts.enumerate().filter(|&(_, calls)| calls > 0) {
                totals.calls += calls;
                *totals.buckets.entry(bucket).or_default() += calls;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_s_middle_is_within_a_sixteenth_of_its_times() {
        let times = std::iter::successors(Some(0_u64), |nanos| Some(nanos + 1 + nanos / 97));
        for nanos in times.take_while(|&nanos| nanos < 33 * 3_600_000_000_000) {
            assert!(middle(bucket(nanos)).abs_diff(nanos) <= nanos / 16, "{nanos}");
        }
    }

    #[test]
    fn percentiles_follow_the_times() {
        let (table, mut totals) = (Table::new(), Totals::default());
        (1..=1000)
            .for_each(|micros| table.add(70, Duration::from_micros(micros), micros % 10 == 0));
        table.add(69, Duration::from_secs(1), false);
        table.add_to(70, &mut totals, false);
        let Totals { calls, thrown, total, longest, .. } = totals;
        assert_eq!([calls, thrown, total, longest], [1000, 100, 500_500_000, 1_000_000]);
        assert!(totals.percentile(50).abs_diff(500_000) <= 500_000 / 16);
        assert!(totals.percentile(99).abs_diff(990_000) <= 990_000 / 16);
    }
}
