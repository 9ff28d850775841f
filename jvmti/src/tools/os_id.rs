//! The operating system's number for a thread.

use crate::Result;
use crate::error::fail;
use crate::thread::Thread;

impl Thread<'_> {
    /// The number by which the operating system knows the thread: the TID in `perf` and `top -H`,
    /// and the `nid` in a thread dump.
    ///
    /// On Linux the current thread always knows its own. Another's needs the feature `hotspot`;
    /// without it, have each thread note its own in [`thread_start`](crate::Agent::thread_start).
    ///
    /// Fails with [`Unsupported`](crate::ErrorKind::Unsupported) where it cannot be known, as for a
    /// virtual thread or on macOS, and with [`ThreadNotAlive`](crate::ErrorKind::ThreadNotAlive) for
    /// a thread that is not running.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn thread_start(vm: &Live, thread: &Thread<'_>) -> Result {
    /// vm.warn(format_args!("{} is TID {}", thread.name()?, thread.os_id()?));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "gettid", alias = "nid")]
    pub fn os_id(&self) -> Result<u64> {
        if self.is_virtual() {
            fail!(Unsupported, "a virtual thread has no OS id: it moves between carriers");
        }
        #[cfg(target_os = "linux")]
        if self.is_current() {
            // SAFETY: takes no arguments. glibc has had a function for it only since 2.30.
            return Ok(unsafe { libc::syscall(libc::SYS_gettid) } as u64);
        }
        // On macOS the JVM records a Mach port, which no tool shows.
        #[cfg(feature = "hotspot")]
        if cfg!(any(target_os = "linux", windows)) {
            let vm = self.env().need_live("ask for an OS id")?;
            return crate::hotspot::identity(vm, self).map(|(os_id, _)| os_id.into());
        }
        fail!(
            Unsupported,
            "this thread's OS id cannot be known: on Linux a thread knows its own, and there and on \
             Windows the feature `hotspot` finds any"
        )
    }
}
