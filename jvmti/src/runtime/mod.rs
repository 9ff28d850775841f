//! What stands between the JVM and the rest of the crate: entry points, dispatch, panic
//! containment, and the one checked call into each function table.

pub(crate) mod attach;
pub(crate) mod call;
mod codes;
pub(crate) mod contain;
mod deferred;
pub(crate) mod dispatch;
pub(crate) mod entry;
pub(crate) mod ledger;
pub(crate) mod library;
pub(crate) mod memory;
pub(crate) mod monitor;
pub(crate) mod scope;
mod state;
mod trampolines;
mod turns;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use state::Slot;
pub(crate) use state::{Runtime, Stage};

/// Locks one of the library's own mutexes. Their data is valid after any panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
