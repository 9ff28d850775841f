//! `jvmti`: attaches an agent to a running JVM, and brings back its report. See `docs/attaching.md`.
#![forbid(unsafe_code)]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only `help` reads the arguments"))]

#[cfg(target_os = "linux")]
mod linux;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Parser};

/// Attaches an agent to a running JVM, and brings back its report.
#[derive(Parser)]
#[command(name = "jvmti", version, after_help = EXAMPLES)]
enum Command {
    /// List the JVMs that this user can attach to
    #[command(alias = "ls")]
    List,
    /// Begin a run of an agent, and wait for its report. Ctrl-C ends the run early
    #[command(after_help = EXAMPLES)]
    Attach {
        #[command(flatten)]
        subject: Subject,
        /// The agent's options, such as event=cpu. `help` lists them
        options: Vec<String>,
        /// End the run after this long, as in 30, 500ms or 5m
        #[arg(short, long)]
        duration: Option<String>,
        #[command(flatten)]
        report: Report,
    },
    /// Get a report from a run that is on
    Dump(Fetch),
    /// End a run, and get its last report
    Stop(Fetch),
    /// Tell whether a run is on, since when, and with which options
    Status {
        /// The JVM: its process id, its main class or its JAR file
        jvm: String,
        /// Without it, every agent in the JVM that has runs
        agent: Option<String>,
        /// Where in the JVM's file system to keep this command's socket meanwhile
        #[arg(long, default_value = "/tmp")]
        dir: PathBuf,
    },
    /// Have a run forget what it has recorded
    Reset(Subject),
    /// Repeat the last run, which had a file= of its own, and do not wait
    Start(Subject),
}

const EXAMPLES: &str = "Examples:
  jvmti attach 1234 profiler event=cpu -d 30 -o cpu.html
  jvmti attach app.jar ./libmine.so only=Order -d 10
  jvmti attach 1234 tracer help
  jvmti attach 1234 timers every=1m file=/var/log/cpu-%t.txt    (goes on without this command)";

#[derive(Args)]
struct Subject {
    /// The JVM: its process id, its main class or its JAR file
    jvm: String,
    /// The path of an agent's library, or the name of one that is beside this program
    agent: String,
    /// Where in the JVM's file system to keep the library and the report meanwhile
    #[arg(long, default_value = "/tmp")]
    dir: PathBuf,
}

#[derive(Args)]
struct Report {
    /// Write the report here, in the format that its ending names, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
}

#[derive(Args)]
struct Fetch {
    #[command(flatten)]
    subject: Subject,
    /// Options for this report, such as format=json
    options: Vec<String>,
    #[command(flatten)]
    report: Report,
}

/// An agent's options are not the command's, which people mix up.
fn parse() -> Command {
    let mut error = match Command::try_parse() {
        Ok(command) => return command,
        Err(error) => error,
    };
    if error.kind() == ErrorKind::DisplayHelp {
        let words =
            env::args_os().map(|it| if it == "--help" || it == "-h" { "help".into() } else { it });
        let is_for_agent = |it: &Command| matches!(it, Command::Attach { options, .. } if options.iter().any(|it| it == "help"));
        if let Some(command) = Command::try_parse_from(words).ok().filter(is_for_agent) {
            return command;
        }
    } else if error.kind() == ErrorKind::UnknownArgument
        && error.get(ContextKind::Suggested).is_some()
    {
        let tip = "an agent's options have no dashes, as in event=cpu; `help` lists them";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error.exit()
}

fn main() -> ExitCode {
    let Err(error) = run(parse()) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "jvmti: {error}");
    ExitCode::FAILURE
}

#[cfg(target_os = "linux")]
fn run(command: Command) -> Result<(), String> {
    linux::run(command).map_err(|error| linux::printable(&error.to_string()))
}

#[cfg(not(target_os = "linux"))]
fn run(_: Command) -> Result<(), String> {
    Err("this command works only on Linux; use jattach (https://github.com/jattach/jattach), as in \
         `jattach PID load LIBRARY true OPTIONS`"
        .to_owned())
}
