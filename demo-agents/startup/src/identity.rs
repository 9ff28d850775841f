//! Telling objects apart without keeping them alive.

use std::sync::Mutex;

use jvmti::prelude::*;

/// Numbers objects of one kind from 1, in their tags. A number is never used again.
#[derive(Default)]
pub(crate) struct Numbering {
    /// Held while tagging, so that two threads cannot give one object two numbers.
    last: Mutex<usize>,
}

impl Numbering {
    /// The object's number, and whether it was given just now.
    pub(crate) fn of(&self, env: &Env, object: &Object<'_>) -> Result<(usize, bool)> {
        if let Some(number) = Self::known(env, object)? {
            return Ok((number, false));
        }
        let mut last = self.last.lock()?;
        if let Some(number) = Self::known(env, object)? {
            return Ok((number, false));
        }
        env.heap().set_tag(object, *last as i64 + 1)?;
        *last += 1;
        Ok((*last, true))
    }

    /// The object's number, if it has one.
    pub(crate) fn known(env: &Env, object: &Object<'_>) -> Result<Option<usize>> {
        let tag = env.heap().tag(object)?;
        Ok((tag != 0).then_some(tag as usize))
    }
}
