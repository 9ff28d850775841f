//! The one stack walker, over HotSpot's own frames on x86-64 and arm64.
//!
//! `layout` looks everything up beforehand, and `current` serves `Live::with_stack`. The other files
//! may run in a signal handler and on garbage: they never lock, allocate or panic, their arithmetic
//! wraps, their loops end, and they reach memory only through [`Read`].
#![cfg_attr(
    not(all(
        feature = "sampler",
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    allow(dead_code, unused_imports)
)]

mod blobs;
pub(crate) mod current;
mod frames;
#[cfg(all(
    feature = "sampler",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
pub(crate) mod heap;
mod layout;
mod methods;
mod scopes;

pub(super) use blobs::CodeCache;
pub(crate) use frames::{End, Frame, Registers};
pub(crate) use layout::Layout;
pub(crate) use methods::Methods;

pub(crate) const WORD: usize = size_of::<usize>();

/// The address that is `count` words from another.
#[inline(always)]
pub(crate) fn words(address: usize, count: isize) -> usize {
    address.wrapping_add_signed(count.wrapping_mul(WORD as isize))
}

/// A way to read memory. `None` means that the address may not be read.
pub(crate) trait Read {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]>;

    #[inline(always)]
    fn word(&self, base: usize, offset: usize) -> Option<usize> {
        self.bytes(base.wrapping_add(offset)).map(usize::from_ne_bytes)
    }

    #[inline(always)]
    fn int(&self, base: usize, offset: usize) -> Option<isize> {
        self.bytes(base.wrapping_add(offset)).map(|bytes| i32::from_ne_bytes(bytes) as isize)
    }

    #[inline(always)]
    fn short(&self, base: usize, offset: usize) -> Option<usize> {
        self.bytes(base.wrapping_add(offset)).map(|bytes| u16::from_ne_bytes(bytes).into())
    }

    #[inline(always)]
    fn byte(&self, base: usize, offset: usize) -> Option<u8> {
        self.bytes(base.wrapping_add(offset)).map(u8::from_ne_bytes)
    }

    /// Word `index` from `address`, as a frame's slots are numbered.
    #[inline(always)]
    fn slot(&self, address: usize, index: isize) -> Option<usize> {
        self.word(words(address, index), 0)
    }
}
