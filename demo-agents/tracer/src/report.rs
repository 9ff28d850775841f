//! The findings as text or JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use jvmti::control::{Coverage, Destination};
use jvmti::java::method_type_names;
use jvmti::output::{Format, one_line};
use jvmti::probe::Methods;
use serde::Serialize;

use crate::Settings;
use crate::run::{Findings, Key};
use crate::slow::{Ending, MOST_CHARACTERS, Record};
use crate::times::Totals;

/// A wide pattern selects thousands of abstract methods.
const MOST_SKIPPED_SHOWN: usize = 10;

pub(crate) const VALUES_HIDDEN: &str = "slow calls show only the types of their values, because \
    standard output is the application's log; give file=PATH, or file=- to have them there";

pub(crate) fn write(
    to: &Destination<Format>,
    settings: &Settings,
    mut findings: Findings,
) -> jvmti::Result {
    if settings.slower.is_some() && !to.may_show_values() {
        findings.slow.kept.iter_mut().for_each(Record::hide_values);
        to.note(VALUES_HIDDEN);
    }
    to.file.write_report(|out| match to.format {
        Format::Json => json(out, settings, &findings, to.coverage()),
        _ => text(out, settings, &findings).and_then(|()| writeln!(out, "\n{}", to.coverage())),
    })
}

pub(crate) fn unmatched(pattern: &Methods) -> String {
    format!("method={pattern} has matched nothing: no loaded class itself declares such a method")
}

/// The costliest first.
fn ranked(findings: &Findings) -> Vec<(&Key, &Totals)> {
    let mut methods = Vec::from_iter(&findings.methods);
    methods.sort_by_key(|(_, totals)| Reverse((totals.times.total(), totals.calls)));
    methods
}

/// `a.B::put(String, int)`.
fn label([class, name, descriptor]: &Key) -> String {
    let (types, _) = method_type_names(descriptor).unwrap_or_default();
    let types = Vec::from_iter(types.iter().map(|it| it.rsplit('.').next().unwrap_or(it)));
    one_line(&format!("{class}::{name}({})", types.join(", "))).to_string()
}

fn time(nanos: u64) -> String {
    match nanos {
        ..1_000 => format!("{nanos} ns"),
        1_000..1_000_000 => format!("{:.1} us", nanos as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1} ms", nanos as f64 / 1e6),
        _ => format!("{:.2} s", nanos as f64 / 1e9),
    }
}

fn text(out: &mut dyn Write, settings: &Settings, findings: &Findings) -> io::Result<()> {
    let mut called = ranked(findings);
    called.retain(|(_, totals)| totals.calls > 0);
    writeln!(out, "Methods traced: {}, called: {}", findings.methods.len(), called.len())?;
    for pattern in &findings.unmatched {
        writeln!(out, "{}", one_line(&unmatched(pattern)))?;
    }
    if let late @ 1.. = findings.late_classes {
        writeln!(
            out,
            "Classes that were probed late, and whose first calls may be missing: {late}"
        )?;
    }
    let heading = ["calls", "thrown", "total", "median", "p99", "longest"].map(str::to_owned);
    let heading = called.first().map(|_| (heading, "method".to_owned()));
    let rows = called.iter().map(|(key, it)| {
        let [total, median, p99, longest] = it.figures().map(time);
        ([it.calls.to_string(), it.thrown.to_string(), total, median, p99, longest], label(key))
    });
    for (index, ([calls, rest @ ..], method)) in heading.into_iter().chain(rows).enumerate() {
        write!(out, "{}{calls:>12}", if index == 0 { "\n" } else { "" })?;
        for cell in rest.iter().filter(|_| !settings.count) {
            write!(out, " {cell:>9}")?;
        }
        writeln!(out, "  {method}")?;
    }
    if let Some(limit) = settings.slower {
        let (kept, dropped) = (&findings.slow.kept, findings.slow.dropped);
        writeln!(
            out,
            "\nCalls slower than {limit:?}: {} recorded, {dropped} left out \
             (strings are cut to {MOST_CHARACTERS} characters)",
            kept.len()
        )?;
        kept.iter().try_for_each(|record| slow_call(out, record))?;
    }
    skipped(out, findings)
}

fn slow_call(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let [class, name, thread] =
        [&record.class, &record.name, &record.thread].map(|it| one_line(it));
    let arguments = Vec::from_iter(record.arguments.iter().map(ToString::to_string)).join(", ");
    writeln!(out, "\n{} on \"{thread}\": {class}::{name}({arguments})", time(record.elapsed_ns))?;
    match &record.ending {
        Ending::Returned(value) => writeln!(out, "  returned {value}")?,
        Ending::Threw(exception) => writeln!(out, "  threw {exception}")?,
    }
    record.stack.iter().try_for_each(|frame| writeln!(out, "    at {}", one_line(frame)))?;
    if record.stack_truncated { writeln!(out, "    …") } else { Ok(()) }
}

fn skipped(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    findings.skipped.iter().for_each(|(key, why)| by_reason.entry(why).or_default().push(key));
    for (reason, keys) in by_reason {
        writeln!(out, "\nSkipped, because {}:", one_line(reason))?;
        keys.iter()
            .take(MOST_SKIPPED_SHOWN)
            .try_for_each(|key| writeln!(out, "  {}", label(key)))?;
        if let Some(more @ 1..) = keys.len().checked_sub(MOST_SKIPPED_SHOWN) {
            writeln!(out, "  and {more} more, which format=json lists")?;
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct Report<'a> {
    methods: Vec<Method<'a>>,
    skipped: Vec<Skipped<'a>>,
    unmatched: Vec<String>,
    late_classes: u64,
    slow: Vec<&'a Record>,
    slow_dropped: u64,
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

fn json(
    out: &mut dyn Write,
    settings: &Settings,
    findings: &Findings,
    covers: Coverage,
) -> io::Result<()> {
    let methods = ranked(findings).into_iter().map(|([class, name, descriptor], it)| {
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
        slow: findings.slow.kept.iter().collect(),
        slow_dropped: findings.slow.dropped,
        covers,
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}
