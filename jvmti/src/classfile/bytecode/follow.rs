//! Finds an instruction again after a probe's calls have been added to its method, or taken out.
//!
//! Those calls are straight code, so the two versions have the same jumps, returns and calls of
//! constructors, in the same order. Between two of those, the method's own instructions stay together.
//! What a probe adds that is not like that, it marks as an *aside*, and those are passed over.

use super::instruction_starts;

/// No probes put this many instructions in front of a method's own.
const FURTHEST: isize = 1024;

/// `sipush 0; pop`, which no compiler writes, and `nop`.
pub(crate) const ASIDE_BEGINS: &[u8] = &[0x11, 0, 0, 0x57];
pub(crate) const ASIDE_ENDS: &[u8] = &[0x00];

type Instruction<'c> = (usize, &'c [u8]);

fn instructions(code: &[u8]) -> Vec<Instruction<'_>> {
    let ends = instruction_starts(code).skip(1).chain([code.len()]);
    let (mut own, mut is_aside) = (Vec::new(), false);
    for (at, end) in instruction_starts(code).zip(ends) {
        if is_aside {
            is_aside = code[at..end] != *ASIDE_ENDS;
        } else if code[at..].starts_with(ASIDE_BEGINS) {
            is_aside = true;
        } else {
            own.push((at, &code[at..end]));
        }
    }
    own
}

fn ends_stretch((_, bytes): &Instruction<'_>) -> bool {
    matches!(bytes[0], 0x99..=0xb1 | 0xb7 | 0xbf | 0xc6..=0xc9)
}

/// The index in `new` of the instruction at `index` in `old`. For one of a probe's own that is gone,
/// it is that of a neighbour. Whatever the two are, the result begins an instruction.
pub(crate) fn follow(old: &[u8], index: usize, new: &[u8]) -> Option<usize> {
    let (old, new) = (instructions(old), instructions(new));
    let index = old.iter().find(|it| it.0 >= index)?.0;
    let mut pairs = old.split_inclusive(ends_stretch).zip(new.split_inclusive(ends_stretch));
    let (from, to) = pairs.find(|(from, _)| from.iter().any(|it| it.0 == index))?;
    let (at, last) = (from.iter().position(|it| it.0 == index)?, to.last()?);
    if from.last()?.1[0] != last.1[0] {
        return None;
    }
    let alike = |&there: &usize| {
        let is_same = |(a, b): &(&Instruction<'_>, &Instruction<'_>)| a.1 == b.1;
        let before = from[..at].iter().rev().zip(to[..there].iter().rev());
        before.take_while(is_same).count()
            + from[at..].iter().zip(&to[there..]).take_while(is_same).count()
    };
    let near = (-FURTHEST..FURTHEST).filter_map(|shift| at.checked_add_signed(shift));
    let same = near.filter(|&there| to.get(there).is_some_and(|it| it.1 == from[at].1));
    // Except at the entry, the method's own instructions come first, and so keep their places.
    let found = same.max_by_key(|there| (alike(there), *there == at));
    let neighbour = if at == 0 && from.len() > 1 { to[0].0 } else { last.0 };
    Some(found.map_or(neighbour, |there| to[there].0))
}
