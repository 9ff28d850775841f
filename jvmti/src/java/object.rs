//! Any Java object.

use std::cell::Cell;
use std::fmt;
use std::ptr::NonNull;

use jni_sys::{_jobject, jobject};

use super::convert::mismatch;
use super::handle::sealed::Typed;
use super::{Class, Reference, Value};
use crate::ffi::call::{Jni, Jvmti, get, jni};
use crate::ffi::memory::JvmtiArray;
use crate::quirks::Quirk;
use crate::thread::Thread;
use crate::{Env, Result};

/// A local reference to a Java object, never null. It keeps the object alive, and is deleted on
/// drop. `==` compares identity, as in Java.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # struct Failures;
/// # impl Failures {
/// fn exception(&self, vm: &Live, event: &Thrown<'_>) -> Result {
///     let error: &Object<'_> = event.exception();
///     if error.is_instance_of(&vm.find_class("java.io.IOException")?) {
///         let message: Option<String> = error.call("getMessage", "()Ljava/lang/String;", &[])?;
///         vm.warn(format_args!("{}: {message:?}", error.class()?.name()?));
///     }
///     Ok(())
/// }
/// # }
/// ```
pub struct Object<'a> {
    raw: NonNull<_jobject>,
    /// Has JNI, or the handle would not have been made.
    env: &'a Env,
    /// False for the references that an event lends, which the JVM deletes.
    owned: bool,
    /// Whether it has been a typed handle, which has passed that type's check.
    pub(super) is_checked: bool,
    /// Whether it is known to be the current thread.
    is_current: bool,
    /// The letter of an array's elements once it has been looked up, else zero.
    pub(super) element: Cell<u8>,
    /// The mark of the last [`KnownClass`](super::known::KnownClass) that it was an instance of.
    pub(super) class_mark: Cell<usize>,
}

/// Who holds an object's monitor, and who is waiting. See [`Object::monitor_usage`].
#[derive(Debug)]
#[non_exhaustive]
pub struct MonitorUsage<'a> {
    /// The platform thread that holds it.
    pub owner: Option<Thread<'a>>,
    /// How many times the owner has entered it.
    pub entry_count: u32,
    /// The threads that are waiting to enter. Before JDK 23, HotSpot lists the next group here too.
    pub waiters: Vec<Thread<'a>>,
    /// The threads that are in `Object.wait`.
    pub notify_waiters: Vec<Thread<'a>>,
}

impl<'a> Object<'a> {
    /// Makes a handle to the object that `raw` refers to, or `None` for null. `raw` stays the caller's.
    ///
    /// # Safety
    /// `raw` is null, or a local, global or weak reference that is valid on this thread.
    pub unsafe fn from_raw(env: &'a Env, raw: jobject) -> Option<Self> {
        let jni = env.jni().ok()?;
        // SAFETY: upheld by the caller, and the new reference is ours.
        unsafe { env.own_nullable(jni!(jni, NewLocalRef, raw)) }
    }

    /// # Safety
    /// `env` has JNI, and the reference is valid for `'a`. If `owned`, nothing else deletes it.
    #[inline(always)]
    pub(super) unsafe fn new(env: &'a Env, raw: NonNull<_jobject>, owned: bool) -> Self {
        let (element, class_mark) = (Cell::new(0), Cell::new(0));
        Self { raw, env, owned, is_checked: false, is_current: false, element, class_mark }
    }

    /// The JNI reference, valid while this handle lives.
    #[inline(always)]
    pub fn as_raw(&self) -> jobject {
        self.raw.as_ptr()
    }

