//! Keeps a virtual thread's label while it has no carrier.
//!
//! JVMTI's storage for threads would do, but another thread cannot safely read a virtual thread's.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard};

use jni_sys::{JNIEnv, jobject};
use once_cell::sync::OnceCell;

use super::labels;
use crate::context::{Caller, ContextKind};
use crate::ffi::call::{Jvmti, jvmti};
use crate::quirks::callbacks::Running;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::system::extension::{self, Callback, MOUNT, UNMOUNT};
use crate::{Capabilities, Env, Event, Live, Result, sys};

#[repr(align(64))]
struct Shard(Mutex<BTreeMap<u64, u64>>);

/// The labels of unmounted threads, by their ids.
static KEPT: [Shard; 64] = [const { Shard(Mutex::new(BTreeMap::new())) }; 64];

// The id of the thread that a carrier has. Each agent in this library hears of the same mounting.
thread_local!(static MOUNTED: Cell<u64> = const { Cell::new(0) });

fn shard(id: u64) -> MutexGuard<'static, BTreeMap<u64, u64>> {
    lock(&KEPT[id as usize % KEPT.len()].0)
}

#[allow(dead_code, reason = "not every platform has a sampler")]
pub(super) fn label_of(id: u64) -> u64 {
    shard(id).get(&id).copied().unwrap_or(0)
}

/// It is private, so that neither the agent's own events nor muting matter.
#[derive(Default)]
struct Environment(OnceCell<Jvmti>);

/// The first use of a field can run Java, which the events must not.
pub(super) fn prepare(vm: &Live) -> Result {
    vm.current_thread()?.id().map(drop)
}

/// Call it under the ledger's monitor.
pub(super) fn follow(env: &Env, is_on: bool) -> Result {
    if !Event::VirtualThreadEnd.exists() {
        return Ok(());
    }
    let create = || {
        let jvmti = env.private_environment(Capabilities::SUPPORT_VIRTUAL_THREADS)?;
        // SAFETY: the callback is that event's, and the environment stays.
        unsafe { env.listen(jvmti, &[], |table| table.VirtualThreadEnd = Some(on_end)) }?;
        Ok::<_, crate::Error>(jvmti)
    };
    let jvmti = *env.runtime().part::<Environment>().0.get_or_try_init(create)?;
    let events = env.extension_events()?;
    for (id, callback) in [(MOUNT, on_mount as Callback), (UNMOUNT, on_unmount)] {
        // SAFETY: each callback is its event's.
        unsafe { extension::find(&events, id)?.1.listen(env, jvmti, is_on.then_some(callback)) }?;
    }
    let mode = if is_on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
    // SAFETY: a null thread means every thread.
    env.switching(|| unsafe {
        jvmti!(
            jvmti,
            SetEventNotificationMode,
            mode,
            sys::JVMTI_EVENT_VIRTUAL_THREAD_END,
            null_mut()
        )
    })
}

pub(super) fn forget() {
    KEPT.iter().for_each(|shard| lock(&shard.0).clear());
}

/// # Safety
/// These are the arguments of an event about a virtual thread, in the private environment.
unsafe fn with_id(
    jvmti: *mut sys::jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jobject,
    body: impl FnOnce(u64),
) {
    // SAFETY: the environment was given to `listen`, and is never disposed of.
    let runtime = unsafe { Runtime::of(Jvmti::from_raw(jvmti)) };
    let (Some(runtime), Some(_running)) = (runtime, Running::begin()) else { return };
    // SAFETY: upheld by the caller, and the events were enabled in the live phase.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, thread) };
    runtime.lend_live(caller, |vm| {
        runtime.run(Culprit::Other("labels"), || vm.current_thread()?.id().map(body))
    });
}

unsafe extern "C" fn on_mount(jvmti: *mut sys::jvmtiEnv, jni: *mut c_void, thread: *mut c_void) {
    let restore = |id| {
        if MOUNTED.replace(id) != id {
            let kept = shard(id).remove(&id);
            labels::replace(kept.unwrap_or(0));
        }
    };
    // SAFETY: only the JVM calls this, for its event.
    unsafe { with_id(jvmti, jni.cast(), thread.cast(), restore) }
}

unsafe extern "C" fn on_unmount(jvmti: *mut sys::jvmtiEnv, jni: *mut c_void, thread: *mut c_void) {
    MOUNTED.set(0);
    if let label @ 1.. = labels::replace(0) {
        // SAFETY: only the JVM calls this, for its event.
        unsafe { with_id(jvmti, jni.cast(), thread.cast(), |id| _ = shard(id).insert(id, label)) }
    }
}

/// It may come before or after the last unmounting.
unsafe extern "system" fn on_end(jvmti: *mut sys::jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    labels::replace(0);
    // SAFETY: only the JVM calls this, for its event.
    unsafe { with_id(jvmti, jni, thread, |id| _ = shard(id).remove(&id)) }
}
