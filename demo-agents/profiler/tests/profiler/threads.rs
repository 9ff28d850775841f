//! The names of threads, and the stacks of virtual threads.
