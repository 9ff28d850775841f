//! `cargo demo [AGENT…]`: builds the reference agents, and runs each on a small Java program.
#![forbid(unsafe_code)]

#[path = "../../../jvmti/src/testing/search.rs"]
mod search;
mod tools;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use search::Installation as Jdk;
use tools::Result;

struct Demo {
    /// The agent's package and library.
    agent: &'static str,
    shows: &'static str,
    options: &'static str,
    first_jdk: u32,
}

#[rustfmt::skip]
const DEMOS: &[Demo] = &[
    Demo { agent: "gctest", shows: "each GC pause", options: "", first_jdk: 8 },
    Demo { agent: "timers", shows: "CPU time by thread", options: "", first_jdk: 8 },
    Demo { agent: "profiler", shows: "bytes allocated by stack", options: "", first_jdk: 11 },
    Demo { agent: "startup", shows: "where start-up time goes", options: "counters=no,top=3", first_jdk: 8 },
    Demo { agent: "heapmap", shows: "what keeps an object alive", options: "find=Demo$Order,limit=1", first_jdk: 8 },
    Demo { agent: "tracer", shows: "calls and times by method", options: "method=Demo*::*", first_jdk: 8 },
];

const DEBUG_NOTE: &str = "\
These are debug builds: they compile sooner, but their own cost adds to the times that they report.
For real use, `cargo tools` builds optimised agents and the command `jvmti` in target/release.";

/// How many lines are shown from the start and from the end of a long output.
const LINES: (usize, usize) = (5, 18);
/// How many characters are shown from the start and from the end of a long line.
const CHARACTERS: (usize, usize) = (40, 70);

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("demo: {error}");
    ExitCode::FAILURE
}

fn run() -> Result {
    let mut out = io::stdout();
    let names: Vec<String> = env::args_os().skip(1).map(|a| a.to_string_lossy().into()).collect();
    let agents: Vec<_> = DEMOS.iter().map(|demo| demo.agent).collect();
    let usage = format!("usage: cargo demo [{}]...", agents.join("|"));
    if names.iter().any(|name| ["-h", "--help", "help"].contains(&name.as_str())) {
        return Ok(writeln!(out, "{usage}")?);
    }
    if let Some(unknown) = names.iter().find(|name| !agents.contains(&name.as_str())) {
        return Err(format!("there is no agent named {unknown}\n{usage}").into());
    }
    let is_chosen = |demo: &&Demo| names.is_empty() || names.iter().any(|name| name == demo.agent);
    let demos: Vec<_> = DEMOS.iter().filter(is_chosen).collect();

    let jdk = Jdk::find()?;
    let libraries = tools::build(demos.iter().map(|demo| demo.agent))?;
    let classes = libraries[0].with_file_name(format!("demo-jdk{}", jdk.version));
    tools::compile(&jdk, &Path::new(env!("CARGO_MANIFEST_DIR")).join("Demo.java"), &classes)?;

    if cfg!(debug_assertions) {
        writeln!(out, "\n{DEBUG_NOTE}")?;
    }
    for (demo, library) in demos.iter().zip(&libraries) {
        writeln!(out, "\n== {}: {}", demo.agent, demo.shows)?;
        if jdk.version < demo.first_jdk {
            writeln!(
                out,
                "Skipped: it needs JDK {}, and this is {}.",
                demo.first_jdk, jdk.version
            )?;
        } else {
            show(&mut out, &jdk, demo, library, &classes)?;
        }
    }
    Ok(())
}

fn show(out: &mut impl Write, jdk: &Jdk, demo: &Demo, library: &Path, classes: &Path) -> Result {
    let equals = if demo.options.is_empty() { "" } else { "=" };
    let agent = format!("-agentpath:{}{equals}{}", short(library), demo.options);
    let is_on_path = env::var_os("JAVA_HOME").is_none_or(|home| home.is_empty());
    let program = if is_on_path { "java".into() } else { jdk.tool("java") };
    let words = [&program.to_string_lossy(), &*agent, "-cp", &short(classes), "Demo"];
    writeln!(out, "$ {}", words.map(quote).join(" "))?;

    let mut java = Command::new(&program);
    let text = tools::output(java.args(&words[1..]))?;
    let mut lines: Vec<String> = text.lines().map(abridge).collect();
    let (head, tail) = LINES;
    if let left_out @ 2.. = lines.len().saturating_sub(head + tail) {
        let note = format!("[... {left_out} more lines; run the command to see them ...]");
        lines.splice(head..head + left_out, [note]);
    }
    Ok(writeln!(out, "{}", lines.join("\n"))?)
}

fn abridge(line: &str) -> String {
    let mut characters: Vec<char> = line.chars().collect();
    let (head, tail) = CHARACTERS;
    if let left_out @ 6.. = characters.len().saturating_sub(head + tail) {
        characters.splice(head..head + left_out, "[...]".chars());
    }
    characters.into_iter().collect()
}

/// The path from the current folder, if it lies inside.
fn short(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(here).ok().filter(|rest| rest.components().count() > 1);
    inside.unwrap_or(path).display().to_string()
}

/// A word as the user's shell needs it.
fn quote(word: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || "-_=:,./+@".contains(c) || (cfg!(windows) && c == '\\');
    match word.chars().all(is_plain) {
        true => word.to_owned(),
        false if cfg!(windows) => format!("\"{word}\""),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
