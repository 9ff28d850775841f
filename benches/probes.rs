//! `cargo bench -- probes`: what a probe adds to a call, beside C and the flight recorder, and what
//! counting every method adds to H2.
//!
//! A figure here is a difference or a ratio of sides that take turns in one JVM.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bench_harness::{
    Estimate, Tools, against, agent_path, build_agent, h2_jar, markdown, root, run, run_parts,
    three_digits,
};
use serde_json::Value;

const JVMS: usize = 3;
const THREADS: [u64; 2] = [1, 2];

struct Game {
    sides: &'static [&'static str],
    warm_up: u64,
    rounds: u64,
    operations: u64,
}

const CALLS: Game = Game {
    sides: &[
        "plain",
        "c",
        "control",
        "empty",
        "arguments",
        "threshold",
        "acting",
        "state",
        "hit",
        "limited",
        "timed",
        "slower",
        "count",
        "jfr",
    ],
    warm_up: 10,
    rounds: 40,
    operations: 100_000,
};
const H2: Game =
    Game { sides: &["alone", "again", "counted"], warm_up: 12, rounds: 12, operations: 1 };

/// A side's name, what it is, and the peer that it is held against.
const CALL_ROWS: [(&str, &str, Option<&str>); 13] = [
    ("c", "Two empty natives in C", None),
    ("control", "The same (control)", Some("c")),
    ("empty", "Empty `on_enter` and `on_exit`", Some("c")),
    ("arguments", "The same, `with_arguments`", Some("c")),
    ("acting", "The same, `acting`, changing nothing", Some("c")),
    ("state", "Empty `around`", Some("c")),
    ("hit", "Empty `on_hit`, with three variables", None),
    ("limited", "The same, over its limit", None),
    ("jfr", "JFR's `jdk.MethodTiming`", None),
    ("timed", "tracer", Some("jfr")),
    ("slower", "tracer, `slower`, not reached", Some("jfr")),
    ("count", "tracer, `count`", Some("jfr")),
    ("threshold", "`slower_than`, not reached", Some("jfr")),
];

/// The most that a side is meant to add, over what its peer adds.
const TARGETS: [(&str, f64); 3] = [("empty", 1.25), ("timed", 0.9), ("count", 0.1)];

/// By JVM, round and side.
type Times = Vec<Vec<Vec<f64>>>;

impl Game {
    /// `audit` is given all that the JVM printed, and how many operations each side made.
    fn play(
        &self,
        threads: u64,
        java: impl Fn() -> Command,
        audit: impl Fn(&str, u64) -> Result<()>,
    ) -> Result<Times> {
        let numbers = [threads, self.warm_up + self.rounds, self.operations];
        let one_jvm = |_| {
            let arguments = numbers.map(|number| number.to_string());
            let output = run(java().arg("ProbeTurns").args(arguments).args(self.sides))?;
            audit(&output, numbers.iter().product())?;
            let rounds = output.lines().filter_map(|line| line.strip_prefix("round "));
            let times = |line: &str| line.split(' ').map(|time| Ok(time.parse()?)).collect();
            rounds.skip(self.warm_up as usize).map(times).collect()
        };
        (0..JVMS).map(one_jvm).collect()
    }

    /// Takes the median of `figure` within each JVM, and summarises those.
    fn summarise(&self, jvms: &Times, figure: impl Fn(&dyn Fn(&str) -> f64) -> f64) -> Estimate {
        let index =
            |name: &str| self.sides.iter().position(|it| *it == name).expect("it is a side");
        let of_round = |round: &Vec<f64>| figure(&|name| round[index(name)]);
        Estimate::of(jvms.iter().map(|rounds| Estimate::of(rounds.iter().map(of_round)).median))
    }
}

fn java(tools: &Tools) -> Command {
    let mut java = tools.jdk("java");
    java.current_dir(tools.folder()).args(["-cp", ".", "-XX:+UseSerialGC", "-Xms1g", "-Xmx1g"]);
    java
}

/// The calls of each method in one of the tracer's reports.
fn traced(tools: &Tools, file: &str) -> Result<Vec<u64>> {
    let report: Value = serde_json::from_slice(&fs::read(tools.folder().join(file))?)?;
    let methods = report["methods"].as_array().context("the report has no methods")?;
    Ok(methods.iter().filter_map(|method| method["calls"].as_u64()).collect())
}

fn ratio(estimate: Estimate, target: Option<f64>) -> String {
    against(target, estimate.median, estimate.show(three_digits))
}

