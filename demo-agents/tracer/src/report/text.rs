//! The findings as text.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use jvmti::java::method_type_names;
use jvmti::output::one_line;

use crate::Settings;
use crate::findings::{Findings, Key};
use crate::lines::Log;
use crate::record::{Ending, Invocation, Record};
use crate::values::quoted;

/// A wide pattern selects thousands of abstract methods.
const MOST_SKIPPED_SHOWN: usize = 10;

pub(super) fn write(
    out: &mut dyn Write,
    settings: &Settings,
    findings: &Findings,
) -> io::Result<()> {
    let mut called = findings.ranked();
    called.retain(|(_, totals)| totals.calls > 0);
    if settings.method.is_empty() {
        writeln!(out, "Lines traced: {}", findings.lines.len())?;
    } else {
        writeln!(out, "Methods traced: {}, called: {}", findings.methods.len(), called.len())?;
    }
    for warning in super::warnings(findings) {
        writeln!(out, "{warning}")?;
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
        running(out, limit, findings)?;
        slowest(out, limit, findings)?;
    }
    findings.lines.iter().try_for_each(|log| line(out, log))?;
    skipped(out, findings)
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

fn running(out: &mut dyn Write, limit: Duration, findings: &Findings) -> io::Result<()> {
    let Some(running) = &findings.running else { return Ok(()) };
    write!(out, "\nCalls still running after {limit:?}: {}", running.kept.len())?;
    if let more @ 1.. = running.more_threads {
        write!(out, ", and threads that were left out: {more}")?;
    }
    writeln!(out)?;
    running.kept.iter().try_for_each(|it| record(out, it))
}

fn slowest(out: &mut dyn Write, limit: Duration, findings: &Findings) -> io::Result<()> {
    let slow = &findings.slow;
    let (kept, dropped) = (slow.kept.len(), slow.dropped);
    write!(
        out,
        "\nCalls slower than {limit:?}, slowest first: {kept} recorded, {dropped} left out"
    )?;
    if dropped > 0 {
        write!(out, ", of which the longest took {}", time(slow.longest_dropped))?;
    }
    writeln!(out)?;
    slow.kept.iter().try_for_each(|it| record(out, it))
}

fn record(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let Record { call, wrappers, stack, .. } = record;
    let so_far = if call.ending.is_none() { " so far" } else { "" };
    let thread = thread(&record.thread, record.thread_id);
    write!(out, "\n{}{so_far} on {thread}: ", time(call.elapsed_ns))?;
    invocation(out, call, "  ")?;
    for wrapper in wrappers {
        write!(out, "  inside {}: ", time(wrapper.elapsed_ns))?;
        invocation(out, wrapper, "    ")?;
    }
    stack.iter().try_for_each(|frame| writeln!(out, "    at {}", one_line(frame)))?;
    if record.stack_truncated { writeln!(out, "    …") } else { Ok(()) }
}

/// A virtual thread often has no name.
fn thread(name: &str, id: u64) -> String {
    if name.is_empty() { format!("#{id}") } else { quoted(name, '"') }
}

fn invocation(out: &mut dyn Write, call: &Invocation, indent: &str) -> io::Result<()> {
    let arguments = match &call.arguments {
        Some(all) => Vec::from_iter(all.iter().map(ToString::to_string)).join(", "),
        None => "values not kept, as it is called so often".to_owned(),
    };
    writeln!(out, "{}::{}({arguments})", one_line(&call.class), one_line(&call.name))?;
    call.shown.iter().try_for_each(|(path, value)| writeln!(out, "{indent}{path} = {value}"))?;
    match &call.ending {
        Some(Ending::Returned(value)) => writeln!(out, "{indent}returned {value}"),
        Some(Ending::Threw(exception)) => writeln!(out, "{indent}threw {exception}"),
        None => Ok(()),
    }
}

fn line(out: &mut dyn Write, log: &Log) -> io::Result<()> {
    let Log { passes, dropped, hits, .. } = log;
    let (line, logged) = (one_line(&log.line), hits.len());
    writeln!(out, "\nPasses of {line}: {passes}, {logged} logged, {dropped} left out")?;
    if let Some(why) = log.only_arguments {
        writeln!(out, "There are only arguments, because {why}")?;
    }
    for pass in hits {
        let (seconds, millis) = (pass.time_ms / 1000, pass.time_ms % 1000);
        let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
        let thread = thread(&pass.thread, pass.thread_id);
        write!(out, "\n{hour:02}:{minute:02}:{second:02}.{millis:03}Z on {thread}: ")?;
        writeln!(out, "{}::{}, line {}", one_line(&pass.class), one_line(&pass.name), pass.line)?;
        for (name, value) in pass.locals.iter().map(|it| (&it.0, &it.1)).chain(&pass.shown) {
            writeln!(out, "  {} = {value}", one_line(name))?;
        }
    }
    Ok(())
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
