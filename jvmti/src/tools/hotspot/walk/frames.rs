//! From a frame to its caller.

use std::ops::Range;

use super::layout::IS_ARM;
use super::{Layout, Read, WORD, words};

/// Slots of an interpreted frame, from its frame pointer. That of the bytecode is in the layout.
pub(super) const CALLERS_SP: isize = -1;
pub(super) const METHOD: isize = -3;
/// The slot of the frame through which C++ has called Java that leads to the Java frames before it.
const CALL_WRAPPER: isize = if IS_ARM { -8 } else { -6 };

#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub(crate) pc: usize,
    pub(crate) sp: usize,
    pub(crate) fp: usize,
}

impl Registers {
    /// Code on arm64 may sign its return addresses, in their highest bits.
    #[inline(always)]
    pub(crate) fn unsigned(self) -> Self {
        if IS_ARM { Self { pc: self.pc & (usize::MAX >> 16), ..self } } else { self }
    }
}

/// A Java frame, as addresses that nothing has followed yet.
#[derive(Clone, Copy)]
pub(crate) enum Frame {
    Interpreted {
        method: usize,
        bytecode: usize,
    },
    /// It stands for several methods if some were inlined. `offset` counts from the start of the code.
    Compiled {
        nmethod: usize,
        offset: usize,
    },
}

/// Why a walk ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    /// At the thread's first frame.
    Bottom,
    /// The visitor had enough.
    Stopped,
    /// At a stub whose frame has no known size. Beyond it lie frames that a virtual thread has left
    /// in the heap, or the C code that made a foreign-function upcall.
    Stub,
    Lost,
}

impl Layout {
    /// The addresses that a `JavaThread`'s stack takes.
    #[inline(always)]
    pub(crate) fn stack(&self, memory: &impl Read, thread: usize) -> Option<Range<usize>> {
        let end = memory.word(thread, self.thread.stack_base)?;
        Some(end.checked_sub(memory.word(thread, self.thread.stack_size)?)?..end)
    }

    /// Where Java was left, from the record that HotSpot calls an anchor. `sp` is zero if it was not.
    #[inline(always)]
    pub(crate) fn anchor(&self, memory: &impl Read, anchor: usize) -> Option<Registers> {
        let ([pc, sp, fp], field) = (self.anchor, |offset| memory.word(anchor, offset));
        Some(Registers { pc: field(pc)?, sp: field(sp)?, fp: field(fp)? })
    }

    /// Walks outwards from `at`, while `visit` returns true. A `pc` of zero is looked for below `sp`.
    #[inline(always)]
    pub(crate) fn walk(
        &self,
        memory: &impl Read,
        stack: &Range<usize>,
        mut at: Registers,
        mut visit: impl FnMut(Frame) -> bool,
    ) -> End {
        let mut floor = stack.start.wrapping_add(WORD);
        loop {
            if !(floor..stack.end).contains(&at.sp) || at.sp % WORD != 0 {
                return End::Lost;
            }
            floor = at.sp.wrapping_add(1);
            match self.step(memory, stack.end, at, &mut visit) {
                Some(Ok(caller)) => at = caller,
                Some(Err(end)) => return end,
                None => return End::Lost,
            }
        }
    }

    /// Reads the stack only between the word below `sp` and `top`.
    #[inline(always)]
    pub(super) fn step(
        &self,
        memory: &impl Read,
        top: usize,
        at: Registers,
        visit: &mut impl FnMut(Frame) -> bool,
    ) -> Option<Result<Registers, End>> {
        let pc = if at.pc == 0 { memory.slot(at.sp, -1)? } else { at.pc };
        let Registers { pc, sp, fp } = Registers { pc, ..at }.unsigned();
        let inside = |address: usize| (sp..top).contains(&address).then_some(address);
        let slot = |base, index| memory.word(inside(words(base, index))? & !(WORD - 1), 0);

        if self.interpreter.contains(&pc) {
            // On arm64 a frame is built in the room that an interpreted caller has above its `sp`.
            let least = if IS_ARM { words(fp, 2) } else { 0 };
            let sp = slot(fp, CALLERS_SP)?.max(least);
            let caller = Registers { pc: slot(fp, 1)?, sp, fp: slot(fp, 0)? };
            let (method, bytecode) = (slot(fp, METHOD)?, slot(fp, self.bytecode_slot)?);
            let goes_on = visit(Frame::Interpreted { method, bytecode });
            return Some(if goes_on { Ok(caller) } else { Err(End::Stopped) });
        }
        if pc == self.call_stub_return {
            let anchor = inside(slot(fp, CALL_WRAPPER)?)?.wrapping_add(self.wrapper_anchor);
            inside(words(inside(anchor)?, 3))?;
            let caller = self.anchor(memory, anchor)?;
            return Some(if caller.sp == 0 { Err(End::Bottom) } else { Ok(caller) });
        }

        let (blob, _) = self.code.blob(memory, pc)?;
        let size @ 1.. = memory.int(blob, self.blob.frame_size)? else {
            return Some(Err(End::Stub));
        };
        if self.is_nmethod(memory, blob)? {
            // Deoptimisation replaces a return address, and keeps the true one in the frame.
            let pc = match self.is_deopt_handler(memory, blob, pc)? {
                true => slot(sp.wrapping_add_signed(memory.int(blob, self.blob.saved_pc)?), 0)?,
                false => pc,
            };
            let offset = pc.checked_sub(self.blob.code.find(memory, blob)?)?;
            if !visit(Frame::Compiled { nmethod: blob, offset }) {
                return Some(Err(End::Stopped));
            }
        }
        let sp = words(sp, size);
        Some(Ok(Registers { pc: slot(sp, -1)?, sp, fp: slot(sp, -2)? }))
    }

    #[inline(always)]
    pub(crate) fn is_nmethod(&self, memory: &impl Read, blob: usize) -> Option<bool> {
        Some(memory.short(blob, self.blob.header_size)? == self.blob.nmethod_header)
    }

    #[inline(always)]
    pub(crate) fn is_deopt_handler(
        &self,
        memory: &impl Read,
        nmethod: usize,
        pc: usize,
    ) -> Option<bool> {
        let [plain, of_handles] = &self.blob.deopt_handlers;
        Some(pc == plain.find(memory, nmethod)? || pc == of_handles.find(memory, nmethod)?)
    }
}

/// Where a part of a blob begins: a field that points there or near, and one with an offset. Without
/// the first, the offset is from the blob.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(super) pointer: Option<usize>,
    pub(super) offset: Option<usize>,
}

impl Part {
    #[inline(always)]
    pub(crate) fn find(self, memory: &impl Read, blob: usize) -> Option<usize> {
        let base = self.pointer.map_or(Some(blob), |field| memory.word(blob, field))?;
        let offset = self.offset.map_or(Some(0), |field| memory.int(blob, field))?;
        Some(base.wrapping_add_signed(offset))
    }
}
