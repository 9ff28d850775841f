//! Keeps threads that attach from meeting what they would crash.
//!
//! HotSpot lists an attaching thread before it has a `Thread` object, and keeps a second JVMTI record
//! of it if one is made in that moment. Any native code can attach a thread, and so does the launcher
//! when `main` returns. So the library puts functions of its own in the JVM's invocation table.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use jni_sys::{JNI_OK, JNI_VERSION_1_6, JNIInvokeInterface_, JavaVM, jint};
use once_cell::sync::OnceCell;

use super::Quirk;
use super::apart::{Apart, Turn};
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::runtime::monitor::MonitorGuard;
use crate::runtime::worker::{Role, Worker};
use crate::runtime::{Runtime, Stage, lock};
use crate::{Capabilities, Env, Error, ErrorKind, Event, Live, Result};

type Attach = unsafe extern "system" fn(*mut JavaVM, *mut *mut c_void, *mut c_void) -> jint;

/// How long an attach waits to learn whether the heap is full.
const PATIENCE: Duration = Duration::from_secs(1);

/// The table's two functions as they were: for a plain thread, and for a daemon.
static ORIGINAL: OnceCell<[Attach; 2]> = OnceCell::new();
static DESTROY: OnceCell<unsafe extern "system" fn(*mut JavaVM) -> jint> = OnceCell::new();
static DETACH: OnceCell<unsafe extern "system" fn(*mut JavaVM) -> jint> = OnceCell::new();
/// Attaching is the long kind of call.
static ATTACHING: Apart = Apart::new();
/// Whether an attach has failed since that was last looked into.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);
/// Whether VMObjectAlloc has ever been wanted. It cannot be paused as samples are.
pub(crate) static HEARS_JVMS_ALLOCATIONS: AtomicBool = AtomicBool::new(false);
/// Whether HotSpot may have a record of a thread that is gone.
static HAS_STALE_RECORD: AtomicBool = AtomicBool::new(false);
/// The agent that samples allocations, and how many attaching threads need it to pause.
static SAMPLING: Mutex<(Option<Sampler>, usize)> = Mutex::new((None, 0));

/// It brings the jobs of its proxy, so that an agent without events does not link them.
#[derive(Clone, Copy)]
struct Sampler {
    runtime: &'static Runtime,
    is_heap_full: fn(Worker) -> Result<bool>,
    settle: fn(&Live) -> Result,
}

impl Sampler {
    fn proxy(self) -> Worker {
        self.runtime.worker(Role::Proxy)
    }
}

/// # Safety
/// `vm` is the process's JVM, which is loading an agent, and the library is pinned.
pub(crate) unsafe fn intercept(vm: *mut JavaVM) {
    static ONCE: Once = Once::new();
    // SAFETY: upheld by the caller. The new table is whole before it is published, and never freed.
    ONCE.call_once(|| unsafe {
        let table: &mut JNIInvokeInterface_ = Box::leak(Box::new((*vm).read()));
        let _ = ORIGINAL.set([
            std::mem::replace(&mut table.v1_4.AttachCurrentThread, attach::<0>),
            std::mem::replace(&mut table.v1_4.AttachCurrentThreadAsDaemon, attach::<1>),
        ]);
        let _ = DESTROY.set(std::mem::replace(&mut table.v1_4.DestroyJavaVM, destroy));
        let _ = DETACH.set(std::mem::replace(&mut table.v1_4.DetachCurrentThread, detach));
        super::peers::join(vm, table);
        AtomicPtr::from_ptr(vm.cast()).store(table, SeqCst);
    });
}

/// # Safety
/// As for the function that it stands in for.
unsafe extern "system" fn attach<const DAEMON: usize>(
    vm: *mut JavaVM,
    jni: *mut *mut c_void,
    arguments: *mut c_void,
) -> jint {
    // SAFETY: upheld by the caller.
    let call = || unsafe { ORIGINAL.wait()[DAEMON](vm, jni, arguments) };
    // SAFETY: GetEnv may be called on any thread at any time.
    if unsafe { ((**vm).v1_2.GetEnv)(vm, &mut std::ptr::null_mut(), JNI_VERSION_1_6) } == JNI_OK {
        return call();
    }
    let paused = pause_sampling();
    // The caller may be the application, so this cannot refuse.
    std::mem::forget(std::iter::repeat_with(|| ATTACHING.begin_long()).flatten().next());
    state::set(Marks::ATTACHING, true);
    let status = call();
    if status != JNI_OK && Quirk::FailedAttach.applies() {
        HAS_FAILED.store(true, SeqCst);
        let is_sampled = paused.is_none() && sampler().is_some();
        // What a callback did on this thread may have made a record too.
        let is_heard = HEARS_JVMS_ALLOCATIONS.load(SeqCst) || !state::has(Marks::ATTACHING);
        HAS_STALE_RECORD.fetch_or(is_sampled || is_heard, SeqCst);
    }
    end_own_wait();
    status
}

/// # Safety
/// As for the function that it stands in for.
unsafe extern "system" fn detach(vm: *mut JavaVM) -> jint {
    // SAFETY: upheld by the caller.
    let status = unsafe { DETACH.wait()(vm) };
    if status == JNI_OK {
        crate::thread::clock::has_detached();
    }
    status
}

