//! What control remembers of an agent.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::plan::{Asked, Plan};
use crate::error::fail;
use crate::ffi::stops;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock};
use crate::{Env, Error, ErrorKind, Event, Guard, Live, Result};

/// Empty unless the agent is controlled. Nothing calls the JVM under the lock.
#[derive(Default)]
pub(super) struct Control(pub(super) Mutex<Option<State>>);

pub(super) struct State {
    pub(super) expire: fn(&Live) -> Result,
    /// The events that its handlers asked for.
    pub(super) events: Vec<Event>,
    /// The options that `new` was given.
    pub(super) first: Arc<Asked>,
    /// Those of the latest run.
    pub(super) last: Arc<Asked>,
    pub(super) runs: u64,
    /// There while a run is on.
    pub(super) run: Option<Run>,
    /// There until its last report is written.
    pub(super) course: Option<Course>,
}

#[derive(Default)]
pub(super) struct Run {
    pub(super) subscriptions: Vec<Guard>,
    held: Vec<Held>,
    pub(super) has_begun: bool,
    pub(super) is_to_finish: bool,
}

/// What a run's reports are made from.
#[derive(Clone)]
pub(super) struct Course {
    pub(super) plan: Plan,
    pub(super) began: SystemTime,
    /// Where its data begins.
    pub(super) since: Moment,
    pub(super) ended: Option<SystemTime>,
}

impl Course {
    pub(super) fn new(plan: Plan) -> Self {
        let since = Moment::now();
        Self { plan, began: since.time, since, ended: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) time: SystemTime,
    /// How long the JVM had been stopped until then.
    pub(super) stopped: Duration,
}

impl Moment {
    pub(super) fn now() -> Self {
        Self { time: SystemTime::now(), stopped: stops::total() }
    }
}

/// A thing of the author's. A panic in its destructor goes no further, wherever it is dropped.
struct Held(&'static Runtime, Option<Box<dyn Send>>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.run(Culprit::Other("dropping what was held"), || {
            drop(self.1.take());
            Ok(())
        });
    }
}

impl Control {
    pub(super) fn of(env: &Env) -> &'static Self {
        env.runtime().part()
    }

    /// What `body` returns is dropped after the lock.
    pub(super) fn with<T>(&self, body: impl FnOnce(&mut State) -> T) -> Option<T> {
        lock(&self.0).as_mut().map(body)
    }

    pub(super) fn with_run<T>(&self, body: impl FnOnce(&mut Run) -> T) -> Option<T> {
        self.with(|state| state.run.as_mut().map(body)).flatten()
    }

    pub(super) fn with_course(&self, body: impl FnOnce(&mut Course)) {
        self.with(|state| state.course.as_mut().map(body));
    }

    pub(super) fn course(&self) -> Result<Course> {
        match self.with(|state| state.course.clone()).ok_or_else(uncontrolled)? {
            Some(course) => Ok(course),
            None => fail!(NotFound, "no run is on"),
        }
    }

    pub(super) fn owes_report(&self) -> bool {
        self.with(|state| state.course.is_some()).unwrap_or(false)
    }

    /// The number of the run that is on.
    pub(super) fn current(&self) -> Option<u64> {
        self.with(|state| state.run.as_ref().map(|_| state.runs)).flatten()
    }

    /// Keeps a handler's event on for each run.
    pub(super) fn hold_event(&self, event: Event, guard: Guard) {
        if matches!(event, Event::VmStart | Event::VmDeath | Event::DataDumpRequest) {
            guard.keep();
        } else {
            self.with(|state| state.events.push(event));
            self.subscribed(guard);
        }
    }

    pub(super) fn subscribed(&self, guard: Guard) {
        let mut guard = Some(guard);
        self.with_run(|run| run.subscriptions.extend(guard.take()));
    }

    /// For an agent that has read its options only in `new`.
    pub(super) fn check_same_settings(&self) -> Result {
        let first = self.with(|state| Arc::clone(&state.first)).ok_or_else(uncontrolled)?;
        let (now, mut changes) = (self.course()?.plan.asked, Vec::new());
        for ((key, new), (_, old)) in now.own().zip(first.own()) {
            if new != old {
                changes.push(format!(
                    "{} `{key}`",
                    if new.is_empty() { "leave out" } else { "change" }
                ));
            }
        }
        if !changes.is_empty() {
            let changes = changes.join(" or ");
            fail!(
                Unsupported,
                "cannot {changes}: this agent keeps the options that it was loaded with"
            );
        }
        Ok(())
    }
}

fn uncontrolled() -> Error {
    Error::new(ErrorKind::NotFound, "the agent's `new` has not called `control::options`")
}

pub(super) fn hold(env: &Env, thing: Box<dyn Send>) -> Result {
    // If there is no run, it is dropped after the lock.
    let mut thing = Some(Held(env.runtime(), Some(thing)));
    let keep = |state: &mut State| {
        if let Some(run) = &mut state.run {
            run.held.extend(thing.take());
        }
    };
    Control::of(env).with(keep).ok_or_else(uncontrolled)
}
