//! A value that many threads can change without fighting over a cache line.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

#[derive(Default)]
#[repr(align(64))]
struct Line<T>(T);

/// One `T` until it is [spread](Self::spread), and from then on one for each of `N` groups of threads.
#[derive(Default)]
pub(super) struct Striped<T, const N: usize> {
    first: T,
    stripes: OnceBox<[Line<T>; N]>,
}

/// Threads are numbered in turn, so that a few of them never share a stripe.
#[inline]
fn thread_number() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(1);
    thread_local!(static NUMBER: Cell<usize> = const { Cell::new(0) });
    NUMBER.with(|number| {
        if number.get() == 0 {
            number.set(THREADS.fetch_add(1, Relaxed));
        }
        number.get()
    })
}

impl<T: Default, const N: usize> Striped<T, N> {
    /// What spreading allocates, at most.
    pub(super) const BYTES: usize = (N + 2) * size_of::<Line<T>>();

    pub(super) const fn new(first: T) -> Self {
        Self { first, stripes: OnceBox::new() }
    }

    /// The one that the current thread should change.
    #[inline(always)]
    pub(super) fn own(&self) -> &T {
        match self.stripes.get() {
            Some(stripes) => &stripes[thread_number() % N].0,
            None => &self.first,
        }
    }

    #[inline]
    pub(super) fn is_spread(&self) -> bool {
        self.stripes.get().is_some()
    }

    /// For when two threads have collided.
    #[cold]
    pub(super) fn spread(&self) {
        self.stripes.get_or_init(|| Box::new(std::array::from_fn(|_| Line::default())));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &T> {
        let stripes = self.stripes.get().into_iter().flatten();
        std::iter::once(&self.first).chain(stripes.map(|stripe| &stripe.0))
    }
}
