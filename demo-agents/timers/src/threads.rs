//! Counts each thread's time exactly once.
//!
//! A thread is either in `running` or in `ended`, and moves under one lock. Nothing calls the JVM
//! under that lock, so a thread that a debugger suspends cannot hold up the others, or the exit.

use std::collections::HashMap;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::thread::ThreadClock;

use super::ended::Ended;
use super::hidden::Hidden;
use super::report::{Row, State, Table};

/// How many clocks a thread's start looks at, on average.
const LOOKS_PER_START: usize = 16;

pub(super) struct Threads {
    tables: Mutex<Tables>,
    hidden: Hidden,
    /// Whether the next run begins after the application has.
    is_late: AtomicBool,
}

#[derive(Default)]
struct Tables {
    running: HashMap<u64, Arc<Running>>,
    ended: Ended,
    /// How many threads have started since the last sweep.
    starts: usize,
    /// When counting began, and what the process had used by then.
    since: (Duration, Duration),
    /// There between runs.
    frozen: Option<Table>,
}

struct Running {
    id: u64,
    clock: ThreadClock,
    os_id: Option<u64>,
    /// The nanoseconds on its clock that are counted already, or are not to be.
    counted: AtomicU64,
    /// What it added to `ended`, for a report that listed it as running just before.
    last: OnceLock<Duration>,
}

impl Running {
    /// If it `takes` the time, no later call gives it again.
    fn used(&self, clock: Duration, takes: bool) -> Duration {
        let counted =
            self.counted.fetch_max(if takes { clock.as_nanos() as u64 } else { 0 }, Relaxed);
        clock.saturating_sub(Duration::from_nanos(counted))
    }
}

impl Threads {
    pub(super) fn new(env: &Env) -> Result<Self> {
        let tables = Tables { since: (env.time()?, Duration::ZERO), ..Tables::default() };
        Ok(Self {
            tables: Mutex::new(tables),
            hidden: Hidden::default(),
            is_late: env.agent_info()?.is_attached().into(),
        })
    }

    pub(super) fn is_late(&self) -> bool {
        self.is_late.load(Relaxed)
    }

    /// Begins to count. Only at launch is the time that threads have already used included, since
    /// only there does it fit the elapsed time.
    pub(super) fn begin(&self, vm: &Live) -> Result {
        self.tables.lock()?.frozen = None;
        for thread in vm.threads()? {
            self.add(&thread)?;
        }
        if self.is_late.swap(true, Relaxed) {
            self.read(vm, true)?;
        }
        Ok(())
    }

    /// Stops counting, and lets go of the threads.
    pub(super) fn freeze(&self, vm: &Live) -> Result {
        let frozen = Tables { frozen: Some(self.read(vm, false)?), ..Tables::default() };
        // Dropping the old ones deletes references, which calls the JVM.
        let _old = mem::replace(&mut *self.tables.lock()?, frozen);
        Ok(())
    }

    /// Begins to count a thread, unless it is counted already.
    fn add(&self, thread: &Thread<'_>) -> Result {
        let id = thread.id()?;
        // A native thread that is still attaching has no id yet. Its start event follows.
        if id != 0 {
            let (clock, os_id) = (thread.cpu_clock()?, thread.os_id().ok());
            let running =
                Arc::new(Running { id, clock, os_id, counted: 0.into(), last: OnceLock::new() });
            self.tables.lock()?.running.entry(id).or_insert_with(|| Arc::clone(&running));
        }
        Ok(())
    }

    /// Called on the thread itself. Where ends go unheard, the sweeps here keep pace with a program that
    /// starts many threads, each of which may hold much of the heap.
    pub(super) fn start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.add(thread)?;
        let mut tables = self.tables.lock()?;
        tables.starts += 1;
        let is_due = tables.starts * LOOKS_PER_START >= tables.running.len();
        drop(tables);
        if is_due { self.sweep(vm) } else { Ok(()) }
    }

    /// Called on the thread itself. A virtual one that calls `System.exit` is not counted: the final
    /// report reads its carrier.
    pub(super) fn end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        let id = thread.id()?;
        let running = self.tables.lock()?.running.get(&id).cloned();
        match (running, thread.os_id()) {
            (Some(running), _) => self.retire(vm, &running),
            (None, Ok(os_id)) => self.hidden.leave_out(os_id),
            (None, Err(_)) => Ok(()),
        }
    }

    /// Moves a thread to `ended`, unless another caller has.
    fn retire(&self, vm: &Live, running: &Running) -> Result {
        if let Some(os_id) = running.os_id {
            self.hidden.leave_out(os_id)?;
        }
        let (clock, name) = (running.clock.read(vm)?, running.clock.thread(vm)?.name()?);
        let mut tables = self.tables.lock()?;
        // The caller's copy outlasts the lock. Dropping the last one calls the JVM.
        if tables.running.remove(&running.id).is_some() {
            tables.ended.add(name, *running.last.get_or_init(|| running.used(clock, true)));
        }
        Ok(())
    }

    fn running(&self, picks: impl Fn(&ThreadClock) -> bool) -> Result<Vec<Arc<Running>>> {
        Ok(self.tables.lock()?.running.values().filter(|it| picks(&it.clock)).cloned().collect())
    }

    /// Reads the clocks that it `picks`, which stops those whose threads have ended.
    pub(super) fn look(&self, vm: &Live, picks: impl Fn(&ThreadClock) -> bool) -> Result {
        self.running(picks)?.iter().try_for_each(|it| it.clock.read(vm).map(drop))
    }

    /// Retires the threads whose clocks have stopped.
    pub(super) fn sweep(&self, vm: &Live) -> Result {
        self.tables.lock()?.starts = 0;
        self.running(ThreadClock::has_stopped)?.iter().try_for_each(|it| self.retire(vm, it))
    }

    /// If it `takes` the rows, counting begins again from zero.
    pub(super) fn read(&self, vm: &Live, takes: bool) -> Result<Table> {
        self.look(vm, |_| true)?;
        self.sweep(vm)?;
        let mut tables = self.tables.lock()?;
        if let Some(frozen) = &mut tables.frozen {
            return Ok(if takes { mem::take(frozen) } else { frozen.clone() });
        }
        let running = Vec::from_iter(tables.running.values().cloned());
        let ended = if takes { mem::take(&mut tables.ended) } else { tables.ended.clone() };
        drop(tables);

        let mut rows = ended.into_rows();
        for running in running {
            let (clock, name) = (running.clock.read(vm)?, running.clock.thread(vm)?.name()?);
            let (cpu, state) = match running.last.get() {
                // Its time is in the next period's `ended`.
                Some(_) if takes => continue,
                Some(last) => (*last, State::Ended),
                None => (running.used(clock, takes), State::Alive),
            };
            rows.push(Row { name, cpu, count: 1, state });
        }
        let java = || Ok(self.tables.lock()?.running.values().map(|it| it.os_id).collect());
        rows.extend(self.hidden.rows(java, takes)?);

        let now = (vm.time()?, vm.process_cpu_time()?);
        let since = &mut self.tables.lock()?.since;
        let (began, used) = if takes { mem::replace(since, now) } else { *since };
        let rest = now.1.saturating_sub(used + rows.iter().map(|row| row.cpu).sum());
        let name = "(the rest of the process)".to_owned();
        rows.push(Row { name, cpu: rest, count: 0, state: State::Rest });
        Ok(Table { rows, elapsed: now.0.saturating_sub(began) })
    }
}
