//! A sum that many threads can add to without fighting over a cache line.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::table::Budget;
use crate::tools::hash::mix;

const STRIPES: usize = 32;

#[derive(Default)]
#[repr(align(64))]
struct Stripe(AtomicU64);

/// One word until two threads collide on it, and from then on a word for each group of threads.
/// It saturates.
#[derive(Default)]
pub(super) struct Counter {
    first: AtomicU64,
    stripes: OnceBox<[Stripe; STRIPES]>,
}

impl Counter {
    /// `thread` is any number that differs between threads.
    #[inline(always)]
    pub(super) fn add(&self, amount: u64, thread: usize, budget: &Budget) {
        let word = match self.stripes.get() {
            Some(stripes) => &stripes[(mix(thread as u64) >> 32) as usize % STRIPES].0,
            None => &self.first,
        };
        let seen = word.load(Relaxed);
        if word.compare_exchange(seen, seen.saturating_add(amount), Relaxed, Relaxed).is_err() {
            self.collided(word, amount, budget);
        }
    }

    #[cold]
    #[inline(never)]
    fn collided(&self, word: &AtomicU64, amount: u64, budget: &Budget) {
        let _ = word.fetch_update(Relaxed, Relaxed, |seen| Some(seen.saturating_add(amount)));
        if self.stripes.get().is_none() && budget.take(size_of::<[Stripe; STRIPES + 2]>()) {
            self.stripes.get_or_init(Box::default);
        }
    }

    fn words(&self) -> impl Iterator<Item = &AtomicU64> {
        let stripes = self.stripes.get().into_iter().flatten();
        std::iter::once(&self.first).chain(stripes.map(|stripe| &stripe.0))
    }

    /// Takes from one word after another, until it has `amount` or has tried them all.
    pub(super) fn subtract(&self, amount: u64) {
        self.words().try_fold(amount, |owed, word| {
            let had = word.fetch_update(Relaxed, Relaxed, |had| Some(had.saturating_sub(owed)));
            owed.checked_sub(had.ok()?).filter(|&owed| owed > 0)
        });
    }

    pub(super) fn sum(&self) -> u64 {
        self.words().fold(0, |sum, word| sum.saturating_add(word.load(Relaxed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_among_threads() {
        let (counter, budget) = (&Counter::default(), &Budget::new(usize::MAX));
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || (0..100_000).for_each(|_| counter.add(3, thread, budget)));
            }
        });
        assert_eq!(counter.sum(), 1_200_000);
        counter.collided(&counter.first, 0, budget);
        (0..40).for_each(|thread| counter.add(1, thread, budget));
        counter.subtract(1_200_033);
        assert_eq!(counter.sum(), 7);
        counter.subtract(8);
        assert_eq!(counter.sum(), 0);
        counter.add(1, 1, budget);
        counter.add(u64::MAX, 0, budget);
        assert_eq!(counter.sum(), u64::MAX);
    }
}
