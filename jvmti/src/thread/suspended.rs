//! The record of what the agent has suspended. The JVM does not count suspensions, so this does.
//!
//! Threads are suspended only under the ledger's monitor, which is the one lock of the library's
//! that is held across calls into the JVM. So no thread is stopped inside one.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use jni_sys::jobject;

use super::{Thread, ThreadState};
use crate::context::state::{self, Marks};
use crate::error::{Tolerate, fail};
use crate::ffi::call::{check, jvmti, length};
use crate::java::Global;
use crate::quirks::Quirk;
use crate::runtime::{Late, lock};
use crate::{Env, Live, Result, sys};

/// How long a suspension may hold up the JVM's exit, or the thread that has to end it.
const GRACE: Duration = Duration::from_secs(1);

/// A thread's identity hash, and a serial number.
type Key = (i32, u64);

pub(crate) struct Suspended {
    table: Mutex<Table>,
    /// The thread that made the latest suspension, while there is any.
    suspender: AtomicUsize,
    /// Whether that thread is attaching or detaching.
    is_suspender_in_transit: AtomicBool,
    /// The first suspension sets these.
    resume_everything: Late<fn(&Env)>,
    supervise: Late<fn(&Live)>,
}

pub(super) struct Table {
    /// Each thread that is held by name, and by how many suspensions.
    threads: BTreeMap<Key, (Global<Thread<'static>>, usize)>,
    holds: BTreeMap<u64, Hold>,
    /// The virtual thread that suspended all the others, and so was left running.
    exempt: Option<Global<Thread<'static>>>,
    serial: u64,
    /// The oldest suspension, and since when something has been seen to wait.
    suspect: Option<(u64, Instant)>,
}

/// What one suspension holds.
#[derive(Default)]
struct Hold {
    threads: Vec<Key>,
    all_virtual: bool,
    is_overdue: bool,
    lifted: Arc<RwLock<bool>>,
}

/// Names a suspension in the table.
pub(super) struct Ticket {
    serial: u64,
    /// Read while a frame is in use, so that the thread is not resumed under it.
    lifted: Arc<RwLock<bool>>,
}

impl Ticket {
    /// Keeps the threads suspended until the result is dropped. Call no Java meanwhile.
    pub(super) fn keep_still(&self) -> Result<RwLockReadGuard<'_, bool>> {
        let lifted = self.lifted.read()?;
        if *lifted {
            fail!(WrongPhase, "the library has ended this suspension, and the thread runs again");
        }
        Ok(lifted)
    }
}

impl Suspended {
    pub(crate) const fn new() -> Self {
        let threads = BTreeMap::new();
        let holds = BTreeMap::new();
        Self {
            table: Mutex::new(Table { threads, holds, exempt: None, serial: 0, suspect: None }),
            suspender: AtomicUsize::new(0),
            is_suspender_in_transit: AtomicBool::new(false),
            resume_everything: Late::new(),
            supervise: Late::new(),
        }
    }

    /// Resumes all that a failed load had suspended.
    pub(crate) fn resume_everything(&self, env: &Env) {
        if let Some(resume) = self.resume_everything.get() {
            resume(env);
        }
    }

    /// The cleanup thread calls this now and then.
    pub(crate) fn supervise(&self, vm: &Live) {
        if let Some(supervise) = self.supervise.get() {
            supervise(vm);
        }
    }

    pub(crate) fn is_any(&self) -> bool {
        self.suspender.load(SeqCst) != 0
    }

    /// Whether the current thread has suspended others that are still stopped.
    #[inline]
    pub(crate) fn is_by_this_thread(&self) -> bool {
        let suspender = self.suspender.load(Relaxed);
        suspender != 0 && suspender == state::thread_key()
    }

    /// Runs Java that the library cannot do without. If the threads that this one has suspended
    /// block it, they are resumed.
    pub(crate) fn lifted_if_stuck<T>(&self, call: impl FnOnce() -> T) -> T {
        if !self.is_by_this_thread() {
            return call();
        }
        self.is_suspender_in_transit.store(true, Relaxed);
        let result = call();
        self.is_suspender_in_transit.store(false, Relaxed);
        result
    }
}

pub(super) fn with_table<T>(env: &Env, body: impl FnOnce(&mut Table) -> Result<T>) -> Result<T> {
    let suspended = &env.runtime().suspended;
    let _exclusive = env.runtime().ledger.exclusive(env)?;
    let table = &mut *lock(&suspended.table);
    let result = body(table);
    if table.holds.is_empty() {
        suspended.suspender.store(0, Relaxed);
    }
    result
}

