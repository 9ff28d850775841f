//! Counts each thread's time exactly once.
//!
//! A thread is either in `running` or in `ended`, and moves under one lock. Nothing calls the JVM
//! under that lock, so a thread that a debugger suspends cannot hold up the others, or the exit.

use std::cell::Cell;
use std::collections::HashMap;
use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jvmti::prelude::*;

use super::ended::Ended;
use super::hidden::Hidden;
use super::report::{Row, State, Table};

thread_local! {
    /// How much of this system thread's clock was counted already. One system thread can be several
    /// Java threads in turn: `main` comes back as `DestroyJavaVM`, with its clock still running.
    static COUNTED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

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
    /// When counting began, and what the process had used by then.
    since: (Duration, Duration),
    /// There between runs.
    frozen: Option<Table>,
}

struct Running {
    thread: Global<Thread<'static>>,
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

    /// Begins to count. Only at launch is the time that threads have already used included, since
    /// only there does it fit the elapsed time.
    pub(super) fn begin(&self, vm: &Live) -> Result {
        self.tables.lock()?.frozen = None;
        for thread in vm.threads()? {
            self.add(&thread, Duration::ZERO)?;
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

    /// Begins to count a thread, from `before` on its clock, unless it is counted already.
    fn add(&self, thread: &Thread<'_>, before: Duration) -> Result {
        let id = thread.id()?;
        // A native thread that is still attaching has no id yet. Its start event follows.
        if id != 0 {
            let running = Arc::new(Running {
                thread: Global::new(thread)?,
                os_id: thread.os_id().ok(),
                counted: (before.as_nanos() as u64).into(),
                last: OnceLock::new(),
            });
            self.tables.lock()?.running.entry(id).or_insert_with(|| Arc::clone(&running));
        }
        Ok(())
    }

    /// Called on the thread itself.
    pub(super) fn start(&self, thread: &Thread<'_>) -> Result {
        self.add(thread, COUNTED.get())
    }

    /// Called on the thread itself, with its clock.
    pub(super) fn end(&self, thread: &Thread<'_>, clock: Duration) -> Result {
        COUNTED.set(clock);
        if let Ok(id) = thread.os_id() {
            self.hidden.leave_out(id)?;
        }
        let (id, name) = (thread.id()?, thread.name()?);
        let mut tables = self.tables.lock()?;
        let Some(running) = tables.running.remove(&id) else { return Ok(()) };
        tables.ended.add(name, *running.last.get_or_init(|| running.used(clock, true)));
        // Dropping `running` deletes a reference, which calls the JVM.
        drop(tables);
        Ok(())
    }

    /// If it `takes` the rows, counting begins again from zero.
    pub(super) fn read(&self, vm: &Live, takes: bool) -> Result<Table> {
        let mut tables = self.tables.lock()?;
        if let Some(frozen) = &mut tables.frozen {
            return Ok(if takes { mem::take(frozen) } else { frozen.clone() });
        }
        let running = Vec::from_iter(tables.running.values().cloned());
        let ended = if takes { mem::take(&mut tables.ended) } else { tables.ended.clone() };
        drop(tables);

        let mut rows = ended.into_rows();
        for running in running {
            let thread = running.thread.get(vm)?;
            let (cpu, state) = match (thread.cpu_time(), running.last.get()) {
                // Its time is in the next period's `ended`.
                (_, Some(_)) if takes => continue,
                (_, Some(last)) => (*last, State::Ended),
                // It was already past its end event when the agent was attached.
                (Err(error), None) if error.kind() == ErrorKind::ThreadNotAlive => continue,
                (clock, None) => (running.used(clock?, takes), State::Alive),
            };
            rows.push(Row { name: thread.name()?, cpu, count: 1, state });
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
