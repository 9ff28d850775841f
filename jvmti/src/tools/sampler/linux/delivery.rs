//! The sampler's own thread, which names the samples and gives them to the author's closure.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::State;
use super::naming::{Named, Namer};
use super::ring::{Head, Taken};
use super::thread_name::ThreadName;
use super::unmounted::Unmounted;
use super::wall::Wall;
use crate::error::Tolerate;
use crate::ffi::call::has;
use crate::hotspot::ProcessMemory;
use crate::profile::NamedFrame;
use crate::runtime::lock;
use crate::sampler::{Clock, Quality, Receive, Sample};
use crate::{Error, ErrorKind, Live, Result, sys};

/// How often samples are delivered, and how often the threads that no event announces are listed.
pub(super) const ROUND: Duration = Duration::from_millis(100);
const SURVEY: Duration = Duration::from_millis(300);

/// Something that is done again and again.
struct Every {
    period: Duration,
    next: Instant,
}

impl Every {
    fn new(period: Duration) -> Self {
        Self { period, next: Instant::now() + period }
    }

    fn left(&self) -> Duration {
        self.next.saturating_duration_since(Instant::now())
    }

    fn is_due(&mut self) -> bool {
        let is_due = self.left().is_zero();
        if is_due {
            *self = Self::new(self.period);
        }
        is_due
    }
}

struct Delivery<'a> {
    vm: &'a Live,
    state: &'a State,
    namer: Namer,
    began: Instant,
    survey: Every,
    wall: Option<Wall>,
    unmounted: Option<Unmounted<'a>>,
    /// The samples that need no naming.
    ready: Vec<Sample>,
    warned: Vec<&'static str>,
}

/// Returns once the sampler has been stopped.
pub(super) fn serve(
    vm: &Live,
    state: &State,
    interval: Duration,
    mut memory: ProcessMemory,
    mut receive: Receive,
) -> Result {
    let (is_wall, process) = (state.threads.clock == Clock::Wall, state.threads.process);
    let mut it = Delivery {
        vm,
        state,
        namer: Namer::new(process.layout),
        began: Instant::now(),
        survey: Every::new(SURVEY),
        wall: is_wall.then(|| Wall::new(process)),
        unmounted: (is_wall && has!(IsVirtualThread)).then(|| Unmounted::new(vm)),
        ready: Vec::new(),
        warned: Vec::new(),
    };
    let (mut delivery, mut tick, mut heard) = (Every::new(ROUND), Every::new(interval), 0);
    loop {
        // The JVM would delay its exit for a thread that sleeps in Rust.
        // SAFETY: this is an agent thread in a running JVM.
        let bell = unsafe { state.bell.enter() }?;
        if state.asked.load(SeqCst) == heard {
            let left = if is_wall { delivery.left().min(tick.left()) } else { delivery.left() };
            bell.wait(Some(left)).tolerate(sys::JVMTI_ERROR_INTERRUPT)?;
        }
        drop(bell);
        heard = state.asked.load(SeqCst);
        let is_last = state.threads.is_stopped.load(SeqCst);
        let (ticks, wants_all) = (tick.is_due(), is_last || heard > state.served.load(SeqCst));
        let delivers = delivery.is_due() || wants_all;
        if is_wall && !is_last && (ticks || wants_all) {
            it.sample_wall(&mut memory, interval, ticks, wants_all);
        }
        if delivers {
            // All are named first, so that a slow closure does not leave time to free their code.
            let samples = it.collect(&mut memory, wants_all, is_last);
            samples.into_iter().try_for_each(|sample| receive(vm, sample))?;
            state.served.store(heard, SeqCst);
        }
        let refusal = lock(&state.threads.refusal).take();
        if let Some(error) = refusal {
            it.warn(
                "some threads are not sampled, as they got no timer (see `ulimit -i`)",
                error.into(),
            );
        }
        if is_last {
            return Ok(());
        }
    }
}

impl Delivery<'_> {
    fn warn(&mut self, what: &'static str, cause: Error) {
        if !self.warned.contains(&what) {
            self.warned.push(what);
            self.vm.warn(cause.context(what));
        }
    }

    fn sample_wall(
        &mut self,
        memory: &mut ProcessMemory,
        interval: Duration,
        ticks: bool,
        wants_all: bool,
    ) {
        if let Some(wall) = self.wall.as_mut().filter(|_| ticks) {
            memory.forget();
            wall.tick(
                self.vm,
                memory,
                self.state,
                &mut round(self.vm, self.state, &mut self.namer, memory),
            );
        }
        match self.unmounted.as_mut().map(|it| it.sample(interval, wants_all)) {
            Some(Ok(samples)) => self.ready.extend(samples),
            // The JVM's exit is no reason for a warning.
            Some(Err(error)) if error.kind() != ErrorKind::WrongPhase => {
                self.warn("some virtual threads are not sampled", error);
            }
            _ => {}
        }
    }

    fn collect(
        &mut self,
        memory: &mut ProcessMemory,
        wants_all: bool,
        is_last: bool,
    ) -> Vec<Sample> {
        let (State { threads, ring, .. }, mut samples) =
            (self.state, std::mem::take(&mut self.ready));
        memory.forget();
        if let Some(wall) = &mut self.wall {
            let mut name = round(self.vm, self.state, &mut self.namer, memory);
            samples.extend(wall.take(ring, wants_all, &mut name));
            return samples;
        }
        let (new, ended) =
            if !is_last && self.survey.is_due() { threads.survey() } else { Default::default() };
        let mut taken = ring.drain();
        // What a thread used before it was found is known, but not where. An old thread that the first
        // survey missed has used most of that before the sampling.
        for (os_id, used) in new.into_iter().filter(|(_, used)| !used.is_zero()) {
            let mut head = Head::bare(os_id, used.min(self.began.elapsed()), Quality::NoJava);
            head.thread_name = ThreadName::Hidden { os_id, record: None };
            taken.push(Taken { head, frames: Vec::new(), name: None });
        }
        self.namer.prepare(memory, &taken);
        samples.extend(taken.into_iter().map(round(self.vm, self.state, &mut self.namer, memory)));
        threads.forget(&ended);
        samples
    }
}

/// Names samples. They must all have been taken before the first call, as `memory` is copied only once.
fn round<'r>(
    vm: &'r Live,
    state: &'r State,
    namer: &'r mut Namer,
    memory: &'r ProcessMemory,
) -> impl FnMut(Taken) -> Sample + 'r {
    let mut names = HashMap::new();
    namer.begin_round();
    move |Taken { head, frames, name }| {
        let Named { mut frames, quality, is_biased } = namer.name(memory, &head, &frames);
        let Head { os_id, timer, time, weight, label, .. } = head;
        let thread_name = name.or_else(|| head.thread_name.text(memory)).unwrap_or_else(|| {
            let present = || state.threads.name(vm, os_id, timer);
            Arc::clone(names.entry((os_id, timer)).or_insert_with(present))
        });
        if quality == Quality::NoJava {
            frames.push(NamedFrame::thread(&thread_name));
        }
        Sample { thread_name, os_id: os_id as u64, time, weight, label, quality, frames, is_biased }
    }
}
