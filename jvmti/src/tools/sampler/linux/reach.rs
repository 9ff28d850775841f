//! What the signal handler may read, and how far a walk gets in it.

use std::ops::Range;

use super::handler::Process;
use super::ring::{Raw, Slot};
use super::unwind::{Cpu, Unwinder};
use crate::hotspot::walk::heap::Chunks;
use crate::hotspot::walk::{End, Frame, Layout, Read, Registers, WORD};
use crate::sampler::Quality;

/// The memory that stays readable whatever the thread was doing: its own record, its stack from the
/// handler's frame up, and the committed parts of the code cache.
pub(super) struct Mapped<'p> {
    layout: &'p Layout,
    thread: Range<usize>,
    stack: Range<usize>,
}

impl<'p> Mapped<'p> {
    /// Only the code cache, which any thread may read.
    pub(super) fn code(layout: &'p Layout) -> Self {
        Self { layout, thread: 0..0, stack: 0..0 }
    }
}

impl Read for Mapped<'_> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        let end = address.checked_add(N)?;
        let is_in = |range: &Range<usize>| range.start <= address && end <= range.end;
        let mut spaces = self.layout.code.heaps.iter().flat_map(|heap| [&heap.code, &heap.map]);
        let is_mapped = is_in(&self.stack)
            || spaces.any(|space| {
                // SAFETY: a code heap's record lasts as long as the process.
                let committed = unsafe { (space.end_field as *const usize).read_volatile() };
                is_in(&(space.start..committed)) || (address == space.end_field && N == WORD)
            })
            || is_in(&self.thread);
        // SAFETY: the bytes are mapped. Others may be changing them, so they are read as volatile.
        is_mapped.then(|| unsafe {
            match address % N {
                0 if N == WORD => {
                    std::mem::transmute_copy(&(address as *const usize).read_volatile())
                }
                _ => (address as *const [u8; N]).read_volatile(),
            }
        })
    }
}

/// `thread` is the current thread's `JavaThread`.
#[inline(never)]
pub(super) fn unwind(process: &Process, thread: usize, cpu: Cpu, slot: &Slot) -> Quality {
    let layout = process.layout;
    let record = thread..thread.wrapping_add(layout.thread.size);
    let mut memory = Mapped { thread: record, ..Mapped::code(layout) };
    let here = (&raw const memory).addr();
    let Some(stack) = layout.stack(&memory, thread) else { return Quality::Unwalkable };
    // On a stack that native code has made, the thread's own is still in use from where it left Java.
    let anchor = layout.anchor(&memory, thread.wrapping_add(layout.thread.anchor));
    let left = anchor.map_or(0, |anchor| anchor.sp.wrapping_sub(WORD));
    match [here, left].into_iter().find(|start| stack.contains(start)) {
        Some(start) => memory.stack = start..stack.end,
        None => return Quality::Unwalkable,
    }
    Unwinder { process, memory: &memory, stack: memory.stack.clone(), slot }.run(thread, cpu)
}

impl Unwinder<'_> {
    pub(super) fn walk(&self, top: Option<Frame>, at: Registers) -> Option<Quality> {
        let (layout, slot) = (self.process.layout, self.slot);
        let keep = |frame| {
            slot.push(Raw::of(layout, self.memory, frame));
            !slot.is_full()
        };
        let on_stack = || {
            slot.clear();
            top.map(keep);
            layout.walk(self.memory, &self.stack, at, keep)
        };
        let mut end = on_stack();
        let chunks = Chunks::get().filter(|chunks| {
            end == End::Stub
                && !slot.is_empty()
                && chunks.follow_on(self.memory, self.stack.end, at)
        });
        if let Some(chunks) = chunks {
            // SAFETY: an unwinder's memory has the current thread's record.
            let in_heap = unsafe { chunks.walk(self.memory.thread.start, self.memory, keep) };
            // Walking the stack again takes back what a failed walk has left in the slot.
            end = in_heap.unwrap_or_else(on_stack);
        }
        match end {
            End::Bottom if slot.is_empty() => Some(Quality::NoJava),
            End::Bottom => Some(Quality::Whole),
            End::Stopped => Some(Quality::TooDeep),
            End::Stub if self.process.can_be_cut && !slot.is_empty() => Some(Quality::Cut),
            End::Stub | End::Lost => None,
        }
    }
}
