//! Writes a probe's calls into a class file. There is no JVM in this folder, and the bytes may be
//! anything.
//!
//! It only splices. The constant pool is appended to, new variables go above the old ones, and no
//! stack map frame is computed: each old one is copied with the new variables added. So nothing
//! depends on the class hierarchy, or on frames, which old JDKs leave out of their own classes.
#![forbid(unsafe_code)]

mod annotations;
mod assembler;
pub(crate) mod bridge;
mod calls;
pub(crate) mod cell;
mod class;
mod code;
mod constants;
mod constructor;
mod frames;
pub(crate) mod lines;
#[cfg(any(test, fuzzing))]
pub(crate) mod properties;
mod reader;
mod slots;
mod splice;
mod subject;
#[cfg(test)]
mod tests;

pub use annotations::{Annotation, Element};
pub(crate) use calls::{OBJECTS, PRIMITIVES, Plan, Timing};
pub(crate) use class::{ClassFile, MethodInfo};

/// Why a method cannot be probed, in words for the user.
pub(crate) type Reason = &'static str;
type Result<T = ()> = std::result::Result<T, Reason>;

pub(crate) const MALFORMED: Reason = "its class file is malformed";
const TOO_LARGE: Reason = "it would outgrow a limit of the class file format";
