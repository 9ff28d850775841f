//! Tags on objects, and walks over the heap.
//!
//! A tag is a non-zero `i64` that the agent attaches to an object without keeping it alive. A walk
//! runs while the JVM is stopped and sees objects only as sizes and tags: tag what interests you,
//! then fetch it with [`Heap::tagged`].

mod callbacks;
mod collect;
mod fields;
mod legacy;
mod space;
mod visit;
mod walk;

use std::ptr::null_mut;

pub use space::TagSpace;
pub use visit::{HeapObject, HeapReference, PrimitiveArray, ReferenceKind, StackRoot, Visit};
pub use walk::Walk;

use crate::error::fail;
use crate::ffi::call::{Jvmti, get, jni, jvmti, length};
use crate::ffi::memory::JvmtiArray;
use crate::java::Object;
use crate::{Env, Live, Result};

/// The heap, seen through one set of tags: the agent's own, or a [`TagSpace`].
///
/// To find the byte arrays of more than a mebibyte:
///
/// ```no_run
/// # use jvmti::prelude::*;
/// # use jvmti::heap::Visit;
/// # fn example(vm: &Live) -> Result {
/// vm.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
/// let (heap, arrays) = (vm.heap(), vm.find_class("byte[]")?);
/// heap.walk().of_class(&arrays).objects(|array| {
///     if array.size() > 1 << 20 {
///         array.set_tag(1);
///     }
///     Visit::Continue
/// })?;
/// for (array, _) in heap.tagged(vm, &[1])? {
///     vm.warn(format_args!("an array of {} bytes", array.size()?));
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
pub struct Heap<'a> {
    env: &'a Env,
    jvmti: Jvmti,
}

crate::context::opaque_debug!(Heap<'a>, TagSpace, Walk<'a>);

impl Env {
    /// The heap with the agent's own tags, the ones that
    /// [`object_free`](crate::Agent::object_free) reports. Its methods need
    /// [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
    pub fn heap(&self) -> Heap<'_> {
        Heap { env: self, jvmti: self.jvmti() }
    }
}

impl<'a> Heap<'a> {
    /// An object's tag, or 0 if it has none.
    #[doc(alias = "GetTag")]
    #[inline]
    pub fn tag(&self, object: &Object<'_>) -> Result<i64> {
        // SAFETY: the object is live.
        unsafe { get!(self.jvmti, GetTag, object.as_raw()) }
    }

    /// Tags an object. 0 removes its tag.
    #[doc(alias = "SetTag")]
    #[inline]
    pub fn set_tag(&self, object: &Object<'_>, tag: i64) -> Result {
        // SAFETY: the object is live.
        unsafe { jvmti!(self.jvmti, SetTag, object.as_raw(), tag) }
    }

    /// The objects that have one of these tags, each with its tag. HotSpot compares every tagged
    /// object with every tag asked for, so give many objects the same few tags.
    #[doc(alias = "GetObjectsWithTags")]
    pub fn tagged<'v>(&self, vm: &'v Live, tags: &[i64]) -> Result<Vec<(Object<'v>, i64)>> {
        let (jvmti, len, tags) = (self.jvmti, length(tags.len())?, tags.as_ptr());
        let (mut count, mut objects, mut found) = (0, null_mut(), null_mut());
        // SAFETY: both arrays are ours and have `count` items, and the objects are new references.
        unsafe {
            jvmti!(jvmti, GetObjectsWithTags, len, tags, &mut count, &mut objects, &mut found)?;
            let found = JvmtiArray::own(jvmti, found, count);
            let objects = vm.own_all::<Object<'v>>(JvmtiArray::own(jvmti, objects, count));
            Ok(objects.into_iter().zip(found.iter().copied()).collect())
        }
    }

    /// How many objects [`tagged`](Self::tagged) would give. It makes no handles, which for a large
    /// number is far quicker under `-Xcheck:jni`.
    pub fn count_tagged(&self, vm: &Live, tags: &[i64]) -> Result<usize> {
        let (jvmti, jni, len, mut count) = (self.jvmti, vm.jni()?, length(tags.len())?, 0);
        // SAFETY: takes only a number. HotSpot throws nothing.
        if unsafe { jni!(jni, PushLocalFrame, 1) } != 0 {
            fail!(Other, "the JVM has no room for a frame of references");
        }
        // SAFETY: null asks for no array. HotSpot makes the references even so, and they are all that
        // the frame holds when it is popped.
        unsafe {
            let (tags, none) = (tags.as_ptr(), null_mut());
            let counted =
                jvmti!(jvmti, GetObjectsWithTags, len, tags, &mut count, none, null_mut());
            jni!(jni, PopLocalFrame, null_mut());
            counted.map(|()| count as usize)
        }
    }

    /// Prepares a walk.
    pub fn walk(&self) -> Walk<'a> {
        Walk::new(*self)
    }
}
