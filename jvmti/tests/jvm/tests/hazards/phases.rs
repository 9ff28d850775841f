use jvmti::testing::jdks;

use crate::{expect, launch, lines};

#[test]
fn every_jdk_loads_the_agent_and_refuses_what_it_lacks() {
    for jdk in jdks() {
        let mut expected = vec![format!("JDK {}", jdk.version())];
        expected.extend([9, 11, 21, 25].map(|since| {
            format!("{since}: {}", if jdk.version() >= since { "ok" } else { "Unsupported" })
        }));
        expected.push("done".to_owned());
        assert_eq!(lines(&launch(jdk, "versions", "once").run()), expected);
    }
}

#[test]
fn early_events_cannot_run_java() {
    let expected = [
        "done",
        "attach: WrongPhase",
        "call: WrongPhase",
        "nameless class",
        "vm_start: None, WrongPhase",
    ];
    for jdk in jdks() {
        // From JDK 9, the first classes are shown only to an agent that asks for them.
        let scenario = if jdk.version() < 9 { "early" } else { "early:earlier" };
        assert_eq!(lines(&launch(jdk, scenario, "twin").run()), expected);
    }
}

#[test]
fn events_of_a_thread_that_is_still_attaching_are_harmless() {
    expect("unborn_threads", "once", &["unborn", "done", "inspected"]);
}

#[test]
fn an_object_can_be_inspected_before_its_constructor_has_run() {
    for jdk in jdks().since(11) {
        // Without thread-local buffers, the JVM samples from the first allocation.
        let output = launch(jdk, "unconstructed", "constructing").jvm_arg("-XX:-UseTLAB").run();
        let mut expected = vec!["done", "group", "loader: Refused", "module", "string", "thread"];
        expected.extend((jdk.version() >= 21).then_some("virtual: Refused"));
        assert_eq!(lines(&output), expected);
    }
}

#[test]
fn a_virtual_thread_has_no_cpu_time_and_the_error_says_so() {
    for jdk in jdks().since(21) {
        let output = launch(jdk, "cpu_time", "twoVirtualThreads").run();
        assert_eq!(lines(&output)[..4], ["Unsupported true"; 4]);
    }
}
