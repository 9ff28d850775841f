//! Owning and borrowing local references, and the typed handles over them.

use std::ffi::CStr;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni_sys::jobject;
use once_cell::race::OnceNonZeroUsize;

use super::convert::mismatch;
use super::{Object, Value};
use crate::error::fail;
use crate::ffi::call::{Jni, jni};
use crate::ffi::memory::JvmtiArray;
use crate::quirks::{Quirk, peers};
use crate::{Env, Result};

/// A handle to a Java object: [`Object`], or one of the types that deref to it.
pub trait Reference<'a>: sealed::Typed<'a> {}

pub(crate) mod sealed {
    use super::{Object, Result};

    pub trait Typed<'a>: Sized {
        /// The name of the Java type.
        const NAME: &'static str;

        fn admits(object: &Object<'_>) -> Result<bool>;

        /// # Safety
        /// The object is an instance of the Java type.
        unsafe fn wrap(object: Object<'a>) -> Self;
    }
}

/// What `-Xcheck:jni` lets a frame hold unannounced, less a margin for the event's own references.
const UNANNOUNCED: usize = 16;
/// The most that HotSpot lets a frame announce.
const MOST_ANNOUNCED: usize = 65_536;

impl Env {
    /// Wraps a reference that the JVM will delete.
    ///
    /// # Safety
    /// `raw` is null, or refers to a `T` for as long as the result lives.
    #[inline(always)]
    pub(crate) unsafe fn lent_nullable<'a, T: Reference<'a>>(&'a self, raw: jobject) -> Option<T> {
        let raw = self.jni_if_any().and(NonNull::new(raw))?;
        // SAFETY: upheld by the caller.
        Some(unsafe { T::wrap(Object::new(self, raw, false)) })
    }

    /// Like [`lent_nullable`](Self::lent_nullable), for a reference that should not be null.
    ///
    /// # Safety
    /// As for `lent_nullable`.
    #[inline(always)]
    pub(crate) unsafe fn lent<'a, T: Reference<'a>>(&'a self, raw: jobject) -> Result<T> {
        // SAFETY: upheld by the caller.
        present(unsafe { self.lent_nullable(raw) })
    }

    /// Takes over a new local reference, which is deleted on drop.
    ///
    /// # Safety
    /// `raw` is null, or a local reference to a `T`, made in this callback and owned by nothing else.
    #[inline]
    pub(crate) unsafe fn own_nullable<'a, T: Reference<'a>>(&'a self, raw: jobject) -> Option<T> {
        let (raw, jni) = (NonNull::new(raw)?, self.jni_if_any()?);
        self.announce(jni, 1);
        self.locals.held.set(self.locals.held.get() + 1);
        // SAFETY: upheld by the caller.
        Some(unsafe { T::wrap(Object::new(self, raw, true)) })
    }

    /// Like [`own_nullable`](Self::own_nullable), for a reference that should not be null.
    ///
    /// # Safety
    /// As for `own_nullable`.
    #[inline]
    pub(crate) unsafe fn own<'a, T: Reference<'a>>(&'a self, raw: jobject) -> Result<T> {
        // SAFETY: upheld by the caller.
        present(unsafe { self.own_nullable(raw) })
    }

    /// # Safety
    /// The context has JNI. Otherwise as for [`own_nullable`](Self::own_nullable) if `owned`, and else
    /// as for [`lent_nullable`](Self::lent_nullable).
    #[inline(always)]
    pub(super) unsafe fn wrap_nullable<'a, T: Reference<'a>>(
        &'a self,
        raw: jobject,
        owned: bool,
    ) -> Option<T> {
        // SAFETY: upheld by the caller.
        unsafe {
            if owned {
                self.own_nullable(raw)
            } else {
                NonNull::new(raw).map(|raw| T::wrap(Object::new(self, raw, false)))
            }
        }
    }

    /// Takes over an array of new local references.
    ///
    /// # Safety
    /// As for [`own_nullable`](Self::own_nullable), of each.
    pub(crate) unsafe fn own_all<'a, T: Reference<'a>>(
        &'a self,
        raw: JvmtiArray<jobject>,
    ) -> Vec<T> {
        self.expect_locals(raw.len());
        // SAFETY: upheld by the caller.
        raw.iter().filter_map(|&raw| unsafe { self.own_nullable(raw) }).collect()
    }

    /// Announces references that JVMTI has just made, before any other JNI call can count them.
    pub(crate) fn expect_locals(&self, more: usize) {
        if let Ok(jni) = self.jni() {
            self.announce(jni, more);
        }
    }

    /// Begins a callback that can come inside another's call into the JVM, with no Java between them.
    pub(crate) fn expect_outer_locals(&self) {
        if Quirk::CountsOuterReferences.applies() {
            self.expect_locals(UNANNOUNCED + 1);
        }
    }

    /// The same for an event that can come with the application's exception pending, which it cannot
    /// inside a redefinition.
    #[inline(always)]
    pub(crate) fn expect_outer_locals_if_redefining(&self) {
        if Quirk::CountsOuterReferences.applies() && peers::is_any_redefining() {
            self.expect_outer_locals();
        }
    }

