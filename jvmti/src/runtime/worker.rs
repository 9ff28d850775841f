//! The library's own Java threads. Each is attached when there is first work for it, and never
//! detaches: by the next time, the heap may be too full for a thread to attach.
//!
//! The agent neither hears of them nor finds them in a list of threads, and cannot suspend them.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;

use super::{Runtime, Stage, lock, spawn};
use crate::context::state::{self, Marks};
use crate::error::{Tolerate, fail};
use crate::java::Global;
use crate::quirks::attaching;
use crate::thread::Thread;
use crate::{Live, Result, sys};

pub(crate) type Job = Box<dyn FnOnce(&Live) + Send>;

/// How often the cleanup thread looks at suspensions and overdue guards, once there has been one.
const TICK: Duration = Duration::from_millis(100);
/// How often a thread that waits for a worker's answer thinks of giving up.
const POLL: Duration = Duration::from_millis(20);
/// How long anyone waits for a worker's jobs, and for it to attach. That runs Java, which can block.
const PATIENCE: Duration = Duration::from_secs(1);
const TO_ATTACH: Duration = Duration::from_secs(3);

/// Several, so that none waits behind another: a collection or a handler can take for ever.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Undoes guards and suspensions that were dropped where the JVM cannot be called.
    Cleanup,
    /// Waits for a concurrent collection, which may never end.
    Collector,
    /// Exits for a callback that the exit would wait for.
    Exit,
    /// Runs the author's handlers for class events that were held back.
    Handlers,
    /// Does for another thread what that cannot do itself: suspend it, or switch an event
    /// while it attaches.
    Proxy,
}

impl Role {
    pub(super) const ALL: [Self; 5] =
        [Self::Cleanup, Self::Collector, Self::Exit, Self::Handlers, Self::Proxy];

    fn name(self) -> &'static str {
        ["cleanup", "collector", "exit", "handlers", "proxy"][self as usize]
    }
}

/// The lock is never held across a call into the JVM, so a pause may take it.
pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    thread: OnceBox<Global<Thread<'static>>>,
}

struct State {
    jobs: VecDeque<Job>,
    thread: Presence,
    is_working: bool,
    is_ticking: bool,
}

enum Presence {
    Absent,
    AttachingSince(Instant),
    Attached,
}

