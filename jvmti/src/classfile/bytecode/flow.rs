//! Where control can go in a method, and what it does to the local variables.
//!
//! JVMTI does not give a method's exception table. Handlers are recognised as the code that nothing
//! jumps to or falls into.

use std::collections::BTreeSet;

use super::{has_subroutines, instruction_len, instruction_starts};

/// A load from or a store to a local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub(crate) slot: u16,
    /// `I`, `J`, `F`, `D`, or `L` for a reference.
    pub(crate) code: u8,
    pub(crate) is_store: bool,
}

/// How many slots a value with this descriptor letter takes.
pub(crate) fn width(code: u8) -> usize {
    match code {
        b'V' => 0,
        b'J' | b'D' => 2,
        _ => 1,
    }
}

impl Access {
    pub(crate) fn touches(self, slot: usize) -> bool {
        (usize::from(self.slot)..usize::from(self.slot) + width(self.code)).contains(&slot)
    }
}

pub(crate) fn u16_at(code: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*code.get(at..)?.first_chunk()?))
}

pub(super) fn i32_at(code: &[u8], at: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*code.get(at..)?.first_chunk()?))
}

/// What the instruction at `at` does to a variable. `iinc` and `ret` count as loading an `int`.
pub(crate) fn access(code: &[u8], at: usize) -> Option<Access> {
    let (opcode, operand) = match *code.get(at)? {
        0xc4 => (*code.get(at + 1)?, u16_at(code, at + 2)),
        opcode => (opcode, code.get(at + 1).map(|&slot| slot.into())),
    };
    let (kind, slot, is_store) = match opcode {
        0x15..=0x19 => (opcode - 0x15, operand?, false),
        0x1a..=0x2d => ((opcode - 0x1a) / 4, ((opcode - 0x1a) % 4).into(), false),
        0x36..=0x3a => (opcode - 0x36, operand?, true),
        0x3b..=0x4e => ((opcode - 0x3b) / 4, ((opcode - 0x3b) % 4).into(), true),
        0x84 | 0xa9 => (0, operand?, false),
        _ => return None,
    };
    Some(Access { slot, code: b"IJFDL"[usize::from(kind)], is_store })
}

/// The instructions that can follow the one at `at`, exceptions aside. A subroutine is taken to
/// return at once as well.
pub(crate) fn successors(code: &[u8], at: usize) -> Vec<usize> {
    let (Some(&opcode), Some(len)) = (code.get(at), instruction_len(code, at)) else {
        return Vec::new();
    };
    let (near, far) =
        (u16_at(code, at + 1).map(|offset| (offset as i16).into()), i32_at(code, at + 1));
    let (words, next) = ((at + 4) & !3, len.try_into().ok());
    let cases = |step| (words + 12..code.len().min(at + len)).step_by(step).chain([words]);
    let offsets: Vec<Option<i32>> = match opcode {
        0x99..=0xa6 | 0xa8 | 0xc6 | 0xc7 => vec![near, next],
        0xa7 => vec![near],
        0xc8 => vec![far],
        0xc9 => vec![far, next],
        0xaa => cases(4).map(|word| i32_at(code, word)).collect(),
        0xab => cases(8).map(|word| i32_at(code, word)).collect(),
        0xa9 | 0xac..=0xb1 | 0xbf => Vec::new(),
        0xc4 if code.get(at + 1) == Some(&0xa9) => Vec::new(),
        _ => vec![next],
    };
    let targets = offsets.into_iter().filter_map(|offset| at.checked_add_signed(offset? as isize));
    targets.filter(|&target| target < code.len()).collect()
}

/// What control can reach from `roots`. It goes no further from an instruction that `is_barrier`.
fn reachable(
    code: &[u8],
    roots: impl IntoIterator<Item = usize>,
    is_barrier: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(at) = pending.pop() {
        if seen.insert(at) && !is_barrier(at) {
            pending.extend(successors(code, at));
        }
    }
    seen
}

/// Where the exception handlers begin.
pub(crate) fn handlers(code: &[u8]) -> Vec<usize> {
    let entered: BTreeSet<_> =
        instruction_starts(code).flat_map(|at| successors(code, at)).collect();
    instruction_starts(code).filter(|at| *at != 0 && !entered.contains(at)).collect()
}

