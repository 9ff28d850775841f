//! The way into the JVM for the author's own threads.

use crate::runtime::Runtime;
use crate::{Live, Pause, Result};

/// A handle to the JVM that can be stored, and sent to any thread.
///
/// For a thread that only serves the agent, [`Live::spawn`] is simpler.
#[derive(Clone, Copy)]
pub struct VmHandle(&'static Runtime);

impl Pause {
    /// A handle with which another thread can get a context.
    pub fn vm_handle(&self) -> VmHandle {
        VmHandle(self.runtime())
    }
}

impl VmHandle {
    /// Lends a context to `body`. A thread that is not a Java thread becomes a daemon thread, under
    /// its Rust name, until `body` returns.
    ///
    /// Fails with [`WrongPhase`](crate::ErrorKind::WrongPhase) before the JVM has started, after it
    /// has shut down, and inside a pause or a heap walk.
    #[doc(alias = "AttachCurrentThread", alias = "AttachCurrentThreadAsDaemon")]
    pub fn attach<T>(self, body: impl FnOnce(&Live) -> Result<T>) -> Result<T> {
        self.0.attach(body)
    }
}
