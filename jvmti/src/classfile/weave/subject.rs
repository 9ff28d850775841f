//! The method that is being rewritten.

use super::assembler::Local;
use super::constants::Constants;
use super::frames::Kind;
use super::lines::Wanted;
use super::{MALFORMED, Result};
use crate::classfile::bytecode::Pool;
use crate::classfile::bytecode::flow::width;
use crate::java::signature;

/// A method, and what must be known of its class.
pub(super) struct Subject<'s> {
    pub(super) pool: &'s Pool<'s>,
    pub(super) has_frames: bool,
    pub(super) this: u16,
    pub(super) superclass: u16,
    pub(super) is_static: bool,
    pub(super) name: &'s str,
    pub(super) descriptor: &'s str,
    /// The body of the attribute.
    pub(super) code: &'s [u8],
    /// The body of the attribute `MethodParameters`, or nothing.
    pub(super) parameter_names: &'s [u8],
    /// With these, the method's entry and exit are left alone.
    pub(super) lines: Option<Wanted<'s>>,
}

impl Subject<'_> {
    pub(super) fn types(&self) -> Result<(Vec<&str>, &str)> {
        signature::split_method(self.descriptor).map_err(|_| MALFORMED)
    }

    pub(super) fn parameters(&self, max_locals: u16) -> Result<Vec<Local>> {
        slots(&self.types()?.0, self.is_static, max_locals)
    }

    /// The variables that the method begins with.
    pub(super) fn first_frame(&self, constants: &mut Constants) -> Result<Vec<Kind>> {
        let this =
            if self.name == "<init>" { Kind::UNFINISHED_THIS } else { Kind::class(self.this) };
        let parameters = self.types()?.0.into_iter().map(|it| Kind::of(it, constants));
        Ok((!self.is_static).then_some(this).into_iter().chain(parameters).collect())
    }
}

/// The variable of each parameter.
pub(super) fn slots(parameters: &[&str], is_static: bool, max_locals: u16) -> Result<Vec<Local>> {
    let mut next = usize::from(!is_static);
    let place = |descriptor: &&str| {
        let local = Local(signature::code(descriptor), next as u16);
        next += width(local.0);
        local
    };
    let locals = parameters.iter().map(place).collect();
    if next > max_locals.into() { Err(MALFORMED) } else { Ok(locals) }
}
