//! The JVM exits while daemon threads load classes, allocate, contend and collect.

use jvmti::testing::{Jdk, Launch, Signal, jdks};

use crate::agents::with_all;
use crate::reports::Reports;
use crate::{EXIT, assert_undisturbed, scenario, size};

/// Each round exits at another moment, and the collectors take turns.
fn busy(jdk: &Jdk, ending: &str, round: usize) -> Launch {
    let collector = ["-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC"][round % 3];
    let launch = scenario(jdk, ending, 5 + round * 7 % 40);
    with_all(jdk, launch.jvm_args([collector, "-XX:TieredStopAtLevel=1"]))
}

#[test]
fn main_returns_or_calls_exit() {
    for jdk in jdks() {
        for round in 0..size(2, 200) {
            let (ending, code) = [("busy-return", 0), ("busy-exit", EXIT)][round % 2];
            let output = busy(jdk, ending, round).run();
            assert_eq!((output.assert_exit(code).stdout(), output.stderr()), ("app: done\n", ""));
            Reports::read_all(jdk, output.dir());
        }
        println!("{jdk}: {} exits", size(2, 200));
    }
}

#[test]
fn two_threads_race_to_exit() {
    for jdk in jdks() {
        for round in 0..size(1, 10) {
            let output = busy(jdk, "busy-race", round).run();
            if output.status().code() == Some(8) {
                assert_eq!((output.assert_exit(8).stdout(), output.stderr()), ("app: done\n", ""));
            } else {
                assert_undisturbed(&output, &["app: done"]);
            }
            Reports::read_all(jdk, output.dir());
        }
    }
}

#[test]
fn sigterm_arrives() {
    for jdk in jdks() {
        for round in 0..size(1, 10) {
            let mut jvm = busy(jdk, "busy-forever", round).spawn();
            jvm.wait_for("app: ready");
            jvm.signal(Signal::Terminate);
            let output = jvm.finish();
            assert_eq!((output.assert_exit(143).stdout(), output.stderr()), ("app: ready\n", ""));
            Reports::read_all(jdk, output.dir());
        }
    }
}
