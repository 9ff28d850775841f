//! Finds where a constructor has finished with `super(…)` or `this(…)`.
//!
//! Before that, `this` cannot be passed to anything, and no handler may cover both sides. So a
//! probe enters there, and a constructor that throws sooner has neither an entry nor an exit.

use super::assembler::op;
use super::code::Handler;
use super::subject::Subject;
use super::{MALFORMED, Reason, Result};
use crate::classfile::bytecode::flow::{access, successors, u16_at};
use crate::classfile::bytecode::instruction_starts;

pub(super) const TANGLED: Reason = "it is a constructor with no single path through its call of \
                                    super() or this()";

/// The offset of the instruction after that call.
pub(super) fn entry(subject: &Subject<'_>, code: &[u8], handlers: &[Handler]) -> Result<usize> {
    let pool = subject.pool;
    let (mut unfinished, mut found) = (Vec::new(), Vec::new());
    for at in instruction_starts(code) {
        let index = || u16_at(code, at + 1).ok_or(MALFORMED);
        if code[at] == op::NEW {
            unfinished.push(pool.class(index()?));
        } else if code[at] == op::INVOKESPECIAL
            && pool.member(index()?).ok_or(MALFORMED)?.0 == "<init>"
        {
            let class = pool.class(pool.link(index()?, 0).ok_or(MALFORMED)?);
            let is_own = |own: u16| pool.class(own) == class;
            match unfinished.pop() {
                Some(made) if made == class => {}
                None if is_own(subject.this) || is_own(subject.superclass) => found.push(at),
                _ => return Err(TANGLED),
            }
        }
    }
    let (&[call], true) = (&found[..], unfinished.is_empty()) else { return Err(TANGLED) };

    let is_before = |at: usize| at <= call;
    let is_tangled = |at: usize| {
        let crosses = successors(code, at).iter().any(|&to| is_before(to) != is_before(at));
        let loses_this = access(code, at).is_some_and(|it| it.is_store && it.slot == 0);
        let returns = (op::IRETURN..=op::RETURN).contains(&code[at]);
        at != call && (crosses || (is_before(at) && (loses_this || returns)))
    };
    let spans = |it: &Handler| {
        let sides = [it.start, it.end.saturating_sub(1), it.target].map(is_before);
        sides.contains(&true) && sides.contains(&false)
    };
    if instruction_starts(code).any(is_tangled) || handlers.iter().any(spans) {
        return Err(TANGLED);
    }
    Ok(call + 3)
}
