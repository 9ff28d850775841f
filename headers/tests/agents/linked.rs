//! Three agents in one library.
#![forbid(unsafe_code)]

#[path = "../../../demo-agents/gctest/src/lib.rs"]
mod gctest;
mod probe;
#[path = "../../../demo-agents/timers/src/lib.rs"]
mod timers;

probe::define_probe!("static");
