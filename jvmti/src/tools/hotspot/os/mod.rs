//! What the operating system must do for us: copy from any address without faulting, and say
//! which library holds an address.

#[cfg(unix)]
mod pipe;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use pipe::Copier;
#[cfg(unix)]
pub(crate) use unix::mapped_at;
#[cfg(windows)]
pub(super) use windows::{Copier, mapped_at};

/// The size and alignment of one checked copy. It divides every page size, so a block is readable
/// as a whole or not at all, and it fits an empty pipe. Most of what is read is small and scattered.
pub(super) const BLOCK: usize = 256;

/// The library or executable that holds an address.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub(crate) path: String,
    pub(super) base: usize,
    /// The name and address of the exported symbol that covers the address.
    pub(super) symbol: Option<(String, usize)>,
}