/// The instruction after a handler's first, if that one only moves a value and nothing else leads to the
/// second. Reaching the one is then as good as reaching the other.
pub(crate) fn second_of_handler(code: &[u8], first: usize) -> Option<usize> {
    // A constant, as a probe's code begins with; `pop`; `dup`; or a load or a store.
    let only_moves =
        matches!(code.get(first)?, 0..=0x11 | 0x57 | 0x59) || access(code, first).is_some();
    let second = first + instruction_len(code, first)?;
    let mut entries = instruction_starts(code).filter(|&at| successors(code, at).contains(&second));
    (only_moves && entries.next() == Some(first) && entries.next().is_none()).then_some(second)
}

/// Those of `starts` that control can reach without passing another of them.
pub(crate) fn first_reached(code: &[u8], starts: &[usize]) -> BTreeSet<usize> {
    let is_start = |at| starts.contains(&at);
    // A handler inside a loop leads back to its head, and that is no way in.
    let ordinary = reachable(code, [0], |_| false);
    let handlers = handlers(code);
    let after_throw = reachable(code, handlers.iter().copied(), is_start);
    // Nor is a loop's step that only a handler reaches. A copy is a handler, or begins as the first.
    let opening = |at: usize| access(code, at).map(|it| (it.code, it.is_store)).ok_or(code.get(at));
    let first = starts.first().map(|&at| opening(at));
    let copies = after_throw
        .difference(&ordinary)
        .filter(|&at| handlers.contains(at) || Some(opening(*at)) == first);
    let reached = reachable(code, [0], is_start).into_iter().chain(copies.copied());
    reached.filter(|&at| is_start(at)).collect()
}

/// The stores that may have run by the time that control is at `index`, among those that `matter`.
pub(crate) fn stores_before(
    code: &[u8],
    index: usize,
    matter: impl Fn(Access) -> bool,
) -> Vec<Access> {
    let leads_here = |roots| reachable(code, roots, |_| false).contains(&index);
    // Any instruction may have come before a handler, or have been in a subroutine.
    let after_anything = has_subroutines(code) || leads_here(handlers(code));
    let stores = instruction_starts(code).filter_map(|at| Some((at, access(code, at)?)));
    let stores = stores.filter(|&(_, access)| access.is_store && matter(access));
    let before = stores.filter(|&(at, _)| after_anything || leads_here(successors(code, at)));
    before.map(|(_, store)| store).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_leads_to_each_case_and_the_default() {
        let words =
            |words: &[i32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
        let table = [vec![0x00, 0xaa, 0, 0], words(&[25, 7, 8, 23, 24]), vec![0xb1; 3]].concat();
        assert_eq!(successors(&table, 1), [24, 25, 26]);
        let lookup = [vec![0xab, 0, 0, 0], words(&[30, 2, 5, 28, 9, 29]), vec![0xb1; 3]].concat();
        assert_eq!(successors(&lookup, 0), [28, 29, 30]);
    }

    #[test]
    fn a_handler_has_a_second_instruction_only_if_nothing_else_leads_there() {
        // return; astore 4; return
        assert_eq!(second_of_handler(&[0xb1, 0x3a, 4, 0xb1], 1), Some(3));
        // return; pop; return
        assert_eq!(second_of_handler(&[0xb1, 0x57, 0xb1], 1), Some(2));
        // return; sipush 0; pop; athrow
        assert_eq!(second_of_handler(&[0xb1, 0x11, 0, 0, 0x57, 0xbf], 1), Some(4));
        // goto 4; astore_0; return
        assert_eq!(second_of_handler(&[0xa7, 0, 4, 0x4b, 0xb1], 3), None);
        // return; astore_0; goto 2
        assert_eq!(second_of_handler(&[0xb1, 0x4b, 0xa7, 0, 0], 1), None);
        // return; invokevirtual #1; return
        assert_eq!(second_of_handler(&[0xb1, 0xb6, 0, 1, 0xb1], 1), None);
    }

    #[test]
    fn a_store_counts_once_control_can_have_passed_it() {
        let store = [Access { slot: 0, code: b'I', is_store: true }];
        // iconst_0; istore_0; iload_0; ireturn
        let straight = [0x03, 0x3b, 0x1a, 0xac];
        assert_eq!(stores_before(&straight, 1, |_| true), []);
        assert_eq!(stores_before(&straight, 2, |_| true), store);
        // iconst_0; istore_0; goto 0
        assert_eq!(stores_before(&[0x03, 0x3b, 0xa7, 0xff, 0xfe], 0, |_| true), store);
        // The same straight code, and then a handler: athrow
        assert_eq!(stores_before(&[0x03, 0x3b, 0x1a, 0xac, 0xbf], 4, |_| true), store);
    }
}
