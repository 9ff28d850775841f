//! Locking and waiting in step with the JVM, and the way out of a pause.
//!
//! Rust's own `Mutex` works in every handler, though `class_file_load_hook` can run inside a call
//! that holds one. For data that a heap walk's closure shares, use a
//! [`PauseMutex`], whose holder cannot call the JVM.

mod channel;
mod monitor;
mod pause_mutex;

pub use channel::{Receiver, Sender, channel};
pub use monitor::{RawMonitor, RawMonitorGuard};
pub use pause_mutex::PauseMutex;

crate::context::opaque_debug!(
    PauseMutex<T>,
    RawMonitor<T>,
    RawMonitorGuard<'a, T>,
    Receiver<T>,
    Sender<T>
);
