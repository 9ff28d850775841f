//! How many bytes a sampled allocation stands for.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::allocated::{allocated_bytes, bytes_until_sample};
use crate::quirks::Quirk;
use crate::{Env, Live, Result};

/// A thread's shortfall is made up over about this many samples, once it has had as many. Fewer would
/// add noise, and would undercount short threads, since no sample follows their last bytes.
const WINDOW: f64 = 16.0;
/// How much a thread's skew keeps, at each sample, of what the earlier ones have shown.
const MEMORY: f64 = 1.0 - 1.0 / WINDOW;
/// No gap that the JVM draws is as many intervals long.
const LONGEST_GAP: f64 = 20.0;

/// Turns [sampled allocations](crate::Agent::sampled_object_alloc) into estimates of the bytes that
/// were allocated.
///
/// ```
/// # use jvmti::prelude::*;
/// # use jvmti::hotspot::AllocationWeights;
/// fn begin(vm: &Live, weights: &AllocationWeights) -> Result {
///     weights.set_interval(vm, 512 << 10)
/// }
///
/// fn bytes_of(vm: &Live, weights: &AllocationWeights, sample: &Allocation<'_>) -> u64 {
///     weights.weigh(vm, sample.size())
/// }
/// ```
///
/// Before JDK 25 the JVM counts some bytes twice or not at all, the more so in allocation buffers that
/// are small or short-lived. Where [`allocated_bytes`] works, the estimates are corrected for that.
#[derive(Debug, Default)]
pub struct AllocationWeights {
    interval: AtomicUsize,
    /// It tells the runs apart, between which a thread's bytes must not be made up.
    run: AtomicUsize,
    /// The bits of the skew that new threads have had lately, with which the next one begins.
    usual_skew: AtomicU64,
}

#[derive(Clone, Copy)]
struct Account {
    run: usize,
    samples: usize,
    /// The thread's true bytes at its last sample, and how many of them no weight has covered.
    allocated: f64,
    owed: f64,
    /// The size of the object in that sample, and the gap that the JVM then drew, if that is known.
    size: f64,
    gap: Option<f64>,
    /// The true bytes of its recent gaps, and what the JVM took them for. The ratio is its skew.
    real: f64,
    counted: f64,
}

// Like the JVM's count, it belongs to the carrier of a virtual thread.
thread_local!(static ACCOUNT: Cell<Option<Account>> = const { Cell::new(None) });

impl AllocationWeights {
    /// Sets the JVM's [interval](Env::set_sampling_interval), and forgets the samples so far. Until it
    /// is called, each sample weighs its own size.
    pub fn set_interval(&self, env: &Env, bytes: usize) -> Result {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        self.usual_skew.store(1f64.to_bits(), Relaxed);
        self.run.store(RUNS.fetch_add(1, Relaxed), Relaxed);
        self.interval.store(bytes, Relaxed);
        env.set_sampling_interval(bytes)
    }

    /// The bytes that a sample of this size stands for. Call it once for each sample, in its handler.
    #[inline]
    pub fn weigh(&self, vm: &Live, size: u64) -> u64 {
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
        let gap = bytes_until_sample(vm).map(|it| it as f64);
        let gap = gap.filter(|&gap| gap > 0.0 && gap < LONGEST_GAP * interval);

        let run = self.run.load(Relaxed);
        let Some(last) = ACCOUNT.get().filter(|it| it.run == run) else {
            let (skew, counted) = (f64::from_bits(self.usual_skew.load(Relaxed)), interval / 2.0);
            let (samples, owed, real) = (1, 0.0, skew * counted);
            ACCOUNT.set(Some(Account { run, samples, allocated, owed, size, gap, real, counted }));
            return size + unseen * skew;
        };
        let passed = allocated - last.allocated - size;
        let (real, counted) = self.learn_skew(&last, passed.max(0.0), size, interval);

        // A shortened gap doubles the chance of a sample just after a sampled object.
        let is_early = Quirk::ShortenedGaps.applies() && passed < last.size;
        let extra = if is_early { 1.0 - passed.max(0.0) / last.size } else { 0.0 };
        // What stands for objects that were not sampled is also steered by the true count.
        let scale = WINDOW * interval;
        let steering = if last.samples < WINDOW as usize { 0.0 } else { last.owed / scale };
        let unseen = unseen * (real / counted) * (1.0 + steering) / (1.0 + extra);
        let owed = (last.owed + passed - unseen).clamp(-0.9 * scale, 3.0 * scale);
        let samples = last.samples.saturating_add(1);
        ACCOUNT.set(Some(Account { run, samples, allocated, owed, size, gap, real, counted }));
        size + unseen
    }

    /// Compares a gap with the bytes that it really took. Unlike steering, that needs only one sample.
    fn learn_skew(&self, last: &Account, passed: f64, size: f64, interval: f64) -> (f64, f64) {
        let Some(gap) = last.gap.filter(|&gap| gap > size) else {
            return (last.real, last.counted);
        };
        // The gap ends somewhere in the sampled object.
        let counted = passed.clamp(gap - size, gap);
        // Far more means that a sample was not heard, as in the agent's own Java.
        let real = passed.min(2.0 * counted);
        if last.samples < WINDOW as usize {
            // An update that is lost to another thread's does no harm.
            let usual = f64::from_bits(self.usual_skew.load(Relaxed));
            let step = (real - usual * counted) / (WINDOW * interval + counted);
            self.usual_skew.store((usual + step).to_bits(), Relaxed);
        }
        (last.real * MEMORY + real, last.counted * MEMORY + counted)
    }
}
