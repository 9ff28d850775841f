//! The sampler on Linux x86-64.
//!
//! Each thread has a `timer` on its CPU clock. The signal `handler` has `unwind` write raw frames to
//! a `ring`; those four files run in the handler. An agent thread drains the ring, has `naming` read
//! the frames, and looks for new `threads`.

mod handler;
mod naming;
mod native;
mod older;
mod reach;
mod ring;
mod setup;
mod thread_name;
mod threads;
mod timer;
mod unwind;

use std::collections::HashMap;
use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jni_sys::{JNIEnv, jobject};
use once_cell::race::OnceBox;

use super::{Quality, Receive, Sample};
use crate::context::{Caller, ContextKind};
use crate::error::{Tolerate, fail};
use crate::ffi::call::{Jvmti, jvmti};
use crate::hotspot::ProcessMemory;
use crate::profile::NamedFrame;
use crate::runtime::contain::Culprit;
use crate::runtime::ledger::Claim;
use crate::runtime::monitor::Monitor;
use crate::runtime::{Runtime, lock, poll};
use crate::{Capabilities, Env, Guard, Live, Result, sys};
use handler::INLETS;
use naming::{Named, Namer};
use ring::{Head, Ring};
use threads::Threads;

/// How often the ring is drained, and after how many such rounds the threads are listed again.
const ROUND: Duration = Duration::from_millis(100);
const ROUNDS_IN_SURVEY: u64 = 3;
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
    /// It is odd during a round, and the greatest number once there will be no more.
    rounds: AtomicU64,
    dropped_before: u64,
}

pub(super) struct Running {
    state: Arc<State>,
    /// With this, undoing a failed load stops the sampler too.
    _guard: Guard,
}

impl Running {
    pub(super) fn start(vm: &Live, interval: Duration, receive: Receive) -> Result<Self> {
        let process = setup::process(vm)?;
        thread_name::prepare(vm)?;
        older::describe_new_code(process.layout);
        let seated = |(index, seat): (usize, &'static Seat)| {
            let mut occupant = Some(lock(&seat.occupant)).filter(|it| it.is_none())?;
            let ring = INLETS[index].ring.get_or_init(setup::ring);
            INLETS[index].interval.store(interval.as_nanos() as u64, Relaxed);
            ring.drain().for_each(drop);
            let state = State {
                runtime: vm.runtime(),
                seat,
                ring,
                threads: Threads::new(process, index),
                rounds: 0.into(),
                dropped_before: ring.dropped.load(Relaxed),
            };
            Some(Arc::clone(occupant.insert(Arc::new(state))))
        };
        // A sampler that was dropped leaves its seat after one more round.
        let Some(state) = poll(2 * ROUND, || SEATS.iter().enumerate().find_map(seated)) else {
            fail!(Refused, "{} samplers are running already", SEATS.len());
        };
        let (tenancy, stopping) = (Tenancy(Arc::clone(&state)), Arc::clone(&state));
        let undo = move |_: &Env, _| {
            stopping.threads.stop();
            Ok(())
        };
        let claim = Claim::Tool(Arc::as_ptr(&state).addr());
        let running =
            Self { _guard: Guard::empty(vm).claim(vm, claim, None, || Ok(()), undo)?, state };
        running.state.listen(vm)?;
        running.state.threads.add_java(vm)?;
        running.state.threads.survey();
        let namer = Namer::new(process.layout);
        vm.spawn("sampler", move |vm| tenancy.serve(vm, namer, receive))?;
        Ok(running)
    }

