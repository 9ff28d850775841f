//! Finds the first whole frame of a thread that was stopped at any instruction.
//!
//! Each guess is walked, and counts only if that reaches the end of the stack. This runs in the
//! signal handler and on garbage, under the same rules as the walker. Each processor has a file for
//! its registers, and for the instructions with which frames are built and removed.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod processor;

use std::ops::Range;

pub(super) use processor::Cpu;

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
        let (layout, Registers { pc, sp, .. }) = (self.process.layout, cpu.at);
        let found = match layout.code.blob(self.memory, pc) {
            _ if layout.interpreter.contains(&pc) => self.in_interpreter(cpu),
            Some((blob, _)) => self.in_blob(blob, cpu),
            None => None,
        };
        found
            .or_else(|| self.without_frame(cpu))
            .or_else(|| self.behind_signal(sp, signals))
            .or_else(|| self.through_native_frames(cpu.at, signals))
            .or_else(|| self.search(cpu.at))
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

    /// What lies below `sp` may be left from an interpreted frame that has gone.
    fn is_interpreted_above(&self, sp: usize, fp: usize) -> bool {
        fp >= words(sp, self.fixed_words()) && self.is_interpreted(fp)
    }

    /// Follows the frame pointers of stubs and of C code.
    fn through_native_frames(&self, at: Registers, signals: usize) -> Option<Quality> {
        let Registers { mut sp, mut fp, .. } = at;
        for _ in 0..MOST_NATIVE_FRAMES {
            // Compiled code leaves `fp` as it found it, so this frame may be far from the top.
            if self.is_interpreted_above(sp, fp) {
                break;
            }
            let next = self.memory.slot(fp, 0)?;
            let found = self.behind_signal(words(fp, 1), signals).or_else(|| self.caller_of(fp));
            if found.is_some() || next <= fp {
                return found;
            }
            (sp, fp) = (fp, next);
        }
        None
    }

    /// Goes on with what another signal interrupted, if `address` is where its handler returns through.
    fn behind_signal(&self, address: usize, signals: usize) -> Option<Quality> {
        let cpu = Cpu::interrupted(self.memory, address, self.process.restorer)?;
        self.guess(cpu, signals.checked_sub(1)?)
    }

    fn search(&self, Registers { sp, fp, .. }: Registers) -> Option<Quality> {
        let found = (1..SEARCHED).map(|index| words(sp, index)).find_map(|address| {
            let pushed = || self.return_through(None, address, self.memory.slot(address, -1)?);
            self.return_through(None, address, fp).or_else(pushed)
        });
        found.map(approximate)
    }

    /// Takes the word at `address` for a return address.
    fn return_through(&self, top: Option<Frame>, address: usize, fp: usize) -> Option<Quality> {
        let pc = self.memory.word(address, 0)?;
        self.return_to(top, Registers { pc, sp: words(address, 1), fp })
    }

    fn return_to(&self, top: Option<Frame>, at: Registers) -> Option<Quality> {
        let (layout, memory, at) = (self.process.layout, self.memory, at.unsigned());
        let is_return = if layout.interpreter.contains(&at.pc) {
            self.is_interpreted(at.fp)
        } else {
            let (blob, _) = layout.code.blob(memory, at.pc)?;
            processor::follows_call(memory, at.pc)?
                || (layout.is_nmethod(memory, blob)? && layout.is_deopt_handler(memory, blob, at.pc)?)
                // A virtual thread's oldest frame on the stack returns to a stub that it did not come from.
                || (top.is_some() && memory.int(blob, layout.blob.frame_size)? == 0)
        };
        is_return.then(|| self.walk(top, at))?
    }
}

/// The quality of a stack that was found by searching.
fn approximate(quality: Quality) -> Quality {
    if quality == Quality::Whole { Quality::Approximate } else { quality }
}
