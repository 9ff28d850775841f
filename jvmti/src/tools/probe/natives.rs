//! The bridge's native methods. Any Java code can call them, so they trust no argument.

use std::any::{Any, TypeId};
use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;

use jni_sys::{JNIEnv, jobject};

use super::call::{Arguments, Call, End, Exit};
use super::readers::Reading;
use super::shared::{PAUSED_ENTRIES, PAUSED_EXITS};
use super::table::{Entry, Slot};
use super::{clock, counts, gate, throwing};
use crate::classfile::weave::{Plan, Timing, bridge};
use crate::context::{Caller, ContextKind};
use crate::error::fail;
use crate::java::Class;
use crate::runtime::contain::Culprit;
use crate::{Error, ErrorKind, Live, Result};

/// The token of a call whose entry was not delivered, or failed. Its exit is not delivered either.
/// The frame has no room for a flag beside the token, so this is a number that no author will pick.
const UNSEEN: u64 = 0x9c3e_51d7_a486_0bf2;

/// # Safety
/// `class` is a bridge that this library generated.
pub(super) unsafe fn register(class: &Class<'_>) -> Result {
    let natives = [
        ("now", "()J".to_owned(), now as *mut c_void),
        ("claim", "(J)V".to_owned(), claim as *mut c_void),
        ("rest", "()V".to_owned(), rest as *mut c_void),
        ("enter", bridge::enter(false), enter_narrow as *mut c_void),
        ("enter", bridge::enter(true), enter_wide as *mut c_void),
        ("exit", bridge::exit(false, false), exit_narrow as *mut c_void),
        ("exit", bridge::exit(true, false), exit_wide as *mut c_void),
    ];
    // SAFETY: each function has the signature of its method.
    natives.iter().try_for_each(|(name, takes, code)| unsafe { class.register(name, takes, *code) })
}

extern "system" fn now(_: *mut JNIEnv, _: jobject) -> i64 {
    clock::now()
}

extern "system" fn claim(_: *mut JNIEnv, _: jobject, id: i64) {
    counts::claim(id);
}

extern "system" fn rest(_: *mut JNIEnv, _: jobject) {
    gate::spare_heap();
}

/// The author's closure, and the function that builds its context. The two are compiled together, so
/// what the closure does not use is never built.
pub(super) struct Callback<Code> {
    /// The first owns its thread's mark where it can. The second never does, and is the only one that
    /// looks after a cell, which would cost the first its registers.
    code: [Code; 2],
    closure: Box<dyn Any + Send + Sync>,
    kind: TypeId,
}

/// Only the native methods here call one, with what they were given. The parameters stay in registers.
type Enter = unsafe fn(NonNull<JNIEnv>, &Slot, i32, jobject, Option<&Arguments>) -> u64;
type Leave = unsafe fn(NonNull<JNIEnv>, &Slot, i32, jobject, Option<&Arguments>, &End);
pub(super) type OnEnter = Callback<Enter>;
pub(super) type OnExit = Callback<Leave>;

impl<Code: Copy> Callback<Code> {
    fn new<F: Any + Send + Sync>(code: [Code; 2], closure: F) -> Self {
        Self { code, closure: Box::new(closure), kind: TypeId::of::<F>() }
    }

    pub(super) fn code(&self, plan: Plan) -> Code {
        self.code[usize::from(plan.has_cell())]
    }

    /// A slot's code and its entry are read one after the other, so they may not belong together.
    #[inline(always)]
    fn closure<F: Any>(&self) -> Option<&F> {
        // SAFETY: `new` took that from the closure.
        (self.kind == TypeId::of::<F>()).then(|| unsafe { &*(&raw const *self.closure).cast() })
    }
}

