//! A sum that many threads add to.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::striped::Striped;
use super::table::Budget;

type Words = Striped<AtomicU64, 32>;

/// A sum that any number of threads can add to, without a lock and without slowing each other.
///
/// It takes 16 bytes, and allocates 2 KiB the first time that two threads collide on it. It stops at
/// `u64::MAX`.
///
/// ```
/// use jvmti::profile::Counter;
///
/// static THROWN: Counter = Counter::new();
///
/// THROWN.add(2);
/// assert_eq!((THROWN.take(), THROWN.sum()), (2, 0));
/// ```
#[derive(Default)]
pub struct Counter(Words);

impl Counter {
    /// Zero.
    pub const fn new() -> Self {
        Self(Striped::new(AtomicU64::new(0)))
    }

    /// Adds `amount`.
    #[inline]
    pub fn add(&self, amount: u64) {
        self.add_within(amount, None);
    }

    #[inline(always)]
    pub(super) fn add_within(&self, amount: u64, budget: Option<&Budget>) {
        let word = self.0.own();
        let seen = word.load(Relaxed);
        if word.compare_exchange(seen, seen.saturating_add(amount), Relaxed, Relaxed).is_err() {
            self.collided(word, amount, budget);
        }
    }

    #[cold]
    #[inline(never)]
    fn collided(&self, word: &AtomicU64, amount: u64, budget: Option<&Budget>) {
        let _ = word.fetch_update(Relaxed, Relaxed, |seen| Some(seen.saturating_add(amount)));
        if !self.0.is_spread() && budget.is_none_or(|budget| budget.take(Words::BYTES)) {
            self.0.spread();
        }
    }

    /// Takes from one word after another, until it has `amount` or has tried them all.
    pub(super) fn subtract(&self, amount: u64) {
        self.0.all().try_fold(amount, |owed, word| {
            let had = word.fetch_update(Relaxed, Relaxed, |had| Some(had.saturating_sub(owed)));
            owed.checked_sub(had.ok()?).filter(|&owed| owed > 0)
        });
    }

    /// All that was added before the call, and perhaps some of what is added during it.
    pub fn sum(&self) -> u64 {
        self.0.all().fold(0, |sum, word| sum.saturating_add(word.load(Relaxed)))
    }

    /// The sum, after which it begins again from zero. Each addition is in exactly one result.
    pub fn take(&self) -> u64 {
        self.0.all().fold(0, |sum, word| sum.saturating_add(word.swap(0, Relaxed)))
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Counter").field(&self.sum()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_among_threads() {
        let (counter, mut taken) = (&Counter::new(), 0);
        counter.add(1);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(move || (0..100_000).for_each(|_| counter.add(3)));
            }
            taken = (0..1_000).map(|_| counter.take()).sum();
        });
        assert_eq!(taken + counter.sum(), 1_200_001);
    }

    #[test]
    fn it_subtracts_across_stripes_and_stops_at_both_ends() {
        let counter = &Counter::new();
        counter.add(100);
        counter.0.spread();
        std::thread::scope(|scope| (0..40).for_each(|_| drop(scope.spawn(|| counter.add(1)))));
        counter.subtract(133);
        assert_eq!(counter.sum(), 7);
        counter.subtract(8);
        assert_eq!(counter.sum(), 0);
        counter.add(1);
        counter.add(u64::MAX);
        assert_eq!(counter.sum(), u64::MAX);
    }
}
