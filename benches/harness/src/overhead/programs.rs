//! Whole programs under the reference agents.
//!
//! A machine's speed changes from moment to moment, by far more than an agent costs. So the JVMs
//! that are compared share a core, where the kernel gives them turns of a few milliseconds.

use std::path::Path;
use std::{panic, thread};

use anyhow::{Context, Result};
use bench_harness::{Estimate, Tools, against, agent_path, h2_jar, markdown, three_digits};

use crate::agents::{Agent, CPU, SIX, Subject, TRACKING};
use crate::contest::children_cpu_ms;
use crate::player::{Player, pinned};

const H2: Subject = Subject { class: "org.h2.", methods: "java.sql.Statement+::execute*" };
const JAVAC: Subject =
    Subject { class: "com.sun.tools.javac.", methods: "com.sun.tools.javac.main.JavaCompiler::*" };
const VIRTUAL: Subject = Subject { class: "VirtualThreads", methods: "VirtualThreads::run" };

/// The CPU time that each JVM of a pair uses before it is timed. Compiling javac takes half of it.
const WARM_UP_NANOS: f64 = 60e9;
/// What each uses in a turn: enough for many collections, and many wakes of any agent's thread.
const TURN_NANOS: f64 = 0.7e9;

/// The compilers work in bursts that have nothing to do with a turn.
fn is_counted(thread: &str) -> bool {
    !thread.contains("CompilerThre")
}

/// The change that these logarithms of ratios show.
fn percent(logarithms: impl IntoIterator<Item = f64>, target: Option<f64>) -> String {
    let (estimate, change) = (Estimate::of_symmetric(logarithms), |it: f64| it.exp_m1() * 100.0);
    against(target, change(estimate.median), estimate.show(|it| format!("{:+.1}", change(it))))
}

fn percent_target(target: Option<f64>) -> String {
    target.map(|target| format!("{target}")).unwrap_or_default()
}

/// Two JVMs with the same work and the same agents, on one core.
struct Pair<'a> {
    players: [Player; 2],
    subject: &'a Subject,
    /// The work of a turn.
    units: u64,
}

impl<'a> Pair<'a> {
    fn open(
        tools: &Tools,
        core: usize,
        kind: &str,
        jar: Option<&Path>,
        subject: &'a Subject,
    ) -> Result<Self> {
        let start = || -> Result<Player> {
            let mut java = pinned(tools, core);
            java.args(["-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-Xmn32m"]);
            // Without DebugNonSafepoints, each start of `event=cpu` would have hot code compiled again.
            java.args(["-XX:+AlwaysPreTouch", "-XX:+UnlockDiagnosticVMOptions"]);
            java.arg("-XX:+DebugNonSafepoints");
            for agent in &SIX {
                java.arg(agent.argument(subject)?);
            }
            let mut player = Player::start(tools, &mut java, kind, jar)?;
            SIX.iter().try_for_each(|agent| agent.dismiss(&mut player))?;
            Ok(player)
        };
        let mut pair = Self { players: [start()?, start()?], subject, units: 1 };
        let began = pair.players[0].threads()?;
        while pair.players[0].threads()?.since(&began, |_| true) < WARM_UP_NANOS {
            pair.turn(None, 0)?;
        }
        Ok(pair)
    }

    /// Gives both the same order at once.
    fn ask(&mut self, order: &str) -> Result<()> {
        self.players.iter_mut().try_for_each(|player| player.order(order))?;
        self.players.iter_mut().try_for_each(|player| player.answer().map(drop))
    }

