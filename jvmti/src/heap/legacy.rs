//! The callbacks of JVMTI 1.0's walks, translated for the same closures.

use std::ffi::c_void;

use jni_sys::{jint, jlong, jmethodID};

use super::callbacks::{Visitor, reference_kind, walk_callbacks};
use super::{HeapObject, HeapReference, ReferenceKind, StackRoot, Visit};
use crate::sys::*;

fn control(next: Visit) -> jvmtiIterationControl {
    match next {
        Visit::Continue => JVMTI_ITERATION_CONTINUE,
        Visit::Skip => JVMTI_ITERATION_IGNORE,
        Visit::Stop => JVMTI_ITERATION_ABORT,
    }
}

walk_callbacks! {
    control -> jvmtiIterationControl;

    pub(super) fn object[FnMut(&HeapObject<'_>) -> Visit](
        visitor at tag, class_tag: jlong, size: jlong, tag: *mut jlong
    ) {
        (visitor.main)(&HeapObject::new(class_tag, size, tag, -1))
    }

    pub(super) fn root[FnMut(&HeapReference<'_>) -> Visit](
        visitor at tag, kind: jvmtiHeapRootKind, class_tag: jlong, size: jlong, tag: *mut jlong
    ) {
        let kind = match kind {
            JVMTI_HEAP_ROOT_JNI_GLOBAL => ReferenceKind::JniGlobal,
            JVMTI_HEAP_ROOT_SYSTEM_CLASS => ReferenceKind::SystemClass,
            JVMTI_HEAP_ROOT_MONITOR => ReferenceKind::Monitor,
            JVMTI_HEAP_ROOT_THREAD => ReferenceKind::Thread,
            _ => ReferenceKind::Other,
        };
        let target = HeapObject::new(class_tag, size, tag, -1);
        (visitor.main)(&HeapReference { kind, referrer: None, target })
    }

    pub(super) fn stack_root[FnMut(&HeapReference<'_>) -> Visit](
        visitor at tag, kind: jvmtiHeapRootKind, class_tag: jlong, size: jlong, tag: *mut jlong,
        thread_tag: jlong, depth: jint, method: jmethodID, slot: jint
    ) {
        let at = StackRoot::new(thread_tag, -1, depth, method, -1, slot);
        let kind = if kind == JVMTI_HEAP_ROOT_JNI_LOCAL {
            ReferenceKind::JniLocal(at)
        } else {
            ReferenceKind::StackLocal(at)
        };
        let target = HeapObject::new(class_tag, size, tag, -1);
        (visitor.main)(&HeapReference { kind, referrer: None, target })
    }

    pub(super) fn reference[FnMut(&HeapReference<'_>) -> Visit](
        visitor at tag, kind: jvmtiObjectReferenceKind, class_tag: jlong, size: jlong, tag: *mut jlong,
        referrer_tag: jlong, index: jint
    ) {
        // The old kinds have the numbers of the new ones, and each index is a lone `jint`.
        let info = jvmtiHeapReferenceInfo { field: jvmtiHeapReferenceInfoField { index } };
        let kind = if kind.0 <= JVMTI_HEAP_REFERENCE_SUPERCLASS.0 {
            reference_kind(jvmtiHeapReferenceKind(kind.0), &info)
        } else {
            ReferenceKind::Other
        };
        let mut copied_tag = referrer_tag;
        let referrer = Some(HeapObject::new(0, -1, &mut copied_tag, -1));
        let target = HeapObject::new(class_tag, size, tag, -1);
        (visitor.main)(&HeapReference { kind, referrer, target })
    }
}
