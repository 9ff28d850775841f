use jvmti::testing::jdks;

use crate::{expect, launch};

#[test]
fn classes_that_the_agent_loads_are_reported_once_its_locks_are_free() {
    let found = |name| ["found", "load", "prepare"].map(|what| format!("{what} {name}")).join("\n");
    let expected = format!(
        "{}\nnative: 42\n{}\nreturned\n{}\nload Attached\nprepare Attached\ndone",
        found("InStart"),
        found("InHandler"),
        found("OnOwnThread")
    );
    expect("held_back", "Loading.late", &expected.lines().collect::<Vec<_>>());
}

#[test]
fn the_hook_sees_those_classes_at_once() {
    expect("nested_hook", "Loading.secret", &["opened", "done"]);
}

#[test]
fn a_handler_that_answers_each_class_with_another_comes_to_an_end() {
    for jdk in jdks() {
        let output = launch(jdk, "breeding", "Loading.victim").run();
        assert!(output.assert_clean().stdout().lines().eq(["done", "rounds: 16"]));
        assert!(output.stderr().contains("dropped a class event"));
    }
}

#[test]
fn a_redefinition_inside_another_is_refused() {
    let expected =
        ["redefine: Refused", "retransform: Refused", "in a first load: ok", "sealed", "done"];
    expect("retransforming", "Loading.secret", &expected);
}

#[test]
fn a_retransformation_with_the_heap_full_fails_and_does_no_harm() {
    for jdk in jdks() {
        let java =
            launch(jdk, "misfiring", "Loading.fullHeap").jvm_args(["-Xmx16m", "-XX:+UseSerialGC"]);
        assert_eq!(crate::lines(&java.run()), ["true", "false", "true", "done"]);
    }
}

#[test]
fn a_native_method_stays_bound_if_its_class_changes_meanwhile() {
    expect("binding", "Loading.bound", &["retransform: ok", "native: 42", "done"]);
}
