//! Learns that a class was redefined, by whichever agent.
//!
//! The class file hook of a private environment announces a redefinition, before it takes effect.
//! The hook advances an epoch, which makes every cached line table doubtful, and tags the class with
//! its present version. A table is trusted again once it has been read while its class had no
//! change pending, that is, no tag equal to its version. A redefinition that fails leaves the tag
//! equal, and that class's lines are then read afresh each time.
//!
//! The hook is enabled only when a line is first asked for, in a running JVM. At launch it would
//! cost class data sharing.

use std::ffi::c_char;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use jni_sys::{JNIEnv, jfieldID, jint, jobject};
use once_cell::race::OnceBox;

use crate::ffi::call::{Jni, Jvmti, get, jni, jvmti};
use crate::java::{Class, REDEFINITION_COUNT};
use crate::quirks::Quirk;
use crate::quirks::callbacks::Running;
use crate::runtime::Stage;
use crate::{Capabilities, Result, sys};

/// No epoch has this number.
pub(super) const UNCONFIRMED: u64 = 0;

static EPOCH: AtomicU64 = AtomicU64::new(UNCONFIRMED + 1);
static CLAIMED: AtomicBool = AtomicBool::new(false);
static WATCH: OnceBox<Watch> = OnceBox::new();
static HOOKED: AtomicBool = AtomicBool::new(false);

struct Watch {
    jvmti: Jvmti,
    /// The ID of [`REDEFINITION_COUNT`].
    count: usize,
    /// A global reference to `java.lang.Object`.
    root: usize,
}

#[inline(always)]
pub(super) fn epoch() -> u64 {
    EPOCH.load(SeqCst)
}

/// The epoch throughout which what is read about `class` from now on will hold, or [`UNCONFIRMED`].
pub(super) fn settled_epoch(class: &Class<'_>) -> u64 {
    let is_live = class.env().runtime().stage() == Stage::Live;
    if is_live && !CLAIMED.load(SeqCst) && !CLAIMED.swap(true, SeqCst) {
        // On a JVM that cannot be watched nothing is confirmed, which is slow but right.
        HOOKED.store(watch(class).is_ok(), SeqCst);
    }
    let (true, Some(watch)) = (HOOKED.load(SeqCst), WATCH.get()) else { return UNCONFIRMED };
    let epoch = epoch();
    // SAFETY: the class is live, and the JNI environment is this thread's.
    let settled = unsafe {
        get!(watch.jvmti, GetTag, class.as_raw())
            .is_ok_and(|tag| tag == 0 || tag != watch.version(class.jni(), class.as_raw()))
    };
    if settled { epoch } else { UNCONFIRMED }
}

fn watch(any: &Class<'_>) -> Result {
    let class_class = any.class()?;
    let count = class_class.field(REDEFINITION_COUNT)?;
    let (Some(root), "I") = (class_class.superclass(), &*count.descriptor()?) else {
        crate::error::fail!(Unsupported, "this JVM does not count redefinitions");
    };
    // Without the first, the hook would miss retransformations.
    let needs = Capabilities::RETRANSFORM_CLASSES | Capabilities::TAG_OBJECTS;
    let jvmti = any.env().private_environment(needs)?;
    // SAFETY: the class is live.
    let root = unsafe { jni!(any.jni(), NewGlobalRef, root.as_raw()) } as usize;
    WATCH.get_or_init(|| Box::new(Watch { jvmti, count: count.as_raw() as usize, root }));
    // SAFETY: the callback is that event's, and the environment is never disposed of.
    unsafe {
        any.env().listen(jvmti, &[sys::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK], |table| {
            table.ClassFileLoadHook = Some(hook);
        })
    }
}

impl Watch {
    /// A number other than zero that changes when `class` itself is redefined. The JVM's count also
    /// rises with each redefinition of a superclass, so the parent's count is taken off.
    ///
    /// # Safety
    /// `jni` is this thread's, and `class` is a live reference to a class.
    unsafe fn version(&self, jni: Jni, class: jobject) -> i64 {
        // SAFETY: the field is an int of `Class`, and every reference used is a class.
        unsafe {
            let count = |class| jni!(jni, GetIntField, class, self.count as jfieldID);
            let (superclass, root) = (jni!(jni, GetSuperclass, class), self.root as jobject);
            // An interface counts as a child of `Object`.
            let parent = if superclass.is_null() { root } else { superclass };
            let is_root = root.is_null() || jni!(jni, IsSameObject, class, root);
            let inherited = || if is_root { 0 } else { count(parent) };
            let own = loop {
                let (before, total) = (inherited(), count(class));
                if before == inherited() {
                    break total.wrapping_sub(before);
                }
            };
            if !superclass.is_null() {
                jni!(jni, DeleteLocalRef, superclass);
            }
            i64::from(own) << 1 | 1
        }
    }
}

/// # Safety
/// The JVM calls this as the class file hook of the private environment, in the live phase.
unsafe extern "system" fn hook(
    _: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    redefined: jobject,
    _loader: jobject,
    _name: *const c_char,
    _domain: jobject,
    _len: jint,
    _bytes: *const u8,
    _new_len: *mut jint,
    _new_bytes: *mut *mut u8,
) {
    let (false, Some(jni), Some(watch)) = (redefined.is_null(), NonNull::new(jni), WATCH.get())
    else {
        return;
    };
    // SAFETY: the JVM lends the class and this thread's environment, with no exception pending.
    let tag = |_running| unsafe {
        let jni = Jni::from_raw(jni);
        // The check ignores a request for up to 32.
        Quirk::CountsOuterReferences.applies().then(|| jni!(jni, EnsureLocalCapacity, 64));
        jvmti!(watch.jvmti, SetTag, redefined, watch.version(jni, redefined))
    };
    if Running::begin().map(tag).is_none_or(|tagged| tagged.is_err()) {
        HOOKED.store(false, SeqCst);
    }
    EPOCH.fetch_add(1, SeqCst);
}
