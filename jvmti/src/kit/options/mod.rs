//! An agent's `key=value,flag` options, read into a struct.
//!
//! ```
//! use jvmti::options::{OptionValue, Options, Size};
//!
//! /// Samples allocations.
//! #[derive(Options)]
//! struct Settings {
//!     /// Bytes between samples.
//!     #[option(default = "512k")]
//!     interval: Size,
//!     /// How to order the report.
//!     sort: Option<Sort>,
//!     /// Say more.
//!     verbose: bool,
//! }
//!
//! #[derive(OptionValue, Debug, PartialEq)]
//! enum Sort {
//!     Bytes,
//!     ClassName,
//! }
//!
//! let settings = Settings::parse("sort=class-name, verbose")?;
//! assert_eq!(settings.interval.bytes(), 512 * 1024);
//! assert_eq!(settings.sort, Some(Sort::ClassName));
//! assert!(settings.verbose);
//! # Ok::<(), jvmti::Error>(())
//! ```

mod help;
mod mistakes;
pub(crate) mod plumbing;
pub(crate) mod spelling;
pub(crate) mod syntax;
pub(crate) mod units;
mod value;

pub use jvmti_macros::{OptionValue, Options};
pub use units::Size;
pub use value::OptionValue;

use crate::Result;

/// The options of an agent. [Derive it](macro@Options), or use `()` for an agent that has none.
#[diagnostic::on_unimplemented(note = "add `#[derive(Options)]` to the struct")]
pub trait Options: Sized {
    /// Reads the text that follows the `=` of `-agentlib:NAME=`.
    ///
    /// Fails with [`Help`](crate::ErrorKind::Help) if one of the items is `help`, and the message
    /// is the help text. Any other error names the item at fault and the cause.
    fn parse(text: &str) -> Result<Self>;
}

impl Options for () {
    fn parse(text: &str) -> Result<Self> {
        plumbing::parse(text)
    }
}
