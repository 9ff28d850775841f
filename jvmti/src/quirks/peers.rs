//! What the copies of this library in one process must know of each other.
//!
//! One agent's redefinition raises another's events and frees the methods that it sets breakpoints in.
//! Its stops arrive in another's handlers, its frames are in another's stacks, and its handlers run on
//! a thread whose attach the other waits for.
//!
//! The three reserved slots of the JVM's invocation table hold a sign, the first copy's [`Common`], and
//! the latest copy's question, which asks the one that it found there. Those slots and their types
//! must never change.

use std::sync::atomic::{
    AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicUsize, Ordering::SeqCst,
};

use jni_sys::{JNIInvokeInterface_, JavaVM};
use once_cell::sync::OnceCell;

use super::apart::Apart;
use crate::context::state::{self, Marks};
use crate::thread::hidden::Hidden;

#[repr(C)]
struct Slots {
    question: extern "C" fn(u32) -> bool,
    sign: usize,
    common: &'static Common,
}

const SIGN: usize = 0x5afe_0002;

/// The questions, which are about the current thread. A copy says no to one that it does not know.
const IS_REDEFINING: u32 = 0;
const END_ATTACH: u32 = 1;

#[repr(C)]
pub(crate) struct Common {
    /// A redefinition can free a method between HotSpot's looking it up and its changing a breakpoint
    /// (JDK-8359366). Redefining is the long kind of call.
    pub(super) redefining: Apart,
    /// The identity hashes of the exceptions that threads were last stopped with.
    stops: [AtomicI32; 64],
    stop_count: AtomicUsize,
    pub(crate) hidden: Hidden,
    /// Whether any agent has asked for the capability of breakpoints, which is had only at launch.
    pub(crate) has_breakpoints: AtomicBool,
    /// See `versions.rs`. Classes whose identity hashes meet here are refused together.
    histories: [AtomicU8; 1 << 20],
    /// Likewise, the classes that are being redefined. HotSpot would wait for one without a limit,
    /// while a handler on the other thread may need a lock that this one holds. And it would then
    /// change the code while the other is moving its breakpoints.
    claims: [AtomicBool; 1 << 20],
    /// Likewise, those whose saved class file may have been freed.
    spoiled: [AtomicBool; 1 << 20],
}

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(std::ptr::null_mut());
static OLDER: OnceCell<&'static Slots> = OnceCell::new();

fn slots_in(table: &'static JNIInvokeInterface_) -> Option<&'static Slots> {
    let words = std::ptr::from_ref(table).cast::<usize>();
    // SAFETY: a table begins with three reserved words, and only `join` writes the sign.
    unsafe { (words.add(1).read() == SIGN).then(|| &*words.cast()) }
}

extern "C" fn answer(question: u32) -> bool {
    match question {
        IS_REDEFINING if state::has(Marks::OWN_REDEFINITION) => return true,
        END_ATTACH => super::attaching::end_own_wait(),
        _ => {}
    }
    OLDER.get().is_some_and(|older| (older.question)(question))
}

/// # Safety
/// `vm` is the process's JVM, and `table` is a copy of its table that is about to replace it.
pub(super) unsafe fn join(vm: *mut JavaVM, table: &mut JNIInvokeInterface_) {
    // SAFETY: no table is ever freed, and the JVM uses none of the three words.
    unsafe {
        let _ = slots_in(&**vm).map(|older| OLDER.set(older));
        let slots = Slots { question: answer, sign: SIGN, common: common() };
        std::ptr::from_mut(table).cast::<Slots>().write(slots);
    }
    VM.store(vm, SeqCst);
}

fn ask(question: u32) -> bool {
    // SAFETY: the JVM lasts as long as the process, and no table is ever freed.
    let table = unsafe { VM.load(SeqCst).as_ref().map(|vm| &**vm) };
    table.and_then(slots_in).is_some_and(|slots| (slots.question)(question))
}

/// Whether any agent that is built on this library is redefining classes on the current thread.
pub(crate) fn is_any_redefining() -> bool {
    ask(IS_REDEFINING)
}

/// Tells them all that they need not wait for the current thread's attach.
pub(super) fn end_attach() {
    ask(END_ATTACH);
}

#[inline]
pub(crate) fn common() -> &'static Common {
    static OWN: Common = Common {
        redefining: Apart::new(),
        stops: [const { AtomicI32::new(0) }; 64],
        stop_count: AtomicUsize::new(0),
        hidden: Hidden::new(),
        has_breakpoints: AtomicBool::new(false),
        histories: [const { AtomicU8::new(0) }; 1 << 20],
        claims: [const { AtomicBool::new(false) }; 1 << 20],
        spoiled: [const { AtomicBool::new(false) }; 1 << 20],
    };
    OLDER.get().map_or(&OWN, |older| older.common)
}

impl Common {
    pub(super) fn history(&self, hash: i32) -> &AtomicU8 {
        &self.histories[hash as usize % self.histories.len()]
    }

    pub(super) fn claim(&self, hash: i32) -> &AtomicBool {
        &self.claims[hash as usize % self.claims.len()]
    }

    pub(super) fn spoiled(&self, hash: i32) -> &AtomicBool {
        &self.spoiled[hash as usize % self.spoiled.len()]
    }

    pub(crate) fn note_stop(&self, hash: i32) {
        self.stops[self.stop_count.fetch_add(1, SeqCst) % self.stops.len()].store(hash, SeqCst);
    }

    /// No object has the hash 0.
    pub(crate) fn is_stop(&self, hash: i32) -> bool {
        self.stops.iter().any(|stop| stop.load(SeqCst) == hash)
    }
}
