use jvmti::testing::jdks;

use crate::{expect, launch, lines};

#[test]
fn a_monitor_excludes_java_threads_and_the_agents_own() {
    expect("counting", "eightThreads", &["done", "count 400"]);
    for jdk in jdks().since(21) {
        let output = launch(jdk, "counting", "eightVirtualThreads").run();
        assert_eq!(lines(&output), ["done", "count 400"]);
    }
}

#[test]
fn a_monitor_refuses_its_owner_and_its_owners_carrier() {
    expect("forgetting", "once", &["step 0: ok", "again: Refused", "done"]);
    for jdk in jdks().since(21) {
        let java = launch(jdk, "forgetting", "twoVirtualThreads");
        let one_carrier = ["parallelism", "maxPoolSize"];
        let flags = one_carrier.map(|key| format!("-Djdk.virtualThreadScheduler.{key}=1"));
        assert_eq!(
            lines(&java.jvm_args(flags).run()),
            ["step 0: ok", "again: Refused", "step 1: Refused", "again: Refused", "done"]
        );
    }
}

#[test]
fn an_interrupted_wait_keeps_the_monitor_and_the_flag() {
    let interrupted = ["interrupted: Interrupted", "still held: Refused", "flag: true"];
    let ordinary = ["in time: false", "in time: true, with 9", "done"];
    expect("waiting", "interrupted", &[interrupted, ordinary].concat());
}

#[test]
fn a_monitor_can_be_dropped_while_held_and_after_death() {
    expect("destroying", "once", &["dropped while held: ok", "done", "dropped after death: true"]);
}

#[test]
fn no_handler_runs_in_the_middle_of_an_allocation() {
    for jdk in jdks().filter(|jdk| jdk.version() == 8) {
        for collector in ["-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC"] {
            let output = launch(jdk, "contending", "Quirks.contend").jvm_arg(collector).run();
            assert_eq!(lines(&output), ["entered: ok", "done"]);
        }
    }
}
