//! References that outlive a callback.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use jni_sys::jobject;
use once_cell::race::OnceBox;

use self::sealed::Parts;
use super::known::Member;
use super::{Array, Class, ClassLoader, Module, Object};
use crate::error::fail;
use crate::ffi::call::jni;
use crate::runtime::Runtime;
use crate::thread::{Thread, ThreadGroup};
use crate::{Env, Result};

/// A handle that a [`Global`] or a [`Weak`] can store: any [`Reference`](super::Reference), a
/// [`Method`](super::Method) or a [`Field`](super::Field).
pub trait Storable: Parts {
    /// The same kind of handle, borrowed from another context.
    type At<'a>: Storable;
}

pub(super) mod sealed {
    use super::{Arc, Env, Member, Object, Result, Storable};

    pub trait Parts {
        /// Calls `f` with the object that must stay alive, and the ID of a member or zero.
        fn with_parts<R>(&self, f: impl FnOnce(&Object<'_>, usize) -> Result<R>) -> Result<R>;

        /// # Safety
        /// The parts came from `with_parts` on this kind of handle.
        unsafe fn from_parts<'a>(object: Object<'a>, member: usize) -> <Self as Storable>::At<'a>
        where
            Self: Storable;

        /// What a `Global` keeps about a field or a method, to make its handles quick.
        fn member(&self) -> Option<Member> {
            None
        }

        /// # Safety
        /// `member` came from this kind of handle, and `env` has JNI.
        #[inline(always)]
        unsafe fn from_member<'a>(_: &'a Env, _: &Arc<Member>) -> Option<<Self as Storable>::At<'a>>
        where
            Self: Storable,
        {
            None
        }
    }
}

macro_rules! storable {
    ($($name:ident),+) => {$(
        impl Storable for $name<'_> {
            type At<'a> = $name<'a>;
        }

        impl Parts for $name<'_> {
            fn with_parts<R>(&self, f: impl FnOnce(&Object<'_>, usize) -> Result<R>) -> Result<R> {
                f(self, 0)
            }

            unsafe fn from_parts<'a>(object: Object<'a>, _: usize) -> <Self as Storable>::At<'a> {
                // SAFETY: upheld by the caller.
                unsafe { super::handle::sealed::Typed::wrap(object) }
            }
        }
    )+};
}
storable!(Object, Array, Class, ClassLoader, Module, Thread, ThreadGroup);

/// Stores and prints a `Field` or a `Method`. The function may refuse to store one, and the closure makes one from a stored member.
macro_rules! member_handle {
    ($name:ident, $check:expr, |$env:ident, $member:ident| $stored:expr) => {
        impl Storable for $name<'_> {
            type At<'a> = $name<'a>;
        }

        impl Parts for $name<'_> {
            fn with_parts<R>(&self, f: impl FnOnce(&Object<'_>, usize) -> Result<R>) -> Result<R> {
                $check(self)?;
                f(&*self.class()?, self.id as usize)
            }

            unsafe fn from_parts<'a>(class: Object<'a>, id: usize) -> <Self as Storable>::At<'a> {
                // SAFETY: upheld by the caller.
                unsafe { $name::pinned(&Rc::new(class), id as _) }
            }

            fn member(&self) -> Option<Member> {
                self.describe().ok()
            }

            #[inline(always)]
            unsafe fn from_member<'a>(
                $env: &'a Env,
                $member: &Arc<Member>,
            ) -> Option<<Self as Storable>::At<'a>> {
                $stored
            }
        }

        /// Writes `pkg.Class.name`.
        impl fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (class, name) = (self.class().and_then(|class| class.name()), self.name());
                write!(f, "{}.{}", class.as_deref().unwrap_or("?"), name.as_deref().unwrap_or("?"))
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    };
}
pub(super) use member_handle;

/// A JNI global or weak reference. Addresses are kept as numbers: both are valid on any thread.
struct Stored<const WEAK: bool> {
    runtime: &'static Runtime,
    reference: usize,
    member: usize,
}

impl<const WEAK: bool> Stored<WEAK> {
    fn new(handle: &impl Storable) -> Result<Self> {
        handle.with_parts(|object, member| {
            let (jni, raw) = (object.jni(), object.as_raw());
            // SAFETY: the reference is live.
            let reference = unsafe {
                if WEAK { jni!(jni, NewWeakGlobalRef, raw) } else { jni!(jni, NewGlobalRef, raw) }
            };
            if reference.is_null() {
                // SAFETY: takes no arguments. A failed weak reference throws OutOfMemoryError.
                unsafe { jni!(jni, ExceptionClear) };
                fail!(Other, "the JVM has no memory for a global reference");
            }
            Ok(Self { runtime: object.env().runtime(), reference: reference as usize, member })
        })
    }

