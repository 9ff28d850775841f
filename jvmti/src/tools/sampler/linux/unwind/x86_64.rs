//! The registers of x86-64, and how HotSpot builds and removes frames there.

use super::Unwinder;
use crate::hotspot::walk::{Frame, Read, Registers, WORD, words};
use crate::sampler::Quality;

/// Where a `ucontext_t` has its registers.
const REGISTERS: usize = std::mem::offset_of!(libc::ucontext_t, uc_mcontext.gregs);

const PUSH_RBP: u8 = 0x55;
const POP_RBP: u8 = 0x5d;
const MOV_RBP_RSP: [u8; 3] = [0x48, 0x8b, 0xec];
const RET: u8 = 0xc3;
/// The third bytes of `sub rsp, n` and `add rsp, n`.
const SUB: u8 = 0xec;
const ADD: u8 = 0xc4;

#[derive(Clone, Copy)]
pub(in crate::tools::sampler) struct Cpu {
    pub(in crate::tools::sampler) at: Registers,
    /// As the interpreter enters a method, these have the return address and the caller's `sp`.
    /// Otherwise it keeps its place in the bytecode in `r13`.
    rax: usize,
    r13: usize,
}

impl Cpu {
    pub(in crate::tools::sampler) fn of(context: &libc::ucontext_t) -> Option<Self> {
        Self::from(|index| context.uc_mcontext.gregs.get(index).map(|&it| it as usize))
    }

    /// Where the interpreter is in the bytecode, if it is running.
    pub(in crate::tools::sampler) fn bytecode(&self) -> usize {
        self.r13
    }

    /// The link register, on a processor that has one.
    pub(in crate::tools::sampler) fn link(&self) -> usize {
        0
    }

    /// The registers that follow `address`, if that holds the return address of a signal handler.
    pub(super) fn interrupted(memory: &impl Read, address: usize, restorer: usize) -> Option<Self> {
        memory.word(address, 0).filter(|&pc| pc == restorer)?;
        let registers = words(address, 1).wrapping_add(REGISTERS);
        Self::from(|index| memory.slot(registers, index as isize))
    }

    fn from(register: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let names = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RAX, libc::REG_R13];
        let [pc, sp, fp, rax, r13] = names.map(|name| register(name as usize));
        Some(Self { at: Registers { pc: pc?, sp: sp?, fp: fp? }, rax: rax?, r13: r13? })
    }
}

pub(super) fn follows_call(memory: &impl Read, pc: usize) -> Option<bool> {
    Some(matches!(memory.bytes::<5>(pc.wrapping_sub(5))?, [0xe8, ..] | [.., 0xff, 0xd0..=0xd7]))
}

