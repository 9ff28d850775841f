//! The library's state for one agent, and the services that every context relies on.

pub(crate) mod attach;
pub(crate) mod contain;
mod deferred;
pub(crate) mod ledger;
pub(crate) mod monitor;
pub(crate) mod parts;
mod private;
mod state;
mod turns;
pub(crate) mod watchdog;
pub(crate) mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub(crate) use parts::Late;
pub use state::Slot;
pub(crate) use state::{Connection, Runtime, Stage};

/// Locks one of the library's own mutexes. Their data is valid after any panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread. The body is boxed because each type of body costs several KiB of code.
pub(crate) fn spawn(
    name: String,
    body: Box<dyn FnOnce() + Send>,
) -> std::io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name).spawn(body)
}

/// Waits without a lock, so that a suspended thread cannot hold the waiter beyond the limit.
pub(crate) fn poll<T>(limit: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + limit;
    loop {
        match look() {
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(1)),
            found => return found,
        }
    }
}
