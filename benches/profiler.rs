//! `cargo bench -- profiler_`: the CPU time that `event=cpu` adds, and what `event=wall` costs.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bench_harness::{Estimate, Tools, agent_path, h2_properties, markdown, root, run, run_parts};

const WARM_UP: usize = 10;
const ROUNDS: usize = 40;
const LAUNCHES: usize = 20;
const IDLE_SECONDS: u32 = 10;

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// The numbers on each line that begins with `word`.
fn said(output: &str, word: &str) -> Result<Vec<Vec<f64>>> {
    let lines = output.lines().filter_map(|line| line.strip_prefix(word)?.strip_prefix(' '));
    lines.map(|line| line.split(' ').map(|it| Ok(it.parse()?)).collect()).collect()
}

fn turns(
    tools: &Tools,
    profiler: &Path,
    options: &str,
    flags: &[&str],
    work: [&str; 2],
) -> Result<String> {
    let mut java = tools.jdk("java");
    java.current_dir(tools.folder())
        .args(["-cp", "."])
        .args(flags)
        .args(h2_properties()?.iter().flatten());
    java.arg(format!("-Dsources={}", root().join("jvmti/tests/jvm/java/probes").display()));
    run(java.arg(agent_path(profiler, options)).arg("ProfilerTurns").arg(profiler).args(work))
}

fn cpu(tools: &Tools, profiler: &Path) -> Result<String> {
    let (mut rows, has_h2) = (Vec::new(), h2_properties()?.is_some());
    let works = [("steady", "ProfilerTurns.steady"), ("javac", "JavaCompiler"), ("h2", "org.h2.")];
    let flags = [
        "-XX:+UseSerialGC",
        "-Xms1g",
        "-Xmx1g",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
    ];
    for (work, sign) in works.into_iter().filter(|(work, _)| *work != "h2" || has_h2) {
        let count = (WARM_UP + ROUNDS).to_string();
        let output = turns(tools, profiler, "event=cpu,file=cpu.txt", &flags, [work, &count])?;
        ensure!(fs::read_to_string(tools.folder().join("cpu.txt"))?.contains(sign), "no samples");

        let (rounds, long) =
            (said(&output, "round")?, said(&output, "long")?.pop().context("no long turn")?);
        let over_rounds = |share: fn(&Vec<f64>) -> f64| {
            Estimate::of(rounds.iter().skip(WARM_UP).map(share)).show(percent)
        };
        rows.push(vec![
            work.to_owned(),
            format!("{} / {}", percent(long[1] / long[2]), percent(long[1] / long[0])),
            over_rounds(|time| time[2] / time[3]),
            over_rounds(|time| time[2] / time[1]),
            over_rounds(|time| (time[1] + time[2]) / time[0] - 1.0),
        ]);
    }
    let titles = [
        "event=cpu",
        "The sampler's thread in 20 s, of the process / of the working thread",
        "In a short turn, of the process",
        "Of the working thread",
        "That with the handler",
    ];
    Ok(markdown(&titles, &rows))
}

fn first_second(tools: &Tools, profiler: &Path) -> Result<String> {
    let share = |_| -> Result<f64> {
        let output = turns(tools, profiler, "event=cpu,file=cpu.txt", &[], ["first", "0"])?;
        let times = said(&output, "first")?.pop().context("no times")?;
        Ok(times[0] / times[1])
    };
    let shares = (0..LAUNCHES).map(share).collect::<Result<Vec<_>>>()?;
    let row = vec![Estimate::of(shares.into_iter()).show(percent)];
    Ok(markdown(&["The sampler's thread in the first second of javac, of the process"], &[row]))
}

fn wall(tools: &Tools, profiler: &Path) -> Result<String> {
    if tools.version() < 17 {
        return Ok(
            "Skipped event=wall: this JDK's log does not give a safepoint's length.\n".into()
        );
    }
    let mut rows = Vec::new();
    for (work, threads) in [("idle", 1000.0), ("pool", 200.0)] {
        let (began, seconds) = (Instant::now(), IDLE_SECONDS.to_string());
        let log = turns(
            tools,
            profiler,
            "event=wall,file=wall.txt",
            &["-Xlog:safepoint"],
            [work, &seconds],
        )?;
        let elapsed = began.elapsed().as_nanos() as f64;

        let lengths =
            log.lines().filter_map(|line| line.split_once("Total: ")?.1.split(' ').next());
        let stopped: f64 = lengths.map(str::parse::<f64>).sum::<Result<_, _>>()?;
        let used = said(&log, "sampler")?.pop().context("no time")?[0];
        let profile = fs::read_to_string(tools.folder().join("wall.txt"))?;
        let weight = |part: &str| -> Result<f64> {
            let lines = profile.lines().filter(|line| line.contains(part));
            lines.map(|line| Ok(line.split_once(' ').context("no weight")?.1.parse::<f64>()?)).sum()
        };
        let per_thread = weight("LockSupport.park")? / threads / weight("ProfilerTurns.idle")?;
        rows.push(vec![
            work.to_owned(),
            percent(stopped.abs() / elapsed),
            percent(used / elapsed),
            format!("{per_thread:.3}"),
        ]);
    }
    let titles = [
        "event=wall",
        "At safepoints",
        "The sampler's thread, of a core",
        "A thread's weight over main's",
    ];
    Ok(markdown(&titles, &rows))
}

fn main() -> Result<()> {
    run_parts(
        &[("profiler_cpu", cpu), ("profiler_first", first_second), ("profiler_wall", wall)],
        "profiler",
        "ProfilerTurns",
    )
}
