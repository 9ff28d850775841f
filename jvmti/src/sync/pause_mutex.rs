//! A lock that a pause may take.

use std::sync::Mutex;

use crate::context::state::{self, Marks};
use crate::runtime::lock;

/// Data that is shared with the closure of a [heap walk](crate::heap::Walk), which runs in a pause.
///
/// A call into the JVM waits for a pause to end, so a closure that waits for a plain `Mutex` hangs the
/// JVM if the holder makes such a call. The holder of this lock cannot: its closure is `Send`, so it
/// captures no context and no handle.
///
/// ```
/// use jvmti::sync::PauseMutex;
///
/// let pauses = PauseMutex::new(Vec::new());
/// pauses.with(|pauses| pauses.push(12));
/// assert_eq!(pauses.with(|pauses| pauses.len()), 1);
/// ```
///
/// ```compile_fail,E0277
/// # fn example(vm: &jvmti::Live, count: &jvmti::sync::PauseMutex<usize>) {
/// count.with(|count| *count = vm.threads().unwrap().len());
/// # }
/// ```
#[derive(Default)]
pub struct PauseMutex<T>(Mutex<T>);

impl<T> PauseMutex<T> {
    /// Wraps `data`.
    pub const fn new(data: T) -> Self {
        Self(Mutex::new(data))
    }

    /// Runs `body` with the lock held. A panic does not poison it, and taking it again inside
    /// `body` deadlocks.
    ///
    /// As in a pause, a [`Global`](crate::java::Global) or a [`Guard`](crate::Guard) that `body`
    /// drops is released on another thread, and [`attach`](crate::VmHandle::attach) fails.
    pub fn with<R>(&self, body: impl FnOnce(&mut T) -> R + Send) -> R {
        let _no_jvm = state::mark(Marks::NO_JVM);
        body(&mut lock(&self.0))
    }
}
