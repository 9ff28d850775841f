//! Samples of where CPU time or wall-clock time goes, taken wherever a thread is and not at safepoints.
//! Needs the feature `sampler`, and works on Linux. [`Labels`] tell which request a sample belongs to.
//!
//! ```standalone_crate
//! use jvmti::prelude::*;
//! use jvmti::profile::Stacks;
//! use jvmti::sampler::Sampler;
//! use std::sync::OnceLock;
//! use std::time::Duration;
//!
//! #[derive(Default)]
//! struct Cpu {
//!     stacks: Stacks,
//!     sampler: OnceLock<Sampler>,
//! }
//!
//! #[jvmti_agent]
//! impl Agent for Cpu {
//!     fn new(_: &mut Load<'_>) -> Result<Self> {
//!         Ok(Self::default())
//!     }
//!
//!     fn start(&'static self, vm: &Live) -> Result {
//!         let sampler = vm.sample_cpu(Duration::from_millis(10), |_, sample| {
//!             self.stacks.add(sample.frames(), sample.weight().as_nanos() as u64)
//!         })?;
//!         self.sampler.set(sampler).map_err(|_| Error::other("started twice"))
//!     }
//!
//!     fn vm_death(&self, vm: &Live) -> Result {
//!         self.sampler.get().map_or(Ok(()), |sampler| sampler.flush(vm))?;
//!         Output::default().write_report(|out| self.stacks.write_collapsed(out))
//!     }
//! }
//! ```

mod labels;
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "elsewhere.rs"
)]
mod linux;
mod mounts;
mod sample;

use std::time::Duration;

use crate::error::fail;
use crate::{Live, Result};
pub use labels::{Labels, label};
pub use sample::{Quality, Sample};

const SHORTEST: Duration = Duration::from_micros(100);
const LONGEST: Duration = Duration::from_secs(24 * 3600);

impl Live {
    /// Samples each thread of the process whenever it has used `interval` of CPU time, until the
    /// result is dropped. `receive` gets the samples on an agent thread, within about 100 ms. If it
    /// fails or panics, that is reported and sampling ends.
    ///
    /// The kernel takes at most one sample of a thread in each of its ticks, commonly 1 or 4 ms. A
    /// shorter interval gives no more samples, and their weights stay right.
    ///
    /// It needs no capability. Code that was compiled before the call is [biased](Sample::is_biased),
    /// unless the JVM runs with `-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints`. The call
    /// switches that flag on for good, unless it was given as off.
    ///
    /// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) except on Linux and the JDKs whose
    /// frames it knows, with [`InvalidInput`](crate::ErrorKind::InvalidInput) unless `interval` is
    /// from 100 µs to a day, and with [`Refused`](crate::ErrorKind::Refused) if this library has
    /// eight samplers running.
    #[doc(alias = "AsyncGetCallTrace")]
    pub fn sample_cpu(
        &self,
        interval: Duration,
        receive: impl FnMut(&Live, Sample) -> Result + Send + 'static,
    ) -> Result<Sampler> {
        self.sample(Clock::Cpu, interval, Box::new(receive))
    }

    /// Samples each thread that has Java frames once in each `interval`, whether it runs or waits. It
    /// never stops the JVM. The rest is as for [`sample_cpu`](Self::sample_cpu), but an interval under a
    /// millisecond counts as one.
    ///
    /// A thread that stays in one place gives one sample for up to a second of that. Only a thread that
    /// is running Java gets a signal, so a call that is blocking is left alone, unless it began just then.
    ///
    /// Of the virtual threads that are not mounted, it takes 16 by chance, whose weights stand for all,
    /// and does so less often if that would take more than 2% of a core. Their frames are those of
    /// `Thread.getStackTrace`, which hides a few, such as those of lambdas' classes.
    ///
    /// ```no_run
    /// # use jvmti::prelude::*;
    /// # use jvmti::profile::Stacks;
    /// # use std::time::Duration;
    /// # fn example(vm: &Live, stacks: &'static Stacks) -> Result {
    /// let sampler = vm.sample_wall(Duration::from_millis(20), |_, sample| {
    ///     stacks.add(sample.frames(), sample.weight().as_nanos() as u64)
    /// });
    /// sampler?.keep();
    /// # Ok(()) }
    /// ```
    pub fn sample_wall(
        &self,
        interval: Duration,
        receive: impl FnMut(&Live, Sample) -> Result + Send + 'static,
    ) -> Result<Sampler> {
        self.sample(Clock::Wall, interval, Box::new(receive))
    }

    fn sample(&self, clock: Clock, interval: Duration, receive: Receive) -> Result<Sampler> {
        if !(SHORTEST..=LONGEST).contains(&interval) {
            fail!(
                InvalidInput,
                "cannot sample every {interval:?}: the interval is from 100us to 24h"
            );
        }
        let what = if clock == Clock::Cpu { "CPU" } else { "wall-clock" };
        let started = linux::Running::start(self, clock, interval, receive);
        started
            .map(Sampler)
            .map_err(|error| error.context(format_args!("cannot sample {what} time")))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Cpu,
    Wall,
}

type Receive = Box<dyn FnMut(&Live, Sample) -> Result + Send>;

/// Sampling that is on, from [`Live::sample_cpu`] or [`Live::sample_wall`].
///
/// Dropping it, which is safe anywhere, ends the sampling. What has been taken is still delivered.
///
/// A [`Controlled`](crate::control::Controlled) agent can give it to [`hold`](crate::control::hold)
/// in `begin`. Such an agent's samplers are flushed before each report and each `reset`.
///
/// To see what uses the CPU during one second, from an [agent thread](Live::spawn). The
/// [module](self) has a whole profiler.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// let sampler = vm.sample_cpu(Duration::from_millis(10), |vm, sample| {
///     vm.warn(format_args!("{} is in {}", sample.thread_name(), sample.frames()[0]));
///     Ok(())
/// })?;
/// std::thread::sleep(Duration::from_secs(1));
/// sampler.flush(vm)?;
/// drop(sampler);
/// # Ok(()) }
/// ```
#[must_use = "sampling ends when this is dropped; store it, or call `keep()`"]
pub struct Sampler(linux::Running);

impl Sampler {
    /// Leaves it sampling for the rest of the JVM's life.
    pub fn keep(self) -> &'static Self {
        Box::leak(Box::new(self))
    }

    /// Waits until the samples taken so far have been delivered. Call it before a report.
    ///
    /// Fails with [`Other`](crate::ErrorKind::Other) if the closure that
    /// receives them has failed, and after two seconds, as it does when that closure calls it.
    pub fn flush(&self, vm: &Live) -> Result {
        self.0.flush(vm)
    }

    /// How many samples were lost because the closure did not keep up.
    pub fn dropped(&self) -> u64 {
        self.0.dropped()
    }
}

crate::context::opaque_debug!(Sampler);
