//! `cargo bench -- upkeep`: what tracer costs a program as classes and runs come and go, and how much
//! stack it takes. Each figure is from one JVM.

use std::path::Path;

use anyhow::{Result, ensure};
use bench_harness::{Tools, agent_path, markdown, run, run_parts};

const BY_NAME: &str = "method=Upkeep$Task*::run";

/// A row: its label, and the numbers that a method of `Upkeep.java` prints.
fn row(tools: &Tools, label: &str, flags: &[String], arguments: &[&str]) -> Result<Vec<String>> {
    let mut java = tools.jdk("java");
    java.current_dir(tools.folder()).args(["-cp", ".", "-XX:+UseSerialGC", "-Xmx256m", "-Xmn8m"]);
    let output = run(java.args(flags).arg("Upkeep").args(arguments))?;
    ensure!(!output.contains("tracer:"), "{output}");
    let numbers = output.lines().filter(|line| line.parse::<u64>().is_ok());
    Ok([label].into_iter().chain(numbers).map(str::to_owned).collect())
}

/// The JVM's argument for tracer, or none without options.
fn tracing(tracer: &Path, options: &str) -> Vec<String> {
    Vec::from_iter(
        (!options.is_empty()).then(|| agent_path(tracer, &format!("{options},file=t.txt"))),
    )
}

fn define(tools: &Tools, tracer: &Path) -> Result<String> {
    let cases = [
        ("No agent", "", "52"),
        ("Class file version 52, by name", BY_NAME, "52"),
        ("Version 49, by name", BY_NAME, "49"),
        ("Version 52, by `Runnable+`", "method=java.lang.Runnable+::run", "52"),
    ];
    let rows = cases.map(|(label, options, version)| {
        row(tools, label, &tracing(tracer, options), &["define", version])
    });
    let rows = rows.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(markdown(&["Defining classes", "10,000, ms", "40,000, ms"], &rows))
}

fn drop(tools: &Tools, tracer: &Path) -> Result<String> {
    let one = |label, options| row(tools, label, &tracing(tracer, options), &["drop"]);
    let rows = [one("No agent", "")?, one("tracer", "method=Upkeep$Task*::*")?];
    Ok(markdown(&["Dropping classes", "After 24,000, MiB", "After 120,000, MiB"], &rows))
}

fn cycle(tools: &Tools, tracer: &Path) -> Result<String> {
    let flags = ["-Djdk.attach.allowAttachSelf=true".to_owned()];
    let row =
        row(tools, "1,002 methods in 334 classes", &flags, &["cycle", &tracer.to_string_lossy()])?;
    Ok(markdown(&["A start and a stop", "10th, ms", "MiB", "500th, ms", "MiB"], &[row]))
}

fn recurse(tools: &Tools, tracer: &Path) -> Result<String> {
    let one = |(label, mode): (&str, Option<&str>)| {
        let options = mode.map_or(String::new(), |mode| format!("method=Upkeep::dive{mode}"));
        let under = |tier: &str| {
            let flags = [tracing(tracer, &options), vec![tier.to_owned()]].concat();
            row(tools, label, &flags, &["recurse"])
        };
        Ok([under("-Xint")?, under("-Xmixed")?.split_off(1)].concat())
    };
    let modes = [
        ("No agent", None),
        ("`count`", Some(",count")),
        ("Timed", Some("")),
        ("`slower`", Some(",slower=100s")),
    ];
    let rows = modes.map(one).into_iter().collect::<Result<Vec<_>>>()?;
    Ok(markdown(&["Frames that fit", "Interpreted", "By default"], &rows))
}

fn main() -> Result<()> {
    run_parts(
        &[
            ("upkeep_define", define),
            ("upkeep_drop", drop),
            ("upkeep_cycle", cycle),
            ("upkeep_recurse", recurse),
        ],
        "tracer",
        "Upkeep",
    )
}
