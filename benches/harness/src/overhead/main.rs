//! `cargo overhead`: what agents cost a whole process, against an empty C agent.

mod contest;
mod footprint;
mod jvm_costs;
mod programs;

use anyhow::{Context, Result, bail};
use bench_harness::Tools;

/// One table of the report.
struct Part {
    name: &'static str,
    about: &'static str,
    /// Whether it runs when no part is named.
    usual: bool,
    rounds: usize,
    measure: fn(&Tools, usize) -> Result<String>,
}

const PARTS: &[Part] = &[
    Part {
        name: "javac",
        about: "javac compiles java.util.regex",
        usual: true,
        rounds: 14,
        measure: programs::javac,
    },
    Part {
        name: "h2",
        about: "H2 runs a script in memory",
        usual: false,
        rounds: 14,
        measure: programs::h2,
    },
    Part {
        name: "virtual",
        about: "A million short virtual threads",
        usual: true,
        rounds: 15,
        measure: programs::virtual_threads,
    },
    Part {
        name: "startup",
        about: "A JVM starts, prints a line and exits",
        usual: true,
        rounds: 200,
        measure: footprint::startup,
    },
    Part {
        name: "build",
        about: "A minimal agent's size and clean build",
        usual: true,
        rounds: 1,
        measure: footprint::build,
    },
    Part {
        name: "jvm",
        about: "What events and capabilities cost in the JVM itself",
        usual: true,
        rounds: 6,
        measure: jvm_costs::measure,
    },
];

fn usage() -> String {
    let mut text = String::from("usage: cargo overhead [--rounds N] [PART...]\n\n");
    for Part { name, about, usual, rounds, .. } in PARTS {
        let when = if *usual { "" } else { "; runs only if named" };
        text += &format!("  {name:8} {about} (rounds: {rounds}{when})\n");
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
        chosen.extend(PARTS.iter().filter(|part| part.usual));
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