    /// The logarithm of the CPU time of the player that has the agent `on`, over the other's.
    fn turn(&mut self, agent: Option<&Agent>, on: usize) -> Result<f64> {
        if let Some(agent) = agent {
            // Both start it, so that both have to get over what a switch does to compiled code.
            for player in &mut self.players {
                player.attach(&agent.library()?, &agent.options(self.subject))?;
            }
            agent.dismiss(&mut self.players[1 - on])?;
        }
        self.ask("collect")?;
        self.ask(&format!("work\t{}", self.units.div_ceil(4)))?;

        let before = [self.players[0].threads()?, self.players[1].threads()?];
        self.ask(&format!("work\t{}", self.units))?;
        let used = |index: usize| -> Result<f64> {
            let threads = self.players[index].threads()?;
            Ok(threads.since(&before[index], is_counted))
        };
        let (with, without) = (used(on)?, used(1 - on)?);

        if let Some(agent) = agent {
            self.players[on].attach(&agent.library()?, "stop")?;
            agent.prove(&self.players[on], self.subject)?;
        }
        self.units = (self.units as f64 * TURN_NANOS / without).ceil() as u64;
        Ok((with / without).ln())
    }

    /// For each side, a logarithm a round. Each player has the agent once, so it cancels out that
    /// one of them was compiled better.
    fn play(mut self, sides: &[Option<&Agent>], rounds: usize) -> Result<Vec<Vec<f64>>> {
        let mut found = vec![Vec::new(); sides.len()];
        for _ in 0..rounds {
            for index in shuffled(sides.len()) {
                let (side, first) = (sides[index], fastrand::usize(..2));
                found[index].push((self.turn(side, first)? + self.turn(side, 1 - first)?) / 2.0);
            }
        }
        self.players.iter_mut().try_for_each(|player| player.finish().map(drop))?;
        Ok(found)
    }
}

pub(crate) fn running(tools: &Tools, rounds: usize) -> Result<String> {
    tools.compile_java("Work")?;
    let jar = h2_jar()?;
    let sides = Vec::from_iter([None].into_iter().chain(SIX.iter().chain([&CPU]).map(Some)));
    let cores = thread::available_parallelism()?.get();
    let play = |core, kind, subject| {
        Pair::open(tools, core % cores, kind, jar.as_deref(), subject)?.play(&sides, rounds)
    };
    let (h2, javac) = thread::scope(|scope| {
        let h2 = scope.spawn(|| jar.as_ref().map(|_| play(1, "h2", &H2)).transpose());
        let javac = play(0, "javac", &JAVAC);
        (h2.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), javac)
    });
    let columns = [h2.context("H2")?, Some(javac.context("javac")?)];

    let row = |(index, side): (usize, &Option<&Agent>)| {
        let label = side.map_or("None (control)", |agent| agent.label);
        let target = (label == CPU.label).then_some(2.0);
        let cell = |column: &Option<Vec<Vec<f64>>>| {
            column.as_ref().map(|it| percent(it[index].clone(), target)).unwrap_or_default()
        };
        vec![label.to_owned(), cell(&columns[0]), cell(&columns[1]), percent_target(target)]
    };
    let rows = Vec::from_iter(sides.iter().enumerate().map(row));
    Ok(markdown(&["CPU time added, %", "H2", "javac", "Target"], &rows))
}

/// One way to launch a JVM. The first is an empty C agent, with which the others are compared.
struct Launch {
    label: &'static str,
    argument: Option<String>,
    agent: Option<&'static Agent>,
}

impl Launch {
    fn all(tools: &Tools, subject: &Subject, extra: &'static [Agent]) -> Result<Vec<Self>> {
        let empty = agent_path(&tools.compile_c("empty", "empty")?, "");
        let plain = |label, argument| Self { label, argument, agent: None };
        let mut all = vec![
            plain("Empty C agent", Some(empty.clone())),
            plain("The same (control)", Some(empty)),
            plain("No agent", None),
        ];
        for agent in extra.iter().chain(&SIX).chain([&CPU]) {
            let argument = Some(agent.argument(subject)?);
            all.push(Self { label: agent.label, argument, agent: Some(agent) });
        }
        Ok(all)
    }

    fn finish(&self, player: &mut Player, subject: &Subject) -> Result<()> {
        player.finish().context(self.label)?;
        self.agent.map_or(Ok(()), |agent| agent.prove(player, subject))
    }
}

/// The numbers of `count` sides, in a random order.
fn shuffled(count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    fastrand::shuffle(&mut order);
    order
}

