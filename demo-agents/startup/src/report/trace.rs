//! The report as Chrome's trace events, which Perfetto shows as a timeline.

use std::io::{Result, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::summary::Summary;
use super::{Report, json};

/// The track of what belongs to no known thread. Threads are numbered from 1.
const JVM: usize = 0;

pub(super) fn write(report: &Report<'_>, top: usize, out: &mut dyn Write) -> Result<()> {
    let timeline = &report.timeline;
    let summary = Summary::of(timeline);
    let stretch_track = timeline.threads.keys().next_back().map_or(1, |last| last + 1);

    let threads =
        timeline.threads.iter().map(|(&track, name)| (track, name.as_deref().unwrap_or("?")));
    let tracks = [(JVM, "JVM"), (stretch_track, "Slowest stretches")].into_iter().chain(threads);
    let tracks = tracks.map(|(track, name)| {
        event("M", "thread_name", "__metadata", track, Duration::ZERO, json!({ "name": name }))
    });

    let untimed = timeline.classes.values().filter(|class| class.load.is_none()).map(|class| {
        let at = if class.older { Duration::ZERO } else { timeline.elapsed };
        let args = json!({ "loader": timeline.loader_label(class.loader) });
        event("i", &class.name, class.origin(), JVM, at, args)
    });

    // The JVM tells when a step ends but not when it began, so a slice is the step's lead-up.
    let mut previous = None;
    let steps = summary.steps.iter().map(|step| {
        let (class, end) = (step.class, step.moment.at);
        let from = previous.replace(end).unwrap_or(end);
        let args = json!({ "loader": timeline.loader_label(class.loader), "bytes": class.bytes });
        slice(&class.name, step.kind, step.moment.thread.unwrap_or(JVM), from, end - from, args)
    });

    let slowest = summary.slowest(top).into_iter().map(|stretch| {
        let (after, before) = (stretch.after, stretch.before);
        let args = json!({ "after": json::step(after), "before": json::step(before) });
        let name = format!("after {}", after.class.name);
        slice(&name, "stretch", stretch_track, after.moment.at, stretch.length(), args)
    });

    let marks = [
        (report.start_name(), timeline.started, report.initial_counters),
        ("report", timeline.elapsed, report.counters.as_ref()),
    ];
    let marks =
        marks.map(|(name, at, reading)| event("i", name, "vm", JVM, at, json::counters(reading)));

    write!(out, "{{")?;
    json::array(
        "traceEvents",
        tracks.chain(untimed).chain(steps).chain(slowest).chain(marks),
        out,
    )?;
    let missing = json::missing(report.counters.as_ref());
    let other = json!({ "left_out": timeline.left_out, "missing_counters": missing });
    writeln!(out, r#""displayTimeUnit":"ms","otherData":{other}}}"#)
}

fn event(
    phase: &str,
    name: &str,
    category: &str,
    track: usize,
    at: Duration,
    args: Value,
) -> Value {
    json!({
        "ph": phase,
        "name": name,
        "cat": category,
        "pid": std::process::id(),
        "tid": track,
        "ts": at.as_micros() as u64,
        "args": args,
    })
}

/// Both ends are whole microseconds, so that rounding cannot make neighbours overlap.
fn slice(
    name: &str,
    category: &str,
    track: usize,
    from: Duration,
    length: Duration,
    args: Value,
) -> Value {
    let mut slice = event("X", name, category, track, from, args);
    slice["dur"] = json!(((from + length).as_micros() - from.as_micros()) as u64);
    slice
}
