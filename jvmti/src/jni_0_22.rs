//! A bridge to version 0.22 of the [`jni`] crate, for code that is already written against it.
//! Needs the feature `jni`, or its exact name `jni_0_22`.
//!
//! ```
//! use jni::{jni_sig, jni_str};
//! use jvmti::jni_0_22::{from_jni, with_env};
//! use jvmti::prelude::*;
//!
//! fn first_of<'a>(vm: &'a Live, list: &Object<'_>) -> Result<Option<Object<'a>>> {
//!     let first = with_env(vm, [list], |env, [list]| {
//!         let first = env.call_method(list, jni_str!("getFirst"), jni_sig!(() -> JObject), &[])?;
//!         env.new_global_ref(first.l()?)
//!     })?;
//!     Ok(from_jni(vm, &first))
//! }
//! ```
//!
//! In the other direction, a native method that is written with `jni` gets a [`Live`] from
//! [`VmHandle::attach`](crate::VmHandle::attach). It brings objects in with [`from_jni`], and takes
//! them out as a [`Global`] with [`to_jni`].
//!
//! # Limits
//!
//! The bridge cannot check what the `jni` crate's own functions do. These need no `unsafe` there,
//! and can still crash the JVM:
//!
//! - passing an object of the wrong class to a method, or storing it in a field;
//! - using `jni::JavaVM`, or dropping one of that crate's `Global` or `Weak` references, in a pause
//!   or a heap walk. Store this crate's [`Global`] instead;
//! - using a context of this crate inside a closure that the `jni` crate runs in a new local frame,
//!   such as that of `with_local_frame` or `attach_current_thread`.

use std::panic::{self, AssertUnwindSafe};

use jni::AttachGuard;
use jni::objects::JObject;

use crate::context::Need;
use crate::java::{Global, Object, Reference, Storable};
use crate::{Error, Live, Result};

/// Room for the closure's own local references. It can ask for more with `ensure_local_capacity`.
const LOCAL_CAPACITY: usize = 32;

/// Lends the `jni` crate's environment to `body`, with a reference to each of `objects`.
///
/// The local references that `body` makes are deleted when it returns. To bring an object out,
/// return a global reference and give it to [`from_jni`]. As in any call into Java, the agent's
/// events are dropped or delayed, unless this is inside [`Live::with_events`].
///
/// Fails with [`Exception`](crate::ErrorKind::Exception) if `body` leaves an exception pending,
/// which is cleared, and with [`WrongPhase`](crate::ErrorKind::WrongPhase), without calling `body`,
/// where Java cannot run.
///
/// `body` runs on this thread. It is `Send` so that it cannot capture a context or a handle: what
/// it made through them would be deleted with its frame.
///
/// ```compile_fail,E0277
/// # fn stale(vm: &jvmti::Live) {
/// let class = jvmti::jni_0_22::with_env(vm, [], |_, []| Ok(vm.find_class("java.util.List")));
/// # }
/// ```
pub fn with_env<T, const N: usize>(
    vm: &Live,
    objects: [&Object<'_>; N],
    body: impl for<'l> FnOnce(&mut jni::Env<'l>, [JObject<'l>; N]) -> jni::errors::Result<T> + Send,
) -> Result<T> {
    let mut panicked = None;
    let permit = vm.admit(Need::JavaAllocating(0))?;
    let _pinned = permit.may_block();
    let outcome = permit.run(|jni| {
        let in_frame = AssertUnwindSafe(|| {
            // SAFETY: the pointer is this thread's, and the guard stays on the stack. Its own
            // environment only opens the frame, so no reference gets its unbounded lifetime.
            let mut guard = unsafe { AttachGuard::from_unowned(jni.as_raw()) };
            guard.borrow_env_mut().with_local_frame(LOCAL_CAPACITY + N, |env| {
                let mut locals = [(); N].map(|()| JObject::null());
                for (local, object) in locals.iter_mut().zip(objects) {
                    // SAFETY: the handle is borrowed, so its reference is live on this thread.
                    *local = unsafe { new_local(env, object.as_raw()) }?;
                }
                body(env, locals)
            })
        });
        // A panic waits here until a pending exception has been cleared.
        panic::catch_unwind(in_frame).map_err(|payload| panicked = Some(payload)).ok()
    });
    if let Some(payload) = panicked {
        panic::resume_unwind(payload);
    }
    outcome?.expect("`body` did not panic").map_err(|error| Error::other(error).context("jni"))
}

/// A handle to the object behind any reference of the `jni` crate, or `None` if that is null or
/// its object has been collected.
pub fn from_jni<'a>(vm: &'a Live, object: &impl jni::refs::Reference) -> Option<Object<'a>> {
    // SAFETY: `Reference` is an unsafe trait, whose values hold a valid reference or null.
    unsafe { Object::from_raw(vm, object.as_raw()) }
}

/// A local reference of the `jni` crate to a stored object.
///
/// # Panics
///
/// Like that crate's own functions, if `env` is not the innermost environment.
pub fn to_jni<'l, T: Reference<'static> + Storable + 'static>(
    env: &mut jni::Env<'l>,
    object: &Global<T>,
) -> jni::errors::Result<JObject<'l>> {
    // SAFETY: a global reference, which lives as long as the borrow.
    unsafe { new_local(env, object.as_raw()) }
}

/// # Safety
/// `raw` is a reference that is valid on this thread.
unsafe fn new_local<'l>(
    env: &mut jni::Env<'l>,
    raw: jni_sys::jobject,
) -> jni::errors::Result<JObject<'l>> {
    // SAFETY: upheld by the caller. A cast only borrows the reference, and every object is a `JObject`.
    let borrowed = unsafe { env.as_cast_raw::<JObject<'_>>(&raw) }?;
    env.new_local_ref(&*borrowed)
}
