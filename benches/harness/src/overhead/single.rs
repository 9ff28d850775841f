//! Figures that only one agent has.

use std::fs;

use anyhow::{Context, Result, ensure};
use bench_harness::{
    Estimate, Tools, against, agent_path, build_agent, markdown, root, three_digits,
};

use crate::player::Player;

const SAFEPOINTS: &str = "safepoints.txt";
const OLD_LOG: &str = "Skipped: before JDK 17, the log does not give a safepoint's length.";

/// Starts a JVM that logs its safepoints.
fn logging(tools: &Tools, flags: &[&str], kind: &str) -> Result<Player> {
    let mut java = tools.jdk("java");
    java.args(flags).arg(format!("-Xlog:safepoint:file={SAFEPOINTS}::filecount=0"));
    Player::start(tools, &mut java, kind, None)
}

/// The nanoseconds of each safepoint so far whose name has `name` in it.
fn safepoints(player: &Player, name: &str) -> Result<Vec<f64>> {
    let log = player.read(SAFEPOINTS)?;
    let lines =
        log.lines().filter(|line| line.split('"').nth(1).is_some_and(|it| it.contains(name)));
    let lengths = lines.filter_map(|line| line.split_once("At safepoint: ")?.1.split(' ').next());
    Ok(lengths.map(str::parse).collect::<Result<_, _>>()?)
}

/// The weight of the collapsed stacks that have `frame`.
fn weight(profile: &str, frame: &str) -> Result<f64> {
    let lines = profile.lines().filter(|line| line.contains(frame));
    lines.map(|line| Ok(line.rsplit_once(' ').context("no weight")?.1.parse::<f64>()?)).sum()
}

pub(crate) fn pause(tools: &Tools, rounds: usize) -> Result<String> {
    const TURNS: usize = 50;
    if tools.version() < 17 {
        return Ok(OLD_LOG.into());
    }
    tools.compile_java("Work")?;
    let agent = agent_path(&build_agent("ours")?, "gc");
    let mut rows = Vec::new();
    for (label, flags, kind, units, name) in [
        ("G1, young", &["-Xmx64m", "-XX:+UseG1GC", "-Xmn2m"][..], "garbage", 10, "G1Collect"),
        ("ZGC, start of marking", &["-Xmx64m", "-XX:+UseZGC"], "collections", 4, "MarkStart"),
    ] {
        let (mut pooled, mut added) = ([Vec::new(), Vec::new()], Vec::new());
        for _ in 0..rounds {
            let with_agent = [flags, &[&agent]].concat();
            let mut players = [logging(tools, flags, kind)?, logging(tools, &with_agent, kind)?];
            for _ in 0..TURNS {
                let first = fastrand::usize(..2);
                players[first].work(units)?;
                players[1 - first].work(units)?;
            }
            let [_, output] = [players[0].finish()?, players[1].finish()?];
            let pauses = [safepoints(&players[0], name)?, safepoints(&players[1], name)?];
            let total = output.lines().find_map(|line| line.strip_prefix("ours total "));
            let events: usize = total.context("the agent gave no total")?.parse()?;
            let count = pauses[1].len();
            ensure!(count > 0 && events >= 2 * count, "{events} events for {count} pauses");

            let median = |side: usize| Estimate::of(pauses[side].clone()).median;
            added.push((median(1) - median(0)) / 1e3);
            pooled.iter_mut().zip(pauses).for_each(|(all, pauses)| all.extend(pauses));
        }
        let [without, with] = pooled.map(|mut all: Vec<f64>| {
            all.sort_by(f64::total_cmp);
            [50, 99].map(|rank| three_digits(all[all.len() * rank / 100] / 1e3)).join(", ")
        });
        let added = Estimate::of_symmetric(added);
        let added = against(Some(50.0), added.median, added.show(|it| format!("{it:+.1}")));
        rows.push(vec![label.to_owned(), without, with, added]);
    }
    let header =
        ["A pause, µs", "No agent: median, p99", "With handlers", "Added to the median; target 50"];
    Ok(markdown(&header, &rows))
}

