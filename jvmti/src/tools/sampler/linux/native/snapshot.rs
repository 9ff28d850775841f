//! What the signal handler keeps of native frames: the registers, and a copy of the top of the stack.
//! It never reads a library, which could be unloaded meanwhile.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

use super::super::handler::Process;
use super::super::unwind::Cpu;
use super::libraries::LISTINGS;
use super::pool::Buffer;
use crate::hotspot::Copier;
use crate::hotspot::walk::{Layout, Read, WORD};

/// A function may keep this much below `sp`. A signal leaves it alone.
const RED_ZONE: usize = 128;

/// The default has no frames.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(super) pc: usize,
    pub(super) sp: usize,
    pub(super) fp: usize,
    #[cfg_attr(target_arch = "x86_64", allow(dead_code))]
    pub(super) link: usize,
    /// The value of [`LISTINGS`].
    pub(super) listing: u64,
    /// Without one, the innermost function can still be named.
    pub(super) stack: Option<StackCopy>,
}

impl Snapshot {
    /// `thread` is HotSpot's record of the current thread, or zero.
    pub(in super::super) fn take(
        process: &Process,
        thread: usize,
        is_java: bool,
        cpu: &Cpu,
    ) -> Self {
        if process.layout.code.contains(cpu.at.pc) {
            return Self::default();
        }
        Self {
            pc: cpu.at.pc,
            sp: cpu.at.sp,
            fp: cpu.at.fp,
            link: cpu.link(),
            listing: LISTINGS.load(SeqCst),
            stack: StackCopy::take(process.layout, thread, is_java, cpu.at.sp),
        }
    }
}

/// It can hold the application's secrets, so only return addresses ever leave it.
pub(super) struct StackCopy {
    buffer: Buffer,
    start: usize,
    len: usize,
}

impl StackCopy {
    fn take(layout: &Layout, thread: usize, is_java: bool, sp: usize) -> Option<Self> {
        let (mut buffer, start) = (Buffer::take()?, sp.checked_sub(RED_ZONE)?);
        let record = Record(thread..thread.wrapping_add(layout.thread.size));
        let here = (&raw const record).addr();
        let stack = if thread == 0 { None } else { layout.stack(&record, thread) };
        let Some(stack) = stack.filter(|stack| stack.contains(&here)) else {
            // Of a thread or a stack that native code has made, only the kernel knows the end.
            let len = Copier::new().ok()?.copy_start(start, &mut *buffer);
            return Some(Self { buffer, start, len });
        };
        if start < here || sp >= stack.end {
            return None;
        }
        let anchor = thread.wrapping_add(layout.thread.anchor);
        let java = if is_java { layout.anchor(&record, anchor).map(|it| it.sp) } else { None };
        let end = java.filter(|java| (sp..stack.end).contains(java)).unwrap_or(stack.end);
        let len = buffer.len().min(end - start);
        // SAFETY: this thread's stack is mapped from this frame up, and the buffer has room. Bytes
        // that another thread changes meanwhile can only give a wrong frame.
        unsafe { libc::memcpy(buffer.as_mut_ptr().cast(), start as _, len) };
        Some(Self { buffer, start, len })
    }

    pub(super) fn word(&self, address: u64) -> Option<u64> {
        let bytes = self.buffer[..self.len].get((address as usize).checked_sub(self.start)?..)?;
        bytes.first_chunk().copied().map(u64::from_ne_bytes)
    }
}

/// Where the current thread's record is, if it is a `JavaThread`.
struct Record(Range<usize>);

impl Read for Record {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        if N != WORD || address % WORD != 0 || !self.0.contains(&address) {
            return None;
        }
        // SAFETY: the record outlasts the handler. Another kind of thread has a smaller one, but is
        // asked only for the bounds of its stack, which are in the class that all kinds extend.
        let word = unsafe { (address as *const usize).read_volatile() };
        word.to_ne_bytes().first_chunk().copied()
    }
}
