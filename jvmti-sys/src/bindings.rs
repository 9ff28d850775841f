// Generated from JDK 25's headers by `cargo generate-headers`.

use crate::jvmtiCapabilities;
use jni_sys::*;

pub const JVMTI_VERSION_1: jint = 805371904;
pub const JVMTI_VERSION_1_0: jint = 805371904;
pub const JVMTI_VERSION_1_1: jint = 805372160;
pub const JVMTI_VERSION_1_2: jint = 805372416;
pub const JVMTI_VERSION_9: jint = 805896192;
pub const JVMTI_VERSION_11: jint = 806027264;
pub const JVMTI_VERSION_19: jint = 806551552;
pub const JVMTI_VERSION_21: jint = 806682624;
pub const JVMTI_VERSION: jint = 806944768;
pub type jvmtiEnv = *const jvmtiInterface_1_;
pub type jthread = jobject;
pub type jthreadGroup = jobject;
pub type jlocation = jlong;
#[repr(C)]
#[derive(Debug)]
pub struct _jrawMonitorID {
    _unused: [u8; 0],
}
pub type jrawMonitorID = *mut _jrawMonitorID;
pub type jniNativeInterface = JNINativeInterface_;
pub const JVMTI_THREAD_STATE_ALIVE: jint = 1;
pub const JVMTI_THREAD_STATE_TERMINATED: jint = 2;
pub const JVMTI_THREAD_STATE_RUNNABLE: jint = 4;
pub const JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER: jint = 1024;
pub const JVMTI_THREAD_STATE_WAITING: jint = 128;
pub const JVMTI_THREAD_STATE_WAITING_INDEFINITELY: jint = 16;
pub const JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT: jint = 32;
pub const JVMTI_THREAD_STATE_SLEEPING: jint = 64;
pub const JVMTI_THREAD_STATE_IN_OBJECT_WAIT: jint = 256;
pub const JVMTI_THREAD_STATE_PARKED: jint = 512;
pub const JVMTI_THREAD_STATE_SUSPENDED: jint = 1048576;
pub const JVMTI_THREAD_STATE_INTERRUPTED: jint = 2097152;
pub const JVMTI_THREAD_STATE_IN_NATIVE: jint = 4194304;
pub const JVMTI_THREAD_STATE_VENDOR_1: jint = 268435456;
pub const JVMTI_THREAD_STATE_VENDOR_2: jint = 536870912;
pub const JVMTI_THREAD_STATE_VENDOR_3: jint = 1073741824;
pub const JVMTI_JAVA_LANG_THREAD_STATE_MASK: jint = 1207;
pub const JVMTI_JAVA_LANG_THREAD_STATE_NEW: jint = 0;
pub const JVMTI_JAVA_LANG_THREAD_STATE_TERMINATED: jint = 2;
pub const JVMTI_JAVA_LANG_THREAD_STATE_RUNNABLE: jint = 5;
pub const JVMTI_JAVA_LANG_THREAD_STATE_BLOCKED: jint = 1025;
pub const JVMTI_JAVA_LANG_THREAD_STATE_WAITING: jint = 145;
pub const JVMTI_JAVA_LANG_THREAD_STATE_TIMED_WAITING: jint = 161;
pub const JVMTI_THREAD_MIN_PRIORITY: jint = 1;
pub const JVMTI_THREAD_NORM_PRIORITY: jint = 5;
pub const JVMTI_THREAD_MAX_PRIORITY: jint = 10;
pub const JVMTI_HEAP_FILTER_TAGGED: jint = 4;
pub const JVMTI_HEAP_FILTER_UNTAGGED: jint = 8;
pub const JVMTI_HEAP_FILTER_CLASS_TAGGED: jint = 16;
pub const JVMTI_HEAP_FILTER_CLASS_UNTAGGED: jint = 32;
pub const JVMTI_VISIT_OBJECTS: jint = 256;
pub const JVMTI_VISIT_ABORT: jint = 32768;
pub const JVMTI_HEAP_REFERENCE_CLASS: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(1);
pub const JVMTI_HEAP_REFERENCE_FIELD: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(2);
pub const JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(3);
pub const JVMTI_HEAP_REFERENCE_CLASS_LOADER: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(4);
pub const JVMTI_HEAP_REFERENCE_SIGNERS: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(5);
pub const JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN: jvmtiHeapReferenceKind =
    jvmtiHeapReferenceKind(6);
