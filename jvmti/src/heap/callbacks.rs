//! The functions that the JVM calls during a walk.

use std::cell::Cell;
use std::ffi::c_void;

use jni_sys::{jint, jlong, jmethodID, jvalue};

use super::{HeapObject, HeapReference, PrimitiveArray, ReferenceKind, StackRoot, Visit};
use crate::context::state::{self, Marks};
use crate::ffi::memory::slice;
use crate::java::{MethodId, Value};
use crate::runtime::Runtime;
use crate::runtime::contain::contain;
use crate::runtime::watchdog::Watched;
use crate::sys::*;
use crate::{Env, Error, ErrorKind, Result};

const TAGGED_FILLER: &str = "cannot tag here, because it also shows the gaps in the heap as objects; \
                             name a class with `of_class`, or walk the `references`";

type FieldFn<'a> = dyn FnMut(&HeapObject<'_>, ReferenceKind, Value<'_>) -> Visit + Send + 'a;
type ArrayFn<'a> = dyn FnMut(&HeapObject<'_>, PrimitiveArray<'_>) -> Visit + Send + 'a;
type StringFn<'a> = dyn FnMut(&HeapObject<'_>, &[u16]) -> Visit + Send + 'a;

/// The optional closures of a walk.
#[derive(Default)]
pub(super) struct Extras<'a> {
    pub(super) field: Option<Box<FieldFn<'a>>>,
    pub(super) array: Option<Box<ArrayFn<'a>>>,
    pub(super) string: Option<Box<StringFn<'a>>>,
}

impl Extras<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.field.is_none() && self.array.is_none() && self.string.is_none()
    }

    /// The callbacks for these closures, for a `Visitor<F>`.
    pub(super) fn table<F>(&self) -> jvmtiHeapCallbacks {
        jvmtiHeapCallbacks {
            primitive_field_callback: self.field.is_some().then_some(field::<F>),
            array_primitive_value_callback: self.array.is_some().then_some(array::<F>),
            string_primitive_value_callback: self.string.is_some().then_some(string::<F>),
            // SAFETY: every member is an optional function pointer.
            ..unsafe { std::mem::zeroed() }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Visiting,
    /// HotSpot makes a few more calls after some aborts; they must not reach the closures.
    Stopped,
}

/// What the JVM's `user_data` points to.
pub(super) struct Visitor<'a, F> {
    pub(super) main: F,
    extras: Extras<'a>,
    progress: Progress,
    failure: Option<Error>,
    runtime: &'static Runtime,
    meets_fillers: bool,
}

impl<'a, F> Visitor<'a, F> {
    pub(super) fn run(
        env: &Env,
        meets_fillers: bool,
        main: F,
        extras: Extras<'a>,
        walk: impl FnOnce(*const c_void) -> Result,
    ) -> Result
    where
        F: Send,
    {
        let runtime = env.runtime();
        // A walk can hold every other thread while it sends ObjectFree. If this one were
        // suspended there, nothing could resume it.
        let _exclusive = runtime.ledger.exclusive(env)?;
        let (progress, was_marked) = (Progress::Waiting, state::has(Marks::NO_JVM));
        let mut visitor = Self { main, extras, progress, failure: None, runtime, meets_fillers };
        let walked = walk((&raw mut visitor).cast());
        // In case a JVM has made its calls on this thread.
        state::set(Marks::NO_JVM, was_marked);
        walked?;
        visitor.failure.map_or(Ok(()), |failure| Err(failure.context("a heap walk")))
    }

    /// Marks the thread that makes the calls, once and not for each, since reaching a thread-local costs
    /// more than the rest of a visit. That is the JVM's own thread for pauses, which may never call
    /// the JVM, so its mark stays.
    #[cold]
    #[inline(never)]
    fn begin(&mut self) -> bool {
        if self.progress == Progress::Waiting {
            state::set(Marks::NO_JVM, true);
            self.progress = Progress::Visiting;
        }
        self.progress == Progress::Visiting
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, failure: Error) -> Visit {
        self.failure = Some(failure);
        Visit::Stop
    }