fn calls(tools: &Tools, tracer: &Path) -> Result<String> {
    if tools.version() < 25 {
        return Ok(
            "Skipped the cost of a call: the flight recorder times methods from JDK 25.\n".into()
        );
    }
    let (natives, probing) = (tools.compile_c("probe", "natives")?, build_agent("probing")?);
    // A library is loaded once, so the other tracers are copies.
    let name = tracer.file_name().context("the tracer has no name")?.to_string_lossy();
    let [counter, slower] =
        ["count", "slower"].map(|it| tools.folder().join(format!("{it}-{name}")));
    fs::copy(tracer, &counter)?;
    fs::copy(tracer, &slower)?;
    let java = || {
        let mut java = java(tools);
        java.args(["-Xbatch", "--enable-native-access=ALL-UNNAMED"]);
        java.arg(format!("-Dnatives={}", natives.display())).arg(agent_path(&probing, ""));
        java.arg(agent_path(tracer, "method=timed::work,file=timed.json"));
        java.arg(agent_path(&counter, "method=count::work,count,file=count.json"));
        java.arg(agent_path(&slower, "method=slower::work,slower=1s,file=slower.json"));
        java.arg("-XX:StartFlightRecording:method-timing=jfr::work,filename=timing.jfr");
        java
    };
    let audit = |output: &str, calls: u64| {
        ensure!(output.contains("probing: 7 sites"), "a probe is missing:\n{output}");
        for file in ["timed.json", "slower.json", "count.json"] {
            ensure!(traced(tools, file)? == [calls], "{file} does not have {calls} calls");
        }
        let print = ["print", "--events", "jdk.MethodTiming", "timing.jfr"];
        let printed = run(tools.jdk("jfr").current_dir(tools.folder()).args(print))?;
        ensure!(
            printed.contains(&format!("invocations = {calls}")),
            "JFR missed calls:\n{printed}"
        );
        Ok(())
    };
    let target = |side| TARGETS.iter().find(|it| it.0 == side).map(|it| it.1);
    let mut rows = Vec::from(CALL_ROWS.map(|(side, label, peer)| {
        let target = target(side).map(|target| format!(", {target}")).unwrap_or_default();
        vec![label.to_owned(), peer.unwrap_or_default().to_uppercase() + &target]
    }));
    for threads in THREADS {
        let jvms = CALLS.play(threads, java, audit)?;
        for (row, (side, _, peer)) in rows.iter_mut().zip(CALL_ROWS) {
            let added = |time: &dyn Fn(&str) -> f64, side| time(side) - time("plain");
            let over = |peer| CALLS.summarise(&jvms, |time| added(time, side) / added(time, peer));
            row.push(three_digits(CALLS.summarise(&jvms, |time| added(time, side)).median));
            row.push(peer.map(|peer| ratio(over(peer), target(side))).unwrap_or_default());
        }
    }
    Ok(markdown(
        &[
            "Added to a call",
            "Peer, target",
            "1 thread, ns",
            "Over peer",
            "2 threads, ns",
            "Over peer",
        ],
        &rows,
    ))
}

fn h2(tools: &Tools, tracer: &Path) -> Result<String> {
    let Some(jar) = h2_jar()? else { return Ok(String::new()) };
    let java = || {
        let mut java = java(tools);
        java.arg(format!("-Dh2={}", jar.display()));
        java.arg(format!("-Dscript={}", root().join("benches/java/orders.sql").display()));
        java.arg(agent_path(tracer, "method=org.h2.*::*,count,file=h2.json"));
        java
    };
    let jvms = H2.play(1, java, |_, scripts| {
        let calls: u64 = traced(tools, "h2.json")?.iter().sum();
        ensure!(calls / scripts > 1_000_000, "only {calls} calls were counted");
        Ok(())
    })?;
    let (counts, scripts) = (traced(tools, "h2.json")?, H2.warm_up + H2.rounds);
    let over_alone = |side| H2.summarise(&jvms, |time| time(side) / time("alone"));
    let row = vec![
        counts.len().to_string(),
        three_digits((counts.iter().sum::<u64>() / scripts) as f64 / 1e6),
        three_digits(H2.summarise(&jvms, |time| time("alone") / 1e6).median),
        ratio(over_alone("counted"), Some(1.3)),
        ratio(over_alone("again"), None),
    ];
    let header = [
        "Methods counted",
        "Million calls",
        "H2 alone, ms",
        "Counted / alone; target 1.3",
        "Alone / alone",
    ];
    Ok(markdown(&header, &[row]))
}

fn main() -> Result<()> {
    run_parts(&[("probes_calls", calls), ("probes_h2", h2)], "tracer", "ProbeTurns")
}
