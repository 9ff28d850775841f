//! HotSpot also puts a breakpoint, at the same index, in each old version of the method that it takes
//! for equal to the present one. In different code that overwrites an operand, or what follows the end.
//!
//! It does so for a breakpoint in an obsolete method. And a redefinition that changes every method of
//! a class forgets to tell the versions before the last that they are equal no longer. Old JDKs
//! forget that in any redefinition, so there each method has a history of its own.

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use super::Quirk;
use super::peers::common;
use crate::Result;
use crate::error::fail;
use crate::java::{Class, ClassStatus, Method};

/// A history. First a redefinition has spared a method, and then one has spared none.
const HAS_TWINS: u8 = 1;
const HAS_FALSE_TWINS: u8 = 2;

/// A class that is about to be redefined.
pub(crate) struct Before<'a> {
    hash: i32,
    /// Each with its bytecode, if it has any.
    pub(crate) methods: Vec<(Method<'a>, Vec<u8>)>,
}

fn code(method: &Method<'_>) -> Vec<u8> {
    method.bytecode().unwrap_or_default()
}

fn history(class_hash: i32, method: &Method<'_>) -> &'static AtomicU8 {
    let own = if Quirk::LastingTwins.applies() { method.as_raw().addr() >> 3 } else { 0 };
    common().history(class_hash.wrapping_add(own as i32))
}

impl<'a> Before<'a> {
    /// The agent can get bytecode.
    pub(crate) fn of(class: &Class<'a>) -> Result<Self> {
        let is_prepared = class.status()?.contains(ClassStatus::PREPARED);
        let methods = if is_prepared { class.methods()? } else { Vec::new() };
        let methods = methods.into_iter().map(|method| (method.clone(), code(&method))).collect();
        Ok(Self { hash: class.identity_hash()?, methods })
    }

    /// Call it once the class has been redefined.
    pub(crate) fn note_change(&self) {
        let sharing = if Quirk::LastingTwins.applies() { 1 } else { usize::MAX };
        for methods in self.methods.chunks(sharing) {
            let history = history(self.hash, &methods[0].0);
            if methods.iter().any(|(method, old)| code(method) == *old) {
                history.fetch_max(HAS_TWINS, SeqCst);
            } else {
                let _ = history.compare_exchange(HAS_TWINS, HAS_FALSE_TWINS, SeqCst, SeqCst);
            }
        }
    }
}

/// Fails unless a breakpoint can be set in this method. Ask while nobody can redefine its class.
pub(crate) fn check(method: &Method<'_>) -> Result {
    if method.is_obsolete()? {
        fail!(Refused, "a breakpoint in an obsolete method can corrupt the code of its successors");
    }
    if history(method.class()?.identity_hash()?, method).load(SeqCst) == HAS_FALSE_TWINS {
        let cause = match Quirk::LastingTwins.applies() {
            true => "the method was changed after a redefinition had spared it",
            false => "every method of its class was changed at once, after an earlier redefinition",
        };
        fail!(Refused, "the JVM would put this breakpoint in old code too: {cause}");
    }
    Ok(())
}
