//! The methods that one compiled frame stands for.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{Layout, Read};

/// Reads HotSpot's compressed numbers: up to five bytes, each worth 64 times the one before, of
/// which the last is below 192.
pub(super) struct Numbers<'m, M> {
    pub(super) memory: &'m M,
    pub(super) at: usize,
    /// What is added to every byte.
    pub(super) excess: u8,
}

impl<M: Read> Numbers<'_, M> {
    #[inline(always)]
    pub(super) fn byte(&mut self) -> Option<u8> {
        self.at = self.at.wrapping_add(1);
        self.memory.byte(self.at.wrapping_sub(1), 0)
    }

    #[inline(always)]
    pub(super) fn unsigned(&mut self) -> Option<u32> {
        let (mut sum, mut shift) = (0u32, 0);
        loop {
            let byte = self.byte()?;
            sum = sum.wrapping_add(u32::from(byte.wrapping_sub(self.excess)) << shift);
            if byte < 192 || shift == 24 {
                return Some(sum);
            }
            shift += 6;
        }
    }

    /// The lowest bit is the sign.
    pub(super) fn signed(&mut self) -> Option<i32> {
        self.unsigned().map(|bits| (bits >> 1) as i32 ^ -((bits & 1) as i32))
    }
}

/// A record of a place in compiled code: its offset there, and that of its innermost scope.
const RECORD: usize = 16;

/// The number of the record that was last found for a place. It is only a guess, which the record
/// confirms, so nothing has to be removed when code is freed.
static HINTS: [AtomicU16; 1 << 16] = [const { AtomicU16::new(0) }; 1 << 16];

impl Layout {
    /// The offset and the innermost scope of the first place at or after `offset` that the compiler
    /// has described. The wrapper of a native method has none.
    #[inline(always)]
    pub(crate) fn place(
        &self,
        memory: &impl Read,
        nmethod: usize,
        offset: usize,
    ) -> Option<Option<(usize, usize)>> {
        let [first, end] = &self.blob.places;
        let first = first.find(memory, nmethod)?;
        let count = end.find(memory, nmethod)?.checked_sub(first)? / RECORD;
        if count == 0 {
            return Some(None);
        }
        let field = |index: usize, field| memory.int(first.wrapping_add(index * RECORD), field);
        let hint = &HINTS[nmethod.wrapping_add(offset) % HINTS.len()];
        let mut index = usize::from(hint.load(Relaxed));
        if index >= count || field(index, 0)? != offset as isize {
            // The first record is before all code and the last after it. So the one sought follows
            // `before`, by at most `span`.
            let (mut before, mut span) = (0, count - 1);
            while span > 1 {
                let middle = before + span / 2;
                before = if field(middle, 0)? < offset as isize { middle } else { before };
                span -= span / 2;
            }
            index = before + span;
            hint.store(index as u16, Relaxed);
        }
        Some(Some((field(index, 0)? as usize, field(index, 4)? as usize)))
    }

    /// Gives `visit` the method and bytecode index of `scope` and of each that it was inlined in,
    /// until that returns `None`.
    #[inline(always)]
    pub(crate) fn scopes(
        &self,
        memory: &impl Read,
        nmethod: usize,
        mut scope: usize,
        mut visit: impl FnMut(usize, u32) -> Option<()>,
    ) -> Option<()> {
        let scopes = self.blob.scopes.find(memory, nmethod)?;
        let before = self.blob.before_metadata.map_or(Some(0), |it| memory.short(nmethod, it))?;
        let methods = self.blob.metadata.find(memory, nmethod)?.wrapping_add(before);
        while scope != 0 {
            let (at, excess) = (scopes.wrapping_add(scope), self.methods.excess);
            let mut numbers = Numbers { memory, at, excess };
            let (caller, method, index) =
                (numbers.unsigned()?, numbers.unsigned()?, numbers.unsigned()?);
            // Both count from one. An index of zero is the method's entry.
            visit(memory.slot(methods, method.checked_sub(1)? as isize)?, index.saturating_sub(1))?;
            // A caller's scope is written before its callee's.
            scope = Some(caller as usize).filter(|&caller| caller < scope)?;
        }
        Some(())
    }
}
