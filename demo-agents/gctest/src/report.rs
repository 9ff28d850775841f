//! The lines that gctest writes.

use std::fmt::Display;

use jvmti::control::{Coverage, Destination};
use jvmti::output::{Format, millis, one_line};
use jvmti::prelude::*;
use jvmti::profile::Histogram;
use serde::Serialize;

use super::heap::{HeapUse, Tracker};
use super::pauses::Span;

pub(super) struct Report {
    /// Where pauses go.
    to: Destination<Format>,
    last_number: u64,
    /// How many of the pauses that the next summary counts have been written.
    written: u64,
    has_warned: bool,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "pause")]
struct JsonPause<'a> {
    start_ns: u128,
    duration_ns: u128,
    number: u64,
    heap_used_bytes: Option<i64>,
    heap_committed_bytes: Option<i64>,
    #[serde(flatten)]
    tracked: Option<Tracked<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "summary")]
struct JsonSummary<'a> {
    pauses: u64,
    dropped: u64,
    total_ns: u128,
    median_ns: u128,
    p99_ns: u128,
    longest_ns: u128,
    approximate: bool,
    covers: Coverage,
    #[serde(flatten)]
    tracked: Option<Tracked<'a>>,
}

#[derive(Serialize)]
struct Tracked<'a> {
    class: &'a str,
    tagged: u64,
    freed: u64,
}

impl Report {
    pub(super) fn new(to: Destination<Format>) -> Self {
        Self { to, last_number: 0, written: 0, has_warned: false }
    }

    /// The number of the last pause that was reported.
    pub(super) fn last_number(&self) -> u64 {
        self.last_number
    }

    pub(super) fn begin(&mut self, env: &Env) {
        if self.to.format == Format::Text {
            self.write(env, "VMInit...\nGC worker started...");
        }
    }

    pub(super) fn restart(&mut self, next: Option<Destination<Format>>) {
        self.written = 0;
        if let Some(next) = next {
            self.to = next;
        }
    }

    pub(super) fn pause(
        &mut self,
        env: &Env,
        span: &Span,
        heap: Option<HeapUse>,
        tracker: Option<&Tracker>,
    ) {
        let (Span { number, start, length }, tracked) = (*span, tracker.map(Tracked::by));
        let record = match self.to.format {
            Format::Json => json(&JsonPause {
                start_ns: start.as_nanos(),
                duration_ns: length.as_nanos(),
                number,
                heap_used_bytes: heap.map(|heap| heap.used),
                heap_committed_bytes: heap.map(|heap| heap.committed),
                tracked,
            }),
            _ => format!(
                "GarbageCollectionStart... pause {number} at {:.3} s\n\
                 GarbageCollectionFinish... {:.3} ms\n\
                 post-GarbageCollectionFinish actions... {}{}",
                start.as_secs_f64(),
                millis(length),
                heap.map_or("heap unknown".to_owned(), heap_text),
                tracked.map(Tracked::text).unwrap_or_default(),
            ),
        };
        self.last_number = number;
        self.written += u64::from(self.write(env, record));
    }

    pub(super) fn summary(
        &self,
        to: &Destination<Format>,
        lengths: Histogram,
        tracker: Option<&Tracker>,
    ) -> Result {
        let (count, total, longest) = (lengths.count(), lengths.total(), lengths.longest());
        let (median, p99) = (lengths.percentile(50.0), lengths.percentile(99.0));
        let (dropped, tracked) = (count.saturating_sub(self.written), tracker.map(Tracked::by));
        let record = match to.format {
            Format::Json => json(&JsonSummary {
                pauses: count,
                dropped,
                total_ns: total.as_nanos(),
                median_ns: median.as_nanos(),
                p99_ns: p99.as_nanos(),
                longest_ns: longest.as_nanos(),
                approximate: lengths.is_rounded(),
                covers: to.coverage(),
                tracked,
            }),
            _ => {
                let about = if lengths.is_rounded() { "about " } else { "" };
                let [total, median, p99, longest] = [total, median, p99, longest].map(millis);
                format!(
                    "{}\nSummary: {count} {}, total {total:.3} ms, median {about}{median:.3} ms, \
                     p99 {about}{p99:.3} ms, longest {longest:.3} ms{}{}",
                    to.coverage(),
                    if count == 1 { "pause" } else { "pauses" },
                    if dropped > 0 { format!("; {dropped} not listed") } else { String::new() },
                    tracked.map(Tracked::text).unwrap_or_default(),
                )
            }
        };
        to.file.write_line(record).map_err(|error| error.context("the summary is lost"))
    }

    /// Says once that writing fails, and keeps trying: a stalled reader may resume.
    fn write(&mut self, env: &Env, lines: impl Display) -> bool {
        let Err(error) = self.to.file.write_line(lines) else { return true };
        if !std::mem::replace(&mut self.has_warned, true) {
            env.warn(format_args!("{error}; pauses are still counted"));
        }
        false
    }
}

impl<'a> Tracked<'a> {
    fn by(tracker: &'a Tracker) -> Self {
        let (tagged, freed) = tracker.counts();
        Self { class: tracker.class(), tagged, freed }
    }

    fn text(self) -> String {
        format!("; {}: {} tagged, {} freed", one_line(self.class), self.tagged, self.freed)
    }
}

fn json(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("a record has only numbers and strings")
}

fn heap_text(heap: HeapUse) -> String {
    let [used, committed] = [heap.used, heap.committed].map(|bytes| bytes as f64 / 1_048_576.0);
    format!("heap {used:.1} of {committed:.1} MiB used")
}