    /// HotSpot has room for any number of local references, but `-Xcheck:jni` warns of those that
    /// were not announced.
    #[inline]
    fn announce(&self, jni: Jni, more: usize) {
        let needed = self.locals.held.get() + more;
        if needed > self.locals.reserved.get().max(UNANNOUNCED) {
            self.locals.reserved.set(needed * 2);
            // JDK 8 keeps only the last number, which may be that of a context inside this one.
            static MOST: AtomicUsize = AtomicUsize::new(0);
            let room = (needed * 2 + UNANNOUNCED).min(MOST_ANNOUNCED);
            let room = MOST.fetch_max(room, Relaxed).max(room);
            // SAFETY: takes only a number. HotSpot grants this much, and throws nothing.
            unsafe { jni!(jni, EnsureLocalCapacity, room as i32) };
        }
    }
}

#[inline(always)]
fn present<'a, T: Reference<'a>>(handle: Option<T>) -> Result<T> {
    match handle {
        Some(handle) => Ok(handle),
        None => fail!(NotFound, "the JVM gave no {} here", T::NAME),
    }
}

/// Defines a handle for objects of one Java type. `$admits` tests an object for it.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident = $java:literal) => {
        $crate::java::handle::handle!($(#[$doc])* $name = $java, |object| {
            static CLASS: $crate::java::handle::JdkClass = $crate::java::handle::JdkClass::new($java);
            CLASS.has_instance(object)
        });
    };
    ($(#[$doc:meta])* $name:ident = $java:literal, $admits:expr) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name<'a>($crate::java::Object<'a>);

        impl<'a> $crate::java::Reference<'a> for $name<'a> {}

        impl<'a> $crate::java::handle::sealed::Typed<'a> for $name<'a> {
            const NAME: &'static str = $java;

            fn admits(object: &$crate::java::Object<'_>) -> $crate::Result<bool> {
                let admits: fn(&$crate::java::Object<'_>) -> $crate::Result<bool> = $admits;
                admits(object)
            }

            #[inline(always)]
            unsafe fn wrap(object: $crate::java::Object<'a>) -> Self {
                // SAFETY: upheld by the caller.
                Self(unsafe { object.assume_checked() })
            }
        }

        impl<'a> std::ops::Deref for $name<'a> {
            type Target = $crate::java::Object<'a>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<'a> From<$name<'a>> for $crate::java::Object<'a> {
            fn from(handle: $name<'a>) -> Self {
                handle.0
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    };
}
pub(crate) use handle;

/// A class of the boot loader, recognised without running Java, so in any callback.
pub(crate) struct JdkClass {
    name: &'static str,
    /// A global reference, from the first instance seen. Racing threads do not block each other.
    known: OnceNonZeroUsize,
    /// The ID of the field that shows an instance to be finished.
    last_field: OnceNonZeroUsize,
}

impl JdkClass {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, known: OnceNonZeroUsize::new(), last_field: OnceNonZeroUsize::new() }
    }

    /// Whether an instance has been seen, before which every test is slow.
    pub(crate) fn is_known(&self) -> bool {
        self.known.get().is_some()
    }

    /// Like [`has_instance`](Self::has_instance), but fails for an instance whose constructor has
    /// yet to set `field`, which the JVM would take for granted. Allocation events and the frames of
    /// constructors show such objects. Each `JdkClass` is asked about only one field.
    pub(crate) fn has_finished_instance(
        &self,
        object: &Object<'_>,
        field: &CStr,
        descriptor: &CStr,
    ) -> Result<bool> {
        let is_instance = self.has_instance(object)?;
        let Some(class) = self.known.get().filter(|_| is_instance) else { return Ok(false) };
        let (jni, class) = (object.jni(), class.get() as jobject);
        let look_up = || {
            // SAFETY: the object is an instance of the class, so looking up the field runs no Java.
            let id = unsafe { jni!(jni, GetFieldID, class, field.as_ptr(), descriptor.as_ptr()) };
            NonZeroUsize::new(id as usize).ok_or(())
        };
        let Ok(id) = self.last_field.get_or_try_init(look_up) else {
            // SAFETY: takes no arguments. This JVM has no such field to rely on.
            unsafe { jni!(jni, ExceptionClear) };
            return Ok(true);
        };
        // SAFETY: the object has the field, which cannot be watched, and the reference is new.
        let value: Option<Object<'_>> = unsafe {
            object.env().own_nullable(jni!(jni, GetObjectField, object.as_raw(), id.get() as _))
        };
        if value.is_none() {
            fail!(
                Refused,
                "this {} is not finished: the JVM or a constructor has yet to set it up",
                self.name
            );
        }
        Ok(true)
    }

    #[inline]
    pub(crate) fn has_instance(&self, object: &Object<'_>) -> Result<bool> {
        let Some(class) = self.known.get() else { return self.learn_from(object) };
        // SAFETY: a global reference to a class, which is never deleted.
        Ok(unsafe { jni!(object.jni(), IsInstanceOf, object.as_raw(), class.get() as jobject) })
    }

    /// Fails unless the object is an instance.
    #[inline]
    pub(crate) fn require(&self, object: &Object<'_>) -> Result {
        if self.has_instance(object)? {
            return Ok(());
        }
        Err(mismatch(self.name, &Value::Object(object.alias())))
    }

    #[cold]
    fn learn_from(&self, object: &Object<'_>) -> Result<bool> {
        let mut next = Some(object.class()?);
        while let Some(class) = next {
            if class.name()? == self.name && class.loader()?.is_none() {
                // SAFETY: the reference is live.
                let global = unsafe { jni!(object.jni(), NewGlobalRef, class.as_raw()) };
                let _ = NonZeroUsize::new(global as usize).map(|global| self.known.set(global));
                return Ok(true);
            }
            next = class.superclass();
        }
        Ok(false)
    }
}
