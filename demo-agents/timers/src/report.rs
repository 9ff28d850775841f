//! The table of CPU time by thread.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use jvmti::control::{Coverage, Destination};
use jvmti::output::{Format, millis, one_line};
use jvmti::prelude::*;
use jvmti::system::{Timer, TimerInfo, TimerKind};
use serde::Serialize;

/// The rows, and the time that they cover.
#[derive(Clone, Default)]
pub(super) struct Table {
    pub(super) rows: Vec<Row>,
    pub(super) elapsed: Duration,
}

/// A running thread, or the ended threads of one name.
#[derive(Clone)]
pub(super) struct Row {
    pub(super) name: String,
    pub(super) cpu: Duration,
    pub(super) count: u64,
    pub(super) state: State,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Alive,
    Ended,
    /// The ended threads whose names have no row.
    Other,
    /// A running thread that is not Java's, or that the JVM hides.
    Native,
    /// What the process has used beyond all other rows.
    Rest,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Alive => "alive",
            Self::Ended => "ended",
            Self::Other => "other",
            Self::Native => "native",
            Self::Rest => "rest",
        }
    }
}

pub(super) fn write(vm: &Live, to: &Destination<Format>, table: Table) -> Result {
    let report = Report::new(vm, table)?;
    to.file.write_report(|out| match to.format {
        Format::Json => writeln!(out, "{}", serde_json::to_string(&report.json(to.coverage()))?),
        _ => report.write_text(out).and_then(|()| writeln!(out, "{}", to.coverage())),
    })
}

struct Report {
    elapsed: Duration,
    processors: usize,
    total: Duration,
    rows: Vec<Row>,
    timers: [(&'static str, TimerInfo); 3],
}

impl Report {
    fn new(vm: &Live, Table { mut rows, elapsed }: Table) -> Result<Self> {
        rows.sort_by(|a, b| b.cpu.cmp(&a.cpu).then_with(|| a.name.cmp(&b.name)));
        let timers = [
            ("elapsed", vm.timer_info(Timer::Elapsed)?),
            ("current_thread_cpu", vm.timer_info(Timer::CurrentThreadCpu)?),
            ("thread_cpu", vm.timer_info(Timer::ThreadCpu)?),
        ];
        let total = rows.iter().map(|row| row.cpu).sum();
        Ok(Self { elapsed, processors: vm.processors()?, total, rows, timers })
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (elapsed, processors) = (millis(self.elapsed), self.processors);
        writeln!(out, "CPU time by thread: elapsed {elapsed:.3} ms, processors {processors}")?;
        writeln!(out, "      CPU ms   share  threads  state   name")?;
        let mut line = |cpu: Duration, count: u64, state: &str, name: &str| {
            let share = 100.0 * cpu.div_duration_f64(self.total.max(Duration::from_nanos(1)));
            let (cpu, name) = (millis(cpu), one_line(name));
            writeln!(out, "{cpu:12.3} {share:6.1}% {count:8}  {state:6}  {name}")
        };
        for row in &self.rows {
            line(row.cpu, row.count, row.state.name(), &row.name)?;
        }
        line(self.total, self.rows.iter().map(|row| row.count).sum(), "", "total")?;
        writeln!(out, "Timer               kind       skips forward  skips backward  maximum ns")?;
        for (name, info) in &self.timers {
            let [forward, backward] = [info.may_skip_forward, info.may_skip_backward]
                .map(|may| if may { "maybe" } else { "no" });
            let (kind, max) = (kind_name(info.kind), info.max_value.as_nanos());
            writeln!(out, "{name:18}  {kind:9}  {forward:13}  {backward:14}  {max}")?;
        }
        Ok(())
    }

    fn json(&self, covers: Coverage) -> JsonReport<'_> {
        let threads = self.rows.iter().map(|row| JsonRow {
            name: &row.name,
            cpu_ns: row.cpu.as_nanos(),
            count: row.count,
            state: row.state.name(),
        });
        let timers = self.timers.iter().map(|(name, info)| {
            let TimerInfo { may_skip_forward, may_skip_backward, .. } = *info;
            let (kind, max_ns) = (kind_name(info.kind), info.max_value.as_nanos());
            (*name, JsonTimer { kind, may_skip_forward, may_skip_backward, max_ns })
        });
        JsonReport {
            elapsed_ns: self.elapsed.as_nanos(),
            processors: self.processors,
            total_cpu_ns: self.total.as_nanos(),
            threads: threads.collect(),
            timers: timers.collect(),
            covers,
        }
    }
}

#[derive(Serialize)]
struct JsonReport<'a> {
    elapsed_ns: u128,
    processors: usize,
    total_cpu_ns: u128,
    threads: Vec<JsonRow<'a>>,
    timers: BTreeMap<&'static str, JsonTimer>,
    covers: Coverage,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    name: &'a str,
    cpu_ns: u128,
    count: u64,
    state: &'static str,
}

#[derive(Serialize)]
struct JsonTimer {
    kind: &'static str,
    may_skip_forward: bool,
    may_skip_backward: bool,
    max_ns: u128,
}

fn kind_name(kind: TimerKind) -> &'static str {
    match kind {
        TimerKind::UserCpu => "user_cpu",
        TimerKind::TotalCpu => "total_cpu",
        TimerKind::Elapsed => "elapsed",
        _ => "other",
    }
}
