//! The functions and events that a make of JVM adds to JVMTI.
//!
//! They are variadic, and only their own description says what they take. The library uses one only
//! if that description has a shape that it can check.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use jni_sys::{jint, jvalue};
use once_cell::sync::OnceCell;

use crate::context::opaque_debug;
use crate::error::fail;
use crate::ffi::call::{Jvmti, check, jvmti, list};
use crate::ffi::memory::{JvmtiArray, take_string};
use crate::java::{FromJava, Value};
use crate::runtime::ledger::Claim;
use crate::sys::*;
use crate::thread::Thread;
use crate::{Capabilities, Env, Guard, Live, Result};

pub(crate) const MOUNT: &str = "com.sun.hotspot.events.VirtualThreadMount";
pub(crate) const UNMOUNT: &str = "com.sun.hotspot.events.VirtualThreadUnmount";

/// An extension function or event.
#[derive(Clone, Debug)]
pub struct ExtensionInfo {
    id: String,
    description: String,
    parameters: Vec<(String, jvmtiParamKind, jvmtiParamTypes)>,
    function: jvmtiExtensionFunction,
    event: jint,
}

impl ExtensionInfo {
    /// Its name, such as `com.sun.hotspot.functions.IsClassUnloadingEnabled`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The JVM's short description of it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The names of its parameters.
    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|(name, ..)| name.as_str())
    }

    /// # Safety
    /// The id, the description and the parameters' names are JVMTI memory that nothing else frees.
    unsafe fn take(jvmti: Jvmti, texts: [*mut c_char; 2], parameters: &[jvmtiParamInfo]) -> Self {
        // SAFETY: upheld by the caller.
        let text = |text| unsafe { take_string(jvmti, text) }.unwrap_or_default();
        let parameters = parameters.iter().map(|p| (text(p.name), p.kind, p.base_type)).collect();
        let [id, description] = texts.map(text);
        Self { id, description, parameters, function: None, event: 0 }
    }

    /// Whether the event's second argument is a string.
    pub(crate) fn has_text(&self) -> bool {
        matches!(*self.parameters, [_, (_, JVMTI_KIND_IN_PTR, JVMTI_TYPE_CCHAR)])
    }

    /// Sends this event of `jvmti` to `callback`, or to nothing.
    ///
    /// # Safety
    /// The callback takes this event, and may be called from now on.
    pub(crate) unsafe fn listen(
        &self,
        env: &Env,
        jvmti: Jvmti,
        callback: Option<Callback>,
    ) -> Result {
        if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) {
            fail!(Unsupported, "{} cannot be received on this platform", self.id);
        }
        let mode = if callback.is_some() { JVMTI_ENABLE } else { JVMTI_DISABLE };
        // SAFETY: on the remaining platforms, a variadic call passes pointers as a plain one does. The
        // index is the JVM's own, and a null thread means every thread.
        env.switching(|| unsafe {
            let callback = std::mem::transmute::<Option<Callback>, jvmtiExtensionEvent>(callback);
            jvmti!(jvmti, SetExtensionEventCallback, self.event, callback)?;
            // Setting the callback is enough for most events, which may then refuse this.
            let enabled =
                jvmti!(jvmti, SetEventNotificationMode, mode, jvmtiEvent(self.event), null_mut());
            if self.is_mount() { enabled } else { Ok(()) }
        })
    }

    /// HotSpot's mount events come on the virtual thread, and not in a pause.
    pub(crate) fn is_mount(&self) -> bool {
        [MOUNT, UNMOUNT].contains(&&*self.id)
    }
}

pub(crate) fn find<'e>(all: &'e [ExtensionInfo], id: &str) -> Result<(usize, &'e ExtensionInfo)> {
    match all.iter().enumerate().find(|(_, extension)| extension.id == id) {
        Some(found) => Ok(found),
        None => fail!(Unsupported, "this JVM has no extension {id}"),
    }
}

/// The leading arguments of any extension event. Reading more registers than were passed is harmless.
pub(crate) type Callback = unsafe extern "C" fn(*mut jvmtiEnv, *mut c_void, *mut c_void);

pub(crate) struct Extensions {
    /// One trampoline for each of the JVM's first events, since a call does not say which it is.
    callbacks: OnceCell<[Callback; 8]>,
    events: OnceCell<Vec<ExtensionInfo>>,
}

impl Extensions {
    pub(crate) const fn new() -> Self {
        Self { callbacks: OnceCell::new(), events: OnceCell::new() }
    }

    pub(crate) fn install(&self, callbacks: [Callback; 8]) {
        self.callbacks.get_or_init(|| callbacks);
    }

    /// The event at this position of the JVM's list.
    pub(crate) fn event(&self, position: usize) -> Option<&ExtensionInfo> {
        self.events.get()?.get(position)
    }
}

impl Env {
    /// The extension functions of this JVM.
    #[doc(alias = "GetExtensionFunctions")]
    pub fn extension_functions(&self) -> Result<Vec<ExtensionInfo>> {
        let jvmti = self.jvmti();
        // SAFETY: the array and everything that it points to are ours.
        unsafe {
            let describe = |raw: &jvmtiExtensionFunctionInfo| {
                drop(JvmtiArray::own(jvmti, raw.errors, 0));
                let params = JvmtiArray::own(jvmti, raw.params, raw.param_count);
                let info = ExtensionInfo::take(jvmti, [raw.id, raw.short_description], &params);
                ExtensionInfo { function: raw.func, ..info }
            };
            Ok(list!(self, GetExtensionFunctions)?.iter().map(describe).collect())
        }
    }

