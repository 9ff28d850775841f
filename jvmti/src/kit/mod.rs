//! What every agent needs beside JVMTI: options, files, and control of its runs.

pub mod control;
pub mod options;
pub mod output;