    pub(super) fn flush(&self) -> Result {
        let rounds = &self.state.rounds;
        let goal = rounds.load(SeqCst).saturating_add(3) & !1;
        match poll(PATIENCE, || Some(rounds.load(SeqCst)).filter(|&done| done >= goal)) {
            Some(u64::MAX) => {
                fail!(Other, "sampling has ended, because its closure or the load failed")
            }
            Some(_) => Ok(()),
            None => fail!(Other, "the sampler's thread has not delivered for {PATIENCE:?}"),
        }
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

impl State {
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
    fn serve(self, vm: &Live, mut namer: Namer, mut receive: Receive) -> Result {
        let State { threads, rounds, .. } = &*self.0;
        // The JVM would delay its exit for a thread that sleeps in Rust.
        let (pause, began) = (Monitor::new(vm, "safe-jvmti sampler")?, Instant::now());
        let mut has_warned = false;
        loop {
            // SAFETY: this is an agent thread in a running JVM.
            unsafe { pause.enter() }?.wait(Some(ROUND)).tolerate(sys::JVMTI_ERROR_INTERRUPT)?;
            let is_last = threads.is_stopped.load(SeqCst);
            let surveys = rounds.fetch_add(1, SeqCst) % (2 * ROUNDS_IN_SURVEY) == 0 && !is_last;
            // Without a free file descriptor nothing can be named, and the samples wait.
            if let Ok(memory) = ProcessMemory::open() {
                let (new, ended) = if surveys { threads.survey() } else { Default::default() };
                // What a thread used before it was found is known, but not where. An old thread that
                // the first survey missed has used most of that before the sampling.
                let unseen =
                    new.into_iter().map(|(os_id, used)| (os_id, used.min(began.elapsed())));
                // All are named first, so that a slow closure does not leave time to free their code.
                let samples = self.name(vm, &mut namer, &memory, unseen);
                drop(memory);
                threads.forget(&ended);
                samples.into_iter().try_for_each(|sample| receive(vm, sample))?;
            }
            let refusal = lock(&threads.refusal).take();
            if let Some(error) = refusal.filter(|_| !std::mem::replace(&mut has_warned, true)) {
                vm.warn(format_args!(
                    "some threads are not sampled, as they got no timer: {error}; see `ulimit -i`"
                ));
            }
            rounds.fetch_add(1, SeqCst);
            if is_last {
                return Ok(());
            }
        }
    }

    /// The samples in the ring, and one without a stack for each thread's `unseen` time.
    fn name(
        &self,
        vm: &Live,
        namer: &mut Namer,
        memory: &ProcessMemory,
        unseen: impl Iterator<Item = (i32, Duration)>,
    ) -> Vec<Sample> {
        let unseen = unseen.filter(|(_, used)| !used.is_zero()).map(|(os_id, used)| {
            (Head::bare(os_id, used.as_nanos() as u64, Quality::NoJava), Vec::new())
        });
        let mut names = HashMap::new();
        namer.begin_round();
        let sample = |(head, raw): (Head, Vec<_>)| {
            let Named { mut frames, quality, biased } = namer.name(memory, &head, &raw);
            let name = || self.0.threads.name(vm, head.os_id, head.timer);
            let thread_name = head.thread_name.text(memory).unwrap_or_else(|| {
                Arc::clone(names.entry((head.os_id, head.timer)).or_insert_with(name))
            });
            frames.extend((quality == Quality::NoJava).then(|| NamedFrame::thread(&thread_name)));
            let (os_id, weight) = (head.os_id as u64, Duration::from_nanos(head.nanos));
            Sample { thread_name, os_id, time: head.time, weight, quality, frames, biased }
        };
        self.0.ring.drain().chain(unseen).map(sample).collect()
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let State { runtime, seat, threads, rounds, .. } = &*self.0;
        threads.close();
        if let Some(&jvmti) = seat.jvmti.get() {
            let event = sys::JVMTI_EVENT_THREAD_START;
            // SAFETY: a null thread means every thread.
            let stop = move || unsafe {
                jvmti!(jvmti, SetEventNotificationMode, sys::JVMTI_DISABLE, event, null_mut())
            };
            // If the event stays on, it finds the seat empty.
            let _ = runtime.attach(|vm| vm.switching(stop));
        }
        rounds.store(u64::MAX, SeqCst);
        *lock(&seat.occupant) = None;
    }
}

/// # Safety
/// The JVM calls this for ThreadStart, in a seat's environment.
unsafe extern "system" fn on_thread(jvmti: *mut sys::jvmtiEnv, jni: *mut JNIEnv, thread: jobject) {
    let seat = SEATS.iter().find(|seat| seat.jvmti.get().is_some_and(|it| it.as_raw() == jvmti));
    let Some(state) = seat.and_then(|seat| lock(&seat.occupant).clone()) else { return };
    // SAFETY: these are the event's own arguments, and it was enabled in the live phase.
    let caller = unsafe { Caller::new(ContextKind::Live, jni, thread) };
    state.runtime.serve(caller, Culprit::Other("the sampler"), |vm| {
        state.threads.add_current(&vm.current_thread()?)
    });
}