    /// # Safety
    /// This was made from a `T`.
    unsafe fn get<'a, T: Storable>(&self, env: &'a Env) -> Result<Option<T::At<'a>>> {
        env.jni()?;
        // SAFETY: the reference lives as long as `self`, and the caller vouches for the type.
        Ok(unsafe {
            Object::from_raw(env, self.reference as jobject)
                .map(|object| T::from_parts(object, self.member))
        })
    }

    fn refers_to(&self, object: &Object<'_>) -> bool {
        // SAFETY: both references are live.
        unsafe { jni!(object.jni(), IsSameObject, self.reference as jobject, object.as_raw()) }
    }
}

impl<const WEAK: bool> Drop for Stored<WEAK> {
    fn drop(&mut self) {
        let reference = self.reference;
        self.runtime.run_or_defer(move |env| {
            let (Ok(jni), raw) = (env.jni(), reference as jobject) else { return };
            // SAFETY: this was the reference's one owner, and `run_or_defer` found a legal place.
            unsafe {
                if WEAK {
                    jni!(jni, DeleteWeakGlobalRef, raw)
                } else {
                    jni!(jni, DeleteGlobalRef, raw)
                }
            }
        });
    }
}

/// Keeps an object alive beyond a callback, or the class of a method or field loaded.
///
/// It is `Send + Sync`, and may be dropped anywhere, a pause included. Name its type with
/// `'static`, as in `Global<Thread<'static>>`. To share one, put it in an `Arc`.
///
/// A stored field or method remembers its types, so it is quicker to use than one that was just
/// looked up. A [`TypedField`](super::TypedField) or [`TypedMethod`](super::TypedMethod) is
/// quicker still.
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use std::time::Duration;
/// # fn example(vm: &Live) -> Result {
/// let starter: Global<Thread<'static>> = Global::new(&vm.current_thread()?)?;
/// vm.spawn("watcher", move |vm| {
///     std::thread::sleep(Duration::from_secs(1));
///     let starter = starter.get(vm)?;
///     vm.warn(format_args!("{} is now {:?}", starter.name()?, starter.state()?));
///     Ok(())
/// })?;
/// # Ok(()) }
/// ```
#[doc(alias = "NewGlobalRef")]
pub struct Global<T = Object<'static>>(
    Stored<false>,
    OnceBox<Arc<Member>>,
    PhantomData<fn(T) -> T>,
);

/// Like [`Global`], but lets the object be collected, or the class be unloaded.
#[doc(alias = "NewWeakGlobalRef")]
pub struct Weak<T = Object<'static>>(Stored<true>, PhantomData<fn(T) -> T>);

impl<T: Storable + 'static> Global<T> {
    /// Stores a handle.
    pub fn new<H: Storable<At<'static> = T>>(handle: &H) -> Result<Self> {
        Ok(Self(Stored::new(handle)?, OnceBox::new(), PhantomData))
    }

    /// A handle for use in the current callback.
    #[inline(always)]
    pub fn get<'a>(&self, env: &'a Env) -> Result<T::At<'a>> {
        env.jni()?;
        // SAFETY: `new` ties the type, and there is JNI.
        match self.1.get().and_then(|member| unsafe { T::from_member(env, member) }) {
            Some(handle) => Ok(handle),
            None => self.get_local(env),
        }
    }

    #[inline(never)]
    fn get_local<'a>(&self, env: &'a Env) -> Result<T::At<'a>> {
        // SAFETY: `new` ties the type.
        let Some(handle) = unsafe { self.0.get::<T>(env) }? else {
            fail!(Other, "the JVM has no memory for a reference");
        };
        if let Some(member) = handle.member() {
            let _ = self.1.set(Box::new(Arc::new(member)));
        }
        Ok(handle)
    }

    /// Whether this refers to `object`.
    pub fn refers_to(&self, object: &Object<'_>) -> bool {
        self.0.refers_to(object)
    }

    #[inline(always)]
    pub(crate) fn as_raw(&self) -> jobject {
        self.0.reference as jobject
    }
}

impl<T: Storable + 'static> Weak<T> {
    /// Stores a handle.
    pub fn new<H: Storable<At<'static> = T>>(handle: &H) -> Result<Self> {
        Ok(Self(Stored::new(handle)?, PhantomData))
    }

    /// A handle for use in the current callback, or `None` once the object has been collected.
    pub fn get<'a>(&self, env: &'a Env) -> Result<Option<T::At<'a>>> {
        // SAFETY: `new` ties the type.
        unsafe { self.0.get::<T>(env) }
    }

    /// Whether the object has been collected. Asking [`get`](Self::get) instead would keep it alive
    /// through a concurrent collection that is under way.
    pub fn is_collected(&self, env: &Env) -> Result<bool> {
        let (jni, weak) = (env.jni()?, self.0.reference as jobject);
        // SAFETY: the reference is live, and null is one too.
        Ok(unsafe { jni!(jni, IsSameObject, weak, std::ptr::null_mut()) })
    }

    /// Whether this refers to `object`.
    pub fn refers_to(&self, object: &Object<'_>) -> bool {
        self.0.refers_to(object)
    }
}

impl<T> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Global({:#x})", self.0.reference)
    }
}

impl<T> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Weak({:#x})", self.0.reference)
    }
}
