//! The native methods of OpenJDK's timers test, which compares the JVM's two CPU clocks.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti::control;
use jvmti::java::{ClassStatus, Weak};
use jvmti::output::{Format, millis, one_line};
use jvmti::prelude::*;
use serde::Serialize;

use super::Timers;
use super::analysis::{Analysis, Reading};

const CLASS: &str = "nsk.jvmti.unit.timers.JvmtiTest";

pub(super) struct TimersTest {
    printdump: AtomicBool,
    is_json: AtomicBool,
    loaded: Duration,
    workers: Mutex<Vec<Arc<Worker>>>,
    has_failed: AtomicBool,
}

struct Worker {
    thread: Weak<Thread<'static>>,
    number: i32,
    iterations: u32,
    own: Duration,
}

impl TimersTest {
    pub(super) fn new(env: &Env) -> Result<Self> {
        let (printdump, is_json, workers, has_failed) = Default::default();
        Ok(Self { printdump, is_json, loaded: env.time()?, workers, has_failed })
    }

    pub(super) fn configure(&self, printdump: bool, format: Format) {
        self.printdump.store(printdump, Relaxed);
        self.is_json.store(format == Format::Json, Relaxed);
    }

    fn format(&self) -> Format {
        if self.is_json.load(Relaxed) { Format::Json } else { Format::Text }
    }

    /// A clock that cannot be read fails the test, like a check that does not hold.
    fn fail(&self, env: &Env, worker: i32, error: &Error) {
        self.has_failed.store(true, Relaxed);
        env.warn(format_args!("FAILED: worker {worker}: {error}"));
    }
}

/// Lets ClassPrepare be off until the test's class is on its way.
pub(super) fn await_class(vm: &Live) -> Result {
    control::hold(vm, vm.subscribe(Event::ClassFileLoadHook)?)?;
    vm.classes()?.iter().try_for_each(|class| expect_class(vm, Some(&class.name()?)))
}

/// Switches ClassPrepare on if `name` is that of the test's class.
pub(super) fn expect_class(env: &Env, name: Option<&str>) -> Result {
    if name == Some(CLASS) {
        control::hold(env, env.subscribe(Event::ClassPrepare)?)?;
    }
    Ok(())
}

/// Binds the natives if `class` is the test's.
pub(super) fn bind_natives(class: &Class<'_>) -> Result {
    if class.name()? == CLASS && class.status()?.contains(ClassStatus::PREPARED) {
        class.bind_native("RegisterCompletedThread", register_completed_thread)?;
        class.bind_native("Analyze", analyze)?;
        class.bind_native("GetResult", get_result)?;
    }
    Ok(())
}

fn register_completed_thread(
    agent: &Timers,
    vm: &Live,
    thread: Option<Thread<'_>>,
    number: i32,
    iterations: i32,
) -> Result {
    let register = || {
        let thread = thread.ok_or_else(|| Error::other("its thread is null"))?;
        let iterations = u32::try_from(iterations)
            .map_err(|_| Error::other(format_args!("{iterations} iterations is negative")))?;
        let weak = Weak::new(&thread)?;
        if agent.test.printdump.load(Relaxed) {
            print_registration(agent, vm, &thread.name()?, number, iterations)?;
        }
        // Read last: whatever the worker does from here on counts against it.
        let own = vm.current_thread_cpu_time()?;
        agent.test.workers.lock()?.push(Arc::new(Worker { thread: weak, number, iterations, own }));
        Ok(())
    };
    register().unwrap_or_else(|error| agent.test.fail(vm, number, &error));
    Ok(())
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "registered")]
struct Registered<'a> {
    number: i32,
    name: &'a str,
    iterations: u32,
    cpu_ns: u128,
}

fn print_registration(agent: &Timers, vm: &Live, name: &str, number: i32, count: u32) -> Result {
    let cpu = vm.current_thread_cpu_time()?;
    let line = match agent.test.format() {
        Format::Json => {
            let record = Registered { number, name, iterations: count, cpu_ns: cpu.as_nanos() };
            serde_json::to_string(&record).map_err(Error::other)?
        }
        _ => format!(
            "Registered worker {number} ({}): {count} iterations, {:.3} ms",
            one_line(name),
            millis(cpu)
        ),
    };
    Output::default().write_line(line).unwrap_or_else(|error| vm.warn(error));
    Ok(())
}

fn analyze(agent: &Timers, vm: &Live) -> Result {
    let mut workers = agent.test.workers.lock()?.clone();
    workers.sort_by_key(|worker| worker.number);
    let mut readings = Vec::new();
    for worker in workers {
        match read(vm, &worker) {
            Ok(reading) => readings.push(reading),
            Err(error) => agent.test.fail(vm, worker.number, &error),
        }
    }
    let elapsed = vm.time()?.saturating_sub(agent.test.loaded);
    let analysis = Analysis::new(readings, elapsed, vm.processors()?);
    for failure in analysis.failures() {
        agent.test.has_failed.store(true, Relaxed);
        vm.warn(format_args!("FAILED: {failure}"));
    }
    // This belongs in the test's log, and in `file` the next table would replace it.
    let written = Output::default().write_report(|out| analysis.write(out, agent.test.format()));
    written.unwrap_or_else(|error| vm.warn(error));
    Ok(())
}

fn read(vm: &Live, worker: &Worker) -> Result<Reading> {
    let Worker { number, iterations, own, .. } = *worker;
    let thread = worker.thread.get(vm)?.ok_or_else(|| Error::other("its thread was collected"))?;
    let (name, outside) = (thread.name()?, thread.cpu_time()?);
    Ok(Reading { number, name, iterations: iterations.into(), own, outside })
}

fn get_result(agent: &Timers, _: &Live) -> Result<i32> {
    Ok(if agent.test.has_failed.load(Relaxed) { 2 } else { 0 })
}
