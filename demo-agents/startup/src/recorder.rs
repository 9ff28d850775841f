//! Turns the JVM's class events into a [`Timeline`]. It runs no Java, which would load classes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jvmti::java::{ClassLoader, ClassStatus};
use jvmti::prelude::*;

use crate::identity::Numbering;
use crate::sizes;
use crate::timeline::{BOOT, ClassRecord, Loader, Moment, Timeline};

pub(crate) struct Recorder {
    began: Instant,
    limit: usize,
    classes: Numbering,
    loaders: Numbering,
    threads: Numbering,
    /// Whether the classes that are older than the agent have been listed.
    caught_up: AtomicBool,
    /// The classes up to this number belong to earlier periods.
    reported: AtomicUsize,
    /// Never held during a call into the JVM.
    timeline: Mutex<Timeline>,
    /// The timeline as it was when it ended.
    closed: Mutex<Option<Timeline>>,
}

impl Recorder {
    pub(crate) fn new(limit: usize) -> Self {
        let (caught_up, reported, timeline, closed) = Default::default();
        let [classes, loaders, threads] = [(); 3].map(|()| Numbering::new());
        let began = Instant::now();
        Self { began, limit, classes, loaders, threads, caught_up, reported, timeline, closed }
    }

    /// Makes [`snapshot`](Self::snapshot) leave out whatever comes from now on.
    pub(crate) fn close(&self) -> Result {
        let last = self.snapshot()?;
        self.closed.lock()?.get_or_insert(last);
        Ok(())
    }

    /// Gives the [`snapshot`](Self::snapshot), and begins a timeline without its classes.
    pub(crate) fn take(&self) -> Result<Timeline> {
        let (mut closed, mut timeline) = (self.closed.lock()?, self.timeline.lock()?);
        let elapsed = self.began.elapsed();
        self.reported.store(self.classes.last(), Relaxed);
        let next = Timeline { started: elapsed, ..Timeline::default() };
        let taken = Timeline { elapsed, ..std::mem::replace(&mut *timeline, next) };
        Ok(closed.as_mut().map_or(taken, std::mem::take))
    }

    pub(crate) fn mark_start(&self) -> Result {
        self.timeline.lock()?.started = self.began.elapsed();
        Ok(())
    }

    pub(crate) fn loaded(&self, env: &Env, class: &Class<'_>) -> Result {
        let at = self.began.elapsed();
        let status = class.status()?;
        if status.contains(ClassStatus::ARRAY) {
            return Ok(());
        }
        // The JVM may repeat the event when another loader first asks for the class.
        let older = status.contains(ClassStatus::PREPARED) && !self.caught_up.load(Relaxed);
        self.update(env, class, at, older, |record, moment| {
            // A hidden class is announced only once, and may be prepared by then.
            record.older &= !record.is_hidden();
            if record.load.is_none() && !record.older {
                (record.load, record.bytes) = (Some(moment), sizes::take(&record.name));
            }
        })
    }

    pub(crate) fn prepared(&self, env: &Env, class: &Class<'_>) -> Result {
        let (at, older) = (self.began.elapsed(), !self.caught_up.load(Relaxed));
        self.update(env, class, at, older, |record, moment| record.prepare = Some(moment))
    }

    /// Lists the classes for which no event came, and names the threads that had no name yet.
    pub(crate) fn catch_up(&self, vm: &Live) -> Result {
        let older = !self.caught_up.load(Relaxed);
        for class in vm.classes()? {
            let reported = self.reported.load(Relaxed);
            let is_reported = self.classes.known(vm, &class)?.is_some_and(|it| it <= reported);
            if !is_reported && !class.is_array()? {
                self.enter(vm, &class, older)?;
            }
        }
        self.caught_up.store(true, Relaxed);
        for thread in vm.threads()? {
            if let Some(number) = self.threads.known(vm, &thread)? {
                let name = thread.name()?;
                self.timeline.lock()?.threads.entry(number).and_modify(|old| *old = Some(name));
            }
        }
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Result<Timeline> {
        if let Some(closed) = &*self.closed.lock()? {
            return Ok(closed.clone());
        }
        let timeline = self.timeline.lock()?;
        Ok(Timeline { elapsed: self.began.elapsed(), ..timeline.clone() })
    }

    /// Lets `change` note an event of the current thread in the class's record.
    fn update(
        &self,
        env: &Env,
        class: &Class<'_>,
        at: Duration,
        older: bool,
        change: impl FnOnce(&mut ClassRecord, Moment),
    ) -> Result {
        let Some(number) = self.enter(env, class, older)? else { return Ok(()) };
        // The first events come before there is a `Thread` object, or before it can be named.
        let thread = env.current_thread().ok();
        let name = thread.as_ref().and_then(|thread| thread.name().ok());
        // A virtual thread often has none.
        let name = name.map(|name| if name.is_empty() { "[unnamed]".to_owned() } else { name });
        let thread = thread.map(|thread| self.threads.of(env, &thread)).transpose()?;
        let moment = Moment { at, thread: thread.map(|(number, _)| number) };
        self.timeline.lock()?.update(number, moment, name, change);
        Ok(())
    }

    /// Sees to it that the class has a record, and gives its number; or counts it as left out.
    fn enter(&self, env: &Env, class: &Class<'_>, older: bool) -> Result<Option<usize>> {
        let (number, is_new) = self.classes.of(env, class)?;
        let reported = self.reported.load(Relaxed);
        if number.saturating_sub(reported) > self.limit {
            self.timeline.lock()?.left_out += usize::from(is_new);
            return Ok(None);
        }
        if !self.timeline.lock()?.classes.contains_key(&number) {
            let (name, loader) = (class.name()?, self.loader_of(env, class)?);
            let older = older || number <= reported && !is_new;
            let record =
                ClassRecord { name, loader, older, load: None, prepare: None, bytes: None };
            self.timeline.lock()?.classes.entry(number).or_insert(record);
        }
        Ok(Some(number))
    }

    fn loader_of(&self, env: &Env, class: &Class<'_>) -> Result<usize> {
        let Some(loader) = class.loader()? else { return Ok(BOOT) };
        let (number, _) = self.loaders.of(env, &loader)?;
        if !self.timeline.lock()?.loaders.contains_key(&number) {
            let described = Loader { class: loader.class()?.name()?, name: name_of(&loader) };
            self.timeline.lock()?.loaders.insert(number, described);
        }
        Ok(number)
    }
}

/// What `ClassLoader.getName` would say, from JDK 9. A subclass may have a `name` of its own.
fn name_of(loader: &ClassLoader<'_>) -> Option<String> {
    let mut classes = std::iter::successors(loader.class().ok(), Class::superclass);
    let base = classes.find(|class| class.name().is_ok_and(|name| name == "java.lang.ClassLoader"));
    base?.field("name").ok()?.get(Some(loader)).ok()?
}
