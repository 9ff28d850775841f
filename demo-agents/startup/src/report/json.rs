//! The report for programs: one object, on one line.

use std::io::{Result, Write};
use std::time::Duration;

use serde_json::{Value, json};

use super::Report;
use super::summary::{Step, Summary, Total};
use crate::counters::Reading;
use crate::timeline::{ClassRecord, Timeline};

pub(super) fn write(report: &Report<'_>, top: usize, out: &mut dyn Write) -> Result<()> {
    let timeline = &report.timeline;
    let summary = Summary::of(timeline);
    let classes = timeline.classes.values().map(|record| class(timeline, record));
    let loaders = summary.by(|class| class.loader).into_iter().map(|(number, sum)| {
        let loader = timeline.loaders.get(&number);
        let mut row = total(&sum);
        row["id"] = json!(number);
        row["label"] = json!(timeline.loader_label(number));
        row["class"] = json!(loader.map(|loader| &loader.class));
        row["name"] = json!(loader.map(|loader| &loader.name));
        row
    });
    let packages = summary.by(ClassRecord::package).into_iter().map(|(name, sum)| {
        let mut row = total(&sum);
        row["name"] = json!(name);
        row
    });
    let slowest = summary.slowest(top).into_iter().map(|stretch| {
        json!({
            "start_ns": nanos(stretch.after.moment.at),
            "duration_ns": nanos(stretch.length()),
            "after": step(stretch.after),
            "before": step(stretch.before),
        })
    });

    write!(out, "{{")?;
    array("classes", classes, out)?;
    array("loaders", loaders, out)?;
    array("packages", packages, out)?;
    array("slowest", slowest, out)?;
    write!(out, r#""counters":{},"#, counters(report.counters.as_ref()))?;
    write!(out, r#""initial_counters":{},"#, counters(report.initial_counters))?;
    write!(out, r#""missing_counters":{},"#, missing(report.counters.as_ref()))?;
    write!(out, r#""groups":{},"attached":{},"#, json!(report.groups.names()), report.attached)?;
    let (started, elapsed) = (nanos(timeline.started), nanos(timeline.elapsed));
    writeln!(
        out,
        r#""start_ns":{started},"elapsed_ns":{elapsed},"left_out":{}}}"#,
        timeline.left_out
    )
}

/// Writes `"key":[…],` an item at a time: a tree of them all would take far more memory.
pub(super) fn array(
    key: &str,
    items: impl Iterator<Item = Value>,
    out: &mut dyn Write,
) -> Result<()> {
    write!(out, r#""{key}":["#)?;
    for (index, item) in items.enumerate() {
        write!(out, "{}{item}", if index == 0 { "" } else { "," })?;
    }
    write!(out, "],")
}

fn class(timeline: &Timeline, class: &ClassRecord) -> Value {
    json!({
        "name": class.name,
        "origin": class.origin(),
        "loader": timeline.loader_label(class.loader),
        "loader_id": class.loader,
        "thread": class.load.and_then(|load| timeline.thread_name(load)),
        "load_ns": class.load.map(|load| nanos(load.at)),
        "prepare_thread": class.prepare.and_then(|prepare| timeline.thread_name(prepare)),
        "prepare_ns": class.prepare.map(|prepare| nanos(prepare.at)),
        "bytes": class.bytes,
    })
}

fn total(total: &Total) -> Value {
    json!({ "classes": total.classes, "lead_up_ns": nanos(total.lead_up), "bytes": total.bytes })
}

pub(super) fn step(step: Step<'_>) -> Value {
    json!({ "event": step.kind, "class": step.class.name })
}

pub(super) fn counters(reading: Option<&Reading>) -> Value {
    let counters = reading.iter().flat_map(|reading| &reading.counters);
    counters.map(|counter| (counter.name(), counter.as_i64())).collect()
}

pub(super) fn missing(reading: Option<&Reading>) -> Value {
    let groups = reading.iter().flat_map(|reading| &reading.missing);
    groups.flat_map(|(names, why)| names.iter().map(move |&name| (name, why.as_str()))).collect()
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}
