//! The counters, against `jcmd`.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, thread};

use jvmti::testing::{Jvm, jdks};
use serde_json::{Value, json};

use crate::{launch, number, only, report};

fn printed(jvm: &Jvm) -> BTreeMap<String, u64> {
    let output = jvm.jcmd(&["PerfCounter.print"]);
    let lines = output.assert_clean().stdout().lines();
    lines
        .filter(|line| line.starts_with("sun.cls.") || line.starts_with("java.cls."))
        .map(|line| line.split_once('=').unwrap())
        .map(|(name, value)| (name.to_owned(), value.parse().unwrap()))
        .collect()
}

#[test]
fn a_data_dump_has_the_counters_that_jcmd_prints() {
    for jdk in jdks() {
        let log = (jdk.version() >= 25).then_some("-Xlog:perf+class+link");
        let mut jvm = launch(jdk, "wait", "").jvm_args(log).spawn();
        jvm.wait_for("ready");
        // The first use of jcmd loads classes.
        printed(&jvm);
        let before = printed(&jvm);
        jvm.request_data_dump();
        // JDK 8 writes it after the request has returned.
        let text = (0..6000).find_map(|_| {
            let text = fs::read_to_string(jvm.dir().join("report"));
            text.inspect_err(|_| thread::sleep(Duration::from_millis(10))).ok()
        });
        let dump: Value = serde_json::from_str(&text.expect("a report")).unwrap();
        let after = printed(&jvm);

        let counters = dump["counters"].as_object().unwrap();
        assert!(counters.keys().eq(after.keys()));
        for (name, value) in counters {
            assert!((before[name]..=after[name]).contains(&number(value)), "{name}={value}");
        }
        let output = jvm.finish();
        let last = report(output.assert_clean());
        let initialised = [&last["initial_counters"], &dump["counters"], &last["counters"]]
            .map(|counters| number(&counters["sun.cls.classInitTime"]));
        assert!(0 < initialised[0] && initialised[0] < initialised[1] && initialised.is_sorted());
        only(&last["classes"], "Boot$Late");

        let missing = last["missing_counters"].as_object().unwrap();
        assert_eq!(missing.len(), if log.is_some() { 0 } else { 6 }, "{missing:?}");
        assert!(
            missing.values().all(|why| why.as_str().unwrap().contains("-Xlog:perf+class+link"))
        );
    }
}

#[test]
fn a_jvm_without_counters_still_gets_its_classes_and_the_reason() {
    for jdk in jdks() {
        let output = launch(jdk, "info", "").jvm_arg("-XX:-UsePerfData").run();
        let report = report(output.assert_clean());
        only(&report["classes"], "Boot");
        assert_eq!(report["counters"], json!({}));
        let why = report["missing_counters"]["sun.cls.classInitTime"].as_str().unwrap();
        assert!(why.contains("-XX:-UsePerfData"), "{why}");
    }
}
