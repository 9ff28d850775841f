//! What HotSpot knows and JVMTI does not tell: performance counters, and where things lie in memory.
//! Needs the feature `hotspot`.
//!
//! ```no_run
//! # use jvmti::prelude::*;
//! # fn example(vm: &Live) -> Result {
//! let thread = vm.current_thread()?;
//! for place in jvmti::hotspot::locate_objects(vm, [&*thread])? {
//!     println!("{place}"); // 0x00000000ffe01230: in G1 region 254, eden
//! }
//! # Ok(()) }
//! ```
//!
//! Everything is looked up by name in the tables that HotSpot exports for debuggers, and read
//! through a checked copy, so no address can crash the JVM. Nothing is written. What a JVM does not
//! export is an error of kind [`Unsupported`](crate::ErrorKind::Unsupported).
//!
//! The feature also makes [`Live::with_stack`](crate::Live::with_stack) several times faster. That and
//! [`allocated_bytes`] read the current thread's own records directly.

mod allocated;
mod code;
mod counters;
mod heap;
mod locate;
#[cfg(all(feature = "probe", feature = "sampler"))]
mod loops;
mod memory;
mod os;
mod place;
#[cfg(all(
    feature = "sampler",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod prefetch;
mod tables;
mod threads;
mod view;
pub(crate) mod walk;
mod weights;

pub use allocated::allocated_bytes;
pub use counters::{Counter, Counters};
pub use locate::{locate_address, locate_objects};
#[cfg(all(feature = "probe", feature = "sampler"))]
pub(crate) use loops::compiled_loops;
#[cfg(all(
    feature = "native",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub(crate) use os::Copier;
pub use place::{Area, Extent, Place, Space};
pub(crate) use threads::identity;
pub use weights::AllocationWeights;
#[cfg(all(
    feature = "sampler",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub(crate) use {memory::ProcessMemory, os::mapped_at, threads::java_thread, view::View};
