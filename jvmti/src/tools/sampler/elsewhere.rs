//! Where there is no sampler.

use std::time::Duration;

use super::Receive;
use crate::error::fail;
use crate::{Live, Result};

pub(super) enum Running {}

impl Running {
    pub(super) fn start(_: &Live, _: Duration, _: Receive) -> Result<Self> {
        fail!(Unsupported, "unsupported: the sampler works only on Linux x86-64")
    }

    pub(super) fn flush(&self) -> Result {
        match *self {}
    }

    pub(super) fn dropped(&self) -> u64 {
        match *self {}
    }
}