pub(crate) fn launch(tools: &Tools, rounds: usize) -> Result<String> {
    let Some(jar) = h2_jar()? else { return Ok(String::new()) };
    let sides = Launch::all(tools, &H2, &[])?;
    let cpu_ms = || children_cpu_ms().context("this part needs Linux");
    let mut times = vec![Vec::new(); sides.len()];
    for _ in 0..rounds {
        let mut players = Vec::new();
        for index in shuffled(sides.len()) {
            let mut java = pinned(tools, 0);
            java.args(["-XX:+UseSerialGC", "-Xmn8m"]).args(&sides[index].argument);
            java.arg("-cp").arg(&jar).arg("org.h2.tools.Shell");
            java.args(["-url", "jdbc:h2:mem:", "-sql", "select 1"]);
            players.push((index, Player::spawn(&mut java)?));
        }
        for (index, mut player) in players {
            let before = cpu_ms()?;
            sides[index].finish(&mut player, &H2)?;
            times[index].push(cpu_ms()? - before);
        }
    }
    let row = |(index, side): (usize, &Launch)| {
        let added = times[index].iter().zip(&times[0]).map(|(time, empty)| time - empty);
        let added = Estimate::of_symmetric(added).show(|ms| format!("{ms:+.0}"));
        let time = three_digits(Estimate::of(times[index].clone()).median);
        vec![side.label.to_owned(), time, if index > 0 { added } else { String::new() }]
    };
    let rows = Vec::from_iter(sides.iter().enumerate().map(row));
    Ok(markdown(&["H2's shell runs one query", "CPU time, ms", "Added, ms"], &rows))
}

/// Each agent has JVMs of its own, since a stopped tracer keeps an event on for which JDK 21 charges.
pub(crate) fn virtual_threads(tools: &Tools, rounds: usize) -> Result<String> {
    const WAVES: u64 = 90;
    const THREADS: f64 = 10_000.0 * WAVES as f64;
    if tools.version() < 21 {
        return Ok("Skipped: virtual threads need JDK 21 or newer.".into());
    }
    ["Work", "VirtualThreads"].into_iter().try_for_each(|class| tools.compile_java(class))?;
    let sides = Launch::all(tools, &VIRTUAL, &TRACKING)?;
    let mut times = vec![Vec::new(); sides.len()];
    for _ in 0..rounds {
        let mut players = Vec::new();
        for index in shuffled(sides.len()) {
            let mut java = pinned(tools, 0);
            java.args(["-XX:+UseSerialGC", "-Xms160m", "-Xmx160m", "-Xmn128m"]);
            java.arg("-XX:+AlwaysPreTouch").args(&sides[index].argument);
            players.push((index, Player::start(tools, &mut java, "virtual", None)?));
        }
        let mut before = Vec::new();
        // The first is the warm-up.
        for waves in [WAVES / 2, WAVES] {
            before = players.iter().map(|(_, player)| player.threads()).collect::<Result<_>>()?;
            players.iter_mut().try_for_each(|(_, it)| it.order(&format!("work\t{waves}")))?;
            players.iter_mut().try_for_each(|(_, it)| it.answer().map(drop))?;
        }
        for ((index, mut player), before) in players.into_iter().zip(before) {
            times[index].push(player.threads()?.since(&before, is_counted) / THREADS);
            sides[index].finish(&mut player, &VIRTUAL)?;
        }
    }
    let row = |(index, side): (usize, &Launch)| {
        let has_target = ["timers", "gctest"].iter().any(|name| side.label.starts_with(name));
        let target = has_target.then_some(5.0);
        let ratios = times[index].iter().zip(&times[0]).map(|(time, empty)| (time / empty).ln());
        let added = if index > 0 { percent(ratios, target) } else { String::new() };
        let time = three_digits(Estimate::of(times[index].clone()).median);
        vec![side.label.to_owned(), time, added, percent_target(target)]
    };
    let rows = Vec::from_iter(sides.iter().enumerate().map(row));
    let title = format!("JDK {}", tools.version());
    Ok(markdown(&[&title, "A thread, ns", "Added, %", "Target"], &rows))
}