    #[inline(always)]
    pub(crate) fn env(&self) -> &'a Env {
        self.env
    }

    #[inline(always)]
    pub(crate) fn jvmti(&self) -> Jvmti {
        self.env.jvmti()
    }

    #[inline(always)]
    pub(crate) fn jni(&self) -> Jni {
        self.env.jni_if_any().expect("a handle is made only where there is JNI")
    }

    /// # Safety
    /// The object would pass the cast to any typed handle that fits its class.
    #[inline(always)]
    pub(crate) unsafe fn assume_checked(mut self) -> Self {
        self.is_checked = true;
        self
    }

    /// # Safety
    /// The object is the current thread.
    #[inline(always)]
    pub(crate) unsafe fn assume_current(mut self) -> Self {
        self.is_current = true;
        self
    }

    /// Whether this is the current thread, as far as is known without asking the JVM.
    #[inline(always)]
    pub(crate) fn is_known_current(&self) -> bool {
        self.is_current || self.as_raw() == self.env.lent_thread()
    }

    /// A second handle on the same reference, at no cost.
    #[inline(always)]
    pub(crate) fn alias(&self) -> Object<'_> {
        let (element, class_mark) = (self.element.clone(), self.class_mark.clone());
        Object { owned: false, element, class_mark, ..*self }
    }

    /// The object's class.
    #[doc(alias = "GetObjectClass")]
    #[inline]
    pub fn class(&self) -> Result<Class<'a>> {
        // SAFETY: the reference is live, and the result is a new reference to a class.
        unsafe { self.env.own(jni!(self.jni(), GetObjectClass, self.as_raw())) }
    }

    /// Java's `instanceof`.
    #[doc(alias = "IsInstanceOf")]
    #[inline]
    pub fn is_instance_of(&self, class: &Class<'_>) -> bool {
        // SAFETY: both references are live.
        unsafe { jni!(self.jni(), IsInstanceOf, self.as_raw(), class.as_raw()) }
    }

    /// Turns this into a more specific handle, such as a [`Thread`] or an [`Array`](super::Array).
    /// Fails with [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if it is not one.
    #[inline(always)]
    pub fn cast<T: Reference<'a>>(self) -> Result<T> {
        if !T::admits(&self)? {
            return Err(mismatch(T::NAME, &Value::Object(self)));
        }
        // SAFETY: just checked.
        Ok(unsafe { T::wrap(self) })
    }

    /// The object's own size in bytes, without what it refers to.
    #[doc(alias = "GetObjectSize")]
    #[inline]
    pub fn size(&self) -> Result<u64> {
        // SAFETY: the reference is live.
        unsafe { get!(self, GetObjectSize, self.as_raw()) }.map(|size| size as u64)
    }

    /// A hash that stays the same for the object's life. Two objects may share one.
    #[doc(alias = "GetObjectHashCode")]
    #[inline]
    pub fn identity_hash(&self) -> Result<i32> {
        // SAFETY: the reference is live.
        unsafe { get!(self, GetObjectHashCode, self.as_raw()) }
    }

    /// Who holds this object's monitor, and who is waiting. Needs
    /// [`GET_MONITOR_INFO`](crate::Capabilities::GET_MONITOR_INFO).
    #[doc(alias = "GetObjectMonitorUsage")]
    pub fn monitor_usage(&self) -> Result<MonitorUsage<'a>> {
        let env = self.env;
        // SAFETY: the reference is live. The two arrays, and the threads in them, are ours.
        unsafe {
            let hold_off = || env.hold_off_attaching("ask about a monitor");
            let apart = Quirk::WaitersOfAttaching.applies().then(hold_off).transpose()?;
            let usage = get!(self, GetObjectMonitorUsage, self.as_raw())?;
            drop(apart);
            let waiters = JvmtiArray::own(env.jvmti(), usage.waiters, usage.waiter_count);
            let notified =
                JvmtiArray::own(env.jvmti(), usage.notify_waiters, usage.notify_waiter_count);
            env.expect_locals(waiters.len() + notified.len() + 1);
            Ok(MonitorUsage {
                owner: env.own_nullable(usage.owner),
                entry_count: usage.entry_count as u32,
                waiters: env.own_all(waiters),
                notify_waiters: env.own_all(notified),
            })
        }
    }
}

impl<'a> Reference<'a> for Object<'a> {}

impl<'a> Typed<'a> for Object<'a> {
    const NAME: &'static str = "java.lang.Object";

    #[inline(always)]
    fn admits(_: &Object<'_>) -> Result<bool> {
        Ok(true)
    }

    #[inline(always)]
    unsafe fn wrap(object: Object<'a>) -> Self {
        object
    }
}

impl Clone for Object<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the reference is live.
        let mut copy = unsafe { Self::from_raw(self.env, self.as_raw()) }
            .expect("the JVM has no memory for a reference");
        copy.is_checked = self.is_checked;
        copy
    }
}

impl Drop for Object<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.owned {
            let held = &self.env.locals.held;
            held.set(held.get().saturating_sub(1));
            // SAFETY: this handle owns the reference, and the borrowed context proves that this is
            // the thread and the callback that made it.
            unsafe { jni!(self.jni(), DeleteLocalRef, self.as_raw()) };
        }
    }
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both references are live.
        unsafe { jni!(self.jni(), IsSameObject, self.as_raw(), other.as_raw()) }
    }
}

impl Eq for Object<'_> {}

/// Writes the class and the identity hash, as in `java.util.ArrayList@1b6d3586`. Runs no Java.
impl fmt::Debug for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.class().and_then(|class| class.name());
        write!(f, "{}@{:x}", class.as_deref().unwrap_or("?"), self.identity_hash().unwrap_or(0))
    }
}
