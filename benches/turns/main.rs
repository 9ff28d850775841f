//! `cargo bench`: the cost of callbacks and of calls, beside C and other Rust crates.
//!
//! Criterion times one side after another, and a machine drifts too much between them to show a
//! difference of 2%. So each criterion benchmark starts a JVM in which all the sides take turns.
//! Criterion gets the times of its own side, and the table at the end pairs the turns of each round.

mod arena;
mod cases;
mod sides;

use std::cell::LazyCell;
use std::time::Duration;

use anyhow::Result;
use bench_harness::{Estimate, against, markdown, three_digits};
use criterion::{Criterion, SamplingMode, Throughput};

use arena::{Arena, Round};
use cases::{CALLBACKS, CALLS, Case};
use sides::{Agents, Side};

/// How many sides of a case get a criterion benchmark, and so how many JVMs stand behind a row.
const JVMS: usize = 3;

fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("\nerror: {error:#}");
        std::process::exit(1)
    })
}

/// The time of `turns` turns of one side, for which all the sides play as many rounds.
fn time(arena: &mut Arena, side: Side, case: &Case, turns: u64) -> Result<Duration> {
    let mut nanos = 0.0;
    for _ in 0..turns {
        nanos += arena.play()?[side as usize].expect("the side plays") * case.batch as f64;
    }
    Ok(Duration::from_secs_f64(nanos / 1e9))
}

/// Takes the median of `figure` within each JVM, and summarises those.
fn summarise(jvms: &[Vec<Round>], figure: impl Fn(&Round) -> Option<f64>) -> Option<Estimate> {
    let median = |rounds: &Vec<Round>| {
        Some(Estimate::of(rounds.iter().map(&figure).collect::<Option<Vec<_>>>()?).median)
    };
    jvms.iter().map(median).collect::<Option<Vec<_>>>().map(Estimate::of)
}

fn row(case: &Case, jvms: &[Vec<Round>]) -> Vec<String> {
    let time = |side: Side| {
        summarise(jvms, |round| round[side as usize]).map(|time| three_digits(time.median))
    };
    let ratio = |side: Side, target| {
        let ratio = summarise(jvms, |round| Some(round[side as usize]? / round[Side::C as usize]?));
        ratio.map(|ratio| against(target, ratio.median, ratio.show(three_digits)))
    };
    let cells = [
        Some(format!("`{}`", case.name)),
        time(Side::C),
        time(Side::Ours),
        ratio(Side::Ours, case.target),
        case.target.map(|target| target.to_string()),
        ratio(Side::Peer, None),
        ratio(Side::Control, None),
    ];
    cells.map(Option::unwrap_or_default).into()
}

/// Runs the cases that criterion's filter lets through, and gives their table.
fn table(
    criterion: &mut Criterion,
    agents: &LazyCell<Agents>,
    cases: &'static [Case],
) -> Option<String> {
    let mut rows = Vec::new();
    for case in cases {
        let mut group = criterion.benchmark_group(case.name);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(case.batch));
        let mut jvms = Vec::new();
        for side in Side::all_for(case.task).into_iter().take(JVMS) {
            // Criterion calls this only if its filter lets the benchmark through.
            let mut arena = None;
            group.bench_function(side.name(case.task), |bencher| {
                let arena = arena.get_or_insert_with(|| or_exit(Arena::open(agents, case)));
                bencher.iter_custom(|turns| or_exit(time(arena, side, case, turns)));
            });
            jvms.extend(arena.map(|arena| or_exit(arena.close())));
        }
        group.finish();
        if !jvms.is_empty() {
            rows.push(row(case, &jvms));
        }
    }
    let peer = format!("{} / C", Side::Peer.name(cases[0].task));
    let header = ["Case", "C, ns", "safe-jvmti, ns", "safe-jvmti / C", "Target", &peer, "C / C"];
    (!rows.is_empty()).then(|| markdown(&header, &rows))
}

fn main() {
    let mut criterion = Criterion::default()
        // A JVM is warm by the time that criterion gets it, so this only sizes the samples.
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(1400))
        .sample_size(10)
        .nresamples(10_000)
        .configure_from_args();
    // Listing the benchmarks needs no JDK.
    let agents: LazyCell<Agents> = LazyCell::new(|| or_exit(Agents::new()));
    let tables = [CALLBACKS, CALLS].map(|cases| table(&mut criterion, &agents, cases));
    criterion.final_summary();

    let tables: Vec<String> = tables.into_iter().flatten().collect();
    if !tables.is_empty() {
        println!("\n{}\n\n{}", agents.tools.describe(), tables.join("\n"));
    }
}
