//! Finds the first whole frame of a thread that was stopped at any instruction.
//!
//! Each guess is walked, and counts only if that reaches the end of the stack. This runs in the
//! signal handler and on garbage, under the same rules as the walker.

use std::ops::Range;

use super::handler::Process;
use super::reach::Mapped;
use super::ring::Slot;
use crate::hotspot::walk::{Frame, Read, Registers, WORD, words};
use crate::sampler::Quality;

/// How many words above `sp` are searched for a return address, when all else has failed.
const SEARCHED: isize = 32;
/// How many frames of C code, and how many signal handlers, are followed back to Java.
const MOST_NATIVE_FRAMES: usize = 128;
const MOST_SIGNALS: usize = 3;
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
pub(super) struct Cpu {
    pub(super) at: Registers,
    /// As the interpreter enters a method, these have the return address and the caller's `sp`.
    /// Otherwise it keeps its place in the bytecode in `r13`.
    rax: usize,
    r13: usize,
}

impl Cpu {
    pub(super) fn of(context: &libc::ucontext_t) -> Option<Self> {
        Self::from(|index| context.uc_mcontext.gregs.get(index).map(|&it| it as usize))
    }

    /// Where the interpreter is in the bytecode, if it is running.
    pub(super) fn bytecode(&self) -> usize {
        self.r13
    }

    /// The link register, on a processor that has one.
    pub(super) fn link(&self) -> usize {
        0
    }

    fn from(register: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let names = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RAX, libc::REG_R13];
        let [pc, sp, fp, rax, r13] = names.map(|name| register(name as usize));
        Some(Self { at: Registers { pc: pc?, sp: sp?, fp: fp? }, rax: rax?, r13: r13? })
    }
}

pub(super) struct Unwinder<'u> {
    pub(super) process: &'u Process,
    pub(super) memory: &'u Mapped<'u>,
    pub(super) stack: Range<usize>,
    pub(super) slot: &'u Slot,
}

impl Unwinder<'_> {
    /// Leaves the frames in the slot.
    pub(super) fn run(&self, thread: usize, cpu: Cpu) -> Quality {
        let (layout, fields) = (self.process.layout, &self.process.layout.thread);
        let anchor = layout.anchor(self.memory, thread.wrapping_add(fields.anchor));
        let anchor = anchor.filter(|anchor| anchor.sp != 0);
        // The lowest bit marks a change of state.
        let state = self.memory.int(thread, fields.state).map(|state| state & !1);
        if anchor.is_none()
            && state != Some(self.process.in_java)
            && !layout.code.contains(cpu.at.pc)
        {
            return Quality::NoJava;
        }
        let found = anchor.and_then(|at| self.walk(None, at));
        found.or_else(|| self.guess(cpu, MOST_SIGNALS)).unwrap_or_else(|| {
            self.slot.clear();
            Quality::Unwalkable
        })
    }

    fn guess(&self, cpu: Cpu, signals: usize) -> Option<Quality> {
        let (layout, Registers { pc, sp, fp }) = (self.process.layout, cpu.at);
        let found = match layout.code.blob(self.memory, pc) {
            _ if layout.interpreter.contains(&pc) => self.in_interpreter(cpu),
            Some((blob, _)) => self.in_blob(blob, cpu),
            None => None,
        };
        found
            .or_else(|| self.return_through(None, sp, fp))
            .or_else(|| self.behind_signal(sp, signals))
            .or_else(|| self.through_native_frames(fp, signals))
            .or_else(|| self.search(cpu.at))
    }

    fn in_interpreter(&self, cpu: Cpu) -> Option<Quality> {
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

    fn fixed_words(&self) -> isize {
        1 - self.process.layout.bytecode_slot
    }

    /// The last fixed slot of an interpreted frame says where its monitors end: by an address a
    /// little below, or on newer JDKs by a slot's number.
    fn is_interpreted(&self, fp: usize) -> bool {
        let last = words(fp, -self.fixed_words());
        self.memory.word(last, 0).is_some_and(|end| {
            [end, words(fp, end as isize)].into_iter().any(|end| {
                let size = last.wrapping_sub(end);
                size < 1 << 12 && size % (2 * WORD) == 0
            })
        })
    }

    fn in_blob(&self, blob: usize, cpu: Cpu) -> Option<Quality> {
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

    /// Follows the frame pointers of stubs and of C code.
    fn through_native_frames(&self, mut fp: usize, signals: usize) -> Option<Quality> {
        for _ in 0..MOST_NATIVE_FRAMES {
            // Compiled code leaves `rbp` as it found it, so this frame may be far from the top.
            if self.is_interpreted(fp) {
                break;
            }
            let (address, next) = (words(fp, 1), self.memory.slot(fp, 0)?);
            let found = self.return_through(None, address, next);
            let found = found.or_else(|| self.behind_signal(address, signals));
            if found.is_some() || next <= fp {
                return found;
            }
            fp = next;
        }
        None
    }

    /// If `address` holds the return address of another signal's handler, the registers of what
    /// that interrupted follow it.
    fn behind_signal(&self, address: usize, signals: usize) -> Option<Quality> {
        self.memory.word(address, 0).filter(|&pc| pc == self.process.restorer)?;
        let registers = words(address, 1).wrapping_add(REGISTERS);
        let cpu = Cpu::from(|index| self.memory.slot(registers, index as isize))?;
        self.guess(cpu, signals.checked_sub(1)?)
    }

    fn search(&self, Registers { sp, fp, .. }: Registers) -> Option<Quality> {
        let quality = (1..SEARCHED).map(|index| words(sp, index)).find_map(|address| {
            let pushed = || self.return_through(None, address, self.memory.slot(address, -1)?);
            self.return_through(None, address, fp).or_else(pushed)
        })?;
        Some(if quality == Quality::Whole { Quality::Approximate } else { quality })
    }

    /// Takes the word at `address` for a return address.
    fn return_through(&self, top: Option<Frame>, address: usize, fp: usize) -> Option<Quality> {
        let pc = self.memory.word(address, 0)?;
        self.return_to(top, Registers { pc, sp: words(address, 1), fp })
    }

    fn return_to(&self, top: Option<Frame>, at: Registers) -> Option<Quality> {
        let (layout, memory) = (self.process.layout, self.memory);
        let is_return = if layout.interpreter.contains(&at.pc) {
            self.is_interpreted(at.fp)
        } else {
            let (blob, _) = layout.code.blob(memory, at.pc)?;
            matches!(memory.bytes::<5>(at.pc.wrapping_sub(5))?, [0xe8, ..] | [.., 0xff, 0xd0..=0xd7])
                || (layout.is_nmethod(memory, blob)? && layout.is_deopt_handler(memory, blob, at.pc)?)
                // A virtual thread's oldest frame on the stack returns to a stub that it did not come from.
                || (top.is_some() && memory.int(blob, layout.blob.frame_size)? == 0)
        };
        is_return.then(|| self.walk(top, at))?
    }
}