    /// # Safety
    /// `data` came from `run` with this `F`. The JVM makes its calls on one thread, while `run` waits.
    /// `tag` is the one that the JVM passed.
    #[inline]
    pub(super) unsafe fn visit(
        data: *mut c_void,
        tag: *mut jlong,
        step: impl FnOnce(&mut Self) -> Visit,
    ) -> Visit {
        // SAFETY: upheld by the caller.
        let visitor = unsafe { &mut *data.cast::<Self>() };
        if visitor.progress != Progress::Visiting && !visitor.begin() {
            return Visit::Stop;
        }
        let _watch = visitor.runtime.watch(Watched::Walk);
        // SAFETY: upheld by the caller.
        let before = unsafe { *tag };
        let mut next = contain(|| Ok(step(visitor))).unwrap_or_else(|panic| visitor.fail(panic));
        // SAFETY: upheld by the caller.
        if before == 0 && unsafe { *tag } != 0 && visitor.meets_fillers {
            // SAFETY: upheld by the caller.
            unsafe { *tag = 0 };
            next = visitor.fail(Error::new(ErrorKind::Refused, TAGGED_FILLER));
        }
        if next == Visit::Stop {
            visitor.progress = Progress::Stopped;
        }
        next
    }
}

fn control(next: Visit) -> jint {
    match next {
        Visit::Continue => JVMTI_VISIT_OBJECTS,
        Visit::Skip => 0,
        Visit::Stop => JVMTI_VISIT_ABORT,
    }
}

impl HeapObject<'_> {
    /// A negative size or length means none.
    ///
    /// # Safety
    /// `tag` can be read and written for as long as the result lives.
    #[inline]
    pub(super) unsafe fn new(class_tag: jlong, size: jlong, tag: *mut jlong, length: jint) -> Self {
        // SAFETY: upheld by the caller, and a `Cell` has the layout of its content.
        let tag = unsafe { &*tag.cast::<Cell<i64>>() };
        Self { class_tag, size: size.try_into().ok(), length: length.try_into().ok(), tag }
    }
}

impl StackRoot {
    pub(super) fn new(
        thread_tag: jlong,
        thread_id: jlong,
        depth: jint,
        method: jmethodID,
        index: jlong,
        slot: jint,
    ) -> Self {
        let (thread_id, index, slot) =
            (thread_id.try_into().ok(), index.try_into().ok(), slot.try_into().ok());
        let method = (!method.is_null()).then(|| MethodId::of(method));
        Self { thread_tag, thread_id, depth: depth.max(0) as usize, method, index, slot }
    }
}

/// # Safety
/// `info` is what the JVM passed with `kind`.
#[inline]
pub(super) unsafe fn reference_kind(
    kind: jvmtiHeapReferenceKind,
    info: *const jvmtiHeapReferenceInfo,
) -> ReferenceKind {
    // SAFETY: each kind reads only the member that the JVM sets for it.
    unsafe {
        match kind {
            JVMTI_HEAP_REFERENCE_CLASS => ReferenceKind::Class,
            JVMTI_HEAP_REFERENCE_FIELD => ReferenceKind::Field((*info).field.index as usize),
            JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT => {
                ReferenceKind::ArrayElement((*info).array.index as usize)
            }
            JVMTI_HEAP_REFERENCE_CLASS_LOADER => ReferenceKind::ClassLoader,
            JVMTI_HEAP_REFERENCE_SIGNERS => ReferenceKind::Signers,
            JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN => ReferenceKind::ProtectionDomain,
            JVMTI_HEAP_REFERENCE_INTERFACE => ReferenceKind::Interface,
            JVMTI_HEAP_REFERENCE_STATIC_FIELD => {
                ReferenceKind::StaticField((*info).field.index as usize)
            }
            JVMTI_HEAP_REFERENCE_CONSTANT_POOL => {
                ReferenceKind::ConstantPool((*info).constant_pool.index as usize)
            }
            JVMTI_HEAP_REFERENCE_SUPERCLASS => ReferenceKind::Superclass,
            JVMTI_HEAP_REFERENCE_JNI_GLOBAL => ReferenceKind::JniGlobal,
            JVMTI_HEAP_REFERENCE_SYSTEM_CLASS => ReferenceKind::SystemClass,
            JVMTI_HEAP_REFERENCE_MONITOR => ReferenceKind::Monitor,
            JVMTI_HEAP_REFERENCE_THREAD => ReferenceKind::Thread,
            JVMTI_HEAP_REFERENCE_STACK_LOCAL => {
                let it = (*info).stack_local;
                let (tag, id) = (it.thread_tag, it.thread_id);
                let at = StackRoot::new(tag, id, it.depth, it.method, it.location, it.slot);
                ReferenceKind::StackLocal(at)
            }
            JVMTI_HEAP_REFERENCE_JNI_LOCAL => {
                let it = (*info).jni_local;
                let at = StackRoot::new(it.thread_tag, it.thread_id, it.depth, it.method, -1, -1);
                ReferenceKind::JniLocal(at)
            }
            _ => ReferenceKind::Other,
        }
    }
}

