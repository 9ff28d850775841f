use jvmti::testing::{Finished, jdks};

use crate::{expect, launch, lines};

#[test]
fn a_handler_leaves_no_exception_pending() {
    let places = ["class_prepare", "exception", "start", "thread_start", "vm_death"];
    let thrown = places.map(|place| format!("{place}: Exception"));
    let mut expected = vec!["12345", "the application's own", "done"];
    expected.extend(thrown.iter().map(String::as_str));
    expect("throwing", "throwing", &expected);
}

#[test]
fn the_agents_own_java_raises_events_only_on_request() {
    let expected = [
        "hook",
        "step 0: 0 entries",
        // The application's three calls, but not those that the handler made in turn.
        "step 1: 3 entries",
        "step 2: 0 entries",
        // Another thread is heard while this one is muted.
        "step 2: 1 entries",
        // Inside `with_events`.
        "step 3: 1 entries",
        "done",
    ];
    expect("muting", "muting", &expected);
}

#[test]
fn exhaustion_is_survived_and_hidden_threads_run_no_java() {
    for jdk in jdks().filter(|jdk| crate::updates::reports_compiled_code(jdk)) {
        let java = launch(jdk, "exhaustion", "exhaustion").jvm_arg("-XX:MaxMetaspaceSize=10m");
        let output = java.run();
        let lines = lines(&output);
        assert!(lines.contains(&"Metaspace") || lines.contains(&"Compressed class space"));
        assert!(lines.contains(&"exhausted: Some(Live { .. })"));
        assert_eq!(lines.last(), Some(&"hidden thread: None, WrongPhase"));
    }
}

#[test]
fn the_library_works_and_reports_a_panic_at_the_end_of_the_stack() {
    for jdk in jdks() {
        let output = launch(jdk, "stack_end", "stackEnd").env("RUST_BACKTRACE", "1").run();
        assert!(output.assert_clean().stdout().lines().eq(["done", "deep in descend"]));
        assert!(output.stderr().contains("stack backtrace:"));
        assert!(output.stderr().contains("exception: panicked: at the end of the stack"));
    }
}

#[test]
fn a_handler_may_block_and_collect_in_the_most_delicate_events() {
    let everywhere = [
        "done",
        "ClassLoad",
        "Exception",
        "ExceptionCatch",
        "MonitorContendedEnter",
        "MonitorContendedEntered",
        "MonitorWait",
        "MonitorWaited",
        "ThreadEnd",
        "ThreadStart",
    ];
    for jdk in jdks() {
        let mut expected = everywhere.to_vec();
        if jdk.version() >= 21 {
            expected.extend(["VirtualThreadEnd", "VirtualThreadStart"]);
        }
        expected.push("VmObjectAlloc");
        assert_eq!(lines(&launch(jdk, "meddling", "meddling").run()), expected);
    }
}

#[track_caller]
fn assert_unharmed(output: &Finished) {
    assert!(output.assert_clean().stdout().lines().eq(["walk: Panicked", "caught 1200", "done"]));
}

#[test]
fn handlers_that_always_fail_are_reported_briefly_and_harm_nothing() {
    let manners = [
        ("error", "0", "out of luck"),
        ("panic", "0", "panicked: out of luck"),
        ("panic", "1", "panicked: out of luck"),
        ("bomb", "0", "panicked: (no message)"),
        ("bomb", "1", "panicked: (no message)"),
    ];
    let sources = [
        "vm_start",
        "thread_start",
        "exception",
        "garbage_collection_finish",
        "vm_death",
        "unload",
    ];
    for jdk in jdks() {
        for (manner, backtrace, message) in manners {
            let java = launch(jdk, &format!("failing:{manner}"), "failing");
            let output = java.env("RUST_BACKTRACE", backtrace).run();
            assert_unharmed(&output);
            let said = output.stderr();
            for source in sources {
                assert!(said.contains(&format!("hazards: {source}: {message}")), "{source}");
            }
            assert!(said.contains(&format!("exception: {message} (1000 failures so far)")));
            assert!(said.lines().filter(|line| line.starts_with("hazards: ")).count() < 40);
            let traces = said.matches("stack backtrace:").count();
            assert!(if backtrace == "0" { traces == 0 } else { traces <= 3 });
            assert!(said.len() < 64 << 10);
        }
    }
}

#[cfg(unix)]
#[test]
fn reports_survive_a_closed_or_full_standard_error() {
    use std::io::Write;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    for jdk in jdks() {
        for stalled in [false, true] {
            let (reader, mut writer) = UnixStream::pair().unwrap();
            writer.set_nonblocking(true).unwrap();
            while writer.write(&[0; 4096]).is_ok() {}
            writer.set_nonblocking(false).unwrap();
            let _never_read = stalled.then_some(reader);
            let java = launch(jdk, "failing:panic", "failing").env("RUST_BACKTRACE", "1");
            let writer = OwnedFd::from(writer);
            assert_unharmed(&java.configure(|command| _ = command.stderr(writer)).run());
        }
    }
}
