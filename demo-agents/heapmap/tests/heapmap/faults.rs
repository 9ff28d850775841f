//! Reports in hard conditions: the report is whole, and the application's exit status is its own.

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent, jdks};

use crate::{copy_of_agent, histogram, list, parse, ready};

const ODD_CLASS: &str = "Odd😀\0\u{fffd}\n\"<script>";

fn rough(jdk: &Jdk, mode: &str) -> Launch {
    (jdk.java(&Program::file("tests/heapmap/Rough.java")).arg(mode).jvm_arg("-Xmx32m"))
        .agent(copy_of_agent(0), "format=json,file=histogram")
        .agent(copy_of_agent(1), "format=json,file=found,find=Rough$Kept")
        .agent(build_agent(), "")
}

/// `may_be_full` says that the collector stops before the exit's reports, while the program goes on filling
/// the heap. A walk is then refused, and the reports are those from before.
fn assert_whole(output: &Finished, may_be_full: bool) {
    let counted = parse(&output.assert_exit(7).read("histogram"));
    let counted = histogram(&counted);
    assert_eq!((counted["Rough$Kept"][0], counted[ODD_CLASS][0]), (50, 1));
    let found = parse(&output.read("found"));
    assert_eq!(
        list(&found["objects"]).iter().filter(|object| object["area"] == "heap").count(),
        50
    );
    assert!(output.stdout().contains("  Odd😀\\u0000\u{fffd}\\n\"<script>\n"));
    for line in output.stderr().lines().filter(|line| line.contains("heapmap")) {
        let refusal = "heapmap: vm_death: cannot walk the heap: the JVM is exiting";
        assert!(may_be_full && line.starts_with(refusal), "{line}");
    }
}

#[test]
fn reports_while_classes_threads_and_collections_come_and_go() {
    for jdk in jdks() {
        let concurrent = if jdk.version() >= 17 { "-XX:+UseZGC" } else { "-XX:+UseParallelGC" };
        for collector in ["-XX:+UseG1GC", concurrent] {
            let mut jvm = ready(rough(jdk, "churn").jvm_arg(collector));
            jvm.request_data_dump();
            jvm.wait_for("total reachable");
            assert_whole(&jvm.finish(), collector == "-XX:+UseZGC" && jdk.version() < 26);
        }
    }
}

#[test]
fn reports_on_a_full_heap() {
    for jdk in jdks() {
        assert_whole(&rough(jdk, "full").jvm_arg("-XX:+UseSerialGC").run(), false);
    }
}
