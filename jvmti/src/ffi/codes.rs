//! Turns a JVMTI error code into a cause and a remedy.

use super::call::Jvmti;
use super::memory;
use crate::sys::*;
use crate::{Capabilities, Error, ErrorKind};

#[cold]
#[inline(never)]
pub(super) fn explain(jvmti: Jvmti, function: &'static str, code: jvmtiError) -> Error {
    let (kind, cause) = cause(code);
    let message = match (code, needs(function)) {
        (JVMTI_ERROR_MUST_POSSESS_CAPABILITY, Some(needed)) => format!(
            "{function} needs Capabilities::{needed}; in `new`, call \
             `load.add_capabilities(Capabilities::{needed})?.keep()`"
        ),
        (JVMTI_ERROR_UNSUPPORTED_OPERATION, _) if function.ends_with("CpuTime") => {
            format!("{function} failed: the JVM keeps no CPU time for a virtual thread")
        }
        _ => format!("{function} failed: {cause} ({})", name(jvmti, code)),
    };
    Error::new(kind, message).with_code(code)
}

/// The C name of a code, which the JVM knows even if the code is newer than this crate.
#[doc(alias = "GetErrorName")]
fn name(jvmti: Jvmti, code: jvmtiError) -> String {
    let mut name = std::ptr::null_mut();
    // Not through `jvmti!`, whose failure would come back here.
    // SAFETY: the environment is valid, and the string is the JVM's to hand over.
    let known = unsafe {
        (**jvmti.as_raw())
            .GetErrorName
            .is_some_and(|f| f(jvmti.as_raw(), code, &mut name) == JVMTI_ERROR_NONE)
    };
    // SAFETY: on success `name` is a string in JVMTI memory.
    let name = known.then(|| unsafe { memory::take_string(jvmti, name) }).flatten();
    name.unwrap_or_else(|| format!("JVMTI error {}", code.0))
}

fn cause(code: jvmtiError) -> (ErrorKind, &'static str) {
    use ErrorKind::*;
    match code {
        JVMTI_ERROR_INVALID_THREAD => (InvalidInput, "it does not apply to this thread"),
        JVMTI_ERROR_INVALID_PRIORITY => (InvalidInput, "priorities run from 1 to 10"),
        JVMTI_ERROR_THREAD_NOT_SUSPENDED => (InvalidInput, "the thread is not suspended"),
        JVMTI_ERROR_THREAD_SUSPENDED => (InvalidInput, "the thread is already suspended"),
        JVMTI_ERROR_THREAD_NOT_ALIVE => (ThreadNotAlive, "the thread has ended or not started"),
        JVMTI_ERROR_INVALID_CLASS => (InvalidInput, "it does not apply to this class"),
        JVMTI_ERROR_CLASS_NOT_PREPARED => (WrongPhase, "the class is not prepared yet"),
        JVMTI_ERROR_INVALID_METHODID => (NotFound, "the method was unloaded or replaced"),
        JVMTI_ERROR_INVALID_LOCATION => (InvalidInput, "the method has no such location"),
        JVMTI_ERROR_NO_MORE_FRAMES => (NotFound, "the stack has no frame at that depth"),
        JVMTI_ERROR_OPAQUE_FRAME => (Unsupported, "the frame is native, or out of the JVM's reach"),
        JVMTI_ERROR_TYPE_MISMATCH => (TypeMismatch, "the value has another type"),
        JVMTI_ERROR_INVALID_SLOT => (NotFound, "no variable is live in that slot"),
        JVMTI_ERROR_DUPLICATE => (InvalidInput, "that is already set"),
        JVMTI_ERROR_NOT_FOUND => (NotFound, "that is not set"),
        JVMTI_ERROR_INTERRUPT => (Interrupted, "the wait was interrupted"),
        JVMTI_ERROR_INVALID_CLASS_FORMAT => (InvalidInput, "the bytes are not a class file"),
        JVMTI_ERROR_CIRCULAR_CLASS_DEFINITION => (InvalidInput, "the class would extend itself"),
        JVMTI_ERROR_FAILS_VERIFICATION => (InvalidInput, "the bytecode fails verification"),
        JVMTI_ERROR_UNSUPPORTED_VERSION => (Unsupported, "the class file is too new for this JVM"),
        JVMTI_ERROR_NAMES_DONT_MATCH => (InvalidInput, "the bytes define another class"),
        JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED
        | JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED => {
            (Unsupported, "a loaded class may change its method bodies but not its shape")
        }
        JVMTI_ERROR_UNSUPPORTED_OPERATION => (Unsupported, "this JVM does not do that here"),
        JVMTI_ERROR_UNMODIFIABLE_CLASS => (Unsupported, "the class cannot be changed"),
        JVMTI_ERROR_UNMODIFIABLE_MODULE => (Unsupported, "the module cannot be changed"),
        JVMTI_ERROR_NOT_AVAILABLE => (Unsupported, "this JVM does not offer it now"),
        JVMTI_ERROR_MUST_POSSESS_CAPABILITY => (MissingCapability, "a capability is missing"),
        JVMTI_ERROR_ABSENT_INFORMATION => (NotFound, "the class file does not record it"),
        JVMTI_ERROR_NATIVE_METHOD => (Unsupported, "the method is native"),
        JVMTI_ERROR_CLASS_LOADER_UNSUPPORTED => (Unsupported, "the class loader does not allow it"),
        JVMTI_ERROR_ILLEGAL_ARGUMENT
        | JVMTI_ERROR_INVALID_EVENT_TYPE
        | JVMTI_ERROR_INVALID_OBJECT
        | JVMTI_ERROR_INVALID_MODULE
        | JVMTI_ERROR_INVALID_FIELDID
        | JVMTI_ERROR_INVALID_THREAD_GROUP => (InvalidInput, "the JVM rejects an argument"),
        JVMTI_ERROR_OUT_OF_MEMORY => (Other, "the JVM is out of memory"),
        JVMTI_ERROR_WRONG_PHASE => (WrongPhase, "the JVM is still starting, or has shut down"),
        JVMTI_ERROR_UNATTACHED_THREAD => (WrongPhase, "this thread is not a Java thread"),
        _ => (Other, "the JVM reports an error"),
    }
}

