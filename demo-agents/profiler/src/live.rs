//! The sampled objects that are still alive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwap;
use jvmti::java::Weak;
use jvmti::prelude::*;
use jvmti::profile::TallyKey;
use jvmti::sync::PauseMutex;

use crate::recorder::Recorder;

/// The dead are swept out once there are this many new samples, or as many as old ones.
const BATCH: usize = 1024;

struct Followed {
    object: Weak,
    stack: TallyKey,
    weight: u64,
    /// When it was made, or `None` once it has outlived a collection and is counted.
    born: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Survivors {
    /// When the last pause ended. A count would not do: the next samples can come before its handler.
    collected: PauseMutex<Option<Duration>>,
    new: PauseMutex<Vec<Followed>>,
    /// It is held across calls into the JVM, so a thread of the application's never waits for it.
    old: Mutex<Vec<Followed>>,
    old_count: AtomicUsize,
    has_hook: AtomicBool,
    /// The exit has begun with a collection, and the weights stay as that left them.
    is_final: AtomicBool,
}

impl Survivors {
    /// By the time of the exit's report the JVM cannot collect, so that is done as the exit begins.
    pub(crate) fn start(&'static self, vm: &Live, recorder: &'static ArcSwap<Recorder>) -> Result {
        let at_exit = |vm: &Live| {
            self.is_final.store(self.collect(vm, &recorder.load_full()).is_ok(), Relaxed);
            Ok(())
        };
        // Without the hook, that report says what it lacks.
        if !self.has_hook.load(Relaxed) && vm.on_shutdown(at_exit).is_ok() {
            self.has_hook.store(true, Relaxed);
        }
        Ok(())
    }

    fn collect(&self, vm: &Live, recorder: &Recorder) -> Result {
        let mut old = self.old.lock()?;
        if old.is_empty() && self.new.with(|new| new.is_empty()) {
            return Ok(());
        }
        let began = vm.time()?;
        vm.collect_garbage()?;
        // A concurrent collector spares all that is made during its cycle.
        self.collected.with(|collected| *collected = Some(began));
        self.sweep(vm, recorder, &mut old);
        Ok(())
    }

    pub(crate) fn note_collection(&self, pause: &Pause) -> Result {
        let ended = pause.time()?;
        self.collected.with(|collected| *collected = Some(ended));
        Ok(())
    }

    pub(crate) fn follow(
        &self,
        vm: &Live,
        recorder: &Recorder,
        event: &Allocation<'_>,
        weight: u64,
    ) -> Result {
        if self.is_final.load(Relaxed) {
            return Ok(());
        }
        let object = Weak::new(event.object())?;
        let stack = recorder.current(vm, event.class())?.key();
        let born = Some(vm.time()?);
        let count = self.new.with(move |new| {
            new.push(Followed { object, stack, weight, born });
            new.len()
        });
        let is_due = count >= BATCH.max(self.old_count.load(Relaxed));
        if let Some(Ok(mut old)) = is_due.then(|| self.old.try_lock()) {
            self.sweep(vm, recorder, &mut old);
        }
        Ok(())
    }

    /// Brings the weights up to date for a report, and says what they lack. A timed report gets no
    /// collection, as those would stop the JVM again and again.
    pub(crate) fn settle(
        &self,
        vm: &Live,
        recorder: &Recorder,
        is_timed: bool,
    ) -> Result<Option<String>> {
        let is_wanted = !is_timed && !self.is_final.load(Relaxed);
        let failure = if is_wanted { self.collect(vm, recorder).err() } else { None };
        self.sweep(vm, recorder, &mut *self.old.lock()?);
        if self.collected.with(|it| it.is_none()) {
            let none = "event=live counts what has outlived a collection, and there has been none";
            return Ok(Some(none.to_owned()));
        }
        let why = failure.map(|why| match why.kind() {
            ErrorKind::WrongPhase => "the JVM is halting".to_owned(),
            _ => why.to_string(),
        });
        Ok(why.map(|why| format!("dead objects may be counted, for lack of a collection: {why}")))
    }

    fn sweep(&self, vm: &Live, recorder: &Recorder, old: &mut Vec<Followed>) {
        if self.is_final.load(Relaxed) {
            return;
        }
        old.append(&mut self.new.with(std::mem::take));
        let collected = self.collected.with(|it| *it);
        old.retain_mut(|it| {
            let Some(stack) = recorder.stacks.find(it.stack) else { return false };
            let is_alive = !it.object.is_collected(vm).unwrap_or(false);
            match (is_alive, it.born) {
                (true, Some(born)) if collected.is_some_and(|it| born < it) => {
                    stack.add(it.weight);
                    it.born = None;
                }
                (false, None) => stack.subtract(it.weight),
                _ => {}
            }
            is_alive
        });
        self.old_count.store(old.len(), Relaxed);
    }

    pub(crate) fn clear(&self) -> Result {
        let mut old = self.old.lock()?;
        drop((std::mem::take(&mut *old), self.new.with(std::mem::take)));
        self.collected.with(Option::take);
        self.is_final.store(false, Relaxed);
        Ok(())
    }
}