    /// The extension events of this JVM.
    #[doc(alias = "GetExtensionEvents")]
    pub fn extension_events(&self) -> Result<Vec<ExtensionInfo>> {
        let jvmti = self.jvmti();
        // SAFETY: the array and everything that it points to are ours.
        unsafe {
            let describe = |raw: &jvmtiExtensionEventInfo| {
                let params = JvmtiArray::own(jvmti, raw.params, raw.param_count);
                let info = ExtensionInfo::take(jvmti, [raw.id, raw.short_description], &params);
                ExtensionInfo { event: raw.extension_event_index, ..info }
            };
            Ok(list!(self, GetExtensionEvents)?.iter().map(describe).collect())
        }
    }

    /// Sends the extension event `id` to [`Agent::extension_event`](crate::Agent::extension_event)
    /// until the guard is dropped. Fails with [`Unsupported`](crate::ErrorKind::Unsupported) on
    /// Apple's ARM machines, whose variadic calls stable Rust cannot receive.
    #[doc(alias = "SetExtensionEventCallback")]
    pub fn subscribe_extension(&self, id: &str) -> Result<Guard> {
        let extensions = &self.runtime().extensions;
        let Some(callbacks) = extensions.callbacks.get() else {
            fail!(
                InvalidInput,
                "cannot subscribe to {id}: the agent has no `extension_event` handler"
            );
        };
        let events = self.extension_events()?;
        let (position, info) = find(extensions.events.get_or_init(|| events), id)?;
        let Some(&callback) = callbacks.get(position) else {
            fail!(Unsupported, "{id} cannot be received");
        };
        let is_mount = info.is_mount();
        // SAFETY: the callback is that of this position.
        let set = move |env: &Env, callback| unsafe { info.listen(env, env.jvmti(), callback) };
        if !is_mount {
            self.runtime().expect_pauses()?;
        }
        let needs =
            if is_mount { Capabilities::SUPPORT_VIRTUAL_THREADS } else { Capabilities::empty() };
        let (guard, claim) = (self.add_capabilities(needs)?, Claim::ExtensionEvent(position));
        guard.claim(self, claim, None, || set(self, Some(callback)), move |env, _| set(env, None))
    }
}

impl Live {
    /// Calls an extension function that takes nothing or one thread, and gives one primitive or
    /// thread, as all of HotSpot's do. Those about virtual threads need
    /// [`Capabilities::SUPPORT_VIRTUAL_THREADS`]. Fails with
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a function of any other shape.
    pub fn call_extension<'a, R: FromJava<'a>>(
        &'a self,
        id: &str,
        thread: Option<&Thread<'_>>,
    ) -> Result<R> {
        let functions = self.extension_functions()?;
        let (_, info) = find(&functions, id)?;
        let (takes_thread, gives) = match *info.parameters {
            [(_, JVMTI_KIND_OUT, gives)] => (false, gives),
            [(_, JVMTI_KIND_IN, JVMTI_TYPE_JTHREAD), (_, JVMTI_KIND_OUT, gives)] => (true, gives),
            _ => (false, JVMTI_TYPE_CVOID),
        };
        let known = [
            (JVMTI_TYPE_JBOOLEAN, b'Z'),
            (JVMTI_TYPE_JINT, b'I'),
            (JVMTI_TYPE_JLONG, b'J'),
            (JVMTI_TYPE_JTHREAD, b'L'),
        ];
        let (Some(function), Some(&(_, code))) =
            (info.function, known.iter().find(|(base, _)| *base == gives))
        else {
            fail!(Unsupported, "the parameters of {id} cannot be checked; call it through `sys`");
        };
        let mut result = jvalue { j: 0 };
        // SAFETY: the arguments are those that the function describes, and a thread in the result
        // is a new reference.
        unsafe {
            let status = match (takes_thread, thread) {
                (false, None) => function(self.jvmti().as_raw(), &raw mut result),
                (true, Some(thread)) => {
                    function(self.jvmti().as_raw(), thread.as_raw(), &raw mut result)
                }
                (true, None) => fail!(InvalidInput, "{id} takes a thread"),
                (false, Some(_)) => fail!(InvalidInput, "{id} takes no thread"),
            };
            check(self.jvmti(), "the extension function", status)
                .map_err(|error| error.context(id))?;
            Value::own(self, code, result).get()
        }
    }
}

/// An event of this make of JVM. See [`Env::subscribe_extension`].
pub struct ExtensionEvent<'a> {
    pub(crate) id: &'a str,
    pub(crate) text: Option<String>,
    pub(crate) vm: Option<&'a Live>,
}

opaque_debug!(ExtensionEvent<'a>);

impl<'a> ExtensionEvent<'a> {
    /// The event's name, such as `com.sun.hotspot.events.ClassUnload`.
    pub fn id(&self) -> &'a str {
        self.id
    }

    /// The string that it brings, if it does: for ClassUnload, the class's name as in `java/util/Map`,
    /// except on JDK 8 and on early updates of JDK 11.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The full context, for an event that is known not to come in a pause: HotSpot's
    /// `VirtualThreadMount` and `VirtualThreadUnmount`, whose thread is the current one. In the second,
    /// calls that would run Java are [`Refused`](crate::ErrorKind::Refused).
    pub fn live(&self) -> Option<&'a Live> {
        self.vm
    }
}
