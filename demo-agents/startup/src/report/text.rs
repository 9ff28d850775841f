//! The report for people: the summaries first, and the long list last.

use std::io::{Result, Write};
use std::time::Duration;

use jvmti::hotspot::Counter;
use jvmti::output::{millis, one_line};

use super::Report;
use super::summary::{Summary, Total};
use crate::counters::Reading;
use crate::timeline::{ClassRecord, Timeline};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let (timeline, top) = (&report.timeline, report.top);
    let (started, elapsed) = (millis(timeline.started), millis(timeline.elapsed));
    let start = report.start_name();
    writeln!(
        out,
        "Since the run began: {start} at {started:.3} ms, this report at {elapsed:.3} ms"
    )?;
    if report.groups.classes {
        let summary = Summary::of(timeline);
        tally(timeline, out)?;
        slowest(&summary, top, out)?;
        let loaders = summary.by(|class| class.loader);
        totals("loader", &loaders, |&number| timeline.loader_label(number), top, out)?;
        let label = |package: &&str| if package.is_empty() { "(unnamed)" } else { package }.into();
        totals("package", &summary.by(ClassRecord::package), label, top, out)?;
    }
    if let Some(reading) = &report.counters {
        counters(report, reading, out)?;
    }
    if report.groups.classes {
        classes(report, out)?;
    }
    Ok(())
}

fn classes(report: &Report, out: &mut dyn Write) -> Result<()> {
    let timeline = &report.timeline;
    let row = |load: &str, prepare: &str, bytes: &str, names: &str| {
        let bytes = if report.groups.sizes { format!(" {bytes:>7}") } else { String::new() };
        format!("{load:>11} {prepare:>11}{bytes}  {names}")
    };
    writeln!(out, "\n{}", row("load ms", "prepare ms", "bytes", "class (loader, thread)"))?;
    let mut classes: Vec<_> = timeline.classes.values().collect();
    classes.sort_by_key(|class| (!class.older, class.load.map_or(Duration::MAX, |load| load.at)));
    for class in classes {
        let [load, prepare] =
            [class.load, class.prepare].map(|step| step.map(|it| format!("{:.3}", millis(it.at))));
        let (load, prepare) = (load.unwrap_or(class.origin().to_owned()), or_dash(prepare));
        let thread = class.load.and_then(|load| timeline.thread_name(load)).unwrap_or("-");
        let names = format!("{} ({}, {thread})", class.name, timeline.loader_label(class.loader));
        let names = one_line(&names).to_string();
        writeln!(out, "{}", row(&load, &prepare, &or_dash(class.bytes), &names))?;
    }
    Ok(())
}

fn counters(report: &Report, reading: &Reading, out: &mut dyn Write) -> Result<()> {
    // The name is a better guide than the unit: HotSpot says that `defineAppClasses` is in ticks.
    let is_time = |counter: &Counter| counter.name().to_lowercase().contains("time");
    let value = |counter: &Counter| match (counter.as_i64(), reading.ticks_per_second) {
        (Some(ticks), Some(rate)) if is_time(counter) => {
            format!("{:.3} ms", ticks as f64 * 1e3 / rate as f64)
        }
        (count, _) => or_dash(count),
    };
    writeln!(out, "\n{:>14} {:>14}  counter", format!("at {}", report.start_name()), "now")?;
    for counter in &reading.counters {
        let initial =
            report.initial_counters.as_ref().and_then(|initial| initial.get(counter.name()));
        let initial = or_dash(initial.map(value));
        writeln!(out, "{initial:>14} {:>14}  {}", value(counter), counter.name())?;
    }
    for (names, why) in &reading.missing {
        writeln!(out, "Missing ({why}):")?;
        names.iter().try_for_each(|name| writeln!(out, "  {name}"))?;
    }
    Ok(())
}

fn totals<K>(
    title: &str,
    totals: &[(K, Total)],
    label: impl Fn(&K) -> String,
    top: usize,
    out: &mut dyn Write,
) -> Result<()> {
    let sized = totals.iter().any(|(_, total)| total.bytes.is_some());
    let bytes = |text: &str| if sized { format!(" {text:>9}") } else { String::new() };
    writeln!(out, "\n{:>11} {:>8}{}  {title}", "lead-up ms", "classes", bytes("bytes"))?;
    for (key, total) in totals.iter().take(top) {
        let (lead_up, bytes) = (millis(total.lead_up), bytes(&or_dash(total.bytes)));
        writeln!(out, "{lead_up:11.3} {:>8}{bytes}  {}", total.classes, one_line(&label(key)))?;
    }
    if totals.len() > top {
        writeln!(out, "{:>11} and {} more", "", totals.len() - top)?;
    }
    Ok(())
}

fn slowest(summary: &Summary<'_>, top: usize, out: &mut dyn Write) -> Result<()> {
    writeln!(
        out,
        "\n{:>11} {:>11}  slowest stretches without a class event",
        "length ms", "from ms"
    )?;
    for stretch in summary.slowest(top) {
        let (length, from) = (millis(stretch.length()), millis(stretch.after.moment.at));
        let [after, before] = [stretch.after, stretch.before]
            .map(|step| format!("{} {}", step.kind, one_line(&step.class.name)));
        writeln!(out, "{length:11.3} {from:11.3}  {after} -> {before}")?;
    }
    Ok(())
}

fn tally(timeline: &Timeline, out: &mut dyn Write) -> Result<()> {
    let [timed, older, unannounced] = ["event", "older", "unannounced"]
        .map(|origin| timeline.classes.values().filter(|class| class.origin() == origin).count());
    let listed = timeline.classes.len();
    writeln!(
        out,
        "{listed} classes: {timed} timed, {older} older than the agent, {unannounced} unannounced"
    )?;
    if timeline.left_out > 0 {
        writeln!(out, "{} more were left out; raise `limit` to list them", timeline.left_out)?;
    }
    Ok(())
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}
