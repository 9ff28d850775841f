//! Write JVM agents in safe Rust.

mod error;

pub use error::{Error, ErrorKind, Result};
