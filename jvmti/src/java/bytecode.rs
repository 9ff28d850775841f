//! Finds where instructions begin. The JVM sets a breakpoint by overwriting one byte, and does not
//! check that the byte is an opcode.

/// Whether an instruction of `code` begins at `index`.
pub(super) fn is_instruction_start(code: &[u8], index: usize) -> bool {
    let next = |&at: &usize| at.checked_add(instruction_len(code, at)?);
    index < code.len()
        && std::iter::successors(Some(0), next).find(|&at| at >= index) == Some(index)
}

fn instruction_len(code: &[u8], at: usize) -> Option<usize> {
    // A switch's operands are 32-bit words, aligned from the start of the method.
    let words = (at + 4) & !3;
    let word =
        |n: usize| Some(i64::from(i32::from_be_bytes(*code.get(words + 4 * n..)?.first_chunk()?)));
    let switch = |count: i64| Some(words - at + usize::try_from(count).ok()?.checked_mul(4)?);
    Some(match *code.get(at)? {
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11
        | 0x13
        | 0x14
        | 0x84
        | 0x99..=0xa8
        | 0xb2..=0xb8
        | 0xbb
        | 0xbd
        | 0xc0
        | 0xc1
        | 0xc6
        | 0xc7 => 3,
        0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        0xc4 if *code.get(at + 1)? == 0x84 => 6, // wide iinc
        0xc4 => 4,
        0xaa => switch(3 + word(2)? - word(1)? + 1)?, // tableswitch
        0xab => switch(2 + 2 * word(1)?)?,            // lookupswitch
        0xca.. => return None,
        _ => 1,
    })
}