pub const JVMTI_HEAP_REFERENCE_INTERFACE: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(7);
pub const JVMTI_HEAP_REFERENCE_STATIC_FIELD: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(8);
pub const JVMTI_HEAP_REFERENCE_CONSTANT_POOL: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(9);
pub const JVMTI_HEAP_REFERENCE_SUPERCLASS: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(10);
pub const JVMTI_HEAP_REFERENCE_JNI_GLOBAL: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(21);
pub const JVMTI_HEAP_REFERENCE_SYSTEM_CLASS: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(22);
pub const JVMTI_HEAP_REFERENCE_MONITOR: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(23);
pub const JVMTI_HEAP_REFERENCE_STACK_LOCAL: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(24);
pub const JVMTI_HEAP_REFERENCE_JNI_LOCAL: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(25);
pub const JVMTI_HEAP_REFERENCE_THREAD: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(26);
pub const JVMTI_HEAP_REFERENCE_OTHER: jvmtiHeapReferenceKind = jvmtiHeapReferenceKind(27);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiHeapReferenceKind(pub jint);
pub const JVMTI_PRIMITIVE_TYPE_BOOLEAN: jvmtiPrimitiveType = jvmtiPrimitiveType(90);
pub const JVMTI_PRIMITIVE_TYPE_BYTE: jvmtiPrimitiveType = jvmtiPrimitiveType(66);
pub const JVMTI_PRIMITIVE_TYPE_CHAR: jvmtiPrimitiveType = jvmtiPrimitiveType(67);
pub const JVMTI_PRIMITIVE_TYPE_SHORT: jvmtiPrimitiveType = jvmtiPrimitiveType(83);
pub const JVMTI_PRIMITIVE_TYPE_INT: jvmtiPrimitiveType = jvmtiPrimitiveType(73);
pub const JVMTI_PRIMITIVE_TYPE_LONG: jvmtiPrimitiveType = jvmtiPrimitiveType(74);
pub const JVMTI_PRIMITIVE_TYPE_FLOAT: jvmtiPrimitiveType = jvmtiPrimitiveType(70);
pub const JVMTI_PRIMITIVE_TYPE_DOUBLE: jvmtiPrimitiveType = jvmtiPrimitiveType(68);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiPrimitiveType(pub jint);
pub const JVMTI_HEAP_OBJECT_TAGGED: jvmtiHeapObjectFilter = jvmtiHeapObjectFilter(1);
pub const JVMTI_HEAP_OBJECT_UNTAGGED: jvmtiHeapObjectFilter = jvmtiHeapObjectFilter(2);
pub const JVMTI_HEAP_OBJECT_EITHER: jvmtiHeapObjectFilter = jvmtiHeapObjectFilter(3);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiHeapObjectFilter(pub jint);
pub const JVMTI_HEAP_ROOT_JNI_GLOBAL: jvmtiHeapRootKind = jvmtiHeapRootKind(1);
pub const JVMTI_HEAP_ROOT_SYSTEM_CLASS: jvmtiHeapRootKind = jvmtiHeapRootKind(2);
pub const JVMTI_HEAP_ROOT_MONITOR: jvmtiHeapRootKind = jvmtiHeapRootKind(3);
pub const JVMTI_HEAP_ROOT_STACK_LOCAL: jvmtiHeapRootKind = jvmtiHeapRootKind(4);
pub const JVMTI_HEAP_ROOT_JNI_LOCAL: jvmtiHeapRootKind = jvmtiHeapRootKind(5);
pub const JVMTI_HEAP_ROOT_THREAD: jvmtiHeapRootKind = jvmtiHeapRootKind(6);
pub const JVMTI_HEAP_ROOT_OTHER: jvmtiHeapRootKind = jvmtiHeapRootKind(7);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiHeapRootKind(pub jint);
pub const JVMTI_REFERENCE_CLASS: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(1);
pub const JVMTI_REFERENCE_FIELD: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(2);
pub const JVMTI_REFERENCE_ARRAY_ELEMENT: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(3);
pub const JVMTI_REFERENCE_CLASS_LOADER: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(4);
pub const JVMTI_REFERENCE_SIGNERS: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(5);
pub const JVMTI_REFERENCE_PROTECTION_DOMAIN: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(6);
pub const JVMTI_REFERENCE_INTERFACE: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(7);
pub const JVMTI_REFERENCE_STATIC_FIELD: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(8);
pub const JVMTI_REFERENCE_CONSTANT_POOL: jvmtiObjectReferenceKind = jvmtiObjectReferenceKind(9);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiObjectReferenceKind(pub jint);
pub const JVMTI_ITERATION_CONTINUE: jvmtiIterationControl = jvmtiIterationControl(1);
pub const JVMTI_ITERATION_IGNORE: jvmtiIterationControl = jvmtiIterationControl(2);
pub const JVMTI_ITERATION_ABORT: jvmtiIterationControl = jvmtiIterationControl(0);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiIterationControl(pub jint);
pub const JVMTI_CLASS_STATUS_VERIFIED: jint = 1;
pub const JVMTI_CLASS_STATUS_PREPARED: jint = 2;
pub const JVMTI_CLASS_STATUS_INITIALIZED: jint = 4;
pub const JVMTI_CLASS_STATUS_ERROR: jint = 8;
pub const JVMTI_CLASS_STATUS_ARRAY: jint = 16;
pub const JVMTI_CLASS_STATUS_PRIMITIVE: jint = 32;
pub const JVMTI_ENABLE: jvmtiEventMode = jvmtiEventMode(1);
pub const JVMTI_DISABLE: jvmtiEventMode = jvmtiEventMode(0);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiEventMode(pub jint);
pub const JVMTI_TYPE_JBYTE: jvmtiParamTypes = jvmtiParamTypes(101);
pub const JVMTI_TYPE_JCHAR: jvmtiParamTypes = jvmtiParamTypes(102);
pub const JVMTI_TYPE_JSHORT: jvmtiParamTypes = jvmtiParamTypes(103);
pub const JVMTI_TYPE_JINT: jvmtiParamTypes = jvmtiParamTypes(104);
pub const JVMTI_TYPE_JLONG: jvmtiParamTypes = jvmtiParamTypes(105);
pub const JVMTI_TYPE_JFLOAT: jvmtiParamTypes = jvmtiParamTypes(106);
pub const JVMTI_TYPE_JDOUBLE: jvmtiParamTypes = jvmtiParamTypes(107);
pub const JVMTI_TYPE_JBOOLEAN: jvmtiParamTypes = jvmtiParamTypes(108);
pub const JVMTI_TYPE_JOBJECT: jvmtiParamTypes = jvmtiParamTypes(109);
pub const JVMTI_TYPE_JTHREAD: jvmtiParamTypes = jvmtiParamTypes(110);
pub const JVMTI_TYPE_JCLASS: jvmtiParamTypes = jvmtiParamTypes(111);
pub const JVMTI_TYPE_JVALUE: jvmtiParamTypes = jvmtiParamTypes(112);
pub const JVMTI_TYPE_JFIELDID: jvmtiParamTypes = jvmtiParamTypes(113);
pub const JVMTI_TYPE_JMETHODID: jvmtiParamTypes = jvmtiParamTypes(114);
pub const JVMTI_TYPE_CCHAR: jvmtiParamTypes = jvmtiParamTypes(115);
pub const JVMTI_TYPE_CVOID: jvmtiParamTypes = jvmtiParamTypes(116);
pub const JVMTI_TYPE_JNIENV: jvmtiParamTypes = jvmtiParamTypes(117);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiParamTypes(pub jint);
pub const JVMTI_KIND_IN: jvmtiParamKind = jvmtiParamKind(91);
pub const JVMTI_KIND_IN_PTR: jvmtiParamKind = jvmtiParamKind(92);
pub const JVMTI_KIND_IN_BUF: jvmtiParamKind = jvmtiParamKind(93);
pub const JVMTI_KIND_ALLOC_BUF: jvmtiParamKind = jvmtiParamKind(94);
pub const JVMTI_KIND_ALLOC_ALLOC_BUF: jvmtiParamKind = jvmtiParamKind(95);
pub const JVMTI_KIND_OUT: jvmtiParamKind = jvmtiParamKind(96);
pub const JVMTI_KIND_OUT_BUF: jvmtiParamKind = jvmtiParamKind(97);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiParamKind(pub jint);
pub const JVMTI_TIMER_USER_CPU: jvmtiTimerKind = jvmtiTimerKind(30);
pub const JVMTI_TIMER_TOTAL_CPU: jvmtiTimerKind = jvmtiTimerKind(31);
pub const JVMTI_TIMER_ELAPSED: jvmtiTimerKind = jvmtiTimerKind(32);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiTimerKind(pub jint);
pub const JVMTI_PHASE_ONLOAD: jvmtiPhase = jvmtiPhase(1);
pub const JVMTI_PHASE_PRIMORDIAL: jvmtiPhase = jvmtiPhase(2);
pub const JVMTI_PHASE_START: jvmtiPhase = jvmtiPhase(6);
pub const JVMTI_PHASE_LIVE: jvmtiPhase = jvmtiPhase(4);
pub const JVMTI_PHASE_DEAD: jvmtiPhase = jvmtiPhase(8);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiPhase(pub jint);
pub const JVMTI_VERSION_INTERFACE_JNI: jint = 0;
pub const JVMTI_VERSION_INTERFACE_JVMTI: jint = 805306368;
pub const JVMTI_VERSION_MASK_INTERFACE_TYPE: jint = 1879048192;
pub const JVMTI_VERSION_MASK_MAJOR: jint = 268369920;
pub const JVMTI_VERSION_MASK_MINOR: jint = 65280;
pub const JVMTI_VERSION_MASK_MICRO: jint = 255;
pub const JVMTI_VERSION_SHIFT_MAJOR: jint = 16;
pub const JVMTI_VERSION_SHIFT_MINOR: jint = 8;
pub const JVMTI_VERSION_SHIFT_MICRO: jint = 0;
pub const JVMTI_VERBOSE_OTHER: jvmtiVerboseFlag = jvmtiVerboseFlag(0);
pub const JVMTI_VERBOSE_GC: jvmtiVerboseFlag = jvmtiVerboseFlag(1);
pub const JVMTI_VERBOSE_CLASS: jvmtiVerboseFlag = jvmtiVerboseFlag(2);
pub const JVMTI_VERBOSE_JNI: jvmtiVerboseFlag = jvmtiVerboseFlag(4);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiVerboseFlag(pub jint);
pub const JVMTI_JLOCATION_JVMBCI: jvmtiJlocationFormat = jvmtiJlocationFormat(1);
pub const JVMTI_JLOCATION_MACHINEPC: jvmtiJlocationFormat = jvmtiJlocationFormat(2);
pub const JVMTI_JLOCATION_OTHER: jvmtiJlocationFormat = jvmtiJlocationFormat(0);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiJlocationFormat(pub jint);
pub const JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR: jint = 1;
pub const JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP: jint = 2;
pub const JVMTI_RESOURCE_EXHAUSTED_THREADS: jint = 4;
pub const JVMTI_ERROR_NONE: jvmtiError = jvmtiError(0);
pub const JVMTI_ERROR_INVALID_THREAD: jvmtiError = jvmtiError(10);
pub const JVMTI_ERROR_INVALID_THREAD_GROUP: jvmtiError = jvmtiError(11);
pub const JVMTI_ERROR_INVALID_PRIORITY: jvmtiError = jvmtiError(12);
pub const JVMTI_ERROR_THREAD_NOT_SUSPENDED: jvmtiError = jvmtiError(13);
pub const JVMTI_ERROR_THREAD_SUSPENDED: jvmtiError = jvmtiError(14);
pub const JVMTI_ERROR_THREAD_NOT_ALIVE: jvmtiError = jvmtiError(15);
pub const JVMTI_ERROR_INVALID_OBJECT: jvmtiError = jvmtiError(20);
pub const JVMTI_ERROR_INVALID_CLASS: jvmtiError = jvmtiError(21);
pub const JVMTI_ERROR_CLASS_NOT_PREPARED: jvmtiError = jvmtiError(22);
pub const JVMTI_ERROR_INVALID_METHODID: jvmtiError = jvmtiError(23);
pub const JVMTI_ERROR_INVALID_LOCATION: jvmtiError = jvmtiError(24);
pub const JVMTI_ERROR_INVALID_FIELDID: jvmtiError = jvmtiError(25);
pub const JVMTI_ERROR_INVALID_MODULE: jvmtiError = jvmtiError(26);
pub const JVMTI_ERROR_NO_MORE_FRAMES: jvmtiError = jvmtiError(31);
pub const JVMTI_ERROR_OPAQUE_FRAME: jvmtiError = jvmtiError(32);
pub const JVMTI_ERROR_TYPE_MISMATCH: jvmtiError = jvmtiError(34);
pub const JVMTI_ERROR_INVALID_SLOT: jvmtiError = jvmtiError(35);
pub const JVMTI_ERROR_DUPLICATE: jvmtiError = jvmtiError(40);
pub const JVMTI_ERROR_NOT_FOUND: jvmtiError = jvmtiError(41);
pub const JVMTI_ERROR_INVALID_MONITOR: jvmtiError = jvmtiError(50);
pub const JVMTI_ERROR_NOT_MONITOR_OWNER: jvmtiError = jvmtiError(51);
pub const JVMTI_ERROR_INTERRUPT: jvmtiError = jvmtiError(52);
pub const JVMTI_ERROR_INVALID_CLASS_FORMAT: jvmtiError = jvmtiError(60);
pub const JVMTI_ERROR_CIRCULAR_CLASS_DEFINITION: jvmtiError = jvmtiError(61);
pub const JVMTI_ERROR_FAILS_VERIFICATION: jvmtiError = jvmtiError(62);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED: jvmtiError = jvmtiError(63);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED: jvmtiError = jvmtiError(64);
pub const JVMTI_ERROR_INVALID_TYPESTATE: jvmtiError = jvmtiError(65);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED: jvmtiError = jvmtiError(66);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED: jvmtiError = jvmtiError(67);
pub const JVMTI_ERROR_UNSUPPORTED_VERSION: jvmtiError = jvmtiError(68);
pub const JVMTI_ERROR_NAMES_DONT_MATCH: jvmtiError = jvmtiError(69);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED: jvmtiError = jvmtiError(70);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED: jvmtiError =
    jvmtiError(71);
