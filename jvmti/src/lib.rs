//! Write JVM agents in safe Rust.

mod error;
pub mod options;
pub mod output;
#[cfg(feature = "testing")]
pub mod testing;

pub use error::{Error, ErrorKind, Result};
pub use options::Options;

/// What the macros' output calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub mod options {
        pub use crate::options::plumbing::{Field, Given, Key, choose};
    }
}
