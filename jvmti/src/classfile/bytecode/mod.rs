//! Reads bytecode, for the checks that the JVM leaves to an agent.

pub(crate) mod flow;
mod follow;
mod pool;
pub(crate) mod stack;
mod uses;

pub(crate) use follow::follow;
#[cfg(feature = "probe")]
pub(crate) use follow::{ASIDE_BEGINS, ASIDE_ENDS};
pub(crate) use pool::Pool;
pub(crate) use uses::Body;

/// Whether an instruction of `code` begins at `index`. The JVM sets a breakpoint by overwriting one
/// byte, and does not check that the byte is an opcode.
pub(crate) fn is_instruction_start(code: &[u8], index: usize) -> bool {
    instruction_starts(code).find(|&at| at >= index) == Some(index)
}

/// Whether the code has a `jsr`, whose return address is stored as a reference is.
pub(crate) fn has_subroutines(code: &[u8]) -> bool {
    instruction_starts(code).any(|at| matches!(code[at], 0xa8 | 0xc9))
}

pub(crate) fn instruction_starts(code: &[u8]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| at.checked_add(instruction_len(code, at)?);
    std::iter::successors(Some(0), next).take_while(|&at| at < code.len())
}

pub(crate) fn instruction_len(code: &[u8], at: usize) -> Option<usize> {
    // A switch's operands are 32-bit words, aligned from the start of the method.
    let words = (at + 4) & !3;
    let word = |n: usize| flow::i32_at(code, words + 4 * n).map(i64::from);
    let switch = |header: usize, table: i64| {
        usize::try_from(table).ok()?.checked_mul(4)?.checked_add(words - at + 4 * header)
    };
    Some(match *code.get(at)? {
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11 | 0x84 | 0x99..=0xa8 | 0xc6 | 0xc7 => 3, // a number or a jump
        0x13 | 0x14 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 => 3, // a constant's index
        0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        0xc4 if *code.get(at + 1)? == 0x84 => 6, // wide iinc
        0xc4 => 4,
        0xaa => switch(3, word(2)? - word(1)? + 1)?, // tableswitch
        0xab => switch(2, 2 * word(1)?)?,            // lookupswitch
        0xca.. => return None,
        _ => 1,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Appends an instruction whose operands are noise, wherever their value is free.
    fn assemble(code: &mut Vec<u8>, random: &mut fastrand::Rng) {
        let fixed: [(&[u8], usize); 9] = [
            (&[0x60], 0),       // iadd
            (&[0x10], 1),       // bipush
            (&[0xa7], 2),       // goto
            (&[0xb6], 2),       // invokevirtual
            (&[0xc5], 3),       // multianewarray
            (&[0xba], 4),       // invokedynamic
            (&[0xc8], 4),       // goto_w
            (&[0xc4, 0x15], 2), // wide iload
            (&[0xc4, 0x84], 4), // wide iinc
        ];
        let choice = random.usize(..fixed.len() + 2);
        let noise = if let Some(&(opcode, operands)) = fixed.get(choice) {
            code.extend(opcode);
            operands
        } else {
            let (is_table, low, cases) =
                (choice == fixed.len(), random.i32(-9..9), random.i32(1..4));
            code.push(if is_table { 0xaa } else { 0xab });
            code.resize(code.len().next_multiple_of(4) + 4, 0);
            let header: &[i32] = if is_table { &[low, low + cases - 1] } else { &[cases] };
            code.extend(header.iter().flat_map(|word| word.to_be_bytes()));
            cases as usize * if is_table { 4 } else { 8 }
        };
        code.extend((0..noise).map(|_| random.u8(..)));
    }

    fn starts(code: &[u8]) -> Vec<usize> {
        (0..code.len() + 2).filter(|&index| is_instruction_start(code, index)).collect()
    }

    #[test]
    fn finds_exactly_the_instructions_that_were_assembled() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut code, mut expected) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(..12) {
                expected.push(code.len());
                assemble(&mut code, &mut random);
            }
            assert_eq!(starts(&code), expected, "{code:x?}");
        }
    }

    #[test]
    fn any_bytes_end_the_walk_inside_the_code() {
        let mut random = fastrand::Rng::with_seed(2);
        let bytes = [0, 0, 1, 0x7f, 0x80, 0xaa, 0xab, 0xc4, 0xff, 0xff];
        for _ in 0..5000 {
            let code: Vec<u8> =
                (0..random.usize(1..24)).map(|_| bytes[random.usize(..bytes.len())]).collect();
            let starts = starts(&code);
            assert!(starts[0] == 0 && starts.iter().all(|&at| at < code.len()), "{code:x?}");
        }
    }
}
