//! Adds up the time of this library's calls that stop the whole JVM.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::call::same;

const STOPPING: &[&str] = &[
    "ClearBreakpoint",
    "FollowReferences",
    "ForceGarbageCollection",
    "GetAllStackTraces",
    "GetThreadListStackTraces",
    "IterateOverHeap",
    "IterateOverInstancesOfClass",
    "IterateOverObjectsReachableFromObject",
    "IterateOverReachableObjects",
    "IterateThroughHeap",
    "RedefineClasses",
    "RetransformClasses",
    "SetBreakpoint",
];

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

pub(crate) const fn stops_the_jvm(function: &str) -> bool {
    let mut i = 0;
    while i < STOPPING.len() && !same(STOPPING[i], function) {
        i += 1;
    }
    i < STOPPING.len()
}

/// Counts until it is dropped.
pub(crate) struct Stop(Instant);

impl Stop {
    pub(crate) fn begin() -> Self {
        Self(Instant::now())
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        NANOSECONDS.fetch_add(self.0.elapsed().as_nanos() as u64, Relaxed);
    }
}

pub(crate) fn total() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Relaxed))
}
