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
    /// its Rust name, until `body` returns, unless it is to [stay](Self::stay_attached).
    ///
    /// Fails with [`WrongPhase`](crate::ErrorKind::WrongPhase) before the JVM has started, after it
    /// has shut down, and inside a pause's handler or a heap walk.
    #[doc(alias = "AttachCurrentThread", alias = "AttachCurrentThreadAsDaemon")]
    pub fn attach<T>(self, body: impl FnOnce(&Live) -> Result<T>) -> Result<T> {
        self.0.attach(body)
    }

    /// Attaches the current thread until it ends, so that it is one Java thread for every later
    /// [`attach`](Self::attach), which then costs next to nothing. Call it when a thread of a pool
    /// starts, as in tokio's `on_thread_start`. It fails as `attach` does.
    ///
    /// A thread that other code has attached stays only as long as that code decides.
    ///
    /// The JVM does not wait for the thread to end, but delays its exit by up to 300 ms for one that
    /// is busy or asleep in Rust. [`thread_end`](crate::Agent::thread_end) comes while its
    /// `thread_local!`s are being destroyed, so keep what that needs in its
    /// [`storage`](crate::thread::Thread::storage).
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn start(vm: &Live, jobs: std::sync::mpsc::Receiver<fn(&Live) -> Result>) {
    /// let jvm = vm.vm_handle();
    /// std::thread::spawn(move || {
    ///     jvm.stay_attached()?;
    ///     jobs.into_iter().try_for_each(|job| jvm.attach(job))
    /// });
    /// # }
    /// ```
    pub fn stay_attached(self) -> Result {
        self.0.stay_attached()
    }
}
