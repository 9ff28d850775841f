//! The times of each method's calls. Adding one takes no lock.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jvmti::profile::{Counter, Histogram, HistogramRecorder};

/// What a report says of one method.
#[derive(Clone, Default)]
pub(crate) struct Totals {
    pub(crate) calls: u64,
    pub(crate) thrown: u64,
    pub(crate) times: Histogram,
}

impl Totals {
    /// The total, the median, the 99th percentile and the longest, in nanoseconds.
    pub(crate) fn figures(&self) -> [u64; 4] {
        let times = &self.times;
        [times.total(), times.percentile(50.0), times.percentile(99.0), times.longest()]
            .map(|time| time.as_nanos() as u64)
    }
}

#[derive(Default)]
struct Calls {
    times: HistogramRecorder,
    thrown: Counter,
}

pub(crate) struct Table {
    /// By site. Row `n` has room for 2ⁿ of them.
    rows: [OnceLock<Box<[Calls]>>; usize::BITS as usize],
    merging: Mutex<()>,
}

fn place(site: usize) -> (usize, usize) {
    let row = (site + 1).ilog2() as usize;
    (row, site + 1 - (1 << row))
}

impl Table {
    pub(crate) fn new() -> Self {
        Self { rows: [const { OnceLock::new() }; usize::BITS as usize], merging: Mutex::new(()) }
    }

    #[inline]
    fn of(&self, site: usize) -> &Calls {
        let (row, column) = place(site);
        &self.rows[row].get_or_init(|| (0..1 << row).map(|_| Calls::default()).collect())[column]
    }

    /// Keeps times from moving between sites until the result is dropped.
    pub(crate) fn hold_still(&self) -> impl Sized {
        self.merging.lock()
    }

    /// Moves the times of a site that gets no more calls to another.
    pub(crate) fn merge(&self, from: usize, to: usize) {
        let _still = self.hold_still();
        let (from, to) = (self.of(from), self.of(to));
        to.times.merge(&from.times.take());
        to.thrown.add(from.thrown.take());
    }

    #[inline]
    pub(crate) fn add(&self, site: usize, time: Duration, is_thrown: bool) {
        let calls = self.of(site);
        calls.times.add(time);
        if is_thrown {
            calls.thrown.add(1);
        }
    }

    /// If it `takes` them, the site's times begin again from zero.
    pub(crate) fn add_to(&self, site: usize, totals: &mut Totals, takes: bool) {
        let Calls { times, thrown } = self.of(site);
        let (thrown, times) =
            if takes { (thrown.take(), times.take()) } else { (thrown.sum(), times.snapshot()) };
        totals.calls += times.count();
        totals.thrown += thrown;
        totals.times.merge(&times);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_kept_apart_until_they_are_merged() {
        let (table, mut totals) = (Table::new(), Totals::default());
        for micros in 1..=1000 {
            table.add(70 + micros as usize % 2, Duration::from_micros(micros), micros % 5 == 0);
        }
        table.add(69, Duration::from_secs(1), false);
        table.merge(71, 70);
        table.add_to(70, &mut totals, false);
        table.add_to(71, &mut totals, false);
        let [total, median, p99, longest] = totals.figures();
        assert_eq!(
            [totals.calls, totals.thrown, total, longest],
            [1000, 200, 500_500_000, 1_000_000]
        );
        assert!(median.abs_diff(500_000) <= 500_000 / 16 && p99.abs_diff(990_000) <= 990_000 / 16);
    }
}
