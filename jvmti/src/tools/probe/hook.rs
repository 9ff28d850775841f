//! The events of the engine's environment: a class file on its way in, a class that is ready, and a
//! thread that may count.
//!
//! That environment is younger than the agent's, so probes see what the author's own hook produced,
//! and muting does not hide a class from them.

use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::null_mut;

use jni_sys::{JNIEnv, jint, jobject};

use super::interest::CONTESTED;
use super::rewrite::rewrite;
use super::{Engine, bridge, counts};
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::event::ClassFile;
use crate::ffi::call::Jvmti;
use crate::ffi::memory::slice;
use crate::java::{Class, ClassStatus};
use crate::quirks::callbacks::Running;
use crate::runtime::Runtime;
use crate::runtime::contain::Culprit;
use crate::{Live, Result, sys};

thread_local! {
    /// Another agent is redefining a class that is not prepared, and the JVM prepares that and its
    /// supertypes in the middle of it.
    static IS_CONTESTED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn listen(vm: &Live, engine: &'static Engine) -> Result {
    let events = [
        sys::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
        sys::JVMTI_EVENT_CLASS_PREPARE,
        sys::JVMTI_EVENT_THREAD_START,
    ];
    // SAFETY: each callback is for its slot, and the engine lives for ever.
    unsafe {
        vm.listen(engine.jvmti, &events, |table| {
            table.ClassFileLoadHook = Some(on_class_file);
            table.ClassPrepare = Some(on_prepare);
            table.ThreadStart = Some(on_thread);
        })
    }
}

/// # Safety
/// The JVM is calling back the environment of an engine, with these arguments.
unsafe fn dispatch(
    (jvmti, jni, thread): (*mut sys::jvmtiEnv, *mut JNIEnv, jobject),
    body: impl FnOnce(&'static Engine, &Live) -> Result,
) {
    // SAFETY: upheld by the caller. The events were enabled in the live phase.
    let (runtime, caller) = unsafe {
        (Runtime::of(Jvmti::from_raw(jvmti)), Caller::new(ContextKind::Live, jni, thread))
    };
    if let (Some(runtime), Some(_running)) = (runtime, Running::begin()) {
        runtime.serve(caller, Culprit::Other("a probe"), |vm| {
            vm.expect_outer_locals();
            body(Engine::of(vm)?, vm)
        });
    }
}

unsafe extern "system" fn on_thread(jvmti: *mut sys::jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    let started = |engine: &Engine, vm: &Live| {
        if engine.probes().1.iter().any(|probe| probe.plan.counts) {
            counts::claim_early(vm, engine);
        }
        Ok(())
    };
    // SAFETY: these are the event's own arguments.
    unsafe { dispatch((jvmti, jni, thread), started) }
}

unsafe extern "system" fn on_prepare(
    jvmti: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jobject,
    class: jobject,
) {
    let prepared = |engine: &'static Engine, vm: &Live| {
        // SAFETY: it is a class that is loaded.
        let class: Class<'_> = unsafe { vm.lent(class) }?;
        bridge::bind(engine, &class)?;
        let (note, tag) = (engine.first_loads.get(&class, true)?, engine.tag(&class)?);
        if let (Some(fixes), Some(digest)) = (engine.fixes.get(), note.saved) {
            fixes.note_change(&class, digest)?;
        }
        if (tag == 0 && note.tag != 0) || tag == CONTESTED {
            engine.set_tag(&class, if tag == 0 { note.tag } else { 0 })?;
        }
        if tag == 0 && note.complete_for == Some(engine.probes().0) {
            return Ok(());
        }
        // The thread holds the class's lock, so it may not ask a loader. One that is attaching has no
        // `Thread` yet, and may not run Java.
        let is_unasked = bridge::is_seen(engine, class.loader()?.as_ref())?.is_none();
        let must_wait = tag == CONTESTED || IS_CONTESTED.get() || is_unasked || thread.is_null();
        IS_CONTESTED.set(IS_CONTESTED.get() && tag != CONTESTED);
        let _elsewhere = must_wait.then(|| state::mark(Marks::REDEFINING));
        engine.update(vm, &class)
    };
    // SAFETY: these are the event's own arguments.
    unsafe { dispatch((jvmti, jni, thread), prepared) }
}

unsafe extern "system" fn on_class_file(
    jvmti: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    redefined: jobject,
    loader: jobject,
    name: *const c_char,
    domain: jobject,
    len: jint,
    bytes: *const u8,
    new_len: *mut jint,
    new_bytes: *mut *mut u8,
) {
    let _redefining = (!redefined.is_null()).then(|| state::mark(Marks::REDEFINING));
    // SAFETY: these are the event's own arguments, and the JVM lends the places for new bytes to
    // this environment alone. The weaver keeps a valid class valid, and `refusals` names the methods
    // of which the JVM assumes more.
    unsafe {
        dispatch((jvmti, jni, null_mut()), |engine, vm| {
            let (bytes, new) = (slice(bytes, len), (&mut *new_len, &mut *new_bytes));
            let mut file = ClassFile::new(vm, redefined, loader, name, domain, bytes, new);
            let prepared = prepared(engine, &file)?;
            rewrite(vm, engine, &file, prepared)?
                .map_or(Ok(()), |bytes| file.replace_unchecked(&bytes))
        });
    }
}

/// The class that is being redefined, if it is prepared.
fn prepared<'a>(engine: &Engine, file: &ClassFile<'a>) -> Result<Option<Class<'a>>> {
    let Some(class) = file.redefined() else { return Ok(None) };
    if class.status()?.contains(ClassStatus::PREPARED) {
        return Ok(Some(class));
    }
    IS_CONTESTED.set(true);
    engine.set_tag(&class, CONTESTED).map(|()| None)
}
