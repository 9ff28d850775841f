//! The hazards of `docs/safety.md`, and the runtime's own promises. Each test runs a scenario of the
//! `hazards` agent beside a method of `Hazards.java`.

mod callbacks;
mod guards;
mod identifiers;
mod manual;
mod monitors;
mod pauses;
mod phases;
mod threads;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_example, jdks};

fn program() -> Program {
    let program = Program::file("java/hazards/Hazards.java");
    program.and_file("java/hazards/Victim.java").and_file("java/hazards/Blocker.java")
}

fn launch(jdk: &Jdk, scenario: &str, method: &str) -> Launch {
    let java = jdk.java(&program()).env("RUST_BACKTRACE", "0").jvm_arg("-Xmx64m");
    java.agent(build_example("hazards"), scenario).arg(method)
}

/// The lines of a clean run in which no handler failed.
#[track_caller]
fn lines(output: &Finished) -> Vec<&str> {
    assert_eq!(output.assert_clean().stderr(), "");
    output.stdout().lines().collect()
}

/// Asserts the whole output of a scenario on every JDK.
#[track_caller]
fn expect(scenario: &str, method: &str, expected: &[&str]) {
    for jdk in jdks() {
        assert_eq!(lines(&launch(jdk, scenario, method).run()), expected);
    }
}
