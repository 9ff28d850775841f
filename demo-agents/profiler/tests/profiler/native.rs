//! Frames in native code.
