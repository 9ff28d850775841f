//! Keeps the slowest of any number of calls, and says which are worth a record.

use std::collections::BTreeMap;

use super::ration::Ration;

const MOST_KEPT: usize = 100;

/// A call's nanoseconds, and then its beginning and its thread's id, to tell equals apart.
pub(crate) type Rank = (u64, u64, u64);

/// The slowest calls, slowest first, and what is known of the rest.
#[derive(Clone)]
pub(crate) struct Ranking<T> {
    pub(crate) kept: Vec<T>,
    pub(crate) dropped: u64,
    pub(crate) longest_dropped: u64,
}

impl<T> Default for Ranking<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), dropped: 0, longest_dropped: 0 }
    }
}

pub(crate) struct Slowest<T> {
    kept: BTreeMap<Rank, T>,
    dropped: u64,
    longest_dropped: u64,
    /// If each call is slower than the last, each deserves a record. So records are rationed, for
    /// each doubling of the time apart: no flood of calls can use up the ration of far slower ones.
    rations: [Ration<1000, 100_000_000>; u64::BITS as usize],
}

impl<T: Clone> Slowest<T> {
    pub(crate) fn new() -> Self {
        Self { kept: BTreeMap::new(), dropped: 0, longest_dropped: 0, rations: [Ration::FULL; 64] }
    }

    /// Whether to make a record and [`keep`](Self::keep) it. If not, the call is counted.
    pub(crate) fn admits(&mut self, nanos: u64, now: u64) -> bool {
        let has_place = self.kept.len() < MOST_KEPT
            || self.kept.first_key_value().is_some_and(|(quickest, _)| nanos > quickest.0);
        let is_admitted = has_place && self.rations[nanos.max(1).ilog2() as usize].take(now);
        if !is_admitted {
            self.leave_out(nanos);
        }
        is_admitted
    }

    pub(crate) fn keep(&mut self, rank: Rank, record: T) {
        self.kept.insert(rank, record);
        if self.kept.len() > MOST_KEPT {
            let quickest = self.kept.pop_first();
            self.leave_out(quickest.map_or(0, |(rank, _)| rank.0));
        }
    }

    pub(crate) fn get(&mut self, rank: Rank) -> Option<&mut T> {
        self.kept.get_mut(&rank)
    }

    fn leave_out(&mut self, nanos: u64) {
        self.dropped += 1;
        self.longest_dropped = self.longest_dropped.max(nanos);
    }

    /// If it `takes` them, it begins again with none.
    pub(crate) fn ranking(&mut self, takes: bool) -> Ranking<T> {
        let kept = self.kept.values().rev().cloned().collect();
        let Self { dropped, longest_dropped, rations, .. } = *self;
        if takes {
            *self = Self { rations, ..Self::new() };
        }
        Ranking { kept, dropped, longest_dropped }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ever_slower_calls_get_few_records_and_do_not_keep_a_culprit_out() {
        let (mut slowest, mut made) = (Slowest::new(), 0);
        // 100,000 calls in a second, from 10 ms up, and then one of 800 ms.
        let times = (0..100_000).map(|call| 10_000_000 + call).chain([800_000_000]);
        for (nanos, now) in times.zip((0..).step_by(10_000)) {
            if slowest.admits(nanos, now) {
                slowest.keep((nanos, now, 1), nanos);
                made += 1;
            }
        }
        let Ranking { kept, dropped, longest_dropped } = slowest.ranking(true);
        assert_eq!((made, kept.len(), kept[0]), (1010, 100, 800_000_000));
        assert_eq!((dropped, longest_dropped), (99_901, 10_099_999));
        assert_eq!(slowest.ranking(false).dropped, 0);
    }
}
