//! Waits for the locks of `java.util.concurrent`.