pub const JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED: jvmtiError = jvmtiError(72);
pub const JVMTI_ERROR_UNSUPPORTED_OPERATION: jvmtiError = jvmtiError(73);
pub const JVMTI_ERROR_UNMODIFIABLE_CLASS: jvmtiError = jvmtiError(79);
pub const JVMTI_ERROR_UNMODIFIABLE_MODULE: jvmtiError = jvmtiError(80);
pub const JVMTI_ERROR_NOT_AVAILABLE: jvmtiError = jvmtiError(98);
pub const JVMTI_ERROR_MUST_POSSESS_CAPABILITY: jvmtiError = jvmtiError(99);
pub const JVMTI_ERROR_NULL_POINTER: jvmtiError = jvmtiError(100);
pub const JVMTI_ERROR_ABSENT_INFORMATION: jvmtiError = jvmtiError(101);
pub const JVMTI_ERROR_INVALID_EVENT_TYPE: jvmtiError = jvmtiError(102);
pub const JVMTI_ERROR_ILLEGAL_ARGUMENT: jvmtiError = jvmtiError(103);
pub const JVMTI_ERROR_NATIVE_METHOD: jvmtiError = jvmtiError(104);
pub const JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED: jvmtiError = jvmtiError(106);
pub const JVMTI_ERROR_OUT_OF_MEMORY: jvmtiError = jvmtiError(110);
pub const JVMTI_ERROR_ACCESS_DENIED: jvmtiError = jvmtiError(111);
pub const JVMTI_ERROR_WRONG_PHASE: jvmtiError = jvmtiError(112);
pub const JVMTI_ERROR_INTERNAL: jvmtiError = jvmtiError(113);
pub const JVMTI_ERROR_UNATTACHED_THREAD: jvmtiError = jvmtiError(115);
pub const JVMTI_ERROR_INVALID_ENVIRONMENT: jvmtiError = jvmtiError(116);
pub const JVMTI_ERROR_MAX: jvmtiError = jvmtiError(116);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiError(pub jint);
pub const JVMTI_MIN_EVENT_TYPE_VAL: jvmtiEvent = jvmtiEvent(50);
pub const JVMTI_EVENT_VM_INIT: jvmtiEvent = jvmtiEvent(50);
pub const JVMTI_EVENT_VM_DEATH: jvmtiEvent = jvmtiEvent(51);
pub const JVMTI_EVENT_THREAD_START: jvmtiEvent = jvmtiEvent(52);
pub const JVMTI_EVENT_THREAD_END: jvmtiEvent = jvmtiEvent(53);
pub const JVMTI_EVENT_CLASS_FILE_LOAD_HOOK: jvmtiEvent = jvmtiEvent(54);
pub const JVMTI_EVENT_CLASS_LOAD: jvmtiEvent = jvmtiEvent(55);
pub const JVMTI_EVENT_CLASS_PREPARE: jvmtiEvent = jvmtiEvent(56);
pub const JVMTI_EVENT_VM_START: jvmtiEvent = jvmtiEvent(57);
pub const JVMTI_EVENT_EXCEPTION: jvmtiEvent = jvmtiEvent(58);
pub const JVMTI_EVENT_EXCEPTION_CATCH: jvmtiEvent = jvmtiEvent(59);
pub const JVMTI_EVENT_SINGLE_STEP: jvmtiEvent = jvmtiEvent(60);
pub const JVMTI_EVENT_FRAME_POP: jvmtiEvent = jvmtiEvent(61);
pub const JVMTI_EVENT_BREAKPOINT: jvmtiEvent = jvmtiEvent(62);
pub const JVMTI_EVENT_FIELD_ACCESS: jvmtiEvent = jvmtiEvent(63);
pub const JVMTI_EVENT_FIELD_MODIFICATION: jvmtiEvent = jvmtiEvent(64);
pub const JVMTI_EVENT_METHOD_ENTRY: jvmtiEvent = jvmtiEvent(65);
pub const JVMTI_EVENT_METHOD_EXIT: jvmtiEvent = jvmtiEvent(66);
pub const JVMTI_EVENT_NATIVE_METHOD_BIND: jvmtiEvent = jvmtiEvent(67);
pub const JVMTI_EVENT_COMPILED_METHOD_LOAD: jvmtiEvent = jvmtiEvent(68);
pub const JVMTI_EVENT_COMPILED_METHOD_UNLOAD: jvmtiEvent = jvmtiEvent(69);
pub const JVMTI_EVENT_DYNAMIC_CODE_GENERATED: jvmtiEvent = jvmtiEvent(70);
pub const JVMTI_EVENT_DATA_DUMP_REQUEST: jvmtiEvent = jvmtiEvent(71);
pub const JVMTI_EVENT_MONITOR_WAIT: jvmtiEvent = jvmtiEvent(73);
pub const JVMTI_EVENT_MONITOR_WAITED: jvmtiEvent = jvmtiEvent(74);
pub const JVMTI_EVENT_MONITOR_CONTENDED_ENTER: jvmtiEvent = jvmtiEvent(75);
pub const JVMTI_EVENT_MONITOR_CONTENDED_ENTERED: jvmtiEvent = jvmtiEvent(76);
pub const JVMTI_EVENT_RESOURCE_EXHAUSTED: jvmtiEvent = jvmtiEvent(80);
pub const JVMTI_EVENT_GARBAGE_COLLECTION_START: jvmtiEvent = jvmtiEvent(81);
pub const JVMTI_EVENT_GARBAGE_COLLECTION_FINISH: jvmtiEvent = jvmtiEvent(82);
pub const JVMTI_EVENT_OBJECT_FREE: jvmtiEvent = jvmtiEvent(83);
pub const JVMTI_EVENT_VM_OBJECT_ALLOC: jvmtiEvent = jvmtiEvent(84);
pub const JVMTI_EVENT_SAMPLED_OBJECT_ALLOC: jvmtiEvent = jvmtiEvent(86);
pub const JVMTI_EVENT_VIRTUAL_THREAD_START: jvmtiEvent = jvmtiEvent(87);
pub const JVMTI_EVENT_VIRTUAL_THREAD_END: jvmtiEvent = jvmtiEvent(88);
pub const JVMTI_MAX_EVENT_TYPE_VAL: jvmtiEvent = jvmtiEvent(88);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiEvent(pub jint);
pub type jvmtiStartFunction = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        arg: *mut ::core::ffi::c_void,
    ),
