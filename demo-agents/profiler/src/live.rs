//! The sampled objects that are still alive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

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
}

impl Survivors {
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

    /// Brings the weights up to date, for a report.
    pub(crate) fn settle(&self, vm: &Live, recorder: &Recorder) -> Result {
        let none = "event=live counts what has outlived a collection, and there has been none";
        let gap = self.collected.with(|it| it.is_none()).then(|| none.to_owned());
        recorder.gaps.with(move |gaps| gaps.other = gap);
        self.sweep(vm, recorder, &mut *self.old.lock()?);
        Ok(())
    }

    fn sweep(&self, vm: &Live, recorder: &Recorder, old: &mut Vec<Followed>) {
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
        Ok(())
    }
}
