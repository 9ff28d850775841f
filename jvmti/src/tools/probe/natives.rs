//! The bridge's native methods. Any Java code can call them, so they trust no argument.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;

use jni_sys::{JNIEnv, jobject};

use super::call::{Arguments, Call, End, Exit};
use super::shared::{PAUSED_ENTRIES, PAUSED_EXITS};
use super::table::{Entry, with_entry};
use super::{clock, counts};
use crate::classfile::weave::{Timing, bridge};
use crate::context::{Caller, ContextKind};
use crate::java::Class;
use crate::runtime::contain::Culprit;
use crate::{Live, Result};

/// The token of a call whose entry was not delivered, or failed. Its exit is not delivered either.
/// The frame has no room for a flag beside the token, so this is a number that no author will pick.
const UNSEEN: u64 = 0x9c3e_51d7_a486_0bf2;

/// # Safety
/// `class` is a bridge that this library generated.
pub(super) unsafe fn register(class: &Class<'_>) -> Result {
    let natives = [
        ("now", "()J".to_owned(), now as *mut c_void),
        ("claim", "(J)V".to_owned(), claim as *mut c_void),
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

/// The author's closure inside the code that builds its context, so that the two are compiled
/// together, and what the closure does not use is never built. The parameters stay in registers.
///
/// Only the native methods here call one, with what they were given.
pub(super) type OnEnter =
    Box<dyn Fn(NonNull<JNIEnv>, &Entry, jobject, Option<&Arguments>) -> u64 + Send + Sync>;
pub(super) type OnExit =
    Box<dyn Fn(NonNull<JNIEnv>, &Entry, jobject, Option<&Arguments>, &End) + Send + Sync>;

pub(super) fn on_enter(
    callback: impl Fn(&Live, &Call<'_>) -> Result<u64> + Send + Sync + 'static,
) -> OnEnter {
    Box::new(move |jni, entry, this, arguments| {
        let mut token = UNSEEN;
        // SAFETY: these are the arguments of the native method that is running.
        unsafe {
            deliver("on_enter", jni, entry, |vm| {
                callback(vm, &Call::new(vm, entry, this, arguments)).map(|given| token = given)
            });
        }
        token
    })
}

pub(super) fn on_exit(
    callback: impl Fn(&Live, &Exit<'_>) -> Result + Send + Sync + 'static,
) -> OnExit {
    // SAFETY: these are the arguments of the native method that is running.
    Box::new(move |jni, entry, this, arguments, end| unsafe {
        deliver("on_exit", jni, entry, |vm| {
            callback(vm, &Call::new(vm, entry, this, arguments).ending(end))
        });
    })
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
    entry.probe.runtime.serve(caller, Culprit::Callback(name, entry), callback);
}

/// Unless its probe is paused in this way, or the agent's own Java led here.
#[inline(always)]
fn is_listening(entry: &Entry, paused: u8) -> bool {
    entry.probe.silence.load(Relaxed) & paused == 0 && !entry.probe.runtime.is_muted()
}

macro_rules! natives {
    ($enter:ident, $exit:ident, [$($object:ident)*], [$($bits:ident)*], $arguments:expr) => {
        unsafe extern "system" fn $enter(
            jni: NonNull<JNIEnv>, _: jobject, number: i32, this: jobject,
            $($object: jobject,)* $($bits: i64,)*
        ) -> u64 {
            let call = |entry: &Entry| {
                let callback = entry.probe.callbacks.on_enter.as_ref()?;
                is_listening(entry, PAUSED_ENTRIES).then(|| callback(jni, entry, this, $arguments))
            };
            // SAFETY: the JVM gives a native method its thread's environment.
            unsafe { with_entry(jni, number, call) }.unwrap_or(UNSEEN)
        }

        unsafe extern "system" fn $exit(
            jni: NonNull<JNIEnv>, _: jobject, number: i32, this: jobject,
            object: jobject, bits: i64, token: u64, time: i64,
            $($object: jobject,)* $($bits: i64,)*
        ) {
            let is_thrown = number < 0;
            let call = |entry: &Entry| {
                let is_heard = token != UNSEEN && is_listening(entry, PAUSED_EXITS);
                let callback = entry.probe.callbacks.on_exit.as_ref().filter(|_| is_heard)?;
                let is_reading = entry.probe.plan.timing == Timing::Timed;
                let nanos = if is_reading { clock::since(time) } else { time as u64 };
                callback(jni, entry, this, $arguments, &End { is_thrown, object, bits, token, nanos });
                Some(())
            };
            // SAFETY: the JVM gives a native method its thread's environment.
            unsafe { with_entry(jni, if is_thrown { !number } else { number }, call) };
        }
    };
}
natives!(enter_narrow, exit_narrow, [], [], None);
natives!(enter_wide, exit_wide, [a b c d e f], [g h i j], Some(&([a, b, c, d, e, f], [g, h, i, j])));