/// A line calls the bridge's `enter` too.
pub(super) fn on_enter<F, const AT_LINE: bool>(closure: F) -> OnEnter
where
    F: Fn(&Live, &Call<'_>) -> Result<u64> + Send + Sync + 'static,
{
    OnEnter::new([enter::<F, AT_LINE, true>, enter::<F, AT_LINE, false>], closure)
}

pub(super) fn on_exit<F>(closure: F) -> OnExit
where
    F: Fn(&Live, &Exit<'_>) -> Result + Send + Sync + 'static,
{
    OnExit::new([leave::<F, true>, leave::<F, false>], closure)
}

/// # Safety
/// These were given to one of the bridge's native methods, which is running.
#[inline(never)]
unsafe fn enter<
    F: Fn(&Live, &Call<'_>) -> Result<u64> + 'static,
    const AT_LINE: bool,
    const AS_OWNER: bool,
>(
    jni: NonNull<JNIEnv>,
    slot: &Slot,
    number: i32,
    this: jobject,
    arguments: Option<&Arguments>,
) -> u64 {
    // SAFETY: upheld by the caller.
    unsafe {
        let Some(reading) = Reading::<AS_OWNER>::begin(jni) else {
            return enter::<F, AT_LINE, false>(jni, slot, number, this, arguments);
        };
        let entry = slot.entry(number, &reading).filter(|it| is_listening(it, PAUSED_ENTRIES));
        let closure = entry.and_then(|it| it.probe.callbacks.on_enter.as_ref()?.closure::<F>());
        let (Some(entry), Some(closure), mut token) = (entry, closure, UNSEEN) else {
            return UNSEEN;
        };
        let has_cell = !AS_OWNER && entry.probe.plan.has_cell();
        let name = if AT_LINE { "on_hit" } else { "on_enter" };
        if has_cell && this.is_null() {
            return without_cell(name, jni, entry);
        }
        deliver(name, jni, entry, |vm| {
            closure(vm, &Call::new(vm, entry, this, arguments)).map(|given| token = given)
        });
        if has_cell && token == UNSEEN { after_failure(jni, entry, this) } else { token }
    }
}

/// # Safety
/// As for [`enter`].
#[inline(never)]
unsafe fn leave<F: Fn(&Live, &Exit<'_>) -> Result + 'static, const AS_OWNER: bool>(
    jni: NonNull<JNIEnv>,
    slot: &Slot,
    number: i32,
    this: jobject,
    arguments: Option<&Arguments>,
    end: &End,
) {
    // SAFETY: upheld by the caller.
    unsafe {
        let Some(reading) = Reading::<AS_OWNER>::begin(jni) else {
            return leave::<F, false>(jni, slot, number, this, arguments, end);
        };
        let entry = slot.entry(number, &reading).filter(|it| is_listening(it, PAUSED_EXITS));
        let closure = entry.and_then(|it| it.probe.callbacks.on_exit.as_ref()?.closure::<F>());
        let (Some(entry), Some(closure)) = (entry, closure) else { return };
        let has_cell = !AS_OWNER && entry.probe.plan.has_cell();
        let is_reading = entry.probe.plan.timing == Timing::Timed;
        let nanos = if is_reading { clock::since(end.time) } else { end.time as u64 };
        if has_cell && this.is_null() {
            without_cell("on_exit", jni, entry);
            return;
        }
        let mut has_worked = false;
        deliver("on_exit", jni, entry, |vm| {
            let exit = Call::new(vm, entry, this, arguments).ending(end, nanos);
            closure(vm, &exit).map(|()| has_worked = true)
        });
        if has_cell && !has_worked {
            after_failure(jni, entry, this);
        }
    }
}

/// Fails in place of a callback whose call got no cell.
///
/// # Safety
/// As for [`enter`].
#[cold]
#[inline(never)]
unsafe fn without_cell(name: &str, jni: NonNull<JNIEnv>, entry: &Entry) -> u64 {
    // SAFETY: upheld by the caller.
    unsafe {
        deliver(name, jni, entry, |_| {
            fail!(Other, "it was not run, because the heap has just been full")
        });
        after_failure(jni, entry, null_mut())
    }
}

/// Leaves the call as it was before a callback that has failed, and gives the token for it.
///
/// # Safety
/// As for [`enter`].
#[cold]
#[inline(never)]
unsafe fn after_failure(jni: NonNull<JNIEnv>, entry: &Entry, this: jobject) -> u64 {
    let mut token = if entry.probe.fails_closed { bridge::DENIED } else { UNSEEN };
    if entry.probe.plan.acts {
        // SAFETY: upheld by the caller.
        unsafe {
            deliver("the failure", jni, entry, |vm| {
                let is_refusal = |error: Error| error.kind() == ErrorKind::Refused;
                if token != UNSEEN && throwing::check(vm, true).is_err_and(is_refusal) {
                    token = UNSEEN;
                }
                if this.is_null() {
                    Ok(())
                } else {
                    Call::new(vm, entry, this, None).undo_changes()
                }
            });
        }
    }
    token
}

/// # Safety
/// `jni` was given to one of the bridge's native methods, which is running.
#[inline(always)]
unsafe fn deliver(
    name: &str,
    jni: NonNull<JNIEnv>,
    entry: &Entry,
    callback: impl FnOnce(&Live) -> Result,
) {
    // SAFETY: a probe is installed in a live JVM, and a native method begins on a Java thread with
    // no exception pending.
    let caller = unsafe { Caller::new(ContextKind::Woven, jni.as_ptr(), null_mut()) };
    entry.runtime.serve(caller, Culprit::Callback(name, entry), callback);
}

/// Unless its probe is paused in this way, or the agent's own Java led here.
#[inline(always)]
fn is_listening(entry: &Entry, paused: u8) -> bool {
    entry.probe.silence.load(Relaxed) & paused == 0 && !entry.runtime.is_muted()
}

macro_rules! natives {
    ($enter:ident, $exit:ident, [$($object:ident)*], [$($bits:ident)*], $arguments:expr) => {
        unsafe extern "system" fn $enter(
            jni: NonNull<JNIEnv>, _: jobject, number: i32, this: jobject,
            $($object: jobject,)* $($bits: i64,)*
        ) -> u64 {
            let Some(slot) = Slot::of(number) else { return UNSEEN };
            // SAFETY: it is null or such a function, and these are a native method's arguments.
            unsafe {
                let code = transmute::<*mut (), Option<Enter>>(slot.enter.load(Relaxed));
                code.map_or(UNSEEN, |code| code(jni, slot, number, this, $arguments))
            }
        }

        unsafe extern "system" fn $exit(
            jni: NonNull<JNIEnv>, _: jobject, number: i32, this: jobject,
            object: jobject, bits: i64, token: u64, time: i64,
            $($object: jobject,)* $($bits: i64,)*
        ) {
            let is_thrown = number < 0;
            let number = if is_thrown { !number } else { number };
            let Some(slot) = Slot::of(number).filter(|_| token != UNSEEN) else { return };
            // SAFETY: it is null or such a function, and these are a native method's arguments.
            unsafe {
                if let Some(code) = transmute::<*mut (), Option<Leave>>(slot.exit.load(Relaxed)) {
                    code(jni, slot, number, this, $arguments, &End { is_thrown, object, bits, token, time });
                }
            }
        }
    };
}
natives!(enter_narrow, exit_narrow, [], [], None);
natives!(enter_wide, exit_wide, [a b c d e f], [g h i j], Some(&([a, b, c, d, e, f], [g, h, i, j])));
