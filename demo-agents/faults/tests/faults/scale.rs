//! Very many threads, and very deep stacks.

use jvmti::testing::jdks;

use crate::agents::{Agent, with_all, with_each};
use crate::reports::{Reports, named, sum};
use crate::{assert_undisturbed, scenario, size};

#[test]
fn virtual_threads_are_all_alive_at_once() {
    for jdk in jdks().since(21) {
        let launch = scenario(jdk, "virtual", size(10_000, 1_000_000)).jvm_arg("-Xmx3g");
        let output = with_each(jdk, launch, Agent::json_options).run();
        assert_undisturbed(&output, &["app: done"]);
        let reports = Reports::read(jdk, output.dir());
        // `wall` looks at virtual threads too seldom to be sure of so short a call.
        reports.assert_sampled_by("alloc", "Work.beSampled");
        reports.assert_sampled_by("lock", "Work.beSampled");
        assert!(named(&reports.of("timers")["threads"], "ForkJoinPool-1-worker-1").count() > 0);
    }
}

#[test]
fn platform_threads_are_each_counted() {
    let count = size(200, 2_000);
    for jdk in jdks() {
        let output = with_all(jdk, scenario(jdk, "platform", count)).run();
        assert_undisturbed(&output, &["app: done"]);
        let reports = Reports::read_all(jdk, output.dir());
        reports.assert_sampled("Faults.platform");
        for state in ["alive", "ended"] {
            let rows = named(&reports.of("timers")["threads"], "crowd");
            assert_eq!(sum(rows.filter(|row| row["state"] == state), "count"), count as u64 / 2);
        }
    }
}

#[test]
fn deep_stacks_show_their_truncation() {
    for jdk in jdks() {
        let output = with_all(jdk, scenario(jdk, "deep", 10_000)).run();
        assert_undisturbed(&output, &["app: done"]);
        let reports = Reports::read_all(jdk, output.dir());
        for event in reports.events() {
            let mut stacks = reports.stacks(event);
            stacks.retain(|stack| stack.contains(&"Work.beSampled"));
            assert!(!stacks.is_empty(), "{event} has no deep stack");
            // `alloc` and `lock` add a class to the 2,048 frames.
            let length = if event == "wall" { 2_049 } else { 2_050 };
            assert!(stacks.iter().all(|stack| stack[..2] == ["[truncated]", "Faults.descend"]));
            // A signal can also find native frames, and those of a probe, which count and are not shown.
            let mut fits = stacks.iter().map(|stack| stack.len() == length);
            assert!(if event == "wall" { fits.any(|it| it) } else { fits.all(|it| it) }, "{event}");
        }
    }
}
