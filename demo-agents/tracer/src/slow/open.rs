//! The calls that one thread has begun and not ended. That thread changes them, and reports read them.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use jvmti::sync::PauseMutex;

use super::held::Held;

#[derive(Clone)]
pub(crate) struct Open {
    pub(crate) site: usize,
    pub(crate) began: u64,
    pub(crate) values: Option<Arc<Held>>,
}

impl Open {
    /// What tells it from its thread's other calls.
    pub(crate) fn key(&self) -> (u64, usize) {
        (self.began, self.site)
    }
}

pub(crate) struct OpenCalls {
    /// The innermost call if it has no values, so that a hot method takes no lock. 0 is none.
    top_began: AtomicU64,
    top_site: AtomicUsize,
    /// The others, oldest first.
    rest: PauseMutex<Vec<Open>>,
    /// From when the wait for the next look for lost exits counts.
    pub(crate) checked: AtomicU64,
}

impl OpenCalls {
    pub(crate) fn new() -> Self {
        let rest = PauseMutex::new(Vec::new());
        Self { top_began: 0.into(), top_site: 0.into(), rest, checked: 0.into() }
    }

    #[inline]
    fn top(&self) -> Option<Open> {
        let (began, site) = (self.top_began.load(Acquire), self.top_site.load(Acquire));
        (began != 0).then_some(Open { site, began, values: None })
    }

    /// Lends all the calls as one list.
    pub(crate) fn change<R>(&self, body: impl FnOnce(&mut Vec<Open>) -> R + Send) -> R {
        self.rest.with(|rest| {
            rest.extend(self.top());
            self.top_began.store(0, Relaxed);
            body(rest)
        })
    }

    #[inline]
    pub(crate) fn push(&self, call: Open) {
        if call.values.is_some() {
            return self.change(|all| all.push(call));
        }
        if self.top().is_some() {
            self.change(|_| ());
        }
        self.top_site.store(call.site, Release);
        self.top_began.store(call.began, Release);
    }

    /// Any later call that is still here has lost its exit, and goes too.
    #[inline]
    pub(crate) fn pop(&self, key: (u64, usize)) {
        if self.top().is_some_and(|top| top.key() == key) {
            return self.top_began.store(0, Release);
        }
        // Its values are dropped outside the lock, where the JVM can be called.
        let _ended = self.change(|all| {
            let at = all.iter().rposition(|it| it.key() == key)?;
            all.drain(at..).next()
        });
    }

    pub(crate) fn oldest(&self) -> Option<u64> {
        self.rest.with(|rest| rest.first().map(|it| it.began).or(self.top().map(|it| it.began)))
    }

    pub(crate) fn read(&self) -> Vec<Open> {
        self.rest.with(|rest| rest.iter().cloned().chain(self.top()).collect())
    }
}
