use jvmti::testing::jdks;

use crate::launch;

#[test]
fn an_agent_thread_is_a_daemon_whose_failure_is_reported() {
    for jdk in jdks() {
        let output = launch(jdk, "spawning", "once").run();
        assert!(output.assert_clean().stdout().lines().eq(["worker, daemon true", "done"]));
        assert!(output.stderr().contains("hazards: thread unlucky: out of luck"));
        assert!(output.stderr().contains("hazards: thread hasty: panicked: too fast"));
    }
}

#[test]
fn a_thread_attaches_only_while_the_jvm_runs() {
    let expected = [
        "loading: WrongPhase",
        "loading, own thread: WrongPhase",
        "running: ok",
        "running, own thread: ok",
        "own, daemon true",
        "panic: Panicked",
        "detached: true",
        "done",
        "unloading: WrongPhase",
        "unloading, own thread: WrongPhase",
    ];
    for jdk in jdks() {
        let output = launch(jdk, "attaching", "once").run();
        assert_eq!(output.assert_clean().stdout().lines().collect::<Vec<_>>(), expected);
        assert!(output.stderr().contains("while attached"));
    }
}

#[test]
fn the_jvm_exits_while_handlers_and_agent_threads_are_busy() {
    for jdk in jdks() {
        for (method, status) in [("returning", 0), ("exiting", 7)].repeat(2) {
            let output = launch(jdk, "exiting", method).run();
            assert_eq!(output.assert_exit(status).stdout().lines().last(), Some("unload"));
            assert_eq!(output.stderr(), "");
        }
    }
}

#[test]
fn an_agent_thread_does_not_pin_the_loader_of_the_thread_that_started_it() {
    crate::expect(
        "inheriting",
        "Loading.undeploy",
        &["system loader: true", "unloaded: true", "done"],
    );
}

#[test]
fn threads_attach_while_subscriptions_change() {
    crate::expect("subscribing", "once", &["done"]);
}

#[test]
fn threads_attach_while_a_monitor_is_asked_about() {
    crate::expect("asking_for_waiters", "Workers.holdMonitor", &["done"]);
}

#[test]
fn a_thread_that_cannot_be_kept_from_ending_is_not_asked_about() {
    for jdk in jdks().filter(|jdk| crate::updates::reports_compiled_code(jdk)) {
        let expected = if jdk.version() < 21 { "WrongPhase" } else { "ok" };
        let output =
            launch(jdk, "asking_blindly", "once").jvm_arg("-XX:Tier3InvocationThreshold=5").run();
        assert_eq!(crate::lines(&output), [expected, "done"]);
    }
}
