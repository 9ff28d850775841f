//! One run: its pauses, and the writing of them.

use std::sync::{Arc, Mutex};

use jvmti::control::{self, Destination};
use jvmti::java::ClassPattern;
use jvmti::output::Format;
use jvmti::prelude::*;
use jvmti::sync::Receiver;

use super::heap::{Gauge, HeapUse, Tracker};
use super::pauses::{Pauses, Span};
use super::report::Report;

pub(super) struct Run {
    pub(super) pauses: Pauses,
    pub(super) tracker: Option<Tracker>,
    gauge: Gauge,
    /// Messages stay queued until this is locked, so a summary finds whatever the watcher has not
    /// written, and never waits for the watcher's calls into the JVM.
    report: Mutex<Report>,
}

impl Run {
    pub(super) fn new(
        vm: &Live,
        track: Option<ClassPattern>,
        to: Destination<Format>,
    ) -> Result<(Arc<Self>, Arc<Receiver<Span>>)> {
        if track.is_some() {
            // The watcher may still be tagging when the run has ended.
            vm.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
            control::hold(vm, vm.subscribe(Event::ObjectFree)?)?;
        }
        let (gauge, pauses) = (Gauge::new(vm)?, Pauses::new(vm)?);
        let (receiver, tracker) = (pauses.receiver.clone(), track.map(Tracker::new));
        let report = Mutex::new(Report::new(to));
        Ok((Arc::new(Self { pauses, tracker, gauge, report }), receiver))
    }

    pub(super) fn begin(&self, vm: &Live) -> Result {
        self.tag_instances(vm);
        self.report.lock()?.begin(vm);
        Ok(())
    }

    pub(super) fn end(&self, vm: &Live) -> Result {
        self.pauses.close()?;
        self.tracker.as_ref().map_or(Ok(()), |tracker| tracker.settle(vm))
    }

    fn tag_instances(&self, vm: &Live) {
        if let Some(tracker) = &self.tracker {
            tracker.tag_instances(vm);
        }
    }

    /// Writes the pauses that have ended. A later one waits for a later look at the heap.
    pub(super) fn watch(&self, vm: &Live) -> Result {
        let (ended, heap) = (self.pauses.ended()?, self.gauge.read(vm).ok());
        self.tag_instances(vm);
        self.write_pauses(vm, &mut *self.report.lock()?, ended, heap);
        Ok(())
    }

    fn write_pauses(&self, vm: &Live, report: &mut Report, last: u64, heap: Option<HeapUse>) {
        while report.last_number() < last {
            let Some(span) = self.pauses.receiver.try_recv() else { break };
            report.pause(vm, &span, heap, self.tracker.as_ref());
        }
    }

    pub(super) fn summarise(&self, vm: &Live, to: &Destination<Format>, is_last: bool) -> Result {
        let mut report = self.report.lock()?;
        let (last, summary) = self.pauses.summary(false)?;
        self.write_pauses(vm, &mut report, last, self.gauge.read(vm).ok());
        if let Some(tracker) = self.tracker.as_ref().filter(|_| is_last) {
            tracker.warn_if_unknown(vm);
        }
        report.summary(to, summary, self.tracker.as_ref())
    }

    /// Begins to count afresh. The end of a period has a summary, and a file for the next one.
    pub(super) fn cut(
        &self,
        vm: &Live,
        period: Option<(&Destination<Format>, Destination<Format>)>,
    ) -> Result {
        let mut report = self.report.lock()?;
        let (last, summary) = self.pauses.summary(true)?;
        self.write_pauses(vm, &mut report, last, self.gauge.read(vm).ok());
        let (to, next) = period.unzip();
        let written = to.map_or(Ok(()), |to| report.summary(to, summary, self.tracker.as_ref()));
        report.restart(next);
        if let Some(tracker) = &self.tracker {
            tracker.restart();
        }
        written
    }
}
