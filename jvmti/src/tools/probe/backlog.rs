//! The classes that wait for a worker to retransform them, in batches.
//!
//! A retransformation stops the JVM for a time that grows with the number of its classes. So one for
//! each new class is allowed only while they take a small share of the time.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Engine;
use super::engine::Held;
use crate::runtime::contain::Culprit;
use crate::runtime::lock;
use crate::runtime::worker::Role;
use crate::{Live, Result};

/// They may take a quarter of the time, and half a second more.
const SHARE: u32 = 4;
const BURST: Duration = Duration::from_millis(500 * SHARE as u64);
/// How long a batch gathers once that is spent.
const GATHERING: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Backlog(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    classes: Vec<Held>,
    is_for_all: bool,
    /// When the retransformations so far will have been made up for.
    rested: Option<Instant>,
}

impl Backlog {
    pub(super) fn has_time(&self) -> bool {
        lock(&self.0).rested.is_none_or(|rested| rested < Instant::now() + BURST)
    }

    /// Counts the time that `body` takes against the share.
    pub(super) fn charged<T>(&self, body: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), body());
        let rested = &mut lock(&self.0).rested;
        let next = rested.map_or(began, |rested| rested.max(began)) + began.elapsed() * SHARE;
        *rested = Some(next.min(Instant::now() + BURST * 2));
        result
    }
}

impl Engine {
    /// Has a worker bring one class up to date, or all of them.
    pub(super) fn update_later(&'static self, only: Option<Held>) {
        let waiting = &mut *lock(&self.backlog.0);
        if waiting.classes.is_empty() && !waiting.is_for_all {
            let job = |vm: &Live| self.runtime.run(Culprit::Other("a probe"), || self.work_off(vm));
            self.runtime.worker(Role::Handlers).submit(Box::new(job));
        }
        waiting.is_for_all |= only.is_none();
        waiting.classes.extend(only);
    }

    fn work_off(&'static self, vm: &Live) -> Result {
        if !self.backlog.has_time() {
            std::thread::sleep(GATHERING);
        }
        let mut waiting = lock(&self.backlog.0);
        let (classes, is_for_all) =
            (std::mem::take(&mut waiting.classes), std::mem::take(&mut waiting.is_for_all));
        drop(waiting);
        let classes = if is_for_all { self.stale(vm)? } else { classes };
        self.backlog.charged(|| self.catch_up(vm, classes)).map(drop)
    }
}
