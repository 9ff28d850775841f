//! The frames of native code that a sample has inside its Java frames.
//!
//! The signal handler takes a `snapshot` of the top of the stack. The sampler's thread unwinds that
//! into `frames`, with the `libraries` that are loaded. It reads a library's `image` and its `symbols`
//! when a sample first needs them, and a name when a frame first has it.

#[cfg_attr(feature = "native", allow(dead_code))]
mod plain;
#[cfg(not(feature = "native"))]
pub(super) use plain::{NativeFrames, Snapshot, prepare};

#[cfg(feature = "native")]
mod demangle;
#[cfg(feature = "native")]
mod elf_file;
#[cfg(feature = "native")]
mod frames;
#[cfg(feature = "native")]
mod image;
#[cfg(feature = "native")]
mod libraries;
#[cfg(feature = "native")]
mod pool;
#[cfg(feature = "native")]
mod snapshot;
#[cfg(feature = "native")]
mod symbols;
#[cfg(feature = "native")]
pub(super) use {frames::NativeFrames, pool::prepare, snapshot::Snapshot};
