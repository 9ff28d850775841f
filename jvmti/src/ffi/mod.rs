//! The bottom of the crate: the one checked call into each function table, and the memory, strings
//! and error codes that cross it.

pub(crate) mod buffer;
pub(crate) mod call;
mod codes;
pub(crate) mod library;
pub(crate) mod memory;
pub(crate) mod mutf8;
pub(crate) mod os_text;
pub(crate) mod stops;
