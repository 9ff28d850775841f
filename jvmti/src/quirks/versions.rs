//! HotSpot also puts a breakpoint, at the same index, in each old version of the method that it takes
//! for equal to the present one. In different code that overwrites an operand, or what follows the end.
//!
//! It does so for a breakpoint in an obsolete method. And a redefinition that changes every method of
//! a class forgets to tell the versions before the last that they are equal no longer.

use std::sync::atomic::Ordering::SeqCst;

use super::peers::common;
use crate::Result;
use crate::error::fail;
use crate::java::{Class, ClassStatus, Method};

/// A class's history. First a redefinition has spared a method, and then one has spared none.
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
        let history = common().history(self.hash);
        if self.methods.iter().any(|(method, old)| code(method) == *old) {
            history.fetch_max(HAS_TWINS, SeqCst);
        } else if !self.methods.is_empty() {
            let _ = history.compare_exchange(HAS_TWINS, HAS_FALSE_TWINS, SeqCst, SeqCst);
        }
    }
}

/// Fails unless a breakpoint can be set in this method. Ask while nobody can redefine its class.
pub(crate) fn check(method: &Method<'_>) -> Result {
    if method.is_obsolete()? {
        fail!(Refused, "a breakpoint in an obsolete method can corrupt the code of its successors");
    }
    if common().history(method.class()?.identity_hash()?).load(SeqCst) == HAS_FALSE_TWINS {
        fail!(
            Refused,
            "every method of its class was changed at once, after an earlier redefinition, and \
             the JVM would now put a breakpoint in old code too"
        );
    }
    Ok(())
}
