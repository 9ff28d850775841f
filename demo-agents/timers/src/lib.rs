//! Reports CPU time by thread, at exit and on request.
//!
//! The JVM can read a thread's CPU clock only while the thread lives. So each thread reads its own
//! as it ends, and a report adds the clocks of those that still run. Virtual threads send no event
//! here: their time is their carriers'.
#![forbid(unsafe_code)]

mod analysis;
mod ended;
mod nsk;
mod report;
mod threads;

use std::time::Duration;

use jvmti::output::Format;
use jvmti::prelude::*;

use nsk::TimersTest;
use report::Report;
use threads::Threads;

/// Reports CPU time by thread: at exit, on `kill -QUIT`, and on `jcmd PID JVMTI.data_dump`.
#[derive(Options)]
struct Settings {
    /// Where to write the report.
    file: Output,
    /// The form of the report.
    format: Format,
    /// For nsk.jvmti.unit.timers.JvmtiTest: also print each worker as it registers.
    printdump: bool,
}

struct Timers {
    file: Output,
    format: Format,
    loaded: Duration,
    threads: Threads,
    test: TimersTest,
}

// `--cfg linked` builds it for a C host; see docs/from-c.md.
#[cfg_attr(not(linked), jvmti_agent(name = "timers"))]
#[cfg_attr(linked, jvmti_agent(name = "timers", linkage = "static"))]
impl Agent for Timers {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let Settings { file, format, printdump } = load.options()?;
        let clocks = Capabilities::GET_CURRENT_THREAD_CPU_TIME | Capabilities::GET_THREAD_CPU_TIME;
        load.add_capabilities(clocks)?.keep();
        Ok(Self {
            file,
            format,
            loaded: load.time()?,
            threads: Threads::default(),
            test: TimersTest::new(printdump),
        })
    }

    fn start(&self, vm: &Live) -> Result {
        let is_attached = vm.agent_info()?.is_attached();
        for thread in vm.threads()? {
            // Time from before an attach is left out, so that the table fits the elapsed time.
            let before = if is_attached { thread.cpu_time() } else { Ok(Duration::ZERO) };
            match before {
                Err(error) if error.kind() == ErrorKind::ThreadNotAlive => {}
                before => self.threads.add(&thread, before?)?,
            }
        }
        if is_attached {
            vm.classes()?.iter().try_for_each(nsk::bind_natives)?;
        }
        Ok(())
    }

    fn thread_start(&self, _: &Live, thread: &Thread<'_>) -> Result {
        self.threads.start(thread)
    }

    fn thread_end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        match vm.current_thread_cpu_time() {
            // A virtual thread called `System.exit`. The final report reads its carrier.
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
            clock => self.threads.end(thread, clock?),
        }
    }

    fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
        nsk::bind_natives(class)
    }

    fn data_dump_request(&self, vm: &Live) -> Result {
        self.report(vm)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        self.report(vm)
    }
}

impl Timers {
    fn elapsed(&self, vm: &Live) -> Result<Duration> {
        Ok(vm.time()?.saturating_sub(self.loaded))
    }

    fn report(&self, vm: &Live) -> Result {
        let report = Report::new(vm, self.threads.rows(vm)?, self.elapsed(vm)?)?;
        self.file.write_report(|out| report.write(out, self.format))
    }
}
