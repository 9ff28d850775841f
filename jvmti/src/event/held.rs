//! Class events that the agent's own calls into Java raise.
//!
//! A class is loaded and prepared once, so these cannot be dropped as other events are. Nor can
//! they be delivered at once, because the caller may hold a lock that the handler takes. So they
//! wait until the callback that made the call returns. Where none of the author's locks is known to
//! be free by then, as on an agent thread, a worker delivers them.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use once_cell::sync::OnceCell;

use crate::context::state::{self, Marks};
use crate::java::{Class, Global};
use crate::runtime::contain::Culprit;
use crate::runtime::worker::Role;
use crate::runtime::{Runtime, lock};
use crate::{Env, Event, Live, Result};

/// A handler that defines a class whenever it hears of one would otherwise never finish.
const MOST_NESTED: u8 = 16;

pub(crate) type Handler = fn(&Env, Event, &Class<'_>) -> Result;

pub(crate) struct HeldEvents {
    /// Each with the thread that will deliver them.
    waiting: Mutex<Vec<(usize, Vec<Held>)>>,
    /// The length of that list.
    threads: AtomicUsize,
    /// Set once the agent's callbacks are installed.
    pub(crate) handler: OnceCell<Handler>,
    has_said_endless: AtomicBool,
}

struct Held {
    event: Event,
    class: Global<Class<'static>>,
    nesting: u8,
}

impl HeldEvents {
    pub(crate) const fn new() -> Self {
        Self {
            waiting: Mutex::new(Vec::new()),
            threads: AtomicUsize::new(0),
            handler: OnceCell::new(),
            has_said_endless: AtomicBool::new(false),
        }
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Vec<(usize, Vec<Held>)>) -> T) -> T {
        let waiting = &mut *lock(&self.waiting);
        let result = change(waiting);
        self.threads.store(waiting.len(), Relaxed);
        result
    }
}

impl Held {
    fn deliver(self, vm: &Live) {
        let _nesting = state::with(&state::current().nesting, self.nesting);
        let Some(handler) = vm.runtime().held.handler.get() else { return };
        let culprit = Culprit::Handler(self.event);
        vm.runtime().run(culprit, || handler(vm, self.event, &self.class.get(vm)?));
    }

    fn send_to_worker(self, runtime: &'static Runtime) {
        runtime.worker(Role::Handlers).submit(Box::new(|vm| self.deliver(vm)));
    }
}

impl Env {
    /// Keeps a ClassLoad or ClassPrepare for later.
    pub(crate) fn hold_back(&self, event: Event, class: &Class<'_>) -> Result {
        let Some(nesting) = self.next_nesting() else { return Ok(()) };
        let held = Held { event, class: Global::new(class)?, nesting };
        if state::has(Marks::UNDER_AUTHOR) {
            held.send_to_worker(self.runtime());
        } else {
            let key = state::thread_key();
            self.runtime().held.edit(|waiting| match waiting.iter_mut().find(|it| it.0 == key) {
                Some((_, events)) => events.push(held),
                None => waiting.push((key, vec![held])),
            });
        }
        Ok(())
    }

    fn next_nesting(&self) -> Option<u8> {
        let nesting =
            Some(state::current().nesting.get() + 1).filter(|&nesting| nesting <= MOST_NESTED);
        if nesting.is_none() && !self.runtime().held.has_said_endless.swap(true, Relaxed) {
            self.warn(format_args!(
                "dropped a class event: its handlers have made classes for {MOST_NESTED} rounds, \
                 each in answer to the last"
            ));
        }
        nesting
    }

    /// Delivers what this thread has held back. Call it when the author's code has returned.
    #[inline(always)]
    pub(crate) fn deliver_held_events(&self) {
        if self.is_admitted.get() && self.runtime().held.threads.load(Relaxed) != 0 {
            self.deliver_now();
        }
    }

    #[cold]
    #[inline(never)]
    fn deliver_now(&self) {
        let (runtime, key) = (self.runtime(), state::thread_key());
        // In a nested callback they are left for the one outside.
        let (Some(vm), false) =
            (self.live(), runtime.is_muted() || state::has(Marks::UNDER_AUTHOR))
        else {
            return;
        };
        let take = |waiting: &mut Vec<(usize, _)>| {
            let index = waiting.iter().position(|it| it.0 == key)?;
            Some(waiting.swap_remove(index).1)
        };
        while let Some(events) = runtime.held.edit(take) {
            for held in events {
                match state::has(Marks::UNWINDING | Marks::NO_BYTECODE | Marks::NO_JVM) {
                    true => held.send_to_worker(runtime),
                    false => vm.without_frame_control(|vm| held.deliver(vm)),
                }
            }
        }
    }
}

impl Runtime {
    /// Gives the events that are still waiting a moment to arrive before the final report.
    pub(crate) fn flush_held_events(&'static self) {
        let waiting = self.held.edit(std::mem::take);
        for (_, events) in waiting {
            events.into_iter().for_each(|held| held.send_to_worker(self));
        }
        self.worker(Role::Handlers).finish();
    }
}
