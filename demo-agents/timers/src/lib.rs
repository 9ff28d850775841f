//! Reports CPU time by thread, at exit and on request.
//!
//! The JVM can read a thread's CPU clock only while the thread lives. So each thread reads its own
//! as it ends, and a report adds the clocks of those that still run. Virtual threads send no event
//! here: their time is their carriers'. The JVM hides its own threads, so the system is asked for those.
//! `sparing.rs` is for JDK 21, where hearing of a thread's end slows virtual threads.
#![forbid(unsafe_code)]

mod analysis;
mod ended;
mod hidden;
mod nsk;
mod report;
mod sparing;
mod threads;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::event::ClassFile;
use jvmti::output::Format;
use jvmti::prelude::*;

use nsk::TimersTest;
use sparing::Sparing;
use threads::Threads;

/// Reports CPU time by thread: at exit, on `kill -QUIT`, and on `jcmd PID JVMTI.data_dump`.
#[derive(Options)]
struct Settings {
    /// For nsk.jvmti.unit.timers.JvmtiTest: also print each worker as it registers.
    printdump: bool,
}

struct Timers {
    threads: Threads,
    sparing: Sparing,
    test: TimersTest,
}

// `--cfg linked` builds it for a C host; see docs/from-c.md.
#[cfg_attr(not(linked), jvmti_agent(name = "timers"))]
#[cfg_attr(linked, jvmti_agent(name = "timers", linkage = "static"))]
impl Agent for Timers {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        control::options::<Self>(load)?;
        let clocks = Capabilities::GET_CURRENT_THREAD_CPU_TIME | Capabilities::GET_THREAD_CPU_TIME;
        load.add_capabilities(clocks)?.keep();
        Ok(Self {
            threads: Threads::new(load)?,
            sparing: Sparing::new(load),
            test: TimersTest::new(load)?,
        })
    }

    fn thread_start(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.threads.start(vm, thread)?;
        self.sparing.notice(vm, thread, &self.threads)
    }

    fn thread_end(&self, vm: &Live, thread: &Thread<'_>) -> Result {
        self.threads.end(vm, thread)
    }

    fn class_file_load_hook(&self, env: &Env, file: &mut ClassFile<'_>) -> Result {
        nsk::expect_class(env, file.name().as_deref())
    }

    fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
        nsk::bind_natives(class)
    }
}

impl Controlled for Timers {
    type Settings = Settings;
    type Format = Format;

    fn begin(&'static self, vm: &Live, settings: Settings) -> Result {
        self.test.configure(settings.printdump, control::destination::<Self>(vm)?.format);
        let is_late = self.threads.is_late();
        self.sparing.begin(vm, is_late)?;
        let classes = if is_late { vm.classes()? } else { Vec::new() };
        classes.iter().try_for_each(nsk::bind_natives)?;
        self.threads.begin(vm)?;
        vm.threads()?.iter().try_for_each(|thread| self.sparing.notice(vm, thread, &self.threads))
    }

    fn end(&self, vm: &Live) -> Result {
        self.threads.freeze(vm).and(self.sparing.end())
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        report::write(vm, to, self.threads.read(vm, false)?)
    }

    fn reset(&self, vm: &Live) -> Result {
        self.threads.read(vm, true).map(drop)
    }

    fn end_period(&self, vm: &Live, to: &Destination<Format>) -> Result {
        report::write(vm, to, self.threads.read(vm, true)?)
    }
}
