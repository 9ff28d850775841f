//! Every frame that `with_stack` reads by itself, against GetStackTrace.

use super::*;

const IN_JAVAC: &str = "compare=com.sun.tools.javac.util.ListBuffer::append";

/// Those on which `with_stack` reads frames by itself.
fn jdks() -> impl Iterator<Item = &'static Jdk> {
    super::jdks().filter(|jdk| {
        if jdk.version() >= 26 {
            jdk.skip("its method IDs are not pointers");
        }
        jdk.version() < 26
    })
}

/// Gives how many stacks were walked, and for how many the JVM was asked.
fn agree(launch: Launch) -> (u64, u64) {
    let output = finish(launch);
    assert_eq!(said(&output, "differed"), 0);
    if scale() > 1 {
        eprintln!("{}", output.stdout().replace('\n', ", "));
    }
    (said(&output, "walked"), said(&output, "asked"))
}

#[test]
fn the_walker_gives_the_jvms_frames_on_javac() {
    for jdk in jdks() {
        let (walked, asked) = agree(javac(jdk, IN_JAVAC, 2));
        assert!(walked > 1_000 && walked > asked, "{walked} walked, {asked} asked");
    }
}

#[test]
fn the_walker_gives_the_jvms_frames_while_code_and_threads_come_and_go() {
    for jdk in jdks() {
        let (walked, _) = agree(storm(jdk, "compare=Storm::note"));
        assert!(walked > 500, "{walked} walked");
    }
}

#[test]
fn an_operator_can_switch_the_walker_off() {
    let Some(jdk) = jdks().last() else { return };
    let launch = |value| {
        launch(jdk, "Spend", "compare=Spend::mix").arg("burn").env("JVMTI_FAST_STACKS", value)
    };
    assert!(agree(launch("on")).0 > 100);
    assert!(matches!(agree(launch("off")), (0, 100..)));
    let output = launch("perhaps").run();
    assert!(output.assert_clean().stderr().contains("JVMTI_FAST_STACKS: expected yes or no"));
    assert_eq!(said(&output, "walked"), 0);
}

#[test]
fn a_jdk_whose_method_ids_are_not_pointers_gives_its_own_stacks() {
    for jdk in jvmti::testing::jdks().since(26) {
        let launch = launch(jdk, "Spend", "compare=Spend::mix").arg("burn");
        assert!(matches!(agree(launch), (0, 100..)));
    }
}

#[test]
fn an_unknown_jdk_gives_its_own_stacks_and_no_cpu_samples() {
    for jdk in jvmti::testing::jdks().filter(|jdk| !is_walked(jdk)) {
        assert!(matches!(
            agree(launch(jdk, "Spend", "compare=Spend::mix").arg("burn")),
            (0, 100..)
        ));
        let output = launch(jdk, "Spend", "sample=1ms").run();
        assert!(output.assert_clean().stderr().contains("stacks are walked on JDK"));
    }
}