pub(crate) fn heapmap(tools: &Tools, rounds: usize) -> Result<String> {
    if tools.version() < 17 {
        return Ok(OLD_LOG.into());
    }
    tools.compile_java("Work")?;
    let library = build_agent("heapmap")?;
    let reports = [
        ("Histogram", "", "1250000"),
        ("`find` of one object", "find=Work$Needle,", "Work$Needle: 1 reachable"),
        ("`find=byte[]`, a quarter of all", "find=byte[],", "byte[]: 12"),
        ("The same, with `group`", "find=byte[],group,", "Work$Value.bytes"),
    ];
    let mut found = reports.map(|_| (Vec::new(), Vec::new(), ""));
    for _ in 0..rounds {
        for ((_, options, proof), (seconds, memory, answer)) in reports.iter().zip(&mut found) {
            // A heap that is touched at launch keeps the JVM's own resident size steady.
            let flags = ["-XX:+UseG1GC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"];
            let mut player = logging(tools, &flags, "heap")?;
            player.ask("collect")?;
            // What the first attach takes is no part of a report.
            player.attach(&library, "status")?;
            let mebibytes = |player: &Player, key| -> Result<f64> {
                let status = fs::read_to_string(player.proc("status"))?;
                let value = status.lines().find_map(|it| it.strip_prefix(key)?.strip_suffix("kB"));
                Ok(value.context("no resident size")?.trim().parse::<f64>()? / 1024.0)
            };
            // Resets the peak of the resident size.
            fs::write(player.proc("clear_refs"), "5")?;
            let (resident, earlier) = (mebibytes(&player, "VmRSS:")?, safepoints(&player, "")?);
            player.attach(&library, &format!("{options}file=heap.txt"))?;
            memory.push(mebibytes(&player, "VmHWM:")? - resident);
            seconds.push(safepoints(&player, "")?[earlier.len()..].iter().sum::<f64>() / 1e9);
            player.finish()?;

            let report = player.read("heap.txt")?;
            ensure!(report.contains(proof), "the report lacks `{proof}`:\n{report}");
            *answer = if report.contains("partial answer") { "Partial" } else { "Complete" };
        }
    }
    let row = |((label, ..), (seconds, memory, answer)): ((&str, _, _), (Vec<_>, Vec<_>, &str))| {
        let memory = format!("{:.0}", Estimate::of(memory).median);
        vec![label.into(), Estimate::of(seconds).show(three_digits), memory, answer.into()]
    };
    let rows = Vec::from_iter(reports.into_iter().zip(found).map(row));
    Ok(markdown(&["Report", "The JVM is stopped, s", "Peak extra memory, MiB", "Answer"], &rows))
}

/// A round adds five seconds to the one profile.
pub(crate) fn shares(tools: &Tools, rounds: usize) -> Result<String> {
    let mut java = tools.jdk("java");
    java.arg(agent_path(&build_agent("profiler")?, "event=cpu,file=cpu.txt"));
    java.arg(root().join("demo-agents/profiler/tests/java/Shares.java"));
    let mut player = Player::spawn(java.arg((rounds * 5000).to_string()))?;
    player.finish()?;
    let profile = player.read("cpu.txt")?;
    let all = weight(&profile, "Shares.spend")?;
    ensure!(all > 0.0, "the profile missed the program:\n{profile}");

    let mut row = vec!["In the profile; target within 6".to_owned()];
    for (method, truth) in [("Shares.sixty", 60.0), ("Shares.thirty", 30.0), ("Shares.ten", 10.0)] {
        let share = weight(&profile, method)? * 100.0 / all;
        row.push(against(Some(6.0), (share - truth).abs(), format!("{share:.0}")));
    }
    Ok(markdown(&["True share, %", "60", "30", "10"], &[row]))
}

/// A round adds ten seconds to each profile.
pub(crate) fn wall(tools: &Tools, rounds: usize) -> Result<String> {
    tools.compile_java("Work")?;
    let library = build_agent("profiler")?;
    let mut rows = Vec::new();
    for (label, kind, threads) in
        [("1,000 that are idle", "idle", 1000.0), ("200 that wake every 50 ms", "waking", 200.0)]
    {
        let mut java = tools.jdk("java");
        java.arg(agent_path(&library, "event=wall,file=wall.txt"));
        let mut player = Player::start(tools, &mut java, kind, None)?;
        player.attach(&library, "reset")?;
        let before = player.threads()?;
        let elapsed = player.work(10 * rounds as u64)?;
        let used = player.threads()?.since(&before, |name| name == "sampler");
        player.attach(&library, "stop")?;
        player.finish()?;

        let profile = player.read("wall.txt")?;
        let each = weight(&profile, "Work.park")? / threads / weight(&profile, "Work.main")?;
        ensure!(used > 0.0 && each.is_normal(), "the profile missed the program:\n{profile}");
        rows.push(vec![
            label.into(),
            format!("{:.1}", used * 100.0 / elapsed),
            format!("{each:.3}"),
        ]);
    }
    let header = [
        "Threads, each 100 frames deep",
        "The sampler's thread, % of a core",
        "A thread's weight over the busy one's",
    ];
    Ok(markdown(&header, &rows))
}
