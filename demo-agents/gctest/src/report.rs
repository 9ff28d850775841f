//! The lines that gctest writes.

use std::fmt::Display;
use std::time::Duration;

use jvmti::output::{Format, one_line};
use jvmti::prelude::*;
use serde_json::json;

use super::heap::{HeapUse, Tracker};
use super::statistics::Summary;

/// One pause.
pub(super) struct Span {
    /// Counts from 1.
    pub(super) number: u64,
    /// Since the agent was loaded.
    pub(super) start: Duration,
    pub(super) length: Duration,
}

pub(super) struct Report {
    file: Output,
    format: Format,
    last_number: u64,
    written: u64,
    has_warned: bool,
}

impl Report {
    pub(super) fn new(file: Output, format: Format) -> Self {
        Self { file, format, last_number: 0, written: 0, has_warned: false }
    }

    /// The number of the last pause that was reported.
    pub(super) fn last_number(&self) -> u64 {
        self.last_number
    }

    pub(super) fn begin(&mut self, env: &Env) {
        if self.format == Format::Text {
            self.write(env, "VMInit...\nGC worker started...");
        }
    }

    pub(super) fn pause(
        &mut self,
        env: &Env,
        span: &Span,
        heap: Option<HeapUse>,
        tracker: Option<&Tracker>,
    ) {
        let Span { number, start, length } = *span;
        let record = match self.format {
            Format::Text => format!(
                "GarbageCollectionStart... pause {number} at {:.3} s\n\
                 GarbageCollectionFinish... {}\n\
                 post-GarbageCollectionFinish actions... {}{}",
                start.as_secs_f64(),
                millis(length),
                heap.map_or("heap unknown".to_owned(), heap_text),
                tracked_text(tracker),
            ),
            Format::Json => {
                let record = json!({
                    "event": "pause",
                    "start_ns": nanos(start),
                    "duration_ns": nanos(length),
                    "number": number,
                    "heap_used_bytes": heap.map(|heap| heap.used),
                    "heap_committed_bytes": heap.map(|heap| heap.committed),
                });
                with_tracked(record, tracker)
            }
        };
        self.last_number = number;
        self.written += u64::from(self.write(env, record));
    }

    pub(super) fn summary(&mut self, vm: &Live, summary: &Summary, tracker: Option<&Tracker>) {
        let Summary { count, total, median, p99, longest, is_rounded } = *summary;
        let dropped = count - self.written;
        let record = match self.format {
            Format::Text => {
                let about = if is_rounded { "about " } else { "" };
                format!(
                    "Summary: {count} {}, total {}, median {about}{}, p99 {about}{}, longest {}{}{}",
                    if count == 1 { "pause" } else { "pauses" },
                    millis(total),
                    millis(median),
                    millis(p99),
                    millis(longest),
                    if dropped > 0 { format!("; {dropped} not listed") } else { String::new() },
                    tracked_text(tracker),
                )
            }
            Format::Json => {
                let record = json!({
                    "event": "summary",
                    "pauses": count,
                    "dropped": dropped,
                    "total_ns": nanos(total),
                    "median_ns": nanos(median),
                    "p99_ns": nanos(p99),
                    "longest_ns": nanos(longest),
                    "approximate": is_rounded,
                });
                with_tracked(record, tracker)
            }
        };
        if let Err(error) = self.file.write_line(record) {
            vm.warn(format_args!("the summary is lost: {error}"));
        }
        if let Some(tracker) = tracker.filter(|tracker| tracker.is_unknown(vm)) {
            vm.warn(format_args!(
                "track: found no class named {}; give its full name, such as java.util.Map$Entry",
                tracker.class()
            ));
        }
    }

    /// Says once that writing fails, and keeps trying: a stalled reader may resume.
    fn write(&mut self, env: &Env, lines: impl Display) -> bool {
        let Err(error) = self.file.write_line(lines) else { return true };
        if !std::mem::replace(&mut self.has_warned, true) {
            env.warn(format_args!("{error}; pauses are still counted"));
        }
        false
    }
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}

fn millis(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1e3)
}

fn heap_text(heap: HeapUse) -> String {
    let [used, committed] = [heap.used, heap.committed].map(|bytes| bytes as f64 / 1_048_576.0);
    format!("heap {used:.1} of {committed:.1} MiB used")
}

fn tracked_text(tracker: Option<&Tracker>) -> String {
    let Some(tracker) = tracker else { return String::new() };
    let (tagged, freed) = tracker.counts();
    format!("; {}: {tagged} tagged, {freed} freed", one_line(tracker.class()))
}

fn with_tracked(mut record: serde_json::Value, tracker: Option<&Tracker>) -> String {
    if let Some(tracker) = tracker {
        let (tagged, freed) = tracker.counts();
        record["class"] = tracker.class().into();
        record["tagged"] = tagged.into();
        record["freed"] = freed.into();
    }
    record.to_string()
}
