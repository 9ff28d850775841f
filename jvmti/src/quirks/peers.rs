//! Asks the other copies of this library in the process what the current thread is doing.
//!
//! One agent's redefinition raises another's events, and a second redefinition there would wait for
//! the first. Each copy puts a function in two reserved slots of the JVM's invocation table, and calls
//! the one that it found there. Those slots and this function's type must never change.

use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use jni_sys::{JNIInvokeInterface_, JavaVM};
use once_cell::sync::OnceCell;

use crate::context::state::{self, Marks};

type Question = extern "C" fn() -> bool;

/// In the second slot, it says that the first has a `Question`.
const SIGN: usize = 0x5afe_0001;

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(std::ptr::null_mut());
static OLDER: OnceCell<Question> = OnceCell::new();

fn question_in(table: &JNIInvokeInterface_) -> Option<Question> {
    let slots = std::ptr::from_ref(table).cast::<usize>();
    // SAFETY: a table begins with three reserved words, and only `join` writes the sign.
    unsafe { (slots.add(1).read() == SIGN).then(|| slots.cast::<Question>().read()) }
}

extern "C" fn answer() -> bool {
    state::has(Marks::OWN_REDEFINITION) || OLDER.get().is_some_and(|ask| ask())
}

/// # Safety
/// `vm` is the process's JVM, and `table` is a copy of its table that is about to replace it.
pub(super) unsafe fn join(vm: *mut JavaVM, table: &mut JNIInvokeInterface_) {
    let _ = question_in(table).map(|older| OLDER.set(older));
    let slots = std::ptr::from_mut(table).cast::<usize>();
    // SAFETY: the JVM uses neither word.
    unsafe { (slots.cast::<Question>().write(answer), slots.add(1).write(SIGN)) };
    VM.store(vm, SeqCst);
}

/// Whether any agent that is built on this library is redefining classes on the current thread.
pub(crate) fn is_any_redefining() -> bool {
    // SAFETY: the JVM lasts as long as the process, and no table is ever freed.
    let table = unsafe { VM.load(SeqCst).as_ref().map(|vm| &**vm) };
    table.and_then(question_in).is_some_and(|ask| ask())
}
