//! The sampler on Linux.
//!
//! Each thread has a `timer`. The signal `handler` has `unwind` and `reach` write raw frames to a `ring`.
//! An agent thread, in `delivery`, drains the ring, has `naming` read the frames, and looks for new
//! `threads`. For wall-clock samples it also does `wall` and `unmounted`.

mod delivery;
mod handler;
mod label_key;
mod naming;
mod native;
mod older;
mod reach;
mod ring;
mod setup;
mod thread_name;
mod threads;
mod timer;
mod unmounted;
mod unwind;
mod wall;

use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jni_sys::{JNIEnv, jobject};
use once_cell::race::OnceBox;

use super::{Clock, Receive};
use crate::context::{Caller, ContextKind};
use crate::control::Underway;
use crate::error::fail;
use crate::ffi::call::{Jvmti, jvmti};
use crate::hotspot::ProcessMemory;
use crate::hotspot::walk::heap::Pipes;
use crate::quirks::callbacks;
use crate::runtime::contain::Culprit;
use crate::runtime::ledger::Claim;
use crate::runtime::monitor::Monitor;
use crate::runtime::{Runtime, lock, poll};
use crate::{Capabilities, Env, Guard, Live, Result, sys};
use delivery::ROUND;
use handler::INLETS;
pub(super) use label_key::{prepare_labels, publish_label};
use ring::Ring;
use threads::Threads;

const PATIENCE: Duration = Duration::from_secs(2);

/// The place of one sampler, beside the inlet of the same index. It is used again by a later one.
struct Seat {
    occupant: Mutex<Option<Arc<State>>>,
    jvmti: OnceBox<Jvmti>,
}

static SEATS: [Seat; INLETS.len()] =
    [const { Seat { occupant: Mutex::new(None), jvmti: OnceBox::new() } }; INLETS.len()];

struct State {
    runtime: &'static Runtime,
    seat: &'static Seat,
    ring: &'static Ring,
    threads: Threads,
    /// Wakes the sampler's thread.
    bell: Monitor,
    /// How many flushes have been asked for, and how many are done. That is the greatest number once
    /// the thread has ended.
    asked: AtomicU64,
    served: AtomicU64,
    dropped_before: u64,
}

pub(super) struct Running {
    state: Arc<State>,
    /// With this, undoing a failed load stops the sampler too.
    _guard: Guard,
    _pipes: Pipes,
}

impl Running {
    pub(super) fn start(
        vm: &Live,
        clock: Clock,
        interval: Duration,
        receive: Receive,
    ) -> Result<Self> {
        let process = setup::process(vm)?;
        native::prepare()?;
        let pipes = thread_name::prepare(vm)?;
        older::describe_new_code(process.layout);
        let _ = vm.runtime().part::<Underway>().0.set(flush_all);
        let mut bell = Some(Monitor::new(vm, "safe-jvmti sampler")?);
        let mut seated = |(index, seat): (usize, &'static Seat)| {
            let mut occupant = Some(lock(&seat.occupant)).filter(|it| it.is_none())?;
            let ring = match INLETS[index].ring.get_or_try_init(setup::ring) {
                Ok(ring) => ring,
                Err(error) => return Some(Err(error)),
            };
            let nanos = if clock == Clock::Cpu { interval.as_nanos() as u64 } else { 0 };
            INLETS[index].interval.store(nanos, Relaxed);
            ring.drain();
            let state = State {
                runtime: vm.runtime(),
                seat,
                ring,
                threads: Threads::new(process, clock, index as u8),
                bell: bell.take()?,
                asked: 0.into(),
                served: 0.into(),
                dropped_before: ring.dropped.load(Relaxed),
            };
            Some(Ok(Arc::clone(occupant.insert(Arc::new(state)))))
        };
        // A sampler that was dropped leaves its seat after one more round.
        let state = poll(2 * ROUND, || SEATS.iter().enumerate().find_map(&mut seated));
        let Some(state) = state.transpose()? else {
            fail!(Refused, "{} samplers are running already", SEATS.len());
        };
        let (tenancy, stopping) = (Tenancy(Arc::clone(&state)), Arc::clone(&state));
        let undo = move |_: &Env, _| {
            stopping.threads.stop();
            Ok(())
        };
        let claim = Claim::Tool(Arc::as_ptr(&state).addr());
        let running = Self {
            _pipes: pipes,
            _guard: Guard::empty(vm).claim(vm, claim, None, || Ok(()), undo)?,
            state,
        };
        running.state.listen(vm)?;
        running.state.threads.add_java(vm)?;
        if clock == Clock::Cpu {
            running.state.threads.survey();
        }
        // It is kept, so that a program that runs out of file descriptors can still be profiled.
        let memory = ProcessMemory::open()?;
        vm.spawn("sampler", move |vm| {
            delivery::serve(vm, tenancy.state(), interval, memory, receive)
        })?;
        Ok(running)
    }

