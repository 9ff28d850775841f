//! Setting up and running a walk.

use std::ptr::null_mut;

use super::callbacks::{self, Extras, Visitor};
use super::{Heap, HeapObject, HeapReference, PrimitiveArray, ReferenceKind, Visit, legacy};
use crate::error::fail;
use crate::ffi::call::jvmti;
use crate::java::{Class, Object, Value};
use crate::quirks::Quirk;
use crate::quirks::evacuation::prepare_to_walk;
use crate::quirks::walks::hold_off_constructors;
use crate::{Result, sys};

/// A walk over the heap. Narrow it, then run it with [`objects`](Self::objects) or
/// [`references`](Self::references).
///
/// The closures run on another thread while the JVM is stopped. They are `Send`, so they cannot
/// capture a context or a handle, and they must not wait for a lock whose holder calls the
/// JVM: share data through a [`PauseMutex`](crate::sync::PauseMutex), and do not print. A panic ends the walk, which fails
/// with [`Panicked`](crate::ErrorKind::Panicked).
///
/// Under Shenandoah, a walk of a heap that is nearly full collects garbage first. Under it and ZGC on
/// JDK 16 to 25, such a walk fails with [`WrongPhase`](crate::ErrorKind::WrongPhase) while the JVM exits.
///
/// ```
/// # use jvmti::prelude::*;
/// # use jvmti::heap::{TagSpace, Visit};
/// # fn example(vm: &Live) -> Result {
/// let (space, strings) = (TagSpace::new(vm)?, vm.find_class("java.lang.String")?);
/// let mut bytes = 0;
/// space.heap(vm).walk().of_class(&strings).objects(|string| {
///     bytes += string.size();
///     Visit::Continue
/// })?;
/// # Ok(()) }
/// ```
#[must_use = "a walk does nothing until `objects` or `references` is called"]
pub struct Walk<'a> {
    heap: Heap<'a>,
    class: Option<&'a Class<'a>>,
    tagged: Option<bool>,
    class_tagged: Option<bool>,
    legacy: bool,
    extras: Extras<'a>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(heap: Heap<'a>) -> Self {
        let extras = Extras::default();
        Self { heap, class: None, tagged: None, class_tagged: None, legacy: false, extras }
    }

    /// Reports only objects of exactly this class. Like the other filters, it does not change which
    /// references are followed.
    pub fn of_class(self, class: &'a Class<'a>) -> Self {
        Self { class: Some(class), ..self }
    }

    /// Reports only objects that have a tag, or only those that have none.
    pub fn tagged(self, tagged: bool) -> Self {
        Self { tagged: Some(tagged), ..self }
    }

    /// Reports only objects whose class has a tag, or only those whose class has none.
    pub fn class_tagged(self, tagged: bool) -> Self {
        Self { class_tagged: Some(tagged), ..self }
    }

    /// Also reports each primitive field: its holder, its [`Field`](ReferenceKind::Field) or
    /// [`StaticField`](ReferenceKind::StaticField) index, and its value.
    pub fn on_primitive_field(
        mut self,
        visit: impl FnMut(&HeapObject<'_>, ReferenceKind, Value<'_>) -> Visit + Send + 'a,
    ) -> Self {
        self.extras.field = Some(Box::new(visit));
        self
    }

    /// Also reports the elements of each primitive array.
    pub fn on_primitive_array(
        mut self,
        visit: impl FnMut(&HeapObject<'_>, PrimitiveArray<'_>) -> Visit + Send + 'a,
    ) -> Self {
        self.extras.array = Some(Box::new(visit));
        self
    }

    /// Also reports the text of each string, as UTF-16.
    pub fn on_string(
        mut self,
        visit: impl FnMut(&HeapObject<'_>, &[u16]) -> Visit + Send + 'a,
    ) -> Self {
        self.extras.string = Some(Box::new(visit));
        self
    }

    /// Uses the heap functions of JVMTI 1.0. With them, [`of_class`](Self::of_class) takes in
    /// subclasses too, which is their one advantage.
    ///
    /// They give no array lengths and no values, a referrer's tag cannot be changed, and they take
    /// no other filter than `of_class` and `tagged` on [`objects`](Self::objects).
    #[doc(alias = "IterateOverHeap", alias = "IterateOverInstancesOfClass")]
    #[doc(alias = "IterateOverReachableObjects", alias = "IterateOverObjectsReachableFromObject")]
    pub fn legacy(self) -> Self {
        Self { legacy: true, ..self }
    }

    /// Visits each object in the heap once, garbage that has not been collected included.
    ///
    /// Except under ZGC and Shenandoah, it also shows the gaps that threads are about to allocate in,
    /// dressed as `int[]` or as objects. So unless [`of_class`](Self::of_class) names another class,
    /// giving a first tag ends the walk, which fails with [`Refused`](crate::ErrorKind::Refused). Tag in
    /// a walk over [`references`](Self::references) instead.
    #[doc(alias = "IterateThroughHeap")]
    pub fn objects<F: FnMut(&HeapObject<'_>) -> Visit + Send>(self, visit: F) -> Result {
        let vm = self.heap.env.need_live("walk the heap")?;
        prepare_to_walk(vm);
        vm.check_heap_for_walk()?;
        self.iterate(visit)
    }

    pub(crate) fn iterate<F: FnMut(&HeapObject<'_>) -> Visit + Send>(self, visit: F) -> Result {
        let (Heap { env, jvmti }, (filter, class)) = (self.heap, self.filters(true)?);
        let old_filter = match self.tagged {
            Some(true) => sys::JVMTI_HEAP_OBJECT_TAGGED,
            Some(false) => sys::JVMTI_HEAP_OBJECT_UNTAGGED,
            None => sys::JVMTI_HEAP_OBJECT_EITHER,
        };
        let table = sys::jvmtiHeapCallbacks {
            heap_iteration_callback: Some(callbacks::object::<F>),
            ..self.extras.table::<F>()
        };
        let meets_fillers = self.can_meet_fillers()?;
        // SAFETY: the callbacks match the visitor behind `data`, which outlives the call.
        Visitor::run(env, meets_fillers, visit, self.extras, |data| unsafe {
            let old = Some(legacy::object::<F> as _);
            match (self.legacy, class.is_null()) {
                (false, _) => jvmti!(jvmti, IterateThroughHeap, filter, class, &table, data),
                (true, true) => jvmti!(jvmti, IterateOverHeap, old_filter, old, data),
                (true, false) => {
                    jvmti!(jvmti, IterateOverInstancesOfClass, class, old_filter, old, data)
                }
            }
        })
    }

    /// Visits each reference that can be reached from `start`, or with `None` from the GC roots. An
    /// object is seen once for each reference to it; tag it to count it once.
    ///
    /// From JDK 22, a walk from the roots of a program that has virtual threads suspends all threads. It
    /// fails with [`Refused`](crate::ErrorKind::Refused) while another agent, such as a debugger, has that
    /// capability.
    ///
    /// ```no_run
    /// # use jvmti::prelude::*;
    /// # use jvmti::heap::{TagSpace, Visit};
    /// # fn example(vm: &Live) -> Result {
    /// let (seen, mut bytes) = (TagSpace::new(vm)?, 0);
    /// seen.heap(vm).walk().references(None, |reference| {
    ///     let object = reference.target();
    ///     if object.tag() == 0 {
    ///         object.set_tag(1);
    ///         bytes += object.size();
    ///     }
    ///     Visit::Continue
    /// })?;
    /// vm.warn(format_args!("{bytes} bytes are reachable"));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "FollowReferences")]
    pub fn references<F: FnMut(&HeapReference<'_>) -> Visit + Send>(
        self,
        start: Option<&Object<'_>>,
        visit: F,
    ) -> Result {
        let vm = self.heap.env.need_live("walk the heap")?;
        prepare_to_walk(vm);
        vm.check_heap_for_walk()?;
        let _held = start.is_none().then(|| hold_off_constructors(vm)).transpose()?;
        self.follow(start, visit)
    }

    pub(crate) fn follow<F: FnMut(&HeapReference<'_>) -> Visit + Send>(
        self,
        start: Option<&Object<'_>>,
        visit: F,
    ) -> Result {
        let (Heap { env, jvmti }, (filter, class)) = (self.heap, self.filters(false)?);
        let start = start.map_or(null_mut(), Object::as_raw);
        let table = sys::jvmtiHeapCallbacks {
            heap_reference_callback: Some(callbacks::reference::<F>),
            ..self.extras.table::<F>()
        };
        // SAFETY: the callbacks match the visitor behind `data`, which outlives the call.
        Visitor::run(env, false, visit, self.extras, |data| unsafe {
            let root = Some(legacy::root::<F> as _);
            let on_stack = Some(legacy::stack_root::<F> as _);
            let old = Some(legacy::reference::<F> as _);
            match (self.legacy, start.is_null()) {
                (false, _) => jvmti!(jvmti, FollowReferences, filter, class, start, &table, data),
                (true, true) => {
                    jvmti!(jvmti, IterateOverReachableObjects, root, on_stack, old, data)
                }
                (true, false) => {
                    jvmti!(jvmti, IterateOverObjectsReachableFromObject, start, old, data)
                }
            }
        })
    }

    /// The thread allocates over a filler afterwards, so a handle to one would change its type.
    fn can_meet_fillers(&self) -> Result<bool> {
        let descriptor = self.class.map(Class::descriptor).transpose()?;
        let theirs =
            ["[I", "Ljava/lang/Object;", "Ljava/lang/Cloneable;", "Ljava/io/Serializable;"];
        let is_theirs =
            |it: String| theirs.contains(&&*it) || it.contains("Ljdk/internal/vm/Filler");
        Ok(Quirk::Fillers.applies() && descriptor.is_none_or(is_theirs))
    }

    /// The filter bits, which name what is left out, and the class or null.
    fn filters(&self, over_objects: bool) -> Result<(i32, jni_sys::jobject)> {
        let is_filtered = self.class.is_some() || self.tagged.is_some();
        if self.legacy
            && (self.class_tagged.is_some()
                || !self.extras.is_empty()
                || (is_filtered && !over_objects))
        {
            fail!(
                InvalidInput,
                "a legacy walk reports no values, and filters only `objects`, by `of_class` and `tagged`"
            );
        }
        self.class.map(Class::refuse_primitive).transpose()?;
        let objects = [sys::JVMTI_HEAP_FILTER_TAGGED, sys::JVMTI_HEAP_FILTER_UNTAGGED];
        let classes = [sys::JVMTI_HEAP_FILTER_CLASS_TAGGED, sys::JVMTI_HEAP_FILTER_CLASS_UNTAGGED];
        let leave_out = |wanted: Option<bool>, [with, without]: [i32; 2]| {
            wanted.map_or(0, |wanted| if wanted { without } else { with })
        };
        let filter = leave_out(self.tagged, objects) | leave_out(self.class_tagged, classes);
        Ok((filter, self.class.map_or(null_mut(), |class| class.as_raw())))
    }
}
