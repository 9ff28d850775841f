//! The report for programs: one object, on one line.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use jvmti::control::Coverage;
use serde::Serialize;

use super::Report;
use super::summary::{self, Summary};
use crate::counters::Reading;
use crate::timeline::{ClassRecord, Timeline};

pub(super) type Counters<'a> = BTreeMap<&'a str, Option<i64>>;
pub(super) type Missing<'a> = BTreeMap<&'a str, &'a str>;

#[derive(Serialize)]
struct Document<'a> {
    classes: Vec<Class<'a>>,
    loaders: Vec<Loader<'a>>,
    packages: Vec<Package<'a>>,
    slowest: Vec<Stretch<'a>>,
    counters: Counters<'a>,
    initial_counters: Counters<'a>,
    missing_counters: Missing<'a>,
    groups: Vec<&'static str>,
    attached: bool,
    start_ns: u128,
    elapsed_ns: u128,
    left_out: usize,
    covers: Coverage,
}

#[derive(Serialize)]
struct Class<'a> {
    name: &'a str,
    origin: &'static str,
    loader: String,
    loader_id: usize,
    thread: Option<&'a str>,
    load_ns: Option<u128>,
    prepare_thread: Option<&'a str>,
    prepare_ns: Option<u128>,
    bytes: Option<usize>,
}

#[derive(Serialize)]
struct Loader<'a> {
    id: usize,
    label: String,
    class: Option<&'a str>,
    name: Option<&'a str>,
    #[serde(flatten)]
    total: Total,
}

#[derive(Serialize)]
struct Package<'a> {
    name: &'a str,
    #[serde(flatten)]
    total: Total,
}

#[derive(Serialize)]
struct Total {
    classes: usize,
    lead_up_ns: u128,
    bytes: Option<usize>,
}

#[derive(Serialize)]
struct Stretch<'a> {
    start_ns: u128,
    duration_ns: u128,
    after: Step<'a>,
    before: Step<'a>,
}

#[derive(Serialize)]
pub(super) struct Step<'a> {
    event: &'static str,
    class: &'a str,
}

pub(super) fn write(report: &Report, covers: Coverage, out: &mut dyn Write) -> Result<()> {
    let (timeline, top) = (&report.timeline, report.top);
    let summary = Summary::of(timeline);
    let loaders = summary.by(|class| class.loader).into_iter().map(|(id, sum)| {
        let loader = timeline.loaders.get(&id);
        let (class, name) = (loader.map(|it| &*it.class), loader.and_then(|it| it.name.as_deref()));
        Loader { id, label: timeline.loader_label(id), class, name, total: total(&sum) }
    });
    let packages = summary.by(ClassRecord::package).into_iter();
    let slowest = summary.slowest(top).into_iter().map(|stretch| Stretch {
        start_ns: stretch.after.moment.at.as_nanos(),
        duration_ns: stretch.length().as_nanos(),
        after: step(stretch.after),
        before: step(stretch.before),
    });
    let document = Document {
        classes: timeline.classes.values().map(|record| class(timeline, record)).collect(),
        loaders: loaders.collect(),
        packages: packages.map(|(name, sum)| Package { name, total: total(&sum) }).collect(),
        slowest: slowest.collect(),
        counters: counters(report.counters.as_ref()),
        initial_counters: counters(report.initial_counters.as_ref()),
        missing_counters: missing(report.counters.as_ref()),
        groups: report.groups.names(),
        attached: report.attached,
        start_ns: timeline.started.as_nanos(),
        elapsed_ns: timeline.elapsed.as_nanos(),
        left_out: timeline.left_out,
        covers,
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

fn class<'a>(timeline: &'a Timeline, class: &'a ClassRecord) -> Class<'a> {
    Class {
        name: &class.name,
        origin: class.origin(),
        loader: timeline.loader_label(class.loader),
        loader_id: class.loader,
        thread: class.load.and_then(|load| timeline.thread_name(load)),
        load_ns: class.load.map(|load| load.at.as_nanos()),
        prepare_thread: class.prepare.and_then(|prepare| timeline.thread_name(prepare)),
        prepare_ns: class.prepare.map(|prepare| prepare.at.as_nanos()),
        bytes: class.bytes,
    }
}

fn total(total: &summary::Total) -> Total {
    Total { classes: total.classes, lead_up_ns: total.lead_up.as_nanos(), bytes: total.bytes }
}

pub(super) fn step(step: summary::Step<'_>) -> Step<'_> {
    Step { event: step.kind, class: &step.class.name }
}

pub(super) fn counters(reading: Option<&Reading>) -> Counters<'_> {
    let counters = reading.into_iter().flat_map(|reading| &reading.counters);
    counters.map(|counter| (counter.name(), counter.as_i64())).collect()
}

pub(super) fn missing(reading: Option<&Reading>) -> Missing<'_> {
    let groups = reading.into_iter().flat_map(|reading| &reading.missing);
    groups.flat_map(|(names, why)| names.iter().map(move |&name| (name, why.as_str()))).collect()
}
