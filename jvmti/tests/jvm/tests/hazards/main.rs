//! The hazards of `docs/hazards.md`, and the runtime's own promises. Each test runs a scenario of the
//! `hazards` agent beside a method of `Hazards.java`.

mod answers;
mod arenas;
mod callbacks;
mod class_events;
#[path = "../common/collectors.rs"]
mod collectors;
mod exits;
mod frames;
mod guards;
mod helpers;
mod identifiers;
mod manual;
mod monitors;
mod pauses;
mod phases;
mod quirks;
mod reach;
mod storage;
mod stored;
mod suspensions;
mod threads;
#[path = "../common/updates.rs"]
mod updates;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_example, jdks};

fn program() -> Program {
    let others = [
        "Victim", "Blocker", "Answers", "Arenas", "Exits", "Frames", "Loading", "Quirks", "Reach",
        "Stored", "Throwing", "Helpers", "kit/Api", "Workers",
    ];
    let file = |class| format!("java/hazards/{class}.java");
    others.map(file).iter().fold(Program::file(file("Hazards")), Program::and_file)
}

fn launch(jdk: &Jdk, scenario: &str, method: &str) -> Launch {
    let java = jdk.java(&program()).env("RUST_BACKTRACE", "0").jvm_arg("-Xmx64m");
    java.agent(build_example("hazards"), scenario)
        .arg(method)
        .time_limit(std::time::Duration::from_secs(20))
}

/// For a scenario that suspends busy threads over and over. Now and then JDK 8 and 11 miss that one
/// has stopped, and wait out all their retries. This cuts each such wait from 6.4 to 0.3 seconds.
fn launch_suspender(jdk: &Jdk, scenario: &str, method: &str) -> Launch {
    let fewer_retries = (jdk.version() < 17).then_some("-XX:SuspendRetryCount=10");
    launch(jdk, scenario, method).jvm_args(fewer_retries)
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