/// Defines callbacks that only the JVM calls, each ending in the visitor's address.
macro_rules! walk_callbacks {
    ($control:ident -> $result:ty; $(
        $visibility:vis fn $name:ident[$($bound:tt)*]
        ($visitor:ident at $tag:ident, $($parameter:ident: $type:ty),+) $body:block
    )+) => {$(
        /// # Safety
        /// The JVM calls this during a walk whose `data` is a `Visitor<F>`.
        $visibility unsafe extern "system" fn $name<F: $($bound)*>(
            $($parameter: $type,)+
            data: *mut c_void,
        ) -> $result {
            // SAFETY: upheld by the caller. Tags, details and elements are valid until this returns.
            $control(unsafe { Visitor::<F>::visit(data, $tag, |$visitor| $body) })
        }
    )+};
}
pub(super) use walk_callbacks;

walk_callbacks! {
    control -> jint;

    pub(super) fn object[FnMut(&HeapObject<'_>) -> Visit](
        visitor at tag, class_tag: jlong, size: jlong, tag: *mut jlong, length: jint
    ) {
        (visitor.main)(&HeapObject::new(class_tag, size, tag, length))
    }

    pub(super) fn reference[FnMut(&HeapReference<'_>) -> Visit](
        visitor at tag, kind: jvmtiHeapReferenceKind, info: *const jvmtiHeapReferenceInfo,
        class_tag: jlong, referrer_class_tag: jlong, size: jlong, tag: *mut jlong,
        referrer_tag: *mut jlong, length: jint
    ) {
        let referrer = (!referrer_tag.is_null())
            .then(|| HeapObject::new(referrer_class_tag, -1, referrer_tag, -1));
        let target = HeapObject::new(class_tag, size, tag, length);
        (visitor.main)(&HeapReference { kind: reference_kind(kind, info), referrer, target })
    }

    fn field[Sized](
        visitor at tag, kind: jvmtiHeapReferenceKind, info: *const jvmtiHeapReferenceInfo,
        class_tag: jlong, tag: *mut jlong, value: jvalue, value_type: jvmtiPrimitiveType
    ) {
        match (&mut visitor.extras.field, Value::primitive(value_type.0 as u8, value)) {
            (Some(visit), Some(value)) => {
                visit(&HeapObject::new(class_tag, -1, tag, -1), reference_kind(kind, info), value)
            }
            _ => Visit::Continue,
        }
    }

    fn array[Sized](
        visitor at tag, class_tag: jlong, size: jlong, tag: *mut jlong, length: jint,
        element_type: jvmtiPrimitiveType, items: *const c_void
    ) {
        let items = match element_type {
            JVMTI_PRIMITIVE_TYPE_BOOLEAN => PrimitiveArray::Boolean(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_BYTE => PrimitiveArray::Byte(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_CHAR => PrimitiveArray::Char(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_SHORT => PrimitiveArray::Short(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_INT => PrimitiveArray::Int(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_LONG => PrimitiveArray::Long(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_FLOAT => PrimitiveArray::Float(slice(items.cast(), length)),
            JVMTI_PRIMITIVE_TYPE_DOUBLE => PrimitiveArray::Double(slice(items.cast(), length)),
            _ => return Visit::Continue,
        };
        let Some(visit) = &mut visitor.extras.array else { return Visit::Continue };
        visit(&HeapObject::new(class_tag, size, tag, length), items)
    }

    fn string[Sized](
        visitor at tag, class_tag: jlong, size: jlong, tag: *mut jlong, units: *const u16, length: jint
    ) {
        let Some(visit) = &mut visitor.extras.string else { return Visit::Continue };
        visit(&HeapObject::new(class_tag, size, tag, -1), slice(units, length))
    }
}
