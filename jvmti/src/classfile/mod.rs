//! Reading and rewriting class files, with no JVM.
#![forbid(unsafe_code)]

pub(crate) mod bytecode;
#[cfg(feature = "probe")]
pub(crate) mod weave;
