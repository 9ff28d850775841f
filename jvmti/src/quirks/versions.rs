//! HotSpot also puts a breakpoint, at the same index, in each old version of the method that it takes
//! for equal to the present one. In different code that overwrites an operand, or what follows the end.
//!
//! It does so for a breakpoint in an obsolete method. And a redefinition that changes every method of
//! a class forgets to tell the versions before the last that they are equal no longer.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;

use super::peers::common;
use crate::Result;
use crate::error::fail;
use crate::java::{Class, ClassStatus, Method};
use crate::runtime::lock;

/// By a class's identity hash, a version of it that no older one is taken to be equal to.
static UNLIKE_ALL: Mutex<BTreeMap<i32, i32>> = Mutex::new(BTreeMap::new());

/// A class that is about to be redefined.
pub(crate) struct Before<'a> {
    class: &'a Class<'a>,
    hash: i32,
    /// Whether an older version may be taken for equal to this one.
    may_have_twins: bool,
    /// Each with its bytecode, if it has any.
    pub(crate) methods: Vec<(Method<'a>, Vec<u8>)>,
}

fn code(method: &Method<'_>) -> Vec<u8> {
    method.bytecode().unwrap_or_default()
}

impl<'a> Before<'a> {
    /// The agent can get bytecode.
    pub(crate) fn of(class: &'a Class<'a>) -> Result<Self> {
        let is_prepared = class.status()?.contains(ClassStatus::PREPARED);
        let methods = if is_prepared { class.methods()? } else { Vec::new() };
        let methods = methods.into_iter().map(|method| (method.clone(), code(&method))).collect();
        let (hash, version) = (class.identity_hash()?, class.version_number());
        let is_unlike_all = version.is_some() && lock(&UNLIKE_ALL).get(&hash).copied() == version;
        Ok(Self {
            class,
            hash,
            may_have_twins: !is_unlike_all && class.redefinitions() != Some(0),
            methods,
        })
    }

    pub(crate) fn note_change(&self) {
        if self.methods.is_empty() || self.methods.iter().any(|(method, old)| code(method) == *old)
        {
            return;
        }
        let now = self.class.version_number();
        lock(&UNLIKE_ALL).extend(now.map(|now| (self.hash, now)));
        common().spoiled_for_breakpoints(self.hash).fetch_or(self.may_have_twins, SeqCst);
    }
}

/// Fails unless a breakpoint can be set in this method. Ask while nobody can redefine its class.
pub(crate) fn check(method: &Method<'_>) -> Result {
    if method.is_obsolete()? {
        fail!(Refused, "a breakpoint in an obsolete method can corrupt the code of its successors");
    }
    if common().spoiled_for_breakpoints(method.class()?.identity_hash()?).load(SeqCst) {
        fail!(
            Refused,
            "every method of its class was changed at once, after an earlier redefinition, and \
             the JVM would now put a breakpoint in old code too"
        );
    }
    Ok(())
}