fn resume_everything(env: &Env) {
    let _ = with_table(env, |table| Ok(table.lift(env, true)));
}

fn supervise(vm: &Live) {
    let suspended = &vm.runtime().suspended;
    if !suspended.is_any() {
        return;
    }
    let waiter = match suspended.is_suspender_in_transit.load(Relaxed) {
        true => Some("the thread that suspended them was waiting to attach or detach"),
        false => vm.exit_may_be_waiting().then_some("the JVM is exiting"),
    };
    let lifted = with_table(vm, |table| {
        let oldest = table.holds.keys().next().copied().filter(|_| waiter.is_some());
        let known = table.suspect.filter(|&(serial, _)| Some(serial) == oldest);
        table.suspect = known.or(oldest.map(|serial| (serial, Instant::now())));
        Ok(table.lift(vm, known.is_some_and(|(_, since)| since.elapsed() > GRACE)))
    });
    if let (Ok(true), Some(waiter)) = (lifted, waiter) {
        vm.warn(format_args!("resumed the threads that the agent had suspended, because {waiter}"));
    }
}

impl Table {
    /// Begins a suspension that holds nothing yet.
    pub(super) fn open(&mut self, env: &Env) -> Ticket {
        let suspended = &env.runtime().suspended;
        suspended.resume_everything.set(resume_everything);
        suspended.supervise.set(supervise);
        let (serial, hold) = (self.next_serial(), Hold::default());
        let lifted = Arc::clone(&hold.lifted);
        self.holds.insert(serial, hold);
        // The proxy neither detaches nor runs the author's Java, so it displaces no other suspender.
        let suspender = &suspended.suspender;
        if !state::has(Marks::WORKER) || suspender.load(Relaxed) == 0 {
            suspender.store(state::thread_key(), SeqCst);
        }
        Ticket { serial, lifted }
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn hold(&mut self, ticket: &Ticket) -> &mut Hold {
        self.holds.entry(ticket.serial).or_default()
    }

    fn find(&self, thread: &Thread<'_>) -> Result<Option<Key>> {
        let hash = thread.identity_hash()?;
        let mut alike = self.threads.range((hash, 0)..=(hash, u64::MAX));
        Ok(alike.find(|(_, (held, _))| held.refers_to(thread)).map(|(key, _)| *key))
    }

    /// Whether the suspension names this thread.
    pub(super) fn has(&self, ticket: &Ticket, thread: &Thread<'_>) -> Result<bool> {
        let found = self.find(thread)?.zip(self.holds.get(&ticket.serial));
        Ok(found.is_some_and(|(key, hold)| hold.threads.contains(&key)))
    }

    fn holds_all_virtual(&self) -> bool {
        self.holds.values().any(|hold| hold.all_virtual)
    }

    /// Whether a suspension of all virtual threads has stopped this one.
    fn is_held_with_all(&self, thread: &Thread<'_>) -> bool {
        thread.is_virtual()
            && self.holds_all_virtual()
            && !self.exempt.as_ref().is_some_and(|exempt| exempt.refers_to(thread))
    }

    /// Adds those of `threads` that are alive, and tells how many that are.
    pub(super) fn add(
        &mut self,
        env: &Env,
        ticket: &Ticket,
        threads: &[&Thread<'_>],
    ) -> Result<usize> {
        let mut fresh = Vec::new();
        for &thread in threads {
            // The monitor is held anyway, so the thread stays.
            let alive = thread.keep_alive("SuspendThread", Quirk::UnguardedThreads);
            if alive.tolerate(sys::JVMTI_ERROR_THREAD_NOT_ALIVE)?.is_none() {
                continue;
            }
            let key = match self.find(thread)? {
                Some(key) => key,
                None => {
                    let key = (thread.identity_hash()?, self.next_serial());
                    self.threads.insert(key, (Global::new(thread)?, 0));
                    fresh.extend((!self.is_held_with_all(thread)).then_some((key, thread)));
                    key
                }
            };
            self.threads.entry(key).and_modify(|entry| entry.1 += 1);
            self.hold(ticket).threads.push(key);
        }
        let raw: Vec<jobject> = fresh.iter().map(|(_, thread)| thread.as_raw()).collect();
        // SAFETY: the threads are live.
        let results = unsafe { change(env, &raw, true) };
        let mut failure = Ok(());
        for ((key, thread), result) in fresh.into_iter().zip(results) {
            match result {
                Ok(()) => continue,
                // Older JDKs give another code for this in a list than for one thread.
                Err(_) if thread.state().is_ok_and(|now| !now.contains(ThreadState::ALIVE)) => {}
                other => {
                    failure =
                        failure.and(other.tolerate(sys::JVMTI_ERROR_THREAD_NOT_ALIVE).map(drop))
                }
            }
            self.threads.remove(&key);
            self.hold(ticket).threads.retain(|held| *held != key);
        }
        failure.map(|()| self.hold(ticket).threads.len())
    }

    /// Adds every virtual thread but the current one.
    pub(super) fn add_all_virtual(&mut self, env: &Env, ticket: &Ticket) -> Result {
        let current = env.current_thread()?;
        if let Some(exiting) = env.runtime().exit.thread() {
            let exiting = exiting.get(env)?;
            if exiting.is_virtual() && exiting != current {
                fail!(Refused, "cannot suspend the virtual threads: one runs the JVM's exit");
            }
        }
        if !self.holds_all_virtual() {
            self.exempt = current.is_virtual().then(|| Global::new(&current)).transpose()?;
            let (count, list) = (self.exempt.is_some().into(), &current.as_raw());
            // SAFETY: the list holds the current thread, which is counted only if it is virtual.
            unsafe { jvmti!(env, SuspendAllVirtualThreads, count, list) }?;
        } else if let Some(exempt) = self.exempt.as_ref().filter(|it| !it.refers_to(&current)) {
            self.add(env, ticket, &[&exempt.get(env)?])?;
        }
        self.hold(ticket).all_virtual = true;
        Ok(())
    }

    pub(super) fn close(&mut self, env: &Env, ticket: &Ticket) {
        self.release(env, ticket.serial);
    }

    fn release(&mut self, env: &Env, serial: u64) {
        let Some(hold) = self.holds.get_mut(&serial) else { return };
        let (mut freed, all_virtual) = (Vec::new(), hold.all_virtual);
        for key in std::mem::take(&mut hold.threads) {
            match self.threads.get_mut(&key) {
                Some((_, holders)) if *holders > 1 => *holders -= 1,
                _ => freed.extend(self.threads.remove(&key).map(|(thread, _)| thread)),
            }
        }
        freed.retain(|thread| !thread.get(env).is_ok_and(|thread| self.is_held_with_all(&thread)));
        // SAFETY: the references are live. A thread that someone else resumed gives an error.
        drop(unsafe { change(env, &freed.iter().map(Global::as_raw).collect::<Vec<_>>(), false) });
        self.holds.remove(&serial);
        if all_virtual && !self.holds_all_virtual() {
            let held = self.threads.values().map(|(thread, _)| thread);
            let held =
                held.filter(|thread| thread.get(env).is_ok_and(|thread| thread.is_virtual()));
            let except: Vec<_> = held.map(Global::as_raw).collect();
            // SAFETY: the list holds live references to virtual threads.
            let _ = unsafe {
                jvmti!(env, ResumeAllVirtualThreads, except.len() as i32, except.as_ptr())
            };
            self.exempt = None;
        }
    }

    /// Ends the suspensions that are overdue, which with `all` is every one, though their owners
    /// still have them. One whose frame is being read is left for next time. Tells whether any ended.
    fn lift(&mut self, env: &Env, all: bool) -> bool {
        let mut ended = Vec::new();
        for (&serial, hold) in &mut self.holds {
            hold.is_overdue |= all;
            if let Some(Ok(mut lifted)) = hold.is_overdue.then(|| hold.lifted.try_write()) {
                *lifted = true;
                ended.push(serial);
            }
        }
        ended.iter().for_each(|&serial| self.release(env, serial));
        !ended.is_empty()
    }
}

/// Suspends or resumes threads, with a result for each.
///
/// # Safety
/// The threads are live references.
unsafe fn change(env: &Env, threads: &[jobject], suspend: bool) -> Vec<Result> {
    let mut codes = vec![sys::JVMTI_ERROR_NONE; threads.len()];
    let (count, list, results) =
        (length(threads.len()).unwrap_or(0), threads.as_ptr(), codes.as_mut_ptr());
    // SAFETY: upheld by the caller, and there is room for a code for each thread.
    let whole = unsafe {
        match (threads, suspend) {
            ([], _) => return Vec::new(),
            (&[only], true) => return vec![jvmti!(env, SuspendThread, only)],
            (&[only], false) => return vec![jvmti!(env, ResumeThread, only)],
            (_, true) => jvmti!(env, SuspendThreadList, count, list, results),
            (_, false) => jvmti!(env, ResumeThreadList, count, list, results),
        }
    };
    let whole = whole.err().and_then(|error| error.code());
    let function = if suspend { "SuspendThreadList" } else { "ResumeThreadList" };
    codes.into_iter().map(|code| check(env.jvmti(), function, whole.unwrap_or(code))).collect()
}