impl Unwinder<'_> {
    /// In code that has pushed nothing.
    pub(super) fn without_frame(&self, cpu: Cpu) -> Option<Quality> {
        self.return_through(None, cpu.at.sp, cpu.at.fp)
    }

    /// Goes on from the frame of a stub or of C code.
    pub(super) fn caller_of(&self, fp: usize) -> Option<Quality> {
        // The stub that checks a compiled method at its entry pushes -1 before it builds its frame.
        let index = if self.memory.slot(fp, 1)? == usize::MAX { 2 } else { 1 };
        self.return_through(None, words(fp, index), self.memory.slot(fp, 0)?)
    }

    pub(super) fn in_interpreter(&self, cpu: Cpu) -> Option<Quality> {
        let Registers { sp, fp, .. } = cpu.at;
        // A frame is pushed word by word, and the first two give its caller.
        let is_begun = fp >= sp && fp.wrapping_sub(sp) < self.fixed_words() as usize * WORD;
        if is_begun {
            let sp = if fp == sp { cpu.r13 } else { self.memory.slot(fp, -1)? };
            let (pc, fp) = (self.memory.slot(fp, 1)?, self.memory.slot(fp, 0)?);
            return self.return_to(None, Registers { pc, sp, fp });
        }
        self.entering(cpu).or_else(|| self.is_interpreted(fp).then(|| self.walk(None, cpu.at))?)
    }

    /// On the way into an interpreted method, before it has a frame.
    fn entering(&self, Cpu { at, rax, r13 }: Cpu) -> Option<Quality> {
        let pcs = [self.memory.slot(at.sp, 0), Some(rax), self.memory.slot(at.sp, 1)];
        let mut pcs = pcs.into_iter().flatten().filter(|_| (at.sp..self.stack.end).contains(&r13));
        pcs.find_map(|pc| self.return_to(None, Registers { pc, sp: r13, fp: at.fp }))
    }

    pub(super) fn in_blob(&self, blob: usize, cpu: Cpu) -> Option<Quality> {
        let (layout, memory, Registers { pc, sp, fp }) = (self.process.layout, self.memory, cpu.at);
        let size @ 2.. = memory.int(blob, layout.blob.frame_size)? else {
            // An adapter between compiled and interpreted code, perhaps.
            let is_adapter = memory.int(blob, layout.blob.frame_size)? == 0;
            return is_adapter
                .then(|| self.return_through(None, sp, fp).or_else(|| self.entering(cpu)))?;
        };
        let code = layout.blob.code.find(memory, blob)?;
        let (offset, bytes) = (pc.checked_sub(code)?, size.wrapping_mul(WORD as isize));
        let complete = memory.short(blob, layout.blob.frame_complete)? as i16 as isize;
        let is_nmethod = layout.is_nmethod(memory, blob)?;
        // A record describes the code that ends at its offset.
        let top = |offset| is_nmethod.then_some(Frame::Compiled { nmethod: blob, offset });
        let whole = |top| {
            let end = words(sp, size);
            self.return_through(top, words(end, -1), memory.slot(end, -2)?)
        };
        let after_push = |top| self.return_through(top, words(sp, 1), memory.slot(sp, 0)?);
        let bare = |top| self.return_through(top, sp, fp);

        if (offset as isize) < complete {
            // Either `push rbp; sub rsp, n`, or one larger `sub` and then a store of `rbp`.
            let ends = || (0..offset.min(64)).map(|back| pc.wrapping_sub(back));
            let has_made_room = |room| ends().any(|end| self.moves_sp(end, SUB, room));
            let pushed = if memory.bytes(pc.wrapping_sub(3))? == MOV_RBP_RSP { 4 } else { 1 };
            return if has_made_room(bytes.wrapping_sub(16)) {
                whole(top(0))
            } else if has_made_room(bytes.wrapping_sub(8)) {
                self.return_through(top(0), words(sp, size - 1), fp)
            } else if memory.byte(pc.wrapping_sub(pushed), 0)? == PUSH_RBP {
                after_push(top(0))
            } else {
                bare(top(0))
            };
        }
        // The way out is `add rsp, n; pop rbp`, a safepoint poll, and `ret`.
        let top = top(offset.wrapping_add(1));
        let pops = |at: usize| {
            memory.byte(at, 0) == Some(POP_RBP) && self.moves_sp(at, ADD, bytes.wrapping_sub(16))
        };
        let before = (1..offset.min(24)).map(|back| pc.wrapping_sub(back));
        let has_popped = memory.byte(pc, 0)? == RET
            || before.take_while(|&at| memory.byte(at, 0) != Some(RET)).any(pops);
        if pops(pc) {
            after_push(top)
        } else if has_popped {
            bare(top).or_else(|| whole(top))
        } else {
            whole(top).or_else(|| bare(top)).or_else(|| after_push(top))
        }
    }

    /// Whether the instruction that ends at `end` adds `amount` to `rsp`, or subtracts it.
    fn moves_sp(&self, end: usize, operation: u8, amount: isize) -> bool {
        let [a, b, c, d] = (amount as i32).to_le_bytes();
        self.memory.bytes(end.wrapping_sub(7)) == Some([0x48, 0x81, operation, a, b, c, d])
            || (amount < 128
                && self.memory.bytes(end.wrapping_sub(4)) == Some([0x48, 0x83, operation, a]))
    }
}