>;
pub type jvmtiHeapIterationCallback = ::core::option::Option<
    unsafe extern "system" fn(
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        length: jint,
        user_data: *mut ::core::ffi::c_void,
    ) -> jint,
>;
pub type jvmtiHeapReferenceCallback = ::core::option::Option<
    unsafe extern "system" fn(
        reference_kind: jvmtiHeapReferenceKind,
        reference_info: *const jvmtiHeapReferenceInfo,
        class_tag: jlong,
        referrer_class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        referrer_tag_ptr: *mut jlong,
        length: jint,
        user_data: *mut ::core::ffi::c_void,
    ) -> jint,
>;
pub type jvmtiPrimitiveFieldCallback = ::core::option::Option<
    unsafe extern "system" fn(
        kind: jvmtiHeapReferenceKind,
        info: *const jvmtiHeapReferenceInfo,
        object_class_tag: jlong,
        object_tag_ptr: *mut jlong,
        value: jvalue,
        value_type: jvmtiPrimitiveType,
        user_data: *mut ::core::ffi::c_void,
    ) -> jint,
>;
pub type jvmtiArrayPrimitiveValueCallback = ::core::option::Option<
    unsafe extern "system" fn(
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        element_count: jint,
        element_type: jvmtiPrimitiveType,
        elements: *const ::core::ffi::c_void,
        user_data: *mut ::core::ffi::c_void,
    ) -> jint,
>;
pub type jvmtiStringPrimitiveValueCallback = ::core::option::Option<
    unsafe extern "system" fn(
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        value: *const jchar,
        value_length: jint,
        user_data: *mut ::core::ffi::c_void,
    ) -> jint,
>;
pub type jvmtiReservedCallback = ::core::option::Option<unsafe extern "system" fn() -> jint>;
pub type jvmtiHeapObjectCallback = ::core::option::Option<
    unsafe extern "system" fn(
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        user_data: *mut ::core::ffi::c_void,
    ) -> jvmtiIterationControl,
>;
pub type jvmtiHeapRootCallback = ::core::option::Option<
    unsafe extern "system" fn(
        root_kind: jvmtiHeapRootKind,
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        user_data: *mut ::core::ffi::c_void,
    ) -> jvmtiIterationControl,
>;
pub type jvmtiStackReferenceCallback = ::core::option::Option<
    unsafe extern "system" fn(
        root_kind: jvmtiHeapRootKind,
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        thread_tag: jlong,
        depth: jint,
        method: jmethodID,
        slot: jint,
        user_data: *mut ::core::ffi::c_void,
    ) -> jvmtiIterationControl,
>;
pub type jvmtiObjectReferenceCallback = ::core::option::Option<
    unsafe extern "system" fn(
        reference_kind: jvmtiObjectReferenceKind,
        class_tag: jlong,
        size: jlong,
        tag_ptr: *mut jlong,
        referrer_tag: jlong,
        referrer_index: jint,
        user_data: *mut ::core::ffi::c_void,
    ) -> jvmtiIterationControl,
>;
pub type jvmtiExtensionFunction =
    ::core::option::Option<unsafe extern "C" fn(jvmti_env: *mut jvmtiEnv, ...) -> jvmtiError>;
