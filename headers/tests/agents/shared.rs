//! One agent, with both the plain and the linked entry points.
#![forbid(unsafe_code)]

mod probe;

probe::define_probe!("both");
