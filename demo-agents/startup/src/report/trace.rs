//! The report as Chrome's trace events, which Perfetto shows as a timeline.

use std::io::{Result, Write};
use std::time::Duration;

use jvmti::control::Coverage;
use serde::Serialize;

use super::summary::Summary;
use super::{Report, json};

/// The track of what belongs to no known thread. Threads are numbered from 1.
const JVM: usize = 0;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    trace_events: Vec<TraceEvent<'a>>,
    display_time_unit: &'static str,
    other_data: OtherData<'a>,
}

#[derive(Serialize)]
struct OtherData<'a> {
    left_out: usize,
    covers: Coverage,
    missing_counters: json::Missing<'a>,
}

#[derive(Serialize)]
struct TraceEvent<'a> {
    ph: &'static str,
    name: String,
    cat: &'static str,
    pid: u32,
    tid: usize,
    ts: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<u128>,
    args: Args<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Args<'a> {
    Track { name: &'a str },
    Untimed { loader: String },
    Step { loader: String, bytes: Option<usize> },
    Stretch { after: json::Step<'a>, before: json::Step<'a> },
    Mark(json::Counters<'a>),
}

pub(super) fn write(report: &Report, covers: Coverage, out: &mut dyn Write) -> Result<()> {
    let (timeline, top) = (&report.timeline, report.top);
    let summary = Summary::of(timeline);
    let stretch_track = timeline.threads.keys().next_back().map_or(1, |last| last + 1);

    let threads =
        timeline.threads.iter().map(|(&track, name)| (track, name.as_deref().unwrap_or("?")));
    let tracks = [(JVM, "JVM"), (stretch_track, "Slowest stretches")].into_iter().chain(threads);
    let tracks = tracks.map(|(track, name)| {
        event("M", "thread_name", "__metadata", track, Duration::ZERO, Args::Track { name })
    });

    let untimed = timeline.classes.values().filter(|class| class.load.is_none()).map(|class| {
        let at = if class.older { Duration::ZERO } else { timeline.elapsed };
        let args = Args::Untimed { loader: timeline.loader_label(class.loader) };
        event("i", &class.name, class.origin(), JVM, at, args)
    });

    // The JVM tells when a step ends but not when it began, so a slice is the step's lead-up.
    let mut previous = None;
    let steps = summary.steps.iter().map(|step| {
        let (class, end) = (step.class, step.moment.at);
        let from = previous.replace(end).unwrap_or(end);
        let args = Args::Step { loader: timeline.loader_label(class.loader), bytes: class.bytes };
        slice(&class.name, step.kind, step.moment.thread.unwrap_or(JVM), from, end - from, args)
    });

    let slowest = summary.slowest(top).into_iter().map(|stretch| {
        let (after, before) = (stretch.after, stretch.before);
        let args = Args::Stretch { after: json::step(after), before: json::step(before) };
        let name = format!("after {}", after.class.name);
        slice(&name, "stretch", stretch_track, after.moment.at, stretch.length(), args)
    });

    let marks = [
        (report.start_name(), timeline.started, report.initial_counters.as_ref()),
        ("report", timeline.elapsed, report.counters.as_ref()),
    ];
    let marks = marks.map(|(name, at, reading)| {
        event("i", name, "vm", JVM, at, Args::Mark(json::counters(reading)))
    });

    let missing_counters = json::missing(report.counters.as_ref());
    let trace = Trace {
        trace_events: tracks.chain(untimed).chain(steps).chain(slowest).chain(marks).collect(),
        display_time_unit: "ms",
        other_data: OtherData { left_out: timeline.left_out, covers, missing_counters },
    };
    serde_json::to_writer(&mut *out, &trace)?;
    writeln!(out)
}

fn event<'a>(
    ph: &'static str,
    name: &str,
    cat: &'static str,
    tid: usize,
    at: Duration,
    args: Args<'a>,
) -> TraceEvent<'a> {
    let (name, pid) = (name.to_owned(), std::process::id());
    TraceEvent { ph, name, cat, pid, tid, ts: at.as_micros(), dur: None, args }
}

/// Both ends are whole microseconds, so that rounding cannot make neighbours overlap.
fn slice<'a>(
    name: &str,
    category: &'static str,
    track: usize,
    from: Duration,
    length: Duration,
    args: Args<'a>,
) -> TraceEvent<'a> {
    let dur = Some((from + length).as_micros() - from.as_micros());
    TraceEvent { dur, ..event("X", name, category, track, from, args) }
}
