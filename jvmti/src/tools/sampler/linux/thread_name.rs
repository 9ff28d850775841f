//! The name that a thread has at the moment of a sample.

use std::sync::Arc;

use super::handler::Process;
use crate::hotspot::ProcessMemory;
use crate::{Live, Result};

/// Looks up what the handler needs. It is called as each sampler starts.
pub(super) fn prepare(_: &Live) -> Result {
    Ok(())
}

/// What the signal handler keeps of it. The default has nothing.
#[derive(Default)]
pub(super) struct ThreadName {}

impl ThreadName {
    /// `thread` is HotSpot's record of the current thread, or zero.
    pub(super) fn take(_: &Process, _thread: usize, _is_java: bool) -> Self {
        Self {}
    }

    /// `None` if it could not be read.
    pub(super) fn text(&self, _: &ProcessMemory) -> Option<Arc<str>> {
        None
    }
}