impl Queue {
    pub(super) const fn new() -> Self {
        let state = State {
            jobs: VecDeque::new(),
            thread: Presence::Absent,
            is_working: false,
            is_ticking: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new(), thread: OnceBox::new() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Worker {
    runtime: &'static Runtime,
    role: Role,
}

impl Runtime {
    pub(crate) fn worker(&'static self, role: Role) -> Worker {
        Worker { runtime: self, role }
    }

    pub(crate) fn is_worker(&self, thread: &Thread<'_>) -> bool {
        self.workers
            .iter()
            .filter_map(|queue| queue.thread.get())
            .any(|worker| worker.refers_to(thread))
    }

    /// Has the workers block in the JVM once it is dead: its exit waits a while for threads in native code.
    pub(super) fn dismiss_workers(&'static self) {
        for worker in Role::ALL.map(|role| self.worker(role)) {
            let _state = worker.state();
            worker.queue().changed.notify_all();
        }
    }
}

impl Worker {
    fn queue(self) -> &'static Queue {
        &self.runtime.workers[self.role as usize]
    }

    fn state(self) -> MutexGuard<'static, State> {
        lock(&self.queue().state)
    }

    fn wait_while(
        self,
        state: MutexGuard<'static, State>,
        limit: Duration,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'static, State> {
        let woken = self.queue().changed.wait_timeout_while(state, limit, condition);
        woken.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Before the JVM is live, and while no thread can attach, jobs wait in the queue.
    #[cold]
    pub(crate) fn submit(self, job: Job) {
        let mut state = self.state();
        state.jobs.push_back(job);
        self.start(&mut state);
        self.queue().changed.notify_all();
    }

    /// Has the thread do `job`, and waits for that without calling the JVM, until `go_on` fails.
    pub(crate) fn ask<T: Send + 'static>(
        self,
        job: impl FnOnce(&Live) -> Result<T> + Send + 'static,
        go_on: impl Fn() -> Result,
    ) -> Result<T> {
        // A channel would cost 15 KiB of code for each type of answer.
        let outcome = Arc::new(Mutex::new(None));
        let answer = Arc::clone(&outcome);
        self.submit(Box::new(move |vm| {
            let result = job(vm);
            *lock(&answer) = Some(result);
        }));
        let has_job = || Arc::strong_count(&outcome) > 1;
        loop {
            let state = self.wait_while(self.state(), POLL, |_| has_job());
            let may_come = has_job() && !matches!(state.thread, Presence::Absent);
            drop(state);
            let result = lock(&outcome).take();
            match result {
                Some(result) => return result,
                None if self.runtime.stage() != Stage::Live => {
                    fail!(WrongPhase, "the JVM has shut down")
                }
                None if may_come => go_on()?,
                None => fail!(Refused, "this takes a second thread, and none could attach"),
            }
        }
    }

    /// Has the cleanup thread look around now and then.
    pub(crate) fn keep_ticking(self) {
        let mut state = self.state();
        state.is_ticking = true;
        self.start(&mut state);
        self.queue().changed.notify_all();
    }

    /// Has the thread attach now, or says why `what` cannot be done.
    pub(crate) fn summon(self, vm: &Live, what: &str) -> Result {
        // An attach that runs out of heap can leave HotSpot with a record of the thread.
        let may_start = self.queue().thread.get().is_none() && !vm.is_heap_full();
        let mut state = self.state();
        if may_start {
            self.start(&mut state);
        }
        if let Presence::AttachingSince(since) = state.thread {
            let is_attaching =
                |state: &mut State| matches!(state.thread, Presence::AttachingSince(_));
            state = self.wait_while(state, TO_ATTACH.saturating_sub(since.elapsed()), is_attaching);
        }
        if !matches!(state.thread, Presence::Attached) {
            fail!(Refused, "cannot {what}: that takes a second thread, and none could attach");
        }
        Ok(())
    }

    /// Runs the jobs that are waiting on this thread.
    pub(crate) fn run_here(self, vm: &Live) {
        let jobs = std::mem::take(&mut self.state().jobs);
        jobs.into_iter().for_each(|job| job(vm));
    }

    /// Waits briefly for the jobs to be done.
    pub(crate) fn finish(self) {
        drop(self.wait_while(self.state(), PATIENCE, |state| {
            (state.is_working || !state.jobs.is_empty())
                && !matches!(state.thread, Presence::Absent)
        }));
    }

    fn start(self, state: &mut State) {
        if !matches!(state.thread, Presence::Absent) || self.runtime.stage() != Stage::Live {
            return;
        }
        let name = format!("{} {}", self.runtime.name, self.role.name());
        let work = move || {
            // Only this one redefines classes.
            let paused = (self.role == Role::Handlers).then(attaching::pause_sampling);
            state::set(Marks::WORKER, true);
            let _ = self.runtime.attach(|vm| {
                drop(paused);
                self.serve(vm)
            });
            self.state().thread = Presence::Absent;
            self.queue().changed.notify_all();
        };
        if spawn(name, Box::new(work)).is_ok() {
            state.thread = Presence::AttachingSince(Instant::now());
        }
    }

    fn serve(self, vm: &Live) -> Result {
        // A thread that is suspending others either sees this one as a worker, or stops it here.
        let exclusive = self.runtime.ledger.exclusive(vm)?;
        let _ = self.queue().thread.set(Box::new(Global::new(&vm.current_thread()?)?));
        drop(exclusive);
        self.state().thread = Presence::Attached;

        // A suspension that is left can still hold up the VMDeath of an agent that comes later.
        let is_needed = || self.role == Role::Cleanup && self.runtime.suspended.is_any();
        let is_dead = || self.runtime.stage() == Stage::Dead && !is_needed();
        let mut last_tick = Instant::now();
        while !is_dead() {
            let mut state = self.state();
            state.is_working = false;
            self.queue().changed.notify_all();
            let ticks = state.is_ticking;
            let is_idle = |state: &mut State| {
                state.jobs.is_empty() && !is_dead() && state.is_ticking == ticks
            };
            state = self.wait_while(
                state,
                if ticks { TICK } else { Duration::from_secs(3600) },
                is_idle,
            );
            let job = state.jobs.pop_front();
            state.is_working = job.is_some();
            drop(state);
            job.into_iter().for_each(|job| job(vm));
            if ticks && last_tick.elapsed() >= TICK {
                self.runtime.suspended.supervise(vm);
                self.runtime.ledger.retry(vm);
                last_tick = Instant::now();
            }
        }
        let for_ever = self.runtime.ledger.exclusive(vm)?;
        while for_ever.iter().any(|it| it.wait(None).tolerate(sys::JVMTI_ERROR_INTERRUPT).is_ok()) {
        }
        Ok(())
    }
}
