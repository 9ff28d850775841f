//! `cargo overhead`: what agents cost a whole process.

mod agents;
mod contest;
mod footprint;
mod jvm_costs;
mod player;
mod programs;
mod single;

use anyhow::{Context, Result, bail};
use bench_harness::Tools;

/// One table of the report.
struct Part {
    name: &'static str,
    about: &'static str,
    rounds: usize,
    measure: fn(&Tools, usize) -> Result<String>,
}

const PARTS: &[Part] = &[
    Part {
        name: "running",
        about: "What each agent adds to H2 and javac as they run",
        rounds: 12,
        measure: programs::running,
    },
    Part {
        name: "launch",
        about: "What each adds to a short process",
        rounds: 10,
        measure: programs::launch,
    },
    Part {
        name: "virtual",
        about: "What each adds to short virtual threads",
        rounds: 10,
        measure: programs::virtual_threads,
    },
    Part {
        name: "pause",
        about: "What GC handlers add to a pause",
        rounds: 6,
        measure: single::pause,
    },
    Part {
        name: "heapmap",
        about: "heapmap's reports on a large heap",
        rounds: 3,
        measure: single::heapmap,
    },
    Part {
        name: "shares",
        about: "A CPU profile of known shares",
        rounds: 3,
        measure: single::shares,
    },
    Part {
        name: "wall",
        about: "What `event=wall` costs beside many threads",
        rounds: 1,
        measure: single::wall,
    },
    Part {
        name: "startup",
        about: "A JVM starts, prints a line and exits",
        rounds: 150,
        measure: footprint::startup,
    },
    Part {
        name: "build",
        about: "A minimal agent's size and clean build",
        rounds: 1,
        measure: footprint::build,
    },
    Part {
        name: "jvm",
        about: "What events and capabilities cost in the JVM itself",
        rounds: 6,
        measure: jvm_costs::measure,
    },
];

fn usage() -> String {
    let mut text = String::from("usage: cargo overhead [--rounds N] [PART...]\n\n");
    for Part { name, about, rounds, .. } in PARTS {
        text += &format!("  {name:8} {about} (rounds: {rounds})\n");
    }
    text + "\nThe JDK is the one in JAVA_HOME, or else on PATH. H2_JAR names H2's jar."
}

fn main() -> Result<()> {
    let (mut chosen, mut rounds) = (Vec::new(), None);
    let mut args = std::env::args().skip(1);
    while let Some(arg) = args.next() {
        if let Some(part) = PARTS.iter().find(|part| part.name == arg) {
            chosen.push(part);
        } else if arg == "--rounds" {
            let count = args.next().and_then(|count| count.parse().ok()).filter(|&n| n > 0);
            rounds = Some(count.context("--rounds needs a whole number above zero")?);
        } else if arg == "--help" || arg == "-h" {
            println!("{}", usage());
            return Ok(());
        } else {
            bail!("`{arg}` is not a part or an option\n\n{}", usage());
        }
    }
    if chosen.is_empty() {
        chosen.extend(PARTS);
    }

    let tools = Tools::find()?;
    println!("{}", tools.describe());
    for part in chosen {
        let rounds = rounds.unwrap_or(part.rounds);
        let began = std::time::Instant::now();
        let table = (part.measure)(&tools, rounds).context(part.name)?;
        let seconds = began.elapsed().as_secs();
        println!("\n{} (rounds: {rounds}, {seconds} s):\n\n{}", part.about, table.trim_end());
    }
    Ok(())
}
