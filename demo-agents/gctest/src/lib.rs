//! Reports each garbage collection pause, and the heap's use after it.
//!
//! A GC handler cannot call Java. So it reads the clock and sends a message over a channel. A watcher
//! thread, which may do anything, then calls Java and writes the report.
#![forbid(unsafe_code)]

mod heap;
mod pauses;
mod report;
mod run;

use std::sync::Arc;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::java::ClassPattern;
use jvmti::output::Format;
use jvmti::prelude::*;
use jvmti::sync::PauseMutex;

use run::Run;

/// Reports each garbage collection pause and the heap's use after it, and a summary at exit.
#[derive(Options)]
struct Settings {
    /// Count the freed instances of this class, such as java.util.HashMap. Walks the heap after
    /// each pause, which is slow.
    track: Option<ClassPattern>,
}

/// The latest run.
struct GcTest(PauseMutex<Option<Arc<Run>>>);

impl GcTest {
    fn with_run(&self, work: impl FnOnce(&Run) -> Result) -> Result {
        self.0.with(|run| run.clone()).map_or(Ok(()), |run| work(&run))
    }
}

// `--cfg linked` builds it for a C host; see docs/from-c.md.
#[cfg_attr(not(linked), jvmti_agent(name = "gctest"))]
#[cfg_attr(linked, jvmti_agent(name = "gctest", linkage = "static"))]
impl Agent for GcTest {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        control::options::<Self>(load)?;
        load.set_delivery(Event::DataDumpRequest, Delivery::Omitted);
        load.set_delivery(Event::ObjectFree, Delivery::Omitted);
        Ok(Self(PauseMutex::new(None)))
    }

    fn garbage_collection_start(&self, pause: &Pause) -> Result {
        self.with_run(|run| run.pauses.start(pause))
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.with_run(|run| run.pauses.finish(pause))
    }

    fn object_free(&self, _: &Pause, tag: i64) -> Result {
        self.with_run(|run| {
            if let Some(tracker) = &run.tracker {
                tracker.count_freed(tag);
            }
            Ok(())
        })
    }
}

impl Controlled for GcTest {
    type Settings = Settings;
    type Format = Format;

    fn begin(&self, vm: &Live, settings: Settings) -> Result {
        let (run, receiver) = Run::new(vm, settings.track, control::destination::<Self>(vm)?)?;
        self.0.with(|latest| latest.replace(run.clone()));
        run.begin(vm)?;
        vm.spawn("gctest watcher", move |vm| {
            while receiver.wait(vm, None)? {
                run.watch(vm)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn end(&self, vm: &Live) -> Result {
        self.with_run(|run| run.end(vm))
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, reason: Reason) -> Result {
        self.with_run(|run| run.summarise(vm, to, reason == Reason::End))
    }

    fn reset(&self, vm: &Live) -> Result {
        if control::destination::<Self>(vm).is_err() {
            self.0.with(Option::take);
        }
        self.with_run(|run| run.cut(vm, None))
    }

    fn end_period(&self, vm: &Live, to: &Destination<Format>) -> Result {
        let next = control::destination::<Self>(vm)?;
        self.with_run(|run| run.cut(vm, Some((to, next))))
    }
}
