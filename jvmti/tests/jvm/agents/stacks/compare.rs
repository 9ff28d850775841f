//! `with_stack` against GetStackTrace. A copy of the function table shows when the first asks the JVM.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

use jvmti::prelude::*;
use jvmti::sys::{jvmtiEnv, jvmtiError, jvmtiFrameInfo, jvmtiInterface_1_};

const MAX: usize = 700;

type GetStackTrace = unsafe extern "system" fn(
    *mut jvmtiEnv,
    jvmti::sys::jthread,
    i32,
    i32,
    *mut jvmtiFrameInfo,
    *mut i32,
) -> jvmtiError;

static REAL: OnceLock<GetStackTrace> = OnceLock::new();
/// It is odd during a retransformation.
static CHANGES: AtomicU64 = AtomicU64::new(0);
static TOTALS: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];

thread_local!(static ASKED: Cell<u64> = const { Cell::new(0) });

unsafe extern "system" fn counted(
    env: *mut jvmtiEnv,
    thread: jvmti::sys::jthread,
    start: i32,
    max: i32,
    frames: *mut jvmtiFrameInfo,
    count: *mut i32,
) -> jvmtiError {
    ASKED.set(ASKED.get() + 1);
    // SAFETY: the arguments are passed on as they came.
    unsafe { REAL.get().unwrap()(env, thread, start, max, frames, count) }
}

pub(crate) fn count_calls(vm: &Live) {
    // SAFETY: every JDK's table has at least 154 slots, and the library checks the version before it
    // reads a later one. The copy is never freed.
    unsafe {
        let table: &mut jvmtiInterface_1_ = Box::leak(Box::new(std::mem::zeroed()));
        let slots = if vm.jdk_version() < 11 { 154 } else { 156 };
        std::ptr::from_mut(table).cast::<usize>().copy_from((*vm.as_raw()).cast(), slots);
        REAL.set(table.GetStackTrace.replace(counted).unwrap()).unwrap();
        *vm.as_raw() = table;
    }
}

pub(crate) fn once(vm: &Live) -> Result {
    let (Some(_), Ok(thread)) = (REAL.get(), vm.current_thread()) else { return Ok(()) };
    let [walked, frames, asked, differed] = &TOTALS;
    let (changes, before) = (CHANGES.load(SeqCst), ASKED.get());
    vm.with_stack(MAX, |stack| {
        let was_asked = ASKED.get() != before;
        let truth = thread.stack(MAX + 1)?;
        // A frame's method may have become obsolete between the two.
        if changes & 1 == 1 || changes != CHANGES.load(SeqCst) {
            return Ok(());
        }
        (if was_asked { asked } else { walked }).fetch_add(1, Relaxed);
        frames.fetch_add(if was_asked { 0 } else { stack.frames().len() as u64 }, Relaxed);
        let is_same = stack.is_truncated() == (truth.len() > MAX)
            && stack.frames().eq(truth.iter().take(MAX).cloned());
        if !is_same && differed.fetch_add(1, Relaxed) == 0 {
            eprintln!("walked {stack:?}\nbut the JVM has {truth:?}");
        }
        Ok(())
    })
}

pub(crate) fn retransform(vm: &Live, class: Class<'_>) -> Result {
    CHANGES.fetch_add(1, SeqCst);
    let result = vm.retransform_classes(&[class]);
    CHANGES.fetch_add(1, SeqCst);
    result
}

pub(crate) fn print() {
    for (name, total) in ["walked", "frames", "asked", "differed"].iter().zip(&TOTALS) {
        println!("{name} {}", total.load(Relaxed));
    }
}