pub type jvmtiExtensionEvent =
    ::core::option::Option<unsafe extern "C" fn(jvmti_env: *mut jvmtiEnv, ...)>;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiThreadInfo {
    pub name: *mut ::core::ffi::c_char,
    pub priority: jint,
    pub is_daemon: jboolean,
    pub thread_group: jthreadGroup,
    pub context_class_loader: jobject,
}
impl Default for jvmtiThreadInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiMonitorStackDepthInfo {
    pub monitor: jobject,
    pub stack_depth: jint,
}
impl Default for jvmtiMonitorStackDepthInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiThreadGroupInfo {
    pub parent: jthreadGroup,
    pub name: *mut ::core::ffi::c_char,
    pub max_priority: jint,
    pub is_daemon: jboolean,
}
impl Default for jvmtiThreadGroupInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiFrameInfo {
    pub method: jmethodID,
    pub location: jlocation,
}
impl Default for jvmtiFrameInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiStackInfo {
    pub thread: jthread,
    pub state: jint,
    pub frame_buffer: *mut jvmtiFrameInfo,
    pub frame_count: jint,
}
impl Default for jvmtiStackInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoField {
    pub index: jint,
}
impl Default for jvmtiHeapReferenceInfoField {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoArray {
    pub index: jint,
}
impl Default for jvmtiHeapReferenceInfoArray {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoConstantPool {
    pub index: jint,
}
impl Default for jvmtiHeapReferenceInfoConstantPool {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoStackLocal {
    pub thread_tag: jlong,
    pub thread_id: jlong,
    pub depth: jint,
    pub method: jmethodID,
    pub location: jlocation,
    pub slot: jint,
}
impl Default for jvmtiHeapReferenceInfoStackLocal {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoJniLocal {
    pub thread_tag: jlong,
    pub thread_id: jlong,
    pub depth: jint,
    pub method: jmethodID,
}
impl Default for jvmtiHeapReferenceInfoJniLocal {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiHeapReferenceInfoReserved {
    pub reserved1: jlong,
    pub reserved2: jlong,
    pub reserved3: jlong,
    pub reserved4: jlong,
    pub reserved5: jlong,
    pub reserved6: jlong,
    pub reserved7: jlong,
    pub reserved8: jlong,
}
impl Default for jvmtiHeapReferenceInfoReserved {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub union jvmtiHeapReferenceInfo {
    pub field: jvmtiHeapReferenceInfoField,
    pub array: jvmtiHeapReferenceInfoArray,
    pub constant_pool: jvmtiHeapReferenceInfoConstantPool,
    pub stack_local: jvmtiHeapReferenceInfoStackLocal,
    pub jni_local: jvmtiHeapReferenceInfoJniLocal,
    pub other: jvmtiHeapReferenceInfoReserved,
}
impl Default for jvmtiHeapReferenceInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct jvmtiHeapCallbacks {
    pub heap_iteration_callback: jvmtiHeapIterationCallback,
    pub heap_reference_callback: jvmtiHeapReferenceCallback,
    pub primitive_field_callback: jvmtiPrimitiveFieldCallback,
    pub array_primitive_value_callback: jvmtiArrayPrimitiveValueCallback,
    pub string_primitive_value_callback: jvmtiStringPrimitiveValueCallback,
    pub reserved5: jvmtiReservedCallback,
    pub reserved6: jvmtiReservedCallback,
    pub reserved7: jvmtiReservedCallback,
    pub reserved8: jvmtiReservedCallback,
    pub reserved9: jvmtiReservedCallback,
    pub reserved10: jvmtiReservedCallback,
    pub reserved11: jvmtiReservedCallback,
    pub reserved12: jvmtiReservedCallback,
    pub reserved13: jvmtiReservedCallback,
    pub reserved14: jvmtiReservedCallback,
    pub reserved15: jvmtiReservedCallback,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiClassDefinition {
    pub klass: jclass,
    pub class_byte_count: jint,
    pub class_bytes: *const ::core::ffi::c_uchar,
}
impl Default for jvmtiClassDefinition {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiMonitorUsage {
    pub owner: jthread,
    pub entry_count: jint,
    pub waiter_count: jint,
    pub waiters: *mut jthread,
    pub notify_waiter_count: jint,
    pub notify_waiters: *mut jthread,
}
impl Default for jvmtiMonitorUsage {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiLineNumberEntry {
    pub start_location: jlocation,
    pub line_number: jint,
}
impl Default for jvmtiLineNumberEntry {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiLocalVariableEntry {
    pub start_location: jlocation,
    pub length: jint,
    pub name: *mut ::core::ffi::c_char,
    pub signature: *mut ::core::ffi::c_char,
    pub generic_signature: *mut ::core::ffi::c_char,
    pub slot: jint,
}
impl Default for jvmtiLocalVariableEntry {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiParamInfo {
    pub name: *mut ::core::ffi::c_char,
    pub kind: jvmtiParamKind,
    pub base_type: jvmtiParamTypes,
    pub null_ok: jboolean,
}
impl Default for jvmtiParamInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiExtensionFunctionInfo {
    pub func: jvmtiExtensionFunction,
    pub id: *mut ::core::ffi::c_char,
    pub short_description: *mut ::core::ffi::c_char,
    pub param_count: jint,
    pub params: *mut jvmtiParamInfo,
    pub error_count: jint,
    pub errors: *mut jvmtiError,
}
impl Default for jvmtiExtensionFunctionInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiExtensionEventInfo {
    pub extension_event_index: jint,
    pub id: *mut ::core::ffi::c_char,
    pub short_description: *mut ::core::ffi::c_char,
    pub param_count: jint,
    pub params: *mut jvmtiParamInfo,
}
impl Default for jvmtiExtensionEventInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiTimerInfo {
    pub max_value: jlong,
    pub may_skip_forward: jboolean,
    pub may_skip_backward: jboolean,
    pub kind: jvmtiTimerKind,
    pub reserved1: jlong,
    pub reserved2: jlong,
}
impl Default for jvmtiTimerInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiAddrLocationMap {
    pub start_address: *const ::core::ffi::c_void,
    pub location: jlocation,
}
impl Default for jvmtiAddrLocationMap {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type jvmtiEventReserved = ::core::option::Option<unsafe extern "system" fn()>;
pub type jvmtiEventBreakpoint = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
    ),
>;
pub type jvmtiEventClassFileLoadHook = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        class_being_redefined: jclass,
        loader: jobject,
        name: *const ::core::ffi::c_char,
        protection_domain: jobject,
        class_data_len: jint,
        class_data: *const ::core::ffi::c_uchar,
        new_class_data_len: *mut jint,
        new_class_data: *mut *mut ::core::ffi::c_uchar,
    ),
>;
pub type jvmtiEventClassLoad = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        klass: jclass,
    ),
>;
pub type jvmtiEventClassPrepare = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        klass: jclass,
    ),
>;
pub type jvmtiEventCompiledMethodLoad = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        method: jmethodID,
        code_size: jint,
        code_addr: *const ::core::ffi::c_void,
        map_length: jint,
        map: *const jvmtiAddrLocationMap,
        compile_info: *const ::core::ffi::c_void,
    ),
>;
pub type jvmtiEventCompiledMethodUnload = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        method: jmethodID,
        code_addr: *const ::core::ffi::c_void,
    ),
>;
pub type jvmtiEventDataDumpRequest =
    ::core::option::Option<unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv)>;
pub type jvmtiEventDynamicCodeGenerated = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        name: *const ::core::ffi::c_char,
        address: *const ::core::ffi::c_void,
        length: jint,
    ),
>;
pub type jvmtiEventException = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
        exception: jobject,
        catch_method: jmethodID,
        catch_location: jlocation,
    ),
>;
pub type jvmtiEventExceptionCatch = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
        exception: jobject,
    ),
>;
pub type jvmtiEventFieldAccess = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
        field_klass: jclass,
        object: jobject,
        field: jfieldID,
    ),
>;
pub type jvmtiEventFieldModification = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
        field_klass: jclass,
        object: jobject,
        field: jfieldID,
        signature_type: ::core::ffi::c_char,
        new_value: jvalue,
    ),
>;
pub type jvmtiEventFramePop = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        was_popped_by_exception: jboolean,
    ),
>;
pub type jvmtiEventGarbageCollectionFinish =
    ::core::option::Option<unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv)>;
pub type jvmtiEventGarbageCollectionStart =
    ::core::option::Option<unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv)>;
pub type jvmtiEventMethodEntry = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
    ),
>;
pub type jvmtiEventMethodExit = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        was_popped_by_exception: jboolean,
        return_value: jvalue,
    ),
>;
pub type jvmtiEventMonitorContendedEnter = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
    ),
>;
pub type jvmtiEventMonitorContendedEntered = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
    ),
>;
pub type jvmtiEventMonitorWait = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
        timeout: jlong,
    ),
>;
pub type jvmtiEventMonitorWaited = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
        timed_out: jboolean,
    ),
>;
pub type jvmtiEventNativeMethodBind = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        address: *mut ::core::ffi::c_void,
        new_address_ptr: *mut *mut ::core::ffi::c_void,
    ),
>;
pub type jvmtiEventObjectFree =
    ::core::option::Option<unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, tag: jlong)>;
pub type jvmtiEventResourceExhausted = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        flags: jint,
        reserved: *const ::core::ffi::c_void,
        description: *const ::core::ffi::c_char,
    ),
>;
pub type jvmtiEventSampledObjectAlloc = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
        object_klass: jclass,
        size: jlong,
    ),
>;
pub type jvmtiEventSingleStep = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        method: jmethodID,
        location: jlocation,
    ),
>;
pub type jvmtiEventThreadEnd = ::core::option::Option<
    unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, jni_env: *mut JNIEnv, thread: jthread),
>;
pub type jvmtiEventThreadStart = ::core::option::Option<
    unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, jni_env: *mut JNIEnv, thread: jthread),
>;
pub type jvmtiEventVirtualThreadEnd = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        virtual_thread: jthread,
    ),
>;
pub type jvmtiEventVirtualThreadStart = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        virtual_thread: jthread,
    ),
>;
pub type jvmtiEventVMDeath = ::core::option::Option<
    unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, jni_env: *mut JNIEnv),
>;
pub type jvmtiEventVMInit = ::core::option::Option<
    unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, jni_env: *mut JNIEnv, thread: jthread),
>;
pub type jvmtiEventVMObjectAlloc = ::core::option::Option<
    unsafe extern "system" fn(
        jvmti_env: *mut jvmtiEnv,
        jni_env: *mut JNIEnv,
        thread: jthread,
        object: jobject,
        object_klass: jclass,
        size: jlong,
    ),
>;
pub type jvmtiEventVMStart = ::core::option::Option<
    unsafe extern "system" fn(jvmti_env: *mut jvmtiEnv, jni_env: *mut JNIEnv),
