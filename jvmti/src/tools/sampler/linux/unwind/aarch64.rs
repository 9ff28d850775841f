//! The registers of arm64, and how HotSpot builds and removes frames there.
//!
//! A call leaves its return address in the link register. The callee stores that and the frame pointer
//! as a pair, called its record, and loads both again before it returns.

use std::mem::offset_of;

use libc::ucontext_t;

use super::{SEARCHED, Unwinder};
use crate::ffi::call::jdk;
use crate::hotspot::walk::{Frame, Read, Registers, words};
use crate::sampler::Quality;

/// The numbers of registers. A signal's context has `sp` and `pc` after the general ones.
const BYTECODE: usize = 22;
const FP: usize = 29;
const LINK: usize = 30;
const SP: usize = 31;
const PC: usize = 32;

const INSTRUCTION: usize = 4;
/// How many instructions of a prologue or an epilogue are looked at.
const NEARBY: usize = 24;

#[derive(Clone, Copy)]
pub(in crate::tools::sampler) struct Cpu {
    pub(in crate::tools::sampler) at: Registers,
    link: usize,
    bytecode: usize,
    /// This holds only as the interpreter enters a method.
    callers_sp: usize,
}

impl Cpu {
    pub(in crate::tools::sampler) fn of(context: &ucontext_t) -> Option<Self> {
        let context = &context.uc_mcontext;
        Self::from(|number| match number {
            SP => Some(context.sp as usize),
            PC => Some(context.pc as usize),
            _ => context.regs.get(number).map(|&it| it as usize),
        })
    }

    /// Where the interpreter is in the bytecode, if it is running.
    pub(in crate::tools::sampler) fn bytecode(&self) -> usize {
        self.bytecode
    }

    /// The link register, on a processor that has one.
    pub(in crate::tools::sampler) fn link(&self) -> usize {
        self.link
    }

    /// The kernel gives a signal handler a record with the interrupted code's two registers, right
    /// after the context that has them all. So that is known by its contents, if `address` is in it.
    pub(super) fn interrupted(memory: &impl Read, address: usize, _: usize) -> Option<Self> {
        let record = words(address, -1);
        let context = record.wrapping_sub(size_of::<ucontext_t>());
        let registers = context.wrapping_add(offset_of!(ucontext_t, uc_mcontext.regs));
        let cpu = Self::from(|number| memory.slot(registers, number as isize))?;
        let is_copy = (cpu.at.fp, cpu.link) == (memory.slot(record, 0)?, memory.slot(record, 1)?);
        (is_copy && cpu.at.sp == words(record, 2)).then_some(cpu)
    }

    fn from(register: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        Some(Self {
            at: Registers { pc: register(PC)?, sp: register(SP)?, fp: register(FP)? },
            link: register(LINK)?,
            bytecode: register(BYTECODE)?,
            callers_sp: register(if jdk() <= 17 { 13 } else { 19 })?,
        })
    }

