//! Keeps another tool's redefinition from being undone.
//!
//! When a hook changes a class, HotSpot saves the bytes that the hook was given, and begins each
//! retransformation with those. Old JDKs do not replace them at a redefinition. So this remembers the
//! bytes of a redefinition, and puts them in place of the stale ones when those come back.
//!
//! An environment that cannot retransform is told of redefinitions alone. Its tag on a class is the
//! hash of the bytes that a retransformation gives the engine.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use jni_sys::{JNIEnv, jint, jobject};

use super::table;
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::java::{Class, Weak};
use crate::runtime::{Runtime, lock};
use crate::{Capabilities, Live, Result, sys};

thread_local! {
    /// The bits of the agents whose witness has just heard of a redefinition.
    static WITNESSED: Cell<u64> = const { Cell::new(0) };
}

pub(super) struct Fixes {
    witness: Jvmti,
    all: Mutex<HashMap<Key, Vec<Fix>>>,
}

/// A class's name and its identity hash.
type Key = (String, i32);

struct Fix {
    class: Weak<Class<'static>>,
    applied: Option<Arc<[u8]>>,
    /// Bytes that the JVM may refuse, and the class's version before them.
    offered: Option<(Arc<[u8]>, Option<i32>)>,
}

pub(super) fn digest(bytes: &[u8]) -> i64 {
    table::hash(bytes) as i64 | 1
}

/// The JVM's count also rises with each redefinition of a superclass.
pub(super) fn version(class: &Class<'_>) -> Option<i32> {
    Some(class.redefinitions()? - class.superclass().map_or(Some(0), |it| it.redefinitions())?)
}

impl Fixes {
    /// Call it once the engine's own hook is on.
    pub(super) fn open(vm: &Live) -> Result<Self> {
        let witness = vm.private_environment(Capabilities::TAG_OBJECTS)?;
        let events = [sys::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK];
        // SAFETY: the callback is that event's, and the environment is never disposed of.
        unsafe {
            vm.listen(witness, &events, |table| table.ClassFileLoadHook = Some(on_class_file))
        }?;
        Ok(Self { witness, all: Mutex::default() })
    }

    fn saved(&self, class: &Class<'_>) -> Result<i64> {
        // SAFETY: the class is live.
        unsafe { get!(self.witness, GetTag, class.as_raw()) }
    }

    fn set_saved(&self, class: &Class<'_>, digest: i64) -> Result {
        // SAFETY: the class is live.
        unsafe { jvmti!(self.witness, SetTag, class.as_raw(), digest) }
    }

    /// Notes that the engine has changed bytes of this digest, which the JVM saves unless it has some.
    pub(super) fn note_change(&self, class: &Class<'_>, digest: i64) -> Result {
        if self.saved(class)? == 0 { self.set_saved(class, digest) } else { Ok(()) }
    }

    /// Called in the hook of a loaded class: the bytes that it should have been given, if others.
    pub(super) fn instead_of(&self, class: &Class<'_>, bytes: &[u8]) -> Result<Option<Arc<[u8]>>> {
        let bit = class.env().runtime().connection().bit;
        let is_redefinition = WITNESSED.replace(WITNESSED.get() & !bit) & bit != 0;
        let saved = self.saved(class)?;
        if saved == 0 {
            return Ok(None);
        }
        let (key, now) = ((class.name()?, class.identity_hash()?), version(class));
        // The JVM must not be called under the lock. It changes one class on one thread at a time.
        let mut alike = lock(&self.all).remove(&key).unwrap_or_default();
        let known =
            alike.iter().position(|fix| fix.class.refers_to(class)).map(|at| alike.swap_remove(at));
        let applied = known.and_then(|fix| match fix.offered {
            Some((bytes, before)) if before != now => Some(bytes),
            _ => fix.applied,
        });
        // An earlier hook has changed its mind, which must not be lost either.
        let is_new = !is_redefinition && digest(bytes) != saved;
        let applied = applied.filter(|_| !is_new);
        if is_redefinition || applied.is_some() {
            let offered = is_redefinition.then(|| (bytes.into(), now));
            alike.push(Fix { class: Weak::new(class)?, applied: applied.clone(), offered });
        }
        if !alike.is_empty() {
            lock(&self.all).entry(key).or_default().extend(alike);
        }
        is_new.then(|| self.set_saved(class, digest(bytes))).transpose()?;
        Ok(applied.filter(|_| !is_redefinition))
    }

    /// Drops the fixes of the classes whose name `is_loaded` no more.
    pub(super) fn sweep(&self, is_loaded: impl Fn(&str) -> bool) {
        let mut all = lock(&self.all);
        let (kept, gone): (_, HashMap<_, _>) =
            all.drain().partition(|((class, _), _)| is_loaded(class));
        *all = kept;
        // Dropping a fix calls the JVM.
        drop((all, gone));
    }
}

unsafe extern "system" fn on_class_file(
    jvmti: *mut sys::jvmtiEnv,
    _: *mut JNIEnv,
    redefined: jobject,
    _loader: jobject,
    _name: *const c_char,
    _domain: jobject,
    _len: jint,
    _bytes: *const u8,
    _new_len: *mut jint,
    _new_bytes: *mut *mut u8,
) {
    if redefined.is_null() {
        return;
    }
    // SAFETY: the JVM is calling back a witness, which was given to `listen`.
    if let Some(runtime) = unsafe { Runtime::of(Jvmti::from_raw(jvmti)) } {
        WITNESSED.set(WITNESSED.get() | runtime.connection().bit);
    }
}