>;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct jvmtiEventCallbacks {
    pub VMInit: jvmtiEventVMInit,
    pub VMDeath: jvmtiEventVMDeath,
    pub ThreadStart: jvmtiEventThreadStart,
    pub ThreadEnd: jvmtiEventThreadEnd,
    pub ClassFileLoadHook: jvmtiEventClassFileLoadHook,
    pub ClassLoad: jvmtiEventClassLoad,
    pub ClassPrepare: jvmtiEventClassPrepare,
    pub VMStart: jvmtiEventVMStart,
    pub Exception: jvmtiEventException,
    pub ExceptionCatch: jvmtiEventExceptionCatch,
    pub SingleStep: jvmtiEventSingleStep,
    pub FramePop: jvmtiEventFramePop,
    pub Breakpoint: jvmtiEventBreakpoint,
    pub FieldAccess: jvmtiEventFieldAccess,
    pub FieldModification: jvmtiEventFieldModification,
    pub MethodEntry: jvmtiEventMethodEntry,
    pub MethodExit: jvmtiEventMethodExit,
    pub NativeMethodBind: jvmtiEventNativeMethodBind,
    pub CompiledMethodLoad: jvmtiEventCompiledMethodLoad,
    pub CompiledMethodUnload: jvmtiEventCompiledMethodUnload,
    pub DynamicCodeGenerated: jvmtiEventDynamicCodeGenerated,
    pub DataDumpRequest: jvmtiEventDataDumpRequest,
    pub reserved72: jvmtiEventReserved,
    pub MonitorWait: jvmtiEventMonitorWait,
    pub MonitorWaited: jvmtiEventMonitorWaited,
    pub MonitorContendedEnter: jvmtiEventMonitorContendedEnter,
    pub MonitorContendedEntered: jvmtiEventMonitorContendedEntered,
    pub reserved77: jvmtiEventReserved,
    pub reserved78: jvmtiEventReserved,
    pub reserved79: jvmtiEventReserved,
    pub ResourceExhausted: jvmtiEventResourceExhausted,
    pub GarbageCollectionStart: jvmtiEventGarbageCollectionStart,
    pub GarbageCollectionFinish: jvmtiEventGarbageCollectionFinish,
    pub ObjectFree: jvmtiEventObjectFree,
    pub VMObjectAlloc: jvmtiEventVMObjectAlloc,
    pub reserved85: jvmtiEventReserved,
    pub SampledObjectAlloc: jvmtiEventSampledObjectAlloc,
    pub VirtualThreadStart: jvmtiEventVirtualThreadStart,
    pub VirtualThreadEnd: jvmtiEventVirtualThreadEnd,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct jvmtiInterface_1_ {
    pub reserved1: *mut ::core::ffi::c_void,
    pub SetEventNotificationMode: ::core::option::Option<
        unsafe extern "C" fn(
            env: *mut jvmtiEnv,
            mode: jvmtiEventMode,
            event_type: jvmtiEvent,
            event_thread: jthread,
            ...
        ) -> jvmtiError,
    >,
    pub GetAllModules: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module_count_ptr: *mut jint,
            modules_ptr: *mut *mut jobject,
        ) -> jvmtiError,
    >,
    pub GetAllThreads: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            threads_count_ptr: *mut jint,
            threads_ptr: *mut *mut jthread,
        ) -> jvmtiError,
    >,
    pub SuspendThread: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub ResumeThread: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub StopThread: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            exception: jobject,
        ) -> jvmtiError,
    >,
    pub InterruptThread: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub GetThreadInfo: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            info_ptr: *mut jvmtiThreadInfo,
        ) -> jvmtiError,
    >,
    pub GetOwnedMonitorInfo: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            owned_monitor_count_ptr: *mut jint,
            owned_monitors_ptr: *mut *mut jobject,
        ) -> jvmtiError,
    >,
    pub GetCurrentContendedMonitor: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            monitor_ptr: *mut jobject,
        ) -> jvmtiError,
    >,
    pub RunAgentThread: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            proc_: jvmtiStartFunction,
            arg: *const ::core::ffi::c_void,
            priority: jint,
        ) -> jvmtiError,
    >,
    pub GetTopThreadGroups: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            group_count_ptr: *mut jint,
            groups_ptr: *mut *mut jthreadGroup,
        ) -> jvmtiError,
    >,
    pub GetThreadGroupInfo: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            group: jthreadGroup,
            info_ptr: *mut jvmtiThreadGroupInfo,
        ) -> jvmtiError,
    >,
    pub GetThreadGroupChildren: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            group: jthreadGroup,
            thread_count_ptr: *mut jint,
            threads_ptr: *mut *mut jthread,
            group_count_ptr: *mut jint,
            groups_ptr: *mut *mut jthreadGroup,
        ) -> jvmtiError,
    >,
    pub GetFrameCount: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            count_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetThreadState: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            thread_state_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetCurrentThread: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread_ptr: *mut jthread) -> jvmtiError,
    >,
    pub GetFrameLocation: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            method_ptr: *mut jmethodID,
            location_ptr: *mut jlocation,
        ) -> jvmtiError,
    >,
    pub NotifyFramePop: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread, depth: jint) -> jvmtiError,
    >,
    pub GetLocalObject: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value_ptr: *mut jobject,
        ) -> jvmtiError,
    >,
    pub GetLocalInt: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetLocalLong: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value_ptr: *mut jlong,
        ) -> jvmtiError,
    >,
    pub GetLocalFloat: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value_ptr: *mut jfloat,
        ) -> jvmtiError,
    >,
    pub GetLocalDouble: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value_ptr: *mut jdouble,
        ) -> jvmtiError,
    >,
    pub SetLocalObject: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value: jobject,
        ) -> jvmtiError,
    >,
    pub SetLocalInt: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value: jint,
        ) -> jvmtiError,
    >,
    pub SetLocalLong: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value: jlong,
        ) -> jvmtiError,
    >,
    pub SetLocalFloat: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value: jfloat,
        ) -> jvmtiError,
    >,
    pub SetLocalDouble: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            slot: jint,
            value: jdouble,
        ) -> jvmtiError,
    >,
    pub CreateRawMonitor: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            name: *const ::core::ffi::c_char,
            monitor_ptr: *mut jrawMonitorID,
        ) -> jvmtiError,
    >,
    pub DestroyRawMonitor: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, monitor: jrawMonitorID) -> jvmtiError,
    >,
    pub RawMonitorEnter: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, monitor: jrawMonitorID) -> jvmtiError,
    >,
    pub RawMonitorExit: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, monitor: jrawMonitorID) -> jvmtiError,
    >,
    pub RawMonitorWait: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            monitor: jrawMonitorID,
            millis: jlong,
        ) -> jvmtiError,
    >,
    pub RawMonitorNotify: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, monitor: jrawMonitorID) -> jvmtiError,
    >,
    pub RawMonitorNotifyAll: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, monitor: jrawMonitorID) -> jvmtiError,
    >,
    pub SetBreakpoint: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            location: jlocation,
        ) -> jvmtiError,
    >,
    pub ClearBreakpoint: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            location: jlocation,
        ) -> jvmtiError,
    >,
    pub GetNamedModule: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            class_loader: jobject,
            package_name: *const ::core::ffi::c_char,
            module_ptr: *mut jobject,
        ) -> jvmtiError,
    >,
    pub SetFieldAccessWatch: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, klass: jclass, field: jfieldID) -> jvmtiError,
    >,
    pub ClearFieldAccessWatch: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, klass: jclass, field: jfieldID) -> jvmtiError,
    >,
    pub SetFieldModificationWatch: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, klass: jclass, field: jfieldID) -> jvmtiError,
    >,
    pub ClearFieldModificationWatch: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, klass: jclass, field: jfieldID) -> jvmtiError,
    >,
    pub IsModifiableClass: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            is_modifiable_class_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub Allocate: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            size: jlong,
            mem_ptr: *mut *mut ::core::ffi::c_uchar,
        ) -> jvmtiError,
    >,
    pub Deallocate: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, mem: *mut ::core::ffi::c_uchar) -> jvmtiError,
    >,
    pub GetClassSignature: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            signature_ptr: *mut *mut ::core::ffi::c_char,
            generic_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetClassStatus: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            status_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetSourceFileName: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            source_name_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetClassModifiers: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            modifiers_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetClassMethods: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            method_count_ptr: *mut jint,
            methods_ptr: *mut *mut jmethodID,
        ) -> jvmtiError,
    >,
    pub GetClassFields: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            field_count_ptr: *mut jint,
            fields_ptr: *mut *mut jfieldID,
        ) -> jvmtiError,
    >,
    pub GetImplementedInterfaces: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            interface_count_ptr: *mut jint,
            interfaces_ptr: *mut *mut jclass,
        ) -> jvmtiError,
    >,
    pub IsInterface: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            is_interface_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub IsArrayClass: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            is_array_class_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub GetClassLoader: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            classloader_ptr: *mut jobject,
        ) -> jvmtiError,
    >,
    pub GetObjectHashCode: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object: jobject,
            hash_code_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetObjectMonitorUsage: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object: jobject,
            info_ptr: *mut jvmtiMonitorUsage,
        ) -> jvmtiError,
    >,
    pub GetFieldName: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            field: jfieldID,
            name_ptr: *mut *mut ::core::ffi::c_char,
            signature_ptr: *mut *mut ::core::ffi::c_char,
            generic_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetFieldDeclaringClass: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            field: jfieldID,
            declaring_class_ptr: *mut jclass,
        ) -> jvmtiError,
    >,
    pub GetFieldModifiers: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            field: jfieldID,
            modifiers_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub IsFieldSynthetic: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            field: jfieldID,
            is_synthetic_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub GetMethodName: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            name_ptr: *mut *mut ::core::ffi::c_char,
            signature_ptr: *mut *mut ::core::ffi::c_char,
            generic_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetMethodDeclaringClass: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            declaring_class_ptr: *mut jclass,
        ) -> jvmtiError,
    >,
    pub GetMethodModifiers: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            modifiers_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub ClearAllFramePops: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub GetMaxLocals: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            max_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetArgumentsSize: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            size_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetLineNumberTable: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            entry_count_ptr: *mut jint,
            table_ptr: *mut *mut jvmtiLineNumberEntry,
        ) -> jvmtiError,
    >,
    pub GetMethodLocation: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            start_location_ptr: *mut jlocation,
            end_location_ptr: *mut jlocation,
        ) -> jvmtiError,
    >,
    pub GetLocalVariableTable: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            entry_count_ptr: *mut jint,
            table_ptr: *mut *mut jvmtiLocalVariableEntry,
        ) -> jvmtiError,
    >,
    pub SetNativeMethodPrefix: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            prefix: *const ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub SetNativeMethodPrefixes: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            prefix_count: jint,
            prefixes: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetBytecodes: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            bytecode_count_ptr: *mut jint,
            bytecodes_ptr: *mut *mut ::core::ffi::c_uchar,
        ) -> jvmtiError,
    >,
    pub IsMethodNative: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            is_native_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub IsMethodSynthetic: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            is_synthetic_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub GetLoadedClasses: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            class_count_ptr: *mut jint,
            classes_ptr: *mut *mut jclass,
        ) -> jvmtiError,
    >,
    pub GetClassLoaderClasses: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            initiating_loader: jobject,
            class_count_ptr: *mut jint,
            classes_ptr: *mut *mut jclass,
        ) -> jvmtiError,
    >,
    pub PopFrame: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub ForceEarlyReturnObject: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            value: jobject,
        ) -> jvmtiError,
    >,
    pub ForceEarlyReturnInt: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread, value: jint) -> jvmtiError,
    >,
    pub ForceEarlyReturnLong: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread, value: jlong) -> jvmtiError,
    >,
    pub ForceEarlyReturnFloat: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread, value: jfloat) -> jvmtiError,
    >,
    pub ForceEarlyReturnDouble: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            value: jdouble,
        ) -> jvmtiError,
    >,
    pub ForceEarlyReturnVoid: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, thread: jthread) -> jvmtiError,
    >,
    pub RedefineClasses: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            class_count: jint,
            class_definitions: *const jvmtiClassDefinition,
        ) -> jvmtiError,
    >,
    pub GetVersionNumber: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, version_ptr: *mut jint) -> jvmtiError,
    >,
    pub GetCapabilities: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            capabilities_ptr: *mut jvmtiCapabilities,
        ) -> jvmtiError,
    >,
    pub GetSourceDebugExtension: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            source_debug_extension_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub IsMethodObsolete: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            method: jmethodID,
            is_obsolete_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub SuspendThreadList: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            request_count: jint,
            request_list: *const jthread,
            results: *mut jvmtiError,
        ) -> jvmtiError,
    >,
    pub ResumeThreadList: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            request_count: jint,
            request_list: *const jthread,
            results: *mut jvmtiError,
        ) -> jvmtiError,
    >,
    pub AddModuleReads: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            to_module: jobject,
        ) -> jvmtiError,
    >,
    pub AddModuleExports: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            pkg_name: *const ::core::ffi::c_char,
            to_module: jobject,
        ) -> jvmtiError,
    >,
    pub AddModuleOpens: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            pkg_name: *const ::core::ffi::c_char,
            to_module: jobject,
        ) -> jvmtiError,
    >,
    pub AddModuleUses: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            service: jclass,
        ) -> jvmtiError,
    >,
    pub AddModuleProvides: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            service: jclass,
            impl_class: jclass,
        ) -> jvmtiError,
    >,
    pub IsModifiableModule: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            module: jobject,
            is_modifiable_module_ptr: *mut jboolean,
        ) -> jvmtiError,
    >,
    pub GetAllStackTraces: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            max_frame_count: jint,
            stack_info_ptr: *mut *mut jvmtiStackInfo,
            thread_count_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetThreadListStackTraces: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread_count: jint,
            thread_list: *const jthread,
            max_frame_count: jint,
            stack_info_ptr: *mut *mut jvmtiStackInfo,
        ) -> jvmtiError,
    >,
    pub GetThreadLocalStorage: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            data_ptr: *mut *mut ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub SetThreadLocalStorage: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub GetStackTrace: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            start_depth: jint,
            max_frame_count: jint,
            frame_buffer: *mut jvmtiFrameInfo,
            count_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub reserved105: *mut ::core::ffi::c_void,
    pub GetTag: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object: jobject,
            tag_ptr: *mut jlong,
        ) -> jvmtiError,
    >,
    pub SetTag: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, object: jobject, tag: jlong) -> jvmtiError,
    >,
    pub ForceGarbageCollection:
        ::core::option::Option<unsafe extern "system" fn(env: *mut jvmtiEnv) -> jvmtiError>,
    pub IterateOverObjectsReachableFromObject: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object: jobject,
            object_reference_callback: jvmtiObjectReferenceCallback,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub IterateOverReachableObjects: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            heap_root_callback: jvmtiHeapRootCallback,
            stack_ref_callback: jvmtiStackReferenceCallback,
            object_ref_callback: jvmtiObjectReferenceCallback,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub IterateOverHeap: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object_filter: jvmtiHeapObjectFilter,
            heap_object_callback: jvmtiHeapObjectCallback,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub IterateOverInstancesOfClass: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            object_filter: jvmtiHeapObjectFilter,
            heap_object_callback: jvmtiHeapObjectCallback,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub reserved113: *mut ::core::ffi::c_void,
    pub GetObjectsWithTags: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            tag_count: jint,
            tags: *const jlong,
            count_ptr: *mut jint,
            object_result_ptr: *mut *mut jobject,
            tag_result_ptr: *mut *mut jlong,
        ) -> jvmtiError,
    >,
    pub FollowReferences: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            heap_filter: jint,
            klass: jclass,
            initial_object: jobject,
            callbacks: *const jvmtiHeapCallbacks,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub IterateThroughHeap: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            heap_filter: jint,
            klass: jclass,
            callbacks: *const jvmtiHeapCallbacks,
            user_data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub reserved117: *mut ::core::ffi::c_void,
    pub SuspendAllVirtualThreads: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            except_count: jint,
            except_list: *const jthread,
        ) -> jvmtiError,
    >,
    pub ResumeAllVirtualThreads: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            except_count: jint,
            except_list: *const jthread,
        ) -> jvmtiError,
    >,
    pub SetJNIFunctionTable: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            function_table: *const jniNativeInterface,
        ) -> jvmtiError,
    >,
    pub GetJNIFunctionTable: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            function_table: *mut *mut jniNativeInterface,
        ) -> jvmtiError,
    >,
    pub SetEventCallbacks: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            callbacks: *const jvmtiEventCallbacks,
            size_of_callbacks: jint,
        ) -> jvmtiError,
    >,
    pub GenerateEvents: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, event_type: jvmtiEvent) -> jvmtiError,
    >,
    pub GetExtensionFunctions: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            extension_count_ptr: *mut jint,
            extensions: *mut *mut jvmtiExtensionFunctionInfo,
        ) -> jvmtiError,
    >,
    pub GetExtensionEvents: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            extension_count_ptr: *mut jint,
            extensions: *mut *mut jvmtiExtensionEventInfo,
        ) -> jvmtiError,
    >,
    pub SetExtensionEventCallback: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            extension_event_index: jint,
            callback: jvmtiExtensionEvent,
        ) -> jvmtiError,
    >,
    pub DisposeEnvironment:
        ::core::option::Option<unsafe extern "system" fn(env: *mut jvmtiEnv) -> jvmtiError>,
    pub GetErrorName: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            error: jvmtiError,
            name_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetJLocationFormat: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            format_ptr: *mut jvmtiJlocationFormat,
        ) -> jvmtiError,
    >,
    pub GetSystemProperties: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            count_ptr: *mut jint,
            property_ptr: *mut *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetSystemProperty: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            property: *const ::core::ffi::c_char,
            value_ptr: *mut *mut ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub SetSystemProperty: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            property: *const ::core::ffi::c_char,
            value_ptr: *const ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub GetPhase: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, phase_ptr: *mut jvmtiPhase) -> jvmtiError,
    >,
    pub GetCurrentThreadCpuTimerInfo: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, info_ptr: *mut jvmtiTimerInfo) -> jvmtiError,
    >,
    pub GetCurrentThreadCpuTime: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, nanos_ptr: *mut jlong) -> jvmtiError,
    >,
    pub GetThreadCpuTimerInfo: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, info_ptr: *mut jvmtiTimerInfo) -> jvmtiError,
    >,
    pub GetThreadCpuTime: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            nanos_ptr: *mut jlong,
        ) -> jvmtiError,
    >,
    pub GetTimerInfo: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, info_ptr: *mut jvmtiTimerInfo) -> jvmtiError,
    >,
    pub GetTime: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, nanos_ptr: *mut jlong) -> jvmtiError,
    >,
    pub GetPotentialCapabilities: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            capabilities_ptr: *mut jvmtiCapabilities,
        ) -> jvmtiError,
    >,
    pub reserved141: *mut ::core::ffi::c_void,
    pub AddCapabilities: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            capabilities_ptr: *const jvmtiCapabilities,
        ) -> jvmtiError,
    >,
    pub RelinquishCapabilities: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            capabilities_ptr: *const jvmtiCapabilities,
        ) -> jvmtiError,
    >,
    pub GetAvailableProcessors: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, processor_count_ptr: *mut jint) -> jvmtiError,
    >,
    pub GetClassVersionNumbers: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            minor_version_ptr: *mut jint,
            major_version_ptr: *mut jint,
        ) -> jvmtiError,
    >,
    pub GetConstantPool: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            klass: jclass,
            constant_pool_count_ptr: *mut jint,
            constant_pool_byte_count_ptr: *mut jint,
            constant_pool_bytes_ptr: *mut *mut ::core::ffi::c_uchar,
        ) -> jvmtiError,
    >,
    pub GetEnvironmentLocalStorage: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            data_ptr: *mut *mut ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub SetEnvironmentLocalStorage: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            data: *const ::core::ffi::c_void,
        ) -> jvmtiError,
    >,
    pub AddToBootstrapClassLoaderSearch: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            segment: *const ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub SetVerboseFlag: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            flag: jvmtiVerboseFlag,
            value: jboolean,
        ) -> jvmtiError,
    >,
    pub AddToSystemClassLoaderSearch: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            segment: *const ::core::ffi::c_char,
        ) -> jvmtiError,
    >,
    pub RetransformClasses: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            class_count: jint,
            classes: *const jclass,
        ) -> jvmtiError,
    >,
    pub GetOwnedMonitorStackDepthInfo: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            monitor_info_count_ptr: *mut jint,
            monitor_info_ptr: *mut *mut jvmtiMonitorStackDepthInfo,
        ) -> jvmtiError,
    >,
    pub GetObjectSize: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            object: jobject,
            size_ptr: *mut jlong,
        ) -> jvmtiError,
    >,
    pub GetLocalInstance: ::core::option::Option<
        unsafe extern "system" fn(
            env: *mut jvmtiEnv,
            thread: jthread,
            depth: jint,
            value_ptr: *mut jobject,
        ) -> jvmtiError,
    >,
    pub SetHeapSamplingInterval: ::core::option::Option<
        unsafe extern "system" fn(env: *mut jvmtiEnv, sampling_interval: jint) -> jvmtiError,
    >,
}
impl Default for jvmtiInterface_1_ {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type jvmtiInterface_1 = jvmtiInterface_1_;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _jvmtiEnv {
    pub functions: *const jvmtiInterface_1_,
}
impl Default for _jvmtiEnv {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const JVMTI_CMLR_MAJOR_VERSION_1: jint = 1;
pub const JVMTI_CMLR_MINOR_VERSION_0: jint = 0;
pub const JVMTI_CMLR_MAJOR_VERSION: jint = 1;
pub const JVMTI_CMLR_MINOR_VERSION: jint = 0;
pub const JVMTI_CMLR_DUMMY: jvmtiCMLRKind = jvmtiCMLRKind(1);
pub const JVMTI_CMLR_INLINE_INFO: jvmtiCMLRKind = jvmtiCMLRKind(2);
#[repr(transparent)]
#[derive(Debug, Copy, Clone, Hash, PartialEq, Eq)]
pub struct jvmtiCMLRKind(pub jint);
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _jvmtiCompiledMethodLoadRecordHeader {
    pub kind: jvmtiCMLRKind,
    pub majorinfoversion: jint,
    pub minorinfoversion: jint,
    pub next: *mut _jvmtiCompiledMethodLoadRecordHeader,
}
impl Default for _jvmtiCompiledMethodLoadRecordHeader {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type jvmtiCompiledMethodLoadRecordHeader = _jvmtiCompiledMethodLoadRecordHeader;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _PCStackInfo {
    pub pc: *mut ::core::ffi::c_void,
    pub numstackframes: jint,
    pub methods: *mut jmethodID,
    pub bcis: *mut jint,
}
impl Default for _PCStackInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type PCStackInfo = _PCStackInfo;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _jvmtiCompiledMethodLoadInlineRecord {
    pub header: jvmtiCompiledMethodLoadRecordHeader,
    pub numpcs: jint,
    pub pcinfo: *mut PCStackInfo,
}
impl Default for _jvmtiCompiledMethodLoadInlineRecord {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type jvmtiCompiledMethodLoadInlineRecord = _jvmtiCompiledMethodLoadInlineRecord;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct _jvmtiCompiledMethodLoadDummyRecord {
    pub header: jvmtiCompiledMethodLoadRecordHeader,
    pub message: [::core::ffi::c_char; 50usize],
}
impl Default for _jvmtiCompiledMethodLoadDummyRecord {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type jvmtiCompiledMethodLoadDummyRecord = _jvmtiCompiledMethodLoadDummyRecord;