    pub(super) fn flush(&self, vm: &Live) -> Result {
        self.state.flush(vm)?;
        if self.state.served.load(SeqCst) == u64::MAX {
            fail!(Other, "sampling has ended, because its closure or the load failed");
        }
        Ok(())
    }

    pub(super) fn dropped(&self) -> u64 {
        let state = &self.state;
        state.ring.dropped.load(Relaxed) - state.dropped_before
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.state.threads.stop();
    }
}

/// Those that were dropped a moment ago too.
fn flush_all(vm: &Live) -> Result {
    let states = SEATS.iter().filter_map(|seat| lock(&seat.occupant).clone());
    states.filter(|it| std::ptr::eq(it.runtime, vm.runtime())).try_for_each(|it| it.flush(vm))
}

impl State {
    fn flush(&self, _: &Live) -> Result {
        let goal = self.asked.fetch_add(1, SeqCst) + 1;
        // SAFETY: a live context proves an attached thread in a started JVM.
        unsafe { self.bell.enter() }?.notify_one()?;
        if poll(PATIENCE, || (self.served.load(SeqCst) >= goal).then_some(())).is_none() {
            fail!(Other, "the sampler's thread has not delivered for {PATIENCE:?}");
        }
        Ok(())
    }

    /// The environment is private, so that neither the agent's own events nor muting matter.
    fn listen(&self, vm: &Live) -> Result {
        let create = || vm.private_environment(Capabilities::empty()).map(Box::new);
        let jvmti = *self.seat.jvmti.get_or_try_init(create)?;
        // SAFETY: the callback is that event's, and the environment stays.
        unsafe {
            vm.listen(jvmti, &[sys::JVMTI_EVENT_THREAD_START], |table| {
                table.ThreadStart = Some(on_thread)
            })
        }
    }
}

/// Gives the seat back, however the sampler ends.
struct Tenancy(Arc<State>);

impl Tenancy {
    fn state(&self) -> &State {
        &self.0
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let State { runtime, seat, ring, threads, served, .. } = &*self.0;
        threads.close();
        // Samples hold buffers that all samplers share.
        ring.drain();
        if let Some(&jvmti) = seat.jvmti.get() {
            let event = sys::JVMTI_EVENT_THREAD_START;
            // SAFETY: a null thread means every thread.
            let stop = move || unsafe {
                jvmti!(jvmti, SetEventNotificationMode, sys::JVMTI_DISABLE, event, null_mut())
            };
            // If the event stays on, it finds the seat empty.
            let _ = runtime.attach(|vm| vm.switching(stop));
        }
        served.store(u64::MAX, SeqCst);
        *lock(&seat.occupant) = None;
    }
}

/// # Safety
/// The JVM calls this for ThreadStart, in a seat's environment.
unsafe extern "system" fn on_thread(jvmti: *mut sys::jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    let seat = SEATS.iter().find(|seat| seat.jvmti.get().is_some_and(|it| it.as_raw() == jvmti));
    let Some(state) = seat.and_then(|seat| lock(&seat.occupant).clone()) else { return };
    let Some(_running) = callbacks::Running::begin() else { return };
    // SAFETY: these are the event's own arguments, and it was enabled in the live phase.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, thread) };
    state.runtime.serve(caller, Culprit::Other("the sampler"), |vm| {
        state.threads.add_current(&vm.current_thread()?)
    });
}
