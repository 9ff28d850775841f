//! Where there is no sampler.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use super::{Clock, Receive};
use crate::error::fail;
use crate::{Live, Result};

pub(super) enum Running {}

impl Running {
    pub(super) fn start(_: &Live, _: Clock, _: Duration, _: Receive) -> Result<Self> {
        fail!(Unsupported, "unsupported: the sampler works only on Linux, on x86-64 and arm64")
    }

    pub(super) fn flush(&self, _: &Live) -> Result {
        match *self {}
    }

    pub(super) fn dropped(&self) -> u64 {
        match *self {}
    }
}

pub(super) fn prepare_labels() -> Result {
    Ok(())
}

/// Gives a number that no other thread has now.
///
/// # Safety
/// Nothing is asked here.
pub(super) unsafe fn publish_label(label: *const AtomicU64) -> usize {
    label.addr()
}
