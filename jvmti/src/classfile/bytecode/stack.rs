//! What each instruction does to the operand stack.

use super::Pool;
use super::flow::{u16_at, width};
use crate::java::signature;

/// The slots that opcodes 0x00 to 0xb1 pop, and that they push, 64 to a line. `?` is a [`shuffle`].
const POPS: &[u8; 178] = b"\
    0000000000000000000000000000000000000000000000222222221212111112\
    2221111222211113434333312???????24242424242424242424121223232324\
    24240111222111222111422441111112222222200011121210";
const PUSHES: &[u8; 178] = b"\
    0111111112211122111121212111112222111122221111121211110000000000\
    0000000000000000000000000???????12121212121212121212121212121212\
    12120212112122121111111110000000000000001000000000";

/// The slots that an instruction pops, deepest first, each with the type of reference that the constant
/// pool declares for it; and how many slots it pushes.
type Operands = (Vec<Option<String>>, usize);

/// Of the instruction at `at`, or of the one that it widens.
pub(crate) fn opcode(code: &[u8], at: usize) -> Option<u8> {
    code.get(if *code.get(at)? == 0xc4 { at + 1 } else { at }).copied()
}

/// For an instruction that is no [`shuffle`], in a method of the class with the descriptor `class`.
pub(crate) fn operands(code: &[u8], at: usize, pool: &Pool<'_>, class: &str) -> Option<Operands> {
    let (pops, pushes) = match opcode(code, at)? {
        it @ ..=0xb1 => (POPS[usize::from(it)] - b'0', PUSHES[usize::from(it)] - b'0'),
        it @ 0xb2..=0xba => return member_operands(it, u16_at(code, at + 1)?, pool, class),
        0xbb | 0xc9 => (0, 1),
        0xbc..=0xbe | 0xc0 | 0xc1 => (1, 1),
        0xc5 => (*code.get(at + 3)?, 1),
        0xc8 => (0, 0),
        _ => (1, 0),
    };
    Some((vec![None; pops.into()], pushes.into()))
}

fn member_operands(opcode: u8, index: u16, pool: &Pool<'_>, class: &str) -> Option<Operands> {
    let (name, descriptor) = pool.member(index)?;
    let (takes, gives) = match opcode {
        0xb2 | 0xb4 => (Vec::new(), &*descriptor),
        0xb3 | 0xb5 => (vec![&*descriptor], "V"),
        _ => signature::split_method(&descriptor).ok()?,
    };
    let mut operands = match opcode {
        0xb2 | 0xb3 | 0xb8 | 0xba => Vec::new(),
        0xb7 => vec![(name != "<init>").then(|| class.to_owned())],
        _ => vec![Some(pool.holder(index)?)],
    };
    for declared in takes {
        let code = signature::code(declared);
        operands.extend(vec![(code == b'L').then(|| declared.to_owned()); width(code)]);
    }
    Some((operands, width(signature::code(gives))))
}

/// For `dup` and its like: the slots that it pops, and from the top down, which of them it pushes.
pub(crate) fn shuffle(opcode: u8) -> Option<(usize, &'static [usize])> {
    Some(match opcode {
        0x59 => (1, &[0, 0]),
        0x5a => (2, &[0, 1, 0]),
        0x5b => (3, &[0, 1, 2, 0]),
        0x5c => (2, &[0, 1, 0, 1]),
        0x5d => (3, &[0, 1, 2, 0, 1]),
        0x5e => (4, &[0, 1, 2, 3, 0, 1]),
        0x5f => (2, &[1, 0]),
        _ => return None,
    })
}