/// The capability behind each function that does not add its own.
fn needs(function: &str) -> Option<Capabilities> {
    use Capabilities as C;
    Some(match function {
        "StopThread" | "InterruptThread" => C::SIGNAL_THREAD,
        "GetOwnedMonitorInfo" => C::GET_OWNED_MONITOR_INFO,
        "GetOwnedMonitorStackDepthInfo" => C::GET_OWNED_MONITOR_STACK_DEPTH_INFO,
        "GetCurrentContendedMonitor" => C::GET_CURRENT_CONTENDED_MONITOR,
        "GetObjectMonitorUsage" => C::GET_MONITOR_INFO,
        "NotifyFramePop" | "ClearAllFramePops" => C::GENERATE_FRAME_POP_EVENTS,
        "PopFrame" => C::POP_FRAME,
        "GetSourceFileName" => C::GET_SOURCE_FILE_NAME,
        "GetSourceDebugExtension" => C::GET_SOURCE_DEBUG_EXTENSION,
        "GetConstantPool" => C::GET_CONSTANT_POOL,
        "GetLineNumberTable" => C::GET_LINE_NUMBERS,
        "GetBytecodes" => C::GET_BYTECODES,
        "IsFieldSynthetic" | "IsMethodSynthetic" => C::GET_SYNTHETIC_ATTRIBUTE,
        "RedefineClasses" => C::REDEFINE_CLASSES,
        "RetransformClasses" => C::RETRANSFORM_CLASSES,
        "GenerateEvents" => C::GENERATE_COMPILED_METHOD_LOAD_EVENTS,
        "GetTag" | "SetTag" | "GetObjectsWithTags" | "FollowReferences" => C::TAG_OBJECTS,
        f if f.starts_with("Iterate") => C::TAG_OBJECTS,
        f if f.starts_with("GetLocal") || f.starts_with("SetLocal") => C::ACCESS_LOCAL_VARIABLES,
        f if f.starts_with("ForceEarlyReturn") => C::FORCE_EARLY_RETURN,
        f if f.starts_with("SetNativeMethodPrefix") => C::SET_NATIVE_METHOD_PREFIX,
        f if f.starts_with("GetCurrentThreadCpu") => C::GET_CURRENT_THREAD_CPU_TIME,
        f if f.starts_with("GetThreadCpu") => C::GET_THREAD_CPU_TIME,
        _ => return None,
    })
}
