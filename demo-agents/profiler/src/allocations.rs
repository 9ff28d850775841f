//! How many bytes a sampled allocation stands for.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti::hotspot::allocated_bytes;
use jvmti::prelude::*;

/// A thread's shortfall is made up over about this many samples. Fewer would add noise, and would
/// undercount short threads, since no sample follows their last bytes.
const WINDOW: f64 = 16.0;

#[derive(Default)]
pub(crate) struct Allocations {
    interval: AtomicUsize,
    /// It counts the runs, between which a thread's bytes must not be made up.
    run: AtomicUsize,
}

#[derive(Clone, Copy)]
struct Account {
    run: usize,
    /// The thread's true bytes at its last sample, and how many of them no weight has covered.
    allocated: f64,
    owed: f64,
    /// The size of the object in that sample.
    size: f64,
}

// Like the JVM's count, it belongs to the carrier of a virtual thread.
thread_local!(static ACCOUNT: Cell<Account> = const { Cell::new(Account { run: 0, allocated: 0.0, owed: 0.0, size: 0.0 }) });

impl Allocations {
    pub(crate) fn set_interval(&self, env: &Env, bytes: usize) -> Result {
        self.interval.store(bytes, Relaxed);
        self.run.fetch_add(1, Relaxed);
        env.set_sampling_interval(bytes)
    }

    #[inline]
    pub(crate) fn weigh(&self, vm: &Live, size: u64) -> u64 {
        match self.interval.load(Relaxed) {
            0 => size,
            interval => self.estimate(vm, size as f64, interval as f64).round() as u64,
        }
    }

    fn estimate(&self, vm: &Live, size: f64, interval: f64) -> f64 {
        // The gaps between sampled bytes are exponential. Dividing by the chance that an object holds
        // one is right for small and huge objects alike.
        let unseen = size / -(-size / interval).exp_m1() - size;
        let Ok(allocated) = allocated_bytes(vm).map(|bytes| bytes as f64) else {
            return size + unseen;
        };

        // Before JDK 25 the JVM counts some bytes twice or not at all, the more so in small allocation
        // buffers. So what stands for objects that were not sampled is steered by the true count.
        let (run, last, scale) = (self.run.load(Relaxed), ACCOUNT.get(), WINDOW * interval);
        let (owed, passed) = if last.run == run {
            (last.owed, allocated - last.allocated - size)
        } else {
            (0.0, unseen)
        };
        // JDK 11 takes the rest of a sampled object off the next gap, which doubles the chance of a
        // sample just after it.
        let extra = if vm.jdk_version() == 11 && passed < last.size {
            1.0 - passed.max(0.0) / last.size
        } else {
            0.0
        };
        let unseen = unseen * (1.0 + owed / scale) / (1.0 + extra);
        let owed = (owed + passed - unseen).clamp(-0.9 * scale, 3.0 * scale);
        ACCOUNT.set(Account { run, allocated, owed, size });
        size + unseen
    }
}
