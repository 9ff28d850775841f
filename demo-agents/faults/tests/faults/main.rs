//! The reference agents under the faults of production. See `docs/production.md`.
//!
//! The tests use signals, FIFOs, `/dev/full` and `/proc`, so they are built for Linux only.
#![cfg(target_os = "linux")]

mod agents;
mod reports;
mod server;

mod attaches;
mod company;
mod control;
mod dumps;
mod exhaustion;
mod exits;
mod names;
mod output;
mod plain;
mod records;
mod scale;
mod unloading;
mod writers;

use std::time::Duration;
use std::{env, fs};

use jvmti::testing::{Finished, Jdk, Jvm, Launch, Program};

/// The exit code of `Faults.java`.
const EXIT: i32 = 7;

/// A count for the quick form, or for the long form that `JVMTI_TEST_LONG=1` chooses.
fn size(quick: usize, long: usize) -> usize {
    let is_long = env::var_os("JVMTI_TEST_LONG").is_some_and(|set| !set.is_empty() && set != "0");
    if is_long { long } else { quick }
}

fn time_limit() -> Duration {
    Duration::from_secs(size(120, 1200) as u64)
}

fn program() -> Program {
    Program::file("tests/java/Faults.java").and_file("tests/java/Work.java")
}

/// A scenario of `Faults.java`, with no agent yet.
fn scenario(jdk: &Jdk, name: &str, count: usize) -> Launch {
    let launch = jdk.java(&program()).args([name, &count.to_string()]);
    // Without this flag, JDK 21 warns of each attach.
    let launch = launch.jvm_args((jdk.version() >= 21).then_some("-XX:+EnableDynamicAgentLoading"));
    launch.jvm_arg("-Xmx64m").time_limit(time_limit())
}

/// Asserts that the program ended as it does without agents, and that nothing else was printed.
#[track_caller]
fn assert_undisturbed(output: &Finished, lines: &[&str]) {
    assert_eq!(output.assert_exit(EXIT).stdout().lines().collect::<Vec<_>>(), lines);
    assert_eq!(output.stderr(), "");
}

/// The program's own lines, where the JVM prints others.
fn own_lines(output: &Finished) -> Vec<&str> {
    output.stdout().lines().filter(|line| line.starts_with("app: ")).collect()
}

/// Leaves out the pages of files, which the kernel drops and reads again as it likes.
fn resident_kib(jvm: &Jvm) -> i64 {
    let status = fs::read_to_string(format!("/proc/{}/status", jvm.pid())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// Takes the Java heap and the compilers out of changes to the resident size.
const STEADY_MEMORY: [&str; 4] =
    ["-Xms64m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];
