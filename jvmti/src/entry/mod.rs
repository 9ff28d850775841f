//! Where the JVM, or a C host, enters the crate: loading an agent, and the callback of each event.

mod c_api;
pub(crate) mod death;
pub(crate) mod dispatch;
mod extension;
pub(crate) mod load;
mod trampolines;
