//! Reports each garbage collection pause, and the heap's use after it.
//!
//! A GC handler cannot call Java. So it reads the clock and sends a message over a channel. A watcher
//! thread, which may do anything, then calls Java and writes the report.
#![forbid(unsafe_code)]

mod heap;
mod pauses;
mod report;
mod statistics;

use std::sync::Mutex;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;

use heap::{Gauge, Tracker};
use pauses::Pauses;
use report::Report;

/// Reports each garbage collection pause and the heap's use after it, and a summary at exit.
#[derive(Options)]
struct Settings {
    /// Count the freed instances of this class, such as java.util.HashMap. Walks the heap after
    /// each pause, which is slow.
    track: Option<String>,
}

struct GcTest {
    pauses: Pauses,
    gauge: Gauge,
    tracker: Option<Tracker>,
    report: Mutex<Report>,
}

// `--cfg linked` builds it for a C host; see docs/from-c.md.
#[cfg_attr(not(linked), jvmti_agent(name = "gctest"))]
#[cfg_attr(linked, jvmti_agent(name = "gctest", linkage = "static"))]
impl Agent for GcTest {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (Settings { track }, _) = control::options::<Self>(load)?;
        load.set_delivery(Event::DataDumpRequest, Delivery::Omitted);
        if track.is_none() {
            load.set_delivery(Event::ObjectFree, Delivery::Omitted);
        }
        let (gauge, report) = Default::default();
        let tracker = track.as_deref().map(Tracker::new).transpose()?;
        Ok(Self { pauses: Pauses::new(load)?, gauge, tracker, report })
    }

    fn garbage_collection_start(&self, pause: &Pause) -> Result {
        self.pauses.start(pause)
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.pauses.finish(pause)
    }

    fn object_free(&self, _: &Pause, _tag: i64) -> Result {
        self.tracker.iter().for_each(Tracker::count_freed);
        Ok(())
    }
}

impl Controlled for GcTest {
    type Settings = Settings;
    type Format = Format;

    fn begin(&'static self, vm: &Live) -> Result {
        self.gauge.prepare(vm)?;
        let (receiver, to) = (self.pauses.open(vm)?, control::destination::<Self>(vm)?);
        let tag = |vm: &Live| self.tracker.iter().for_each(|tracker| tracker.tag_instances(vm));
        tag(vm);
        let mut report = self.report.lock()?;
        vm.spawn("gctest watcher", move |vm| {
            while receiver.wait(vm, None)? {
                self.report_pauses(vm, tag)?;
            }
            Ok(())
        })?;
        report.begin(vm, &to);
        Ok(())
    }

    fn end(&self, _: &Live) -> Result {
        self.pauses.close();
        Ok(())
    }

    fn reset(&self, vm: &Live) -> Result {
        self.pauses.reset();
        self.report_pauses(vm, |_| {})
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let summary = self.pauses.summary();
        self.report_pauses(vm, |_| {})?;
        self.report.lock()?.summary(vm, to, summary, self.tracker.as_ref())
    }
}

impl GcTest {
    /// Messages stay queued until the report is locked, so a summary finds whatever the watcher has
    /// not written, and never waits for the watcher's calls into the JVM.
    fn report_pauses(&self, vm: &Live, also: impl FnOnce(&Live)) -> Result {
        let (ended, heap) = (self.pauses.ended(), self.gauge.read(vm).ok());
        also(vm);
        let (mut report, to) = (self.report.lock()?, control::destination::<Self>(vm)?);
        // Reading the heap has waited for the last of those pauses to end, and so to send.
        // A later pause waits for a later look at the heap.
        while report.last_number() < ended {
            let Some(span) = self.pauses.next() else { break };
            report.pause(vm, &to, &span, heap, self.tracker.as_ref());
        }
        Ok(())
    }
}
