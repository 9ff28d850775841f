//! Reports in hard conditions: the report is whole, and the application's exit status is its own.

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent, jdks};

use crate::{histogram, list, parse, ready};

const ODD_CLASS: &str = "Odd😀\0\u{fffd}\n\"<script>";

fn rough(jdk: &Jdk, mode: &str) -> Launch {
    (jdk.java(&Program::file("tests/heapmap/Rough.java")).arg(mode).jvm_arg("-Xmx32m"))
        .agent(build_agent(), "format=json,file=histogram")
        .agent(build_agent(), "format=json,file=found,find=Rough$Kept")
        .agent(build_agent(), "")
}

fn assert_whole(output: &Finished) {
    let counted = parse(&output.assert_exit(7).read("histogram"));
    let counted = histogram(&counted);
    assert_eq!((counted["Rough$Kept"][0], counted[ODD_CLASS][0]), (50, 1));
    let found = parse(&output.read("found"));
    assert_eq!(
        list(&found["objects"]).iter().filter(|object| object["area"] == "heap").count(),
        50
    );
    assert!(output.stdout().contains("  Odd😀\\u0000\u{fffd}\\n\"<script>\n"));
    assert!(!output.stderr().contains("heapmap"));
}

#[test]
fn reports_while_classes_threads_and_collections_come_and_go() {
    for jdk in jdks() {
        let concurrent = if jdk.version() >= 17 { "-XX:+UseZGC" } else { "-XX:+UseParallelGC" };
        for collector in ["-XX:+UseG1GC", concurrent] {
            let mut jvm = ready(rough(jdk, "churn").jvm_arg(collector));
            jvm.request_data_dump();
            jvm.wait_for("total reachable");
            assert_whole(&jvm.finish());
        }
    }
}

#[test]
fn reports_on_a_full_heap() {
    for jdk in jdks() {
        assert_whole(&rough(jdk, "full").jvm_arg("-XX:+UseSerialGC").run());
    }
}
