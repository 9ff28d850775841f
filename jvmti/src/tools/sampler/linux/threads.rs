//! One sampler's timers, and the names of their threads.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::handler::{self, Process};
use super::timer::{self, Timer};
use crate::hotspot::identity;
use crate::java::Weak;
use crate::runtime::lock;
use crate::sampler::Clock;
use crate::thread::Thread;
use crate::{Live, Result};

/// A thread's name when it was first seen, and the Java thread that may have another by now.
#[derive(Clone)]
struct Identity(Arc<str>, Option<Arc<Weak<Thread<'static>>>>);

struct Watched {
    /// `None` if the kernel refused one.
    timer: Option<Timer>,
    timer_id: i32,
    identity: Identity,
    /// For the samples of an earlier timer. A thread can detach and attach again, as `main` does.
    earlier: Option<Identity>,
}

pub(super) struct Threads {
    pub(super) process: &'static Process,
    pub(super) clock: Clock,
    inlet: u8,
    /// By OS id, and `None` once sampling has ended. Dropping an entry can call the JVM, so that is
    /// done outside the lock.
    watched: Mutex<Option<HashMap<i32, Watched>>>,
    /// It is set before the timers are deleted, and read under the lock before one is made.
    pub(super) is_stopped: AtomicBool,
    /// Why the kernel last refused a timer.
    pub(super) refusal: Mutex<Option<std::io::Error>>,
}

impl Threads {
    pub(super) fn new(process: &'static Process, clock: Clock, inlet: u8) -> Self {
        Self {
            process,
            clock,
            inlet,
            watched: Mutex::new(Some(HashMap::new())),
            is_stopped: false.into(),
            refusal: Mutex::new(None),
        }
    }

    /// A Java thread replaces any timer that its id has, since that may be of a thread that has ended.
    fn watch(&self, os_id: i32, identity: Identity) {
        let mut all = lock(&self.watched);
        let Some(watched) = all.as_mut().filter(|_| !self.is_stopped.load(SeqCst)) else { return };
        let earlier = watched.get(&os_id).map(|it| it.identity.clone());
        if identity.1.is_none() && earlier.is_some() {
            return;
        }
        // SAFETY: the process has its handler, which checks the value.
        let timer =
            match unsafe { Timer::start(os_id, self.clock, self.process.signal, self.inlet) } {
                Ok(timer) => Some(timer),
                Err(_) if timer::cpu_time(os_id).is_none() => return,
                Err(error) => {
                    *lock(&self.refusal) = Some(error);
                    None
                }
            };
        let timer_id = timer.as_ref().map_or(-1, Timer::id);
        let old = watched.insert(os_id, Watched { timer, timer_id, identity, earlier });
        drop(all);
        drop(old);
    }

    /// Watches the current thread, which is `thread`.
    pub(super) fn add_current(&self, thread: &Thread<'_>) -> Result {
        if let Some((_, vtable)) = self.process.current_thread() {
            // SAFETY: it has a `Thread`, so it is a Java thread.
            unsafe { handler::add_java_kind(vtable) };
        }
        self.watch(timer::current_os_id(), identify(thread)?);
        Ok(())
    }

    /// Watches the Java threads that are running.
    pub(super) fn add_java(&self, vm: &Live) -> Result {
        for thread in vm.all_threads()? {
            match identity(vm, &thread) {
                Ok((os_id, vtable)) => {
                    // SAFETY: the record was this thread's throughout.
                    unsafe { handler::add_java_kind(vtable) };
                    self.watch(os_id as i32, identify(&thread)?);
                }
                Err(error) if error.kind() == crate::ErrorKind::ThreadNotAlive => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Watches the threads that no event announces, such as the collector's and the compilers'.
    /// Gives those with the time that they have used so far, and the threads that have ended.
    pub(super) fn survey(&self) -> (Vec<(i32, Duration)>, Vec<i32>) {
        let known = HashSet::<i32>::from_iter(self.ids());
        let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let listed: HashSet<i32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        let is_unknown =
            |id: &&i32| lock(&self.watched).as_ref().is_some_and(|all| !all.contains_key(id));
        let new = listed.difference(&known).filter(is_unknown).filter_map(|&id| {
            self.watch(id, Identity(system_name(id)?.into(), None));
            Some((id, timer::cpu_time(id)?))
        });
        // A listing can pass over threads while others end.
        let ended = known.difference(&listed).filter(|&&id| timer::cpu_time(id).is_none());
        (new.collect(), ended.copied().collect())
    }

    pub(super) fn ids(&self) -> Vec<i32> {
        lock(&self.watched).iter().flatten().map(|(&id, _)| id).collect()
    }

    pub(super) fn java<'a>(&self, vm: &'a Live, os_id: i32) -> Option<Thread<'a>> {
        let thread = lock(&self.watched).as_ref()?.get(&os_id)?.identity.1.clone()?;
        thread.get(vm).ok()?
    }

    pub(super) fn signal(&self, os_id: i32) {
        let all = lock(&self.watched);
        if let Some(timer) = all.as_ref().and_then(|all| all.get(&os_id)?.timer.as_ref()) {
            timer.fire();
        }
    }

    pub(super) fn forget(&self, ended: &[i32]) {
        for id in ended {
            let old = lock(&self.watched).as_mut().and_then(|all| all.remove(id));
            drop(old);
        }
    }

    /// Deletes the timers, without calling the JVM. The names stay, for the last samples.
    pub(super) fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
        lock(&self.watched).iter_mut().flatten().for_each(|(_, watched)| watched.timer = None);
    }

    pub(super) fn close(&self) {
        let all = lock(&self.watched).take();
        drop(all);
    }

    pub(super) fn name(&self, vm: &Live, os_id: i32, timer_id: i32) -> Arc<str> {
        let known = lock(&self.watched).as_ref().and_then(|all| all.get(&os_id)).map(|it| {
            it.earlier.as_ref().filter(|_| it.timer_id != timer_id).unwrap_or(&it.identity).clone()
        });
        let (first, thread) = known.map(|Identity(first, thread)| (first, thread)).unzip();
        let now = match thread.flatten() {
            Some(thread) => thread.get(vm).ok().flatten().and_then(|thread| thread.name().ok()),
            None => system_name(os_id),
        };
        now.map(Arc::from).or(first).unwrap_or_else(|| format!("thread {os_id}").into())
    }
}

fn identify(thread: &Thread<'_>) -> Result<Identity> {
    Ok(Identity(thread.name()?.into(), Some(Arc::new(Weak::new(thread)?))))
}

fn system_name(os_id: i32) -> Option<String> {
    let name = fs::read(format!("/proc/self/task/{os_id}/comm")).ok()?;
    let name = String::from_utf8_lossy(&name).trim_end_matches('\n').to_owned();
    Some(super::thread_name::unrecorded(&name).unwrap_or(name))
}
