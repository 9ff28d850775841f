//! The one checked call into each function table.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jni_sys::{JNI_OK, JNIEnv, JavaVM, jint};

use super::codes;
use crate::error::fail;
use crate::{Error, Result, sys};

/// The feature version of the process's JVM. Set when the first environment is created.
static JDK: AtomicU32 = AtomicU32::new(0);

#[inline]
pub(crate) fn jdk() -> u32 {
    JDK.load(Relaxed)
}

/// A JVMTI environment that has not been disposed.
#[derive(Clone, Copy)]
pub(crate) struct Jvmti(*mut sys::jvmtiEnv);

// SAFETY: a JVMTI environment may be used from any thread. Callers show with a context that the
// current thread may make a given call.
unsafe impl Send for Jvmti {}
// SAFETY: as for `Send`.
unsafe impl Sync for Jvmti {}

impl Jvmti {
    /// Creates an environment.
    ///
    /// # Safety
    /// `vm` is the process's JVM, and this thread is attached to it or is running `Agent_OnLoad`.
    pub(crate) unsafe fn create(vm: *mut JavaVM) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        // Every JDK since 7 grants 1.2, and hands out its whole table whatever was asked for. The
        // real version is read afterwards, because asking for too new a one fails.
        // SAFETY: upheld by the caller.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut raw, sys::JVMTI_VERSION_1_2) };
        if status != JNI_OK || raw.is_null() {
            fail!(Unsupported, "this JVM offers no JVMTI 1.2 environment (GetEnv gave {status})");
        }
        let jvmti = Self(raw.cast());
        // SAFETY: takes only an out-parameter.
        let version = unsafe { get!(jvmti, GetVersionNumber) }?;
        JDK.store(((version as u32 >> 16) & 0xfff).max(8), Relaxed);
        Ok(jvmti)
    }

    /// # Safety
    /// `raw` is an environment that is not disposed of while the result or a copy is used.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: *mut sys::jvmtiEnv) -> Self {
        Self(raw)
    }

    #[inline(always)]
    pub(crate) fn as_raw(self) -> *mut sys::jvmtiEnv {
        self.0
    }

    /// Lets the macros below take an environment as they take a context or a handle.
    pub(crate) fn jvmti(self) -> Self {
        self
    }

    /// The phase that the JVM reports.
    ///
    /// # Safety
    /// The JVM called this thread, or the thread is attached.
    pub(crate) unsafe fn phase(self) -> sys::jvmtiPhase {
        // SAFETY: takes only an out-parameter, and is legal in every phase.
        unsafe { get!(self, GetPhase) }.unwrap_or(sys::JVMTI_PHASE_DEAD)
    }
}

/// A thread's JNI environment, on which at least references may be made, compared and deleted.
#[derive(Clone, Copy)]
pub(crate) struct Jni(NonNull<JNIEnv>);

impl Jni {
    /// # Safety
    /// `raw` is the current thread's environment. No call is made on it before the start phase.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: NonNull<JNIEnv>) -> Self {
        Self(raw)
    }

    #[inline(always)]
    pub(crate) fn as_raw(self) -> *mut JNIEnv {
        self.0.as_ptr()
    }
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut i = 0;
    while i < a.len() && i < b.len() && a[i] == b[i] {
        i += 1;
    }
    i == a.len() && i == b.len()
}

/// The first JDK whose table has the function. Older tables hold null there, or end before it.
pub(crate) const fn since(function: &str) -> u32 {
    const ADDED: &[(&str, u32)] = &[
        ("GetModule", 9),
        ("GetAllModules", 9),
        ("GetNamedModule", 9),
        ("AddModuleReads", 9),
        ("AddModuleExports", 9),
        ("AddModuleOpens", 9),
        ("AddModuleUses", 9),
        ("AddModuleProvides", 9),
        ("IsModifiableModule", 9),
        ("SetHeapSamplingInterval", 11),
        ("IsVirtualThread", 19),
        ("SuspendAllVirtualThreads", 21),
        ("ResumeAllVirtualThreads", 21),
        ("ClearAllFramePops", 25),
    ];
    let mut i = 0;
    while i < ADDED.len() {
        if same(ADDED[i].0, function) {
            return ADDED[i].1;
        }
        i += 1;
    }
    0
}

