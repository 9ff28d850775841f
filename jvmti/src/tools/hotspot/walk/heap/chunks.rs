//! The frames that a virtual thread has left in the heap.
//!
//! When one blocks, HotSpot copies its frames into a chain of `StackChunk` objects. Afterwards it copies
//! back only a few, of which the oldest returns to a stub that fetches more.

use std::ops::Range;

use jni_sys::jvalue;
use once_cell::race::OnceBox;

use super::reader::Objects;
use super::{Heap, offset_of, shape_of};
use crate::ffi::call::{has, jni};
use crate::hotspot::tables::unsupported;
use crate::hotspot::view::View;
use crate::hotspot::walk::frames::{CALLERS_SP, METHOD};
use crate::hotspot::walk::{End, Frame, Layout, Read, Registers, WORD, words};
use crate::java::{Class, Object};
use crate::{Live, Result};

/// It ends a walk that is not what it seems. No sample has this many frames.
const MOST_STEPS: usize = 1 << 13;
/// The stubs are among the first code that HotSpot makes: within this many bytes of the start.
const EARLY_CODE: usize = 1 << 20;

static CHUNKS: OnceBox<Chunks> = OnceBox::new();

/// Numbers are the offsets of fields.
pub(crate) struct Chunks {
    heap: &'static Heap,
    /// The addresses of the code that has that stub.
    stubs: Range<usize>,
    /// From a carrier to the continuation that it runs, from that to its newest chunk, and on.
    continuation: usize,
    newest: usize,
    older: usize,
    /// Where a chunk's room for frames begins. The fields below count words of that room.
    room: usize,
    size: usize,
    first: usize,
    last: Last,
}

/// How a chunk says where its frames end.
enum Last {
    At(usize),
    /// By the number of words that are left, in JDK 22 and the first updates of 21.
    Before(usize),
}

impl Chunks {
    pub(super) fn prepare(vm: &Live, heap: &'static Heap) {
        if has!(IsVirtualThread) {
            let _ = CHUNKS.get_or_try_init(|| Self::read(vm, heap).map(Box::new));
        }
    }

    pub(crate) fn get() -> Option<&'static Self> {
        CHUNKS.get()
    }

    fn read(vm: &Live, heap: &'static Heap) -> Result<Self> {
        const CONTINUATION: &str = "Ljdk/internal/vm/Continuation;";
        let (view, load) = (View::open(vm)?, |name| vm.resolve(None, name, false));
        let (continuation, chunk) = (load(CONTINUATION)?, load("Ljdk/internal/vm/StackChunk;")?);
        let asked = load("Ljdk/internal/misc/Unsafe;")?.field("theUnsafe")?.get(None)?;
        let field = |name| offset_by_name(vm, &asked, &chunk, name);
        Ok(Self {
            heap,
            stubs: stubs(&view, heap.layout)?,
            continuation: offset_of(&vm.current_thread()?.base_field("cont")?, CONTINUATION)?,
            newest: offset_by_name(vm, &asked, &continuation, "tail")?,
            older: field("parent")?,
            // The lowest bits of the size are flags.
            room: shape_of(&view, &heap.references, &chunk)? & !(WORD - 1),
            size: field("size")?,
            first: field("sp")?,
            last: field("bottom").map(Last::At).or_else(|_| field("argsize").map(Last::Before))?,
        })
    }

    /// Whether the walk from `at`, which has ended at a stub, goes on in the heap.
    pub(crate) fn follow_on(&self, memory: &impl Read, top: usize, mut at: Registers) -> bool {
        for _ in 0..MOST_STEPS {
            match self.heap.layout.step(memory, top, at, &mut |_| true) {
                Some(Ok(caller)) => at = caller,
                _ => break,
            }
        }
        self.stubs.contains(&at.unsigned().pc)
    }

    /// Walks outwards through the current virtual thread's chunks, while `visit` returns true. After
    /// `None`, what was visited means nothing. A signal handler may call this.
    ///
    /// # Safety
    /// `record` is the current thread's `JavaThread`.
    pub(crate) unsafe fn walk(
        &self,
        record: usize,
        code: &impl Read,
        visit: impl FnMut(Frame) -> bool,
    ) -> Option<End> {
        // SAFETY: upheld by the caller. Only fields are read, and what a chunk says is its room.
        unsafe {
            self.heap
                .with_own_thread(record, |objects, it| self.walk_from(objects, it, code, visit))
        }
    }

    /// The same for any thread that stands still, through checked copies.
    pub(crate) fn walk_other(
        &self,
        record: usize,
        code: &impl Read,
        visit: impl FnMut(Frame) -> bool,
    ) -> Option<End> {
        self.heap.with_any_thread(record, |objects, it| self.walk_from(objects, it, code, visit))
    }

    fn walk_from(
        &self,
        objects: &Objects<'_>,
        carrier: usize,
        code: &impl Read,
        mut visit: impl FnMut(Frame) -> bool,
    ) -> Option<End> {
        let references = &self.heap.references;
        let continuation = references.field(objects, carrier, self.continuation)?;
        let mut chunk = references.field(objects, continuation, self.newest)?;
        let mut has_frames = false;
        for _ in 0..MOST_STEPS {
            if chunk == 0 {
                return has_frames.then_some(End::Bottom);
            }
            let mut visit = |frame| {
                has_frames = true;
                visit(frame)
            };
            if self.walk_chunk(objects, code, chunk, &mut visit)? == End::Stopped {
                return Some(End::Stopped);
            }
            chunk = references.field(objects, chunk, self.older)?;
        }
        None
    }

    fn walk_chunk(
        &self,
        objects: &Objects<'_>,
        code: &impl Read,
        chunk: usize,
        visit: &mut impl FnMut(Frame) -> bool,
    ) -> Option<End> {
        let (layout, start) = (self.heap.layout, chunk.wrapping_add(self.room));
        let place = |field| Some(words(start, objects.int(chunk, field)?));
        let memory = &Room { objects, code, room: start..place(self.size)? };
        let end = match self.last {
            Last::At(field) => place(field)?,
            Last::Before(field) => words(memory.room.end, -objects.int(chunk, field)?),
        };
        // A frame's `pc` and `fp` are below `sp`. An interpreted callee may have made the frame larger,
        // and `own` is where it began before that.
        let mut sp = place(self.first)?;
        let mut own = sp;
        while sp < words(end, -2) {
            let at = Registers { pc: memory.slot(sp, -1)?, sp: own, fp: 0 }.unsigned();
            let before = sp;
            if layout.interpreter.contains(&at.pc) {
                // In a chunk, what points into an interpreted frame is a number of words.
                let fp = words(words(sp, -2), memory.slot(sp, -2)? as isize);
                let pointer = |slot| Some(words(fp, memory.slot(fp, slot)? as isize));
                let (method, bytecode) = (memory.slot(fp, METHOD)?, layout.bytecode_slot);
                if !visit(Frame::Interpreted { method, bytecode: memory.slot(fp, bytecode)? }) {
                    return Some(End::Stopped);
                }
                // The next slot points to its first local, which is its highest word.
                if words(pointer(bytecode + 1)?, 1) >= end {
                    break;
                }
                (sp, own) = (words(fp, 2), pointer(CALLERS_SP)?);
            } else {
                match layout.step(memory, memory.room.end, at, visit)? {
                    Ok(caller) => (sp, own) = (caller.sp, caller.sp),
                    Err(end) => return (end == End::Stopped).then_some(end),
                }
            }
            if sp <= before {
                return None;
            }
        }
        Some(End::Bottom)
    }
}

