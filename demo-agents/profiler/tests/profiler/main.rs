//! The profiler on real JVMs.

mod control;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod cpu;
#[cfg(target_os = "linux")]
mod defaults;
mod formats;
mod labels;
mod locks;
#[cfg(target_os = "linux")]
mod native;
mod pprof;
mod reports;
#[cfg(target_os = "linux")]
mod threads;
#[cfg(target_os = "linux")]
mod wall;
mod weights;

use jvmti::testing::Program;

/// The agent is built first, since that must not count against a JVM's time limit.
fn program(name: &str) -> Program {
    jvmti::testing::build_agent();
    Program::file(format!("tests/java/{name}.java"))
}

/// Parses collapsed stacks, and checks that they are well formed and merged.
fn parse(profile: &str) -> Vec<(&str, u64)> {
    let lines = profile.lines().map(|line| {
        let (stack, weight) = line.split_once(' ').expect(line);
        assert!(stack.split(';').all(|frame| !frame.is_empty()), "{line}");
        (stack, weight.parse().expect(line))
    });
    let stacks: Vec<_> = lines.collect();
    let distinct: std::collections::HashSet<_> = stacks.iter().map(|(stack, _)| stack).collect();
    assert_eq!(distinct.len(), stacks.len(), "a stack is listed twice");
    stacks
}

/// The weight of the stacks that contain `part`.
fn weight(profile: &str, part: &str) -> u64 {
    parse(profile).iter().filter(|(stack, _)| stack.contains(part)).map(|(_, weight)| weight).sum()
}

#[track_caller]
fn assert_near(what: &str, found: u64, expected: u64, percent: u64) {
    assert!(
        expected > 0 && found.abs_diff(expected) * 100 <= expected * percent,
        "{what}: {found} is not within {percent}% of {expected}"
    );
}