/// Marks the thread that will run the exit, which nothing else tells from one that ends.
///
/// # Safety
/// As for the function that it stands in for.
unsafe extern "system" fn destroy(vm: *mut JavaVM) -> jint {
    let _marked = state::mark(Marks::RUNS_EXIT);
    // SAFETY: upheld by the caller.
    unsafe { DESTROY.wait()(vm) }
}

/// The danger is over once any agent's handler runs on the thread. Call this before one may wait.
pub(crate) fn has_attached() {
    if state::has(Marks::ATTACHING) {
        end_own_wait();
        super::peers::end_attach();
    }
}

pub(super) fn end_own_wait() {
    if state::has(Marks::ATTACHING) {
        state::set(Marks::ATTACHING, false);
        ATTACHING.end_long();
    }
}

/// Keeps sampling off until it is dropped.
pub(crate) struct Paused;

/// Pauses it if it could spoil the current thread's attach.
pub(crate) fn pause_sampling() -> Option<Paused> {
    let is_full = || sampler().and_then(|it| (it.is_heap_full)(it.proxy()).ok());
    // A worker never detaches, so a second record of it does harm only in a redefinition.
    if state::has(Marks::WORKER) || !(Quirk::SampledAttach.applies() || is_full()?) {
        return None;
    }
    lock(&SAMPLING).1 += 1;
    // Whatever holds the proxy up, such as a heap walk, would hold up the attach too.
    let paused = sampler().map(|it| it.proxy().ask(it.settle, || Ok(())));
    HAS_STALE_RECORD.fetch_or(matches!(paused, Some(Err(_))), SeqCst);
    Some(Paused)
}

impl Drop for Paused {
    fn drop(&mut self) {
        lock(&SAMPLING).1 -= 1;
        if let Some(sampler) = sampler() {
            sampler.proxy().submit(Box::new(move |vm| drop((sampler.settle)(vm))));
        }
    }
}

fn sampler() -> Option<Sampler> {
    lock(&SAMPLING).0.filter(|it| it.runtime.stage() == Stage::Live)
}

fn is_heap_full(proxy: Worker) -> Result<bool> {
    let began = Instant::now();
    let go_on = || if began.elapsed() < PATIENCE { Ok(()) } else { Err(Error::other("too slow")) };
    proxy.ask(|vm| Ok(vm.is_heap_full()), go_on)
}

fn settle_sampling(vm: &Live) -> Result {
    loop {
        let exclusive = vm.runtime().ledger.exclusive(vm)?;
        let is_wanted = lock(&SAMPLING).0.is_some();
        match set_sampling(vm, is_wanted) {
            // Another thread is slow to attach.
            Err(error) if error.kind() == ErrorKind::Refused && !HAS_STALE_RECORD.load(SeqCst) => {}
            settled => return settled,
        }
        drop(exclusive);
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Switches SampledObjectAlloc, but leaves it off while a thread attaches. Call it under the ledger's
/// monitor.
pub(crate) fn set_sampling(env: &Env, is_wanted: bool) -> Result {
    let own = Sampler { runtime: env.runtime(), is_heap_full, settle: settle_sampling };
    let mut sampling = lock(&SAMPLING);
    let (before, is_on) = (sampling.0.replace(own), is_wanted && sampling.1 == 0);
    drop(sampling);
    let set = env.set_pooled(Event::SampledObjectAlloc, is_on);
    lock(&SAMPLING).0 = if set.is_ok() { is_wanted.then_some(own) } else { before };
    set
}

/// Starts the thread that pauses sampling, while the heap has room for it.
pub(crate) fn prepare_to_pause_sampling() {
    sampler().inspect(|it| it.proxy().submit(Box::new(|_| ())));
}

impl Env {
    /// Keeps threads from attaching until the result is dropped. It takes the ledger's monitor where it
    /// can, so that the agent does not suspend this thread meanwhile.
    pub(crate) fn hold_off_attaching(
        &self,
        what: &str,
    ) -> Result<(Turn, Option<MonitorGuard<'static>>)> {
        let exclusive = self.runtime().ledger.exclusive(self).ok().flatten();
        // A call into the JVM waits for the end of a pause, which may be all that is in the way.
        let after_pause = || self.current_thread().ok().and_then(|_| ATTACHING.begin_brief(0));
        match ATTACHING.begin_brief(0).or_else(after_pause) {
            Some(turn) => Ok((turn, exclusive)),
            None => fail!(Refused, "cannot {what} while a thread is attaching, and one is slow to"),
        }
    }

    /// Makes a call after which HotSpot goes through its records of all threads: one that switches an
    /// event or a watch, sets callbacks, or makes or disposes of an environment.
    pub(crate) fn switching<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        // The exit is about to do so anyway, and must not be left to freeze.
        if state::has(Marks::ENDING_FREES) {
            return call();
        }
        let _apart = self.hold_off_attaching("switch events")?;
        if HAS_FAILED.load(SeqCst) {
            // Only one agent can have this capability.
            let samples = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
            let is_anothers = !self.potential_capabilities()?.contains(samples);
            HAS_STALE_RECORD.fetch_or(is_anothers && Event::SampledObjectAlloc.exists(), SeqCst);
            HAS_FAILED.store(false, SeqCst);
        }
        if HAS_STALE_RECORD.load(SeqCst) {
            fail!(
                Refused,
                "cannot switch events any more: a thread failed to attach after the agent had heard \
                 of it, and the JVM would crash on its record of that thread"
            );
        }
        call()
    }
}
