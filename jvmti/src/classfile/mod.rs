//! Reading and rewriting class files, with no JVM.
#![forbid(unsafe_code)]

pub(crate) mod bytecode;
pub(crate) mod outline;
pub(crate) mod stub;
#[cfg(feature = "probe")]
pub(crate) mod weave;

/// What one JDK calls the things of its own that generated code names.
#[cfg(feature = "probe")]
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// The descriptor of the annotation that hides a method from stack traces.
    pub(crate) hidden: &'static str,
    /// The package of the other annotations that HotSpot obeys.
    pub(crate) annotations: &'static str,
    pub(crate) unsafe_type: &'static str,
    /// The method of `Thread` that gives the current platform thread.
    pub(crate) current_carrier: &'static str,
}
