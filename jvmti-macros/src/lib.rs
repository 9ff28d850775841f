//! The macros of `safe-jvmti`. Use them through that crate, which re-exports them.

mod library;
