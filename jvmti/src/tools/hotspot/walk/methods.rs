//! What HotSpot's record of a method leads to: its bytecode, its names and its lines.

use std::ops::Range;

use super::scopes::Numbers;
use super::{Read, words};

const HAS_LINES: u8 = 1;
/// No method has more entries in its table of lines.
const MOST_LINES: usize = 1 << 16;

/// The offsets of fields, and the sizes of the headers that bytecode and constants follow.
pub(crate) struct Methods {
    pub(super) constant_part: usize,
    pub(super) header: usize,
    pub(super) code_size: usize,
    pub(super) flags: usize,
    pub(super) name_index: usize,
    pub(super) pool: usize,
    pub(super) pool_header: usize,
    pub(super) holder: usize,
    pub(super) class_name: usize,
    pub(super) source_index: usize,
    /// The class's own pool, on the JDKs that have `source_index` in the class and not in the pool.
    pub(super) class_pool: Option<usize>,
    pub(super) text_length: usize,
    pub(super) text: usize,
    pub(super) excess: u8,
}

impl Methods {
    /// It is empty for a native method.
    #[inline(always)]
    pub(crate) fn bytecode(&self, memory: &impl Read, method: usize) -> Option<Range<usize>> {
        let part = memory.word(method, self.constant_part)?;
        let start = part.wrapping_add(self.header);
        Some(start..start.wrapping_add(memory.short(part, self.code_size)?))
    }

    /// Where the names of the class and of the method are, in modified UTF-8.
    pub(crate) fn names(&self, memory: &impl Read, method: usize) -> Option<[Range<usize>; 2]> {
        let part = memory.word(method, self.constant_part)?;
        let pool = memory.word(part, self.pool)?;
        let class = memory.word(memory.word(pool, self.holder)?, self.class_name)?;
        let name = self.constant(memory, pool, memory.short(part, self.name_index)?)?;
        Some([self.symbol(memory, class)?, self.symbol(memory, name)?])
    }

    /// Where the name of the class's source file is, in modified UTF-8. `None` too if it has none.
    pub(crate) fn source_file(&self, memory: &impl Read, method: usize) -> Option<Range<usize>> {
        let pool = memory.word(memory.word(method, self.constant_part)?, self.pool)?;
        let (owner, pool) = match self.class_pool {
            None => (pool, pool),
            // After a redefinition, the index is not one into an old method's pool.
            Some(field) => {
                let class = memory.word(pool, self.holder)?;
                (class, memory.word(class, field)?)
            }
        };
        let index = memory.short(owner, self.source_index).filter(|&index| index != 0)?;
        self.symbol(memory, self.constant(memory, pool, index)?)
    }

    fn constant(&self, memory: &impl Read, pool: usize, index: usize) -> Option<usize> {
        memory.word(words(pool, index as isize), self.pool_header)
    }

    fn symbol(&self, memory: &impl Read, symbol: usize) -> Option<Range<usize>> {
        let start = symbol.wrapping_add(self.text);
        Some(start..start.wrapping_add(memory.short(symbol, self.text_length)?))
    }

    /// Whether this is the native method below a virtual thread's first frame.
    #[cold]
    pub(crate) fn enters_virtual_thread(&self, memory: &impl Read, method: usize) -> Option<bool> {
        const NAMES: (&[u8; 28], &[u8; 12]) = (b"jdk/internal/vm/Continuation", b"enterSpecial");
        let [class, name] = self.names(memory, method)?;
        Some(
            (class.len(), name.len()) == (NAMES.0.len(), NAMES.1.len())
                && (&memory.bytes(class.start)?, &memory.bytes(name.start)?) == NAMES,
        )
    }

    /// The line of a bytecode index. The table follows the bytecode, as steps in index and line.
    pub(crate) fn line(&self, memory: &impl Read, method: usize, index: u32) -> Option<u32> {
        if memory.byte(memory.word(method, self.constant_part)?, self.flags)? & HAS_LINES == 0 {
            return None;
        }
        let at = self.bytecode(memory, method)?.end;
        let mut table = Numbers { memory, at, excess: self.excess };
        let (mut start, mut line, mut best) = (0u32, 0u32, None);
        for _ in 0..MOST_LINES {
            let (forward, down) = match table.byte()? {
                0 => break,
                0xff => (table.signed()?, table.signed()?),
                both => (i32::from(both >> 3), i32::from(both & 7)),
            };
            (start, line) = (start.wrapping_add_signed(forward), line.wrapping_add_signed(down));
            if start <= index && best.is_none_or(|(known, _)| known <= start) {
                best = Some((start, line));
            }
        }
        best.map(|(_, line)| line)
    }
}
