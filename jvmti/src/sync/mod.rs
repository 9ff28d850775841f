//! Locking and waiting in step with the JVM, and the way out of a pause.
//!
//! Rust's own `Mutex` works in handlers too. Do not take one in a [`Pause`](crate::Pause) if any
//! holder calls the JVM, since that call waits for the pause to end.

mod channel;
mod monitor;

pub use channel::{Receiver, Sender, channel};
pub use monitor::{RawMonitor, RawMonitorGuard};

crate::context::opaque_debug!(RawMonitor<T>, RawMonitorGuard<'a, T>, Receiver<T>, Sender<T>);
