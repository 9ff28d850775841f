//! Finding the piece of code that holds an address.

use super::Read;

/// In a code heap's map of segments, this marks a free one. Zero marks the start of a block, and any
/// other value says how many segments to step back towards it.
const FREE_SEGMENT: u8 = 0xff;

/// Reserved memory, of which a first part is committed. That part never shrinks.
pub(crate) struct Space {
    pub(crate) start: usize,
    pub(crate) reserved_end: usize,
    /// The address of the word that says where the committed part ends.
    pub(crate) end_field: usize,
}

pub(crate) struct CodeHeap {
    pub(crate) code: Space,
    pub(crate) map: Space,
    pub(super) segment_bits: u32,
}

pub(crate) struct CodeCache {
    pub(crate) heaps: Box<[CodeHeap]>,
    /// Where a block says that it is in use, where its blob begins, and where that gives its size.
    pub(super) used: usize,
    pub(super) blob: usize,
    pub(super) size: usize,
}

impl CodeCache {
    #[inline(always)]
    fn heap(&self, address: usize) -> Option<&CodeHeap> {
        self.heaps.iter().find(|heap| (heap.code.start..heap.code.reserved_end).contains(&address))
    }

    pub(crate) fn contains(&self, address: usize) -> bool {
        self.heap(address).is_some()
    }

    /// The start and the end of the blob that holds `address`.
    #[inline(always)]
    pub(crate) fn blob(&self, memory: &impl Read, address: usize) -> Option<(usize, usize)> {
        let CodeHeap { code, map, segment_bits } = self.heap(address)?;
        let mut segment = address.wrapping_sub(code.start).wrapping_shr(*segment_bits);
        // The two grow one after the other.
        if address >= memory.word(code.end_field, 0)?
            || map.start.wrapping_add(segment) >= memory.word(map.end_field, 0)?
        {
            return None;
        }
        loop {
            match memory.byte(map.start, segment)? {
                0 => break,
                FREE_SEGMENT => return None,
                step => segment = segment.checked_sub(step.into())?,
            }
        }
        let block = code.start.wrapping_add(segment.wrapping_shl(*segment_bits));
        let start = block.wrapping_add(self.blob);
        let end = start.wrapping_add_signed(memory.int(start, self.size)?);
        (memory.byte(block, self.used)? != 0 && (start..end).contains(&address))
            .then_some((start, end))
    }
}