/// One chunk's room for frames, and the code to which they return.
struct Room<'r, C> {
    objects: &'r Objects<'r>,
    code: &'r C,
    room: Range<usize>,
}

impl<C: Read> Read for Room<'_, C> {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        match self.room.start <= address && address.checked_add(N)? <= self.room.end {
            true => self.objects.bytes(address),
            false => self.code.bytes(address),
        }
    }
}

/// No table has their address, so they are found by the name of their blob.
fn stubs(view: &View, layout: &Layout) -> Result<Range<usize>> {
    let (memory, name) = (&view.memory, view.tables.offset("CodeBlob", "_name")?);
    let starts = layout.code.heaps.iter().map(|heap| heap.code.start);
    let first = starts.filter(|&start| start <= layout.interpreter.start).max().unwrap_or(0);
    let mut at = first;
    while at < first + EARLY_CODE {
        let Some((blob, end)) = layout.code.blob(memory, at) else {
            at += 8 * WORD;
            continue;
        };
        let name = memory.word(blob, name).and_then(|text| memory.c_string(text).ok());
        if name.is_some_and(|name| name.contains("continuation")) {
            return Ok(blob..end);
        }
        at = end;
    }
    Err(unsupported("the stubs of continuations"))
}

/// Asks `Unsafe`, since a field's ID would have its class initialised, and with it several others.
fn offset_by_name(vm: &Live, asked: &Object<'_>, class: &Class<'_>, field: &str) -> Result<usize> {
    let (owner, field) = (asked.class()?, vm.new_string(field)?);
    let (name, takes) = (c"objectFieldOffset", c"(Ljava/lang/Class;Ljava/lang/String;)J");
    let arguments = [jvalue { l: class.as_raw() }, jvalue { l: field.as_raw() }];
    // SAFETY: the method is that object's, and the arguments fit its descriptor.
    let offset = unsafe {
        let method =
            vm.java(|jni| jni!(jni, GetMethodID, owner.as_raw(), name.as_ptr(), takes.as_ptr()))?;
        vm.java(|jni| jni!(jni, CallLongMethodA, asked.as_raw(), method, arguments.as_ptr()))?
    };
    Ok(offset as usize)
}
