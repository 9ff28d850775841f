//! Method probes on real JVMs. Each test runs a method of a class in `java/probes`, which drives
//! the agent `probes`.

mod beside;
mod calls;
mod choice;
mod others;
mod powers;
mod upkeep;
mod whole_jdk;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_example, jdks};

fn program() -> Program {
    let file = |class| format!("java/probes/{class}.java");
    let others = ["Beside", "Calls", "Choice", "Forger", "Others", "Upkeep"].map(file);
    others.iter().fold(Program::file(file("Probes")), Program::and_file).javac_args(["-parameters"])
}

fn without_agent(jdk: &Jdk, scenario: &str) -> Launch {
    jdk.java(&program()).env("RUST_BACKTRACE", "0").arg(scenario)
}

fn launch(jdk: &Jdk, scenario: &str) -> Launch {
    without_agent(jdk, scenario).agent(build_example("probes"), "")
}

/// The lines of a clean run in which no callback failed.
#[track_caller]
fn lines(output: &Finished) -> Vec<&str> {
    assert_eq!(output.assert_clean().stderr(), "");
    output.stdout().lines().collect()
}

/// Asserts the whole output of a scenario on every JDK.
#[track_caller]
fn expect(scenario: &str, expected: &[&str]) {
    for jdk in jdks() {
        assert_eq!(lines(&launch(jdk, scenario).run()), expected);
    }
}
