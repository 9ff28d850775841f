//! The findings as JSON.

use std::io::{self, Write};

use jvmti::control::Coverage;
use serde::Serialize;

use crate::Settings;
use crate::findings::Findings;
use crate::lines::Log;
use crate::record::Record;
use crate::values::Unfit;

#[derive(Serialize)]
struct Report<'a> {
    methods: Vec<Method<'a>>,
    skipped: Vec<Skipped<'a>>,
    unmatched: Vec<String>,
    late_classes: u64,
    unfit: &'a [Unfit],
    slow: &'a [Record],
    slow_dropped: u64,
    slow_dropped_longest_ns: u64,
    running: Option<&'a [Record]>,
    running_threads_dropped: usize,
    lines: &'a [Log],
    covers: Coverage,
}

/// What `count` does not measure is null.
#[derive(Serialize)]
struct Method<'a> {
    class: &'a str,
    name: &'a str,
    descriptor: &'a str,
    calls: u64,
    thrown: Option<u64>,
    total_ns: Option<u64>,
    median_ns: Option<u64>,
    p99_ns: Option<u64>,
    longest_ns: Option<u64>,
}

#[derive(Serialize)]
struct Skipped<'a> {
    class: &'a str,
    name: &'a str,
    descriptor: &'a str,
    reason: &'a str,
}

pub(super) fn write(
    out: &mut dyn Write,
    settings: &Settings,
    findings: &Findings,
    covers: Coverage,
) -> io::Result<()> {
    let methods = findings.ranked().into_iter().map(|([class, name, descriptor], it)| {
        let if_timed = |figure| (!settings.count).then_some(figure);
        let [total_ns, median_ns, p99_ns, longest_ns] = it.figures().map(if_timed);
        let (calls, thrown) = (it.calls, if_timed(it.thrown));
        Method { class, name, descriptor, calls, thrown, total_ns, median_ns, p99_ns, longest_ns }
    });
    let skipped = findings.skipped.iter();
    let report = Report {
        methods: methods.collect(),
        skipped: Vec::from_iter(skipped.map(|([class, name, descriptor], reason)| Skipped {
            class,
            name,
            descriptor,
            reason,
        })),
        unmatched: findings.unmatched.iter().map(ToString::to_string).collect(),
        late_classes: findings.late_classes,
        unfit: &findings.unfit,
        slow: &findings.slow.kept,
        slow_dropped: findings.slow.dropped,
        slow_dropped_longest_ns: findings.slow.longest_dropped,
        running: findings.running.as_ref().map(|it| &*it.kept),
        running_threads_dropped: findings.running.as_ref().map_or(0, |it| it.more_threads),
        lines: &findings.lines,
        covers,
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}