    /// Where it would return to with this `sp`.
    fn caller(&self, sp: usize) -> Registers {
        Registers { pc: self.link, sp, fp: self.at.fp }.unsigned()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Instruction {
    /// `bl` and `blr`.
    Call,
    /// `b`, `br` and `ret`, after which unrelated code begins.
    Jump,
    /// `stp` and `ldp` of a record at an offset from `sp`.
    StoreRecord,
    LoadRecord,
    /// The forms of those two that move `sp`.
    PushRecord,
    PopRecord,
    /// `sub sp, sp`, with a number or a register.
    MakeRoom,
    /// `add sp, sp, 16`, or the `ldp` of other registers that does the same.
    DropPair,
    Other,
}

use Instruction::*;

fn instruction(memory: &impl Read, address: usize) -> Option<Instruction> {
    let bits = u32::from_le_bytes(memory.bytes(address)?);
    let is = |mask: u32, value: u32| bits & mask == value;
    Some(match bits {
        0xa9bf_7bfd => PushRecord,
        0xa8c1_7bfd => PopRecord,
        _ if is(0xffc0_7fff, 0xa900_7bfd) => StoreRecord,
        _ if is(0xffc0_7fff, 0xa940_7bfd) => LoadRecord,
        _ if is(0xfc00_0000, 0x9400_0000) || is(0xffff_fc1f, 0xd63f_0000) => Call,
        _ if is(0xfc00_0000, 0x1400_0000) || is(0xffbf_fc1f, 0xd61f_0000) => Jump,
        _ if is(0xff80_03ff, 0xd100_03ff) || is(0xffe0_03ff, 0xcb20_03ff) => MakeRoom,
        _ if bits == 0x9100_43ff || is(0xffff_83e0, 0xa8c1_03e0) => DropPair,
        _ => Other,
    })
}

pub(super) fn follows_call(memory: &impl Read, pc: usize) -> Option<bool> {
    Some(instruction(memory, pc.wrapping_sub(INSTRUCTION))? == Call)
}

impl Unwinder<'_> {
    /// In a stub or in C code that has called nothing.
    pub(super) fn without_frame(&self, cpu: Cpu) -> Option<Quality> {
        match self.has_native_record(cpu) {
            true => self.caller_of(cpu.at.fp),
            false => self.return_above(cpu.caller(cpu.at.sp)),
        }
    }

    /// Goes on from the record of a stub or of C code.
    pub(super) fn caller_of(&self, record: usize) -> Option<Quality> {
        let (fp, pc) = (self.memory.slot(record, 0)?, self.memory.slot(record, 1)?);
        self.return_above(Registers { pc, sp: words(record, 2), fp }.unsigned())
    }

    /// C code keeps its variables above its record, so `sp` is only the least that the caller's can be.
    fn return_above(&self, at: Registers) -> Option<Quality> {
        let layout = self.process.layout;
        let (blob, _) = layout.code.blob(self.memory, at.pc)?;
        // Only a frame with a size is found by `sp`.
        if self.memory.int(blob, layout.blob.frame_size)? <= 0 {
            return self.return_to(None, at);
        }
        // Compiled code pushes a pair before some calls of C code.
        let pushed = isize::from(instruction(self.memory, at.pc)? == DropPair);
        let with = |pairs: isize| {
            self.return_to(None, Registers { sp: words(at.sp, 2 * (pushed + pairs)), ..at })
        };
        with(0).or_else(|| (1..SEARCHED).find_map(with).map(super::approximate))
    }

    /// Whether `fp` is at a record that has the link register.
    fn has_record(&self, cpu: Cpu) -> bool {
        let saved = self.memory.slot(cpu.at.fp, 1).map(|pc| Registers { pc, ..cpu.at }.unsigned());
        cpu.at.fp >= cpu.at.sp && saved.is_some_and(|saved| saved.pc == cpu.caller(0).pc)
    }

    /// Many interpreted frames have the same return address, so theirs says nothing of their callee.
    fn has_native_record(&self, cpu: Cpu) -> bool {
        self.has_record(cpu) && !self.is_interpreted_above(cpu.at.sp, cpu.at.fp)
    }

    pub(super) fn in_interpreter(&self, cpu: Cpu) -> Option<Quality> {
        let Registers { sp, fp, .. } = cpu.at;
        if fp == sp {
            // All of the frame but its record has been removed.
            return self.caller_of(fp);
        }
        // `fp` is set when a frame is all but built. Until then it does for an interpreted caller.
        let is_bare =
            !self.process.layout.interpreter.contains(&cpu.caller(0).pc) && !self.has_record(cpu);
        let bare = || self.entering(cpu).or_else(|| self.return_above(cpu.caller(sp)));
        let found = is_bare.then(bare).flatten();
        found.or_else(|| self.is_interpreted(fp).then(|| self.walk(None, cpu.at))?)
    }

    /// On the way into an interpreted method, before it has a frame.
    fn entering(&self, cpu: Cpu) -> Option<Quality> {
        (cpu.callers_sp >= cpu.at.sp).then(|| self.return_to(None, cpu.caller(cpu.callers_sp)))?
    }

    pub(super) fn in_blob(&self, blob: usize, cpu: Cpu) -> Option<Quality> {
        let (layout, memory, Registers { pc, sp, .. }) = (self.process.layout, self.memory, cpu.at);
        let size = memory.int(blob, layout.blob.frame_size)?;
        let complete = memory.short(blob, layout.blob.frame_complete)? as i16 as isize;
        let is_nmethod = layout.is_nmethod(memory, blob)?;
        let bare = |top, sp| self.return_to(top, cpu.caller(sp));
        if size < 2 || (complete < 0 && !is_nmethod) {
            // An adapter between compiled and interpreted code, perhaps.
            let is_adapter = size == 0 && !self.has_native_record(cpu);
            return is_adapter.then(|| bare(None, sp).or_else(|| self.entering(cpu)))?;
        }
        let offset = pc.checked_sub(layout.blob.code.find(memory, blob)?)?;
        let is_entering = (offset as isize) < complete;
        // A record of the compiler's describes the code that ends at its offset.
        let described = if is_entering { 0 } else { offset.wrapping_add(1) };
        let top = is_nmethod.then_some(Frame::Compiled { nmethod: blob, offset: described });
        let ending = |end| self.return_through(top, words(end, -1), memory.slot(end, -2)?);
        let (whole, only_record) = (|| ending(words(sp, size)), || ending(words(sp, 2)));

        // The latest instruction that has changed the frame on a straight way here, and how far back.
        let latest = (1..=NEARBY.min(offset / INSTRUCTION))
            .map_while(|back| {
                Some((instruction(memory, pc.wrapping_sub(back * INSTRUCTION))?, back))
            })
            .find(|&(it, _)| it != Other && it != DropPair);
        // A small frame is `sub sp; stp`, and then `ldp; add sp`. A large one is `stp` that pushes and
        // `sub sp`, and then `add sp` and `ldp` that pops. A safepoint poll and `ret` follow.
        match (latest, instruction(memory, pc)?) {
            (_, StoreRecord) => bare(top, words(sp, size)),
            (_, PopRecord) | (Some((PushRecord, _)), _) => only_record(),
            (Some((PopRecord, _) | (LoadRecord, 2..)), _) => bare(top, sp),
            (None | Some((Jump, _)), _) if is_entering => bare(top, sp),
            _ => whole().or_else(|| bare(top, sp)).or_else(|| ending(words(sp, size + 2))),
        }
    }
}
