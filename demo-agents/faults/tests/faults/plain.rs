//! The agents in a JVM as people start one: with no option at all.

use jvmti::testing::{Finished, Jdk, Launch, build_package, jdks};

use crate::agents::{Agent, attach_each, with_each};
use crate::reports::Reports;
use crate::{EXIT, own_lines, program};

const CPU: &str = "event=cpu,interval=1ms,file=cpu";

fn idle(jdk: &Jdk) -> Launch {
    jdk.java(&program()).without_options().args(["idle", "0"])
}

/// Whether the sampler knows this JDK's frames.
fn can_sample(jdk: &Jdk) -> bool {
    match jdk.version() {
        22..=24 => cfg!(target_arch = "x86_64"),
        version => matches!(version, 8 | 11 | 17 | 21 | 25..=27),
    }
}

#[track_caller]
fn assert_reported(jdk: &Jdk, output: &Finished) {
    assert_eq!(own_lines(output.assert_exit(EXIT)), ["app: ready", "app: done"]);
    Reports::read(jdk, output.dir()).assert_sampled("Work.beSampled");
    assert!(!can_sample(jdk) || output.read("cpu").contains("Faults.main"));
}

#[test]
fn every_agent_loads_into_a_jvm_without_options() {
    for jdk in jdks() {
        let mut launch = with_each(jdk, idle(jdk), Agent::json_options);
        if can_sample(jdk) {
            launch = launch.agent(build_package("profiler"), CPU);
        }
        assert_reported(jdk, &launch.run());
    }
}

#[test]
fn every_agent_attaches_to_a_jvm_without_options() {
    for jdk in jdks() {
        let mut jvm = idle(jdk).spawn();
        jvm.wait_for("app: ready");
        attach_each(jdk, &jvm);
        if can_sample(jdk) {
            jvm.attach(build_package("profiler"), CPU).unwrap();
        }
        assert_reported(jdk, &jvm.finish());
    }
}