/// Whether this JDK has the function, which [`since`] must know. Ask only that table about versions.
macro_rules! has {
    ($function:ident) => {{
        const SINCE: u32 = $crate::ffi::call::since(stringify!($function));
        const { assert!(SINCE > 0) };
        $crate::ffi::call::jdk() >= SINCE
    }};
}
pub(crate) use has;

/// Fails for `what` unless this JDK has `function`.
pub(crate) fn require(function: &str, what: &str) -> Result {
    if jdk() < since(function) { Err(too_old(what, since(function))) } else { Ok(()) }
}

#[cold]
pub(crate) fn too_old(what: &str, since: u32) -> Error {
    let message = match jdk() {
        running if running < since => {
            format!("{what} needs JDK {since} or newer, running {running}")
        }
        _ => format!("this JVM does not implement {what}"),
    };
    Error::new(crate::ErrorKind::Unsupported, message)
}

#[inline(always)]
pub(crate) fn check(jvmti: Jvmti, function: &'static str, code: sys::jvmtiError) -> Result {
    if code == sys::JVMTI_ERROR_NONE { Ok(()) } else { Err(codes::explain(jvmti, function, code)) }
}

/// Calls a JVMTI function, if this JVM has it. The caller vouches for the arguments.
macro_rules! call_jvmti {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        use $crate::ffi::call as call;
        const SINCE: u32 = call::since(stringify!($function));
        let env: call::Jvmti = $env.jvmti();
        // Only the one slot is read: a reference to the table would claim that all of it exists.
        let slot = if SINCE == 0 || call::jdk() >= SINCE { (**env.as_raw()).$function } else { None };
        const STOPS: bool = $crate::ffi::stops::stops_the_jvm(stringify!($function));
        // An `Option` would leave a store and a test in the calls that are not timed.
        let _timed;
        if STOPS {
            _timed = $crate::ffi::stops::Stop::begin();
        }
        match slot {
            Some(function) => call::check(env, stringify!($function), function(env.as_raw() $(, $argument)*)),
            None => Err(call::too_old(stringify!($function), SINCE)),
        }
    }};
}
// A plain `use jvmti` would also import the crate of that name, which unit tests must not link.
pub(crate) use call_jvmti as jvmti;

/// Like `jvmti!`, for a function whose last parameter receives its result.
macro_rules! get {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        let mut out = std::mem::MaybeUninit::zeroed();
        $crate::ffi::call::jvmti!($env, $function $(, $argument)*, out.as_mut_ptr())
            .map(|()| out.assume_init())
    }};
}
pub(crate) use get;

/// Like `jvmti!`, for a function that ends in a count and an array that the JVM allocates.
macro_rules! list {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        let (mut count, mut items) = (0, std::ptr::null_mut());
        $crate::ffi::call::jvmti!($env, $function $(, $argument)*, &mut count, &mut items)
            .map(|()| $crate::ffi::memory::JvmtiArray::own($env.jvmti(), items, count))
    }};
}
pub(crate) use list;

/// Calls a JNI function that every JDK since 8 has. The caller vouches for the arguments.
macro_rules! call_jni {
    ($jni:expr, $function:ident $(, $argument:expr)*) => {{
        let env = $jni.as_raw();
        ((**env).v1_6.$function)(env $(, $argument)*)
    }};
}
pub(crate) use call_jni as jni;

/// A length as JVMTI and JNI take it.
pub(crate) fn length(len: usize) -> Result<jint> {
    match jint::try_from(len) {
        Ok(len) => Ok(len),
        Err(_) => fail!(InvalidInput, "{len} is more than the JVM can count ({})", jint::MAX),
    }
}
