//! The functions that the JVM calls for its extension events.

use std::ffi::c_void;

use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};
use crate::ffi::memory::view_string;
use crate::quirks::callbacks::Running;
use crate::runtime::contain::Culprit;
use crate::system::extension::{Callback, ExtensionEvent, UNMOUNT};
use crate::{Agent, Pause, sys};

pub(super) fn callbacks<A: Agent>() -> [Callback; 8] {
    [
        sent::<A, 0>,
        sent::<A, 1>,
        sent::<A, 2>,
        sent::<A, 3>,
        sent::<A, 4>,
        sent::<A, 5>,
        sent::<A, 6>,
        sent::<A, 7>,
    ]
}

/// # Safety
/// The JVM calls this for the extension event at position `N` of its list.
unsafe extern "C" fn sent<A: Agent, const N: usize>(
    _: *mut sys::jvmtiEnv,
    first: *mut c_void,
    second: *mut c_void,
) {
    let (runtime, culprit) = (&A::slot().runtime, Culprit::Other("extension_event"));
    let (Some(agent), Some(info)) = (A::slot().agent(), runtime.extensions.event(N)) else {
        return;
    };
    if !info.is_mount() {
        // SAFETY: a string is read only where the event describes one.
        let text = info.has_text().then(|| unsafe { view_string(second.cast()) }).flatten();
        let text = text.map(String::from);
        let handler = move |pause: &Pause| {
            agent.extension_event(pause, &ExtensionEvent { id: info.id(), text, vm: None })
        };
        // SAFETY: upheld by the caller.
        return unsafe { runtime.after_pause(culprit, handler) };
    }
    let (false, Some(_running)) = (runtime.is_muted(), Running::begin()) else { return };
    let _marked = (info.id() == UNMOUNT).then(|| state::mark(Marks::UNMOUNTING));
    // SAFETY: a mount event brings JNI and its thread.
    let caller = unsafe { Caller::new(ContextKind::Live, first.cast(), second.cast()) };
    runtime.serve(caller, culprit, |vm| {
        agent.extension_event(vm, &ExtensionEvent { id: info.id(), text: None, vm: Some(vm) })
    });
}
