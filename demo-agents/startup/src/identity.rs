//! Telling objects apart without keeping them alive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

use jvmti::prelude::*;

/// Held while tagging, so that two threads cannot give one object two numbers.
static TAGGING: Mutex<()> = Mutex::new(());
const NUMBER_BITS: u32 = 40;

/// Numbers objects of one kind from 1, in their tags. A number is never used again.
pub(crate) struct Numbering {
    /// Its tags are above this, and above all those of an earlier run.
    base: i64,
    last: AtomicUsize,
}

impl Numbering {
    pub(crate) fn new() -> Self {
        static MADE: AtomicI64 = AtomicI64::new(0);
        Self { base: MADE.fetch_add(1, Relaxed) << NUMBER_BITS, last: 0.into() }
    }

    pub(crate) fn last(&self) -> usize {
        self.last.load(Relaxed)
    }

    /// The object's number, and whether it was given just now.
    pub(crate) fn of(&self, env: &Env, object: &Object<'_>) -> Result<(usize, bool)> {
        if let Some(number) = self.known(env, object)? {
            return Ok((number, false));
        }
        let _alone = TAGGING.lock()?;
        if let Some(number) = self.known(env, object)? {
            return Ok((number, false));
        }
        env.heap().set_tag(object, self.base + self.last() as i64 + 1)?;
        Ok((self.last.fetch_add(1, Relaxed) + 1, true))
    }

    /// The object's number, if it has one.
    pub(crate) fn known(&self, env: &Env, object: &Object<'_>) -> Result<Option<usize>> {
        let tag = env.heap().tag(object)?;
        Ok((tag > self.base).then(|| (tag - self.base) as usize))
    }
}
