use jvmti::testing::jdks;

use crate::{launch, lines};

#[test]
fn each_thread_is_lent_its_own_value_which_is_dropped_at_its_end() {
    for jdk in jdks() {
        let on_virtual = (jdk.version() >= 21).then_some("Workers.virtualVisitors");
        for method in on_virtual.into_iter().chain(["Workers.visitors"]) {
            let java = launch(jdk, "lending", method);
            let output = java.jvm_arg("-Djdk.virtualThreadScheduler.parallelism=3").run();
            assert_eq!(lines(&output), ["dropped 96", "done"]);
        }
    }
}

#[test]
fn a_value_that_is_lent_outlasts_the_exit_of_its_thread() {
    for jdk in jdks() {
        for (loan, expected) in [("returned", "dropped 5"), ("held", "dropped 0")] {
            let output = launch(jdk, &format!("lending_at_exit:{loan}"), "once").run();
            assert_eq!(output.assert_exit(4).stderr(), "");
            assert_eq!(output.stdout().trim_end(), expected);
        }
    }
}

#[test]
fn the_last_report_reads_the_values_of_other_threads() {
    for jdk in jdks() {
        assert_eq!(
            lines(&launch(jdk, "reading_at_exit", "Exits.leavesThread").run()),
            ["done", "5 0"]
        );
    }
}
