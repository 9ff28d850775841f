//! The list of classes, and the groups.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use jvmti::testing::{Finished, Jdk, build_agent, jdks};
use serde_json::{Value, json};

use crate::{ODD, launch, list, named, number, only, program, report};

fn log_option(jdk: &Jdk) -> &'static str {
    if jdk.version() == 8 { "-verbose:class" } else { "-Xlog:class+load:file=load.log:none" }
}

/// The names in the JVM's log of loaded classes.
fn logged(jdk: &Jdk, output: &Finished) -> Vec<String> {
    if jdk.version() == 8 {
        // Threads write their lines in pieces, but each name in one piece.
        let entries = output.stdout().split("[Loaded ").skip(1);
        let name = |entry: &str| entry.split([' ', ']', '\n']).next().unwrap().to_owned();
        return entries.map(name).collect();
    }
    let log = fs::read(output.dir().join("load.log")).unwrap();
    let log = String::from_utf8_lossy(&log);
    log.lines().filter_map(|line| Some(line.split_once(" source: ")?.0.to_owned())).collect()
}

/// Asserts that the report and the log have the same names, each as often.
#[track_caller]
fn assert_agrees_with_log(jdk: &Jdk, output: &Finished, report: &Value) {
    let mut surplus = BTreeMap::<String, i32>::new();
    let mut count = |name: &str, change| {
        // On JDK 11, JVMTI and the log give a lambda's class different suffixes.
        let name = name.split_inclusive('/').next().filter(|_| jdk.version() == 11).unwrap_or(name);
        *surplus.entry(name.to_owned()).or_default() += change;
    };
    list(&report["classes"]).iter().for_each(|class| count(class["name"].as_str().unwrap(), 1));
    logged(jdk, output).iter().for_each(|name| count(name, -1));
    // The log garbles the odd name.
    surplus.retain(|name, count| {
        *count != 0 && !name.starts_with("odd") && !name.ends_with("<script>")
    });
    assert_eq!(surplus, BTreeMap::new());
}

#[test]
fn classes_agree_with_the_jvms_log() {
    for (jdk, options) in jdks().flat_map(|jdk| [(jdk, ""), (jdk, "all")]) {
        let output = launch(jdk, "variety", options).jvm_arg(log_option(jdk)).run();
        let report = report(output.assert_clean());
        assert_agrees_with_log(jdk, &output, &report);

        let classes = &report["classes"];
        let object = only(classes, "java.lang.Object");
        assert_eq!((&object["origin"], &object["load_ns"]), (&json!("older"), &Value::Null));
        assert_eq!((&object["loader"], &object["loader_id"]), (&json!("boot"), &json!(0)));

        let boot = only(classes, "Boot");
        assert_eq!((&boot["origin"], &boot["thread"]), (&json!("event"), &json!("main")));
        let app = if jdk.version() == 8 { "sun.misc.Launcher$AppClassLoader#" } else { "app#" };
        assert!(boot["loader"].as_str().unwrap().starts_with(app), "{boot}");
        let slow = only(classes, "Boot$Slow");
        let times = [&report["start_ns"], &boot["load_ns"], &boot["prepare_ns"], &slow["load_ns"]];
        assert!(times.map(number).is_sorted());

        // The initialiser sleeps for 300 ms between these two.
        let twins = named(classes, "twin.Twin");
        assert!(number(&twins[0]["load_ns"]) - number(&slow["prepare_ns"]) >= 300_000_000);
        assert_eq!([&twins[0]["thread"], &twins[1]["thread"]], ["first", "second"]);
        assert_ne!(twins[0]["loader_id"], twins[1]["loader_id"]);
        assert_eq!(twins[0]["loader"], format!("Boot$Maker#{}", twins[0]["loader_id"]));
        assert_eq!(twins[0]["prepare_ns"], Value::Null);
        assert_eq!(only(classes, ODD)["thread"], format!("{ODD};"));

        assert_eq!(only(&report["packages"], "race")["classes"], 200);
        let loader = &only(classes, "race.C0_0")["loader_id"];
        let loader = list(&report["loaders"]).iter().find(|row| row["id"] == *loader).unwrap();
        assert_eq!((&loader["classes"], &loader["class"]), (&json!(200), &json!("Boot$Maker")));
        assert_summaries_add_up(&report);

        let early = list(classes).iter().any(|class| {
            class["load_ns"].as_u64().is_some_and(|at| at < number(&report["start_ns"]))
        });
        let size = fs::metadata(program().classes(jdk).join("Boot.class")).unwrap().len();
        assert_eq!(boot["bytes"].as_u64(), (options == "all").then_some(size));
        assert!(early || options != "all" || jdk.version() == 8);
        let lambdas = list(classes).iter().filter(|class| {
            class["name"].as_str().unwrap().starts_with("Boot$$Lambda") && class["thread"] == "main"
        });
        assert_eq!(lambdas.count(), 5);
    }
}

fn assert_summaries_add_up(report: &Value) {
    let classes = list(&report["classes"]);
    let times = classes.iter().flat_map(|class| [&class["load_ns"], &class["prepare_ns"]]);
    let times = Vec::from_iter(times.filter_map(Value::as_u64).collect::<BTreeSet<_>>());
    for rows in [list(&report["loaders"]), list(&report["packages"])] {
        let sum = |key| rows.iter().map(|row| number(&row[key])).sum::<u64>();
        assert_eq!(sum("classes"), classes.len() as u64);
        assert_eq!(sum("lead_up_ns"), times[times.len() - 1] - times[0]);
    }
    let mut gaps: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_by(|a, b| b.cmp(a));
    let slowest: Vec<_> =
        list(&report["slowest"]).iter().map(|s| number(&s["duration_ns"])).collect();
    assert_eq!(slowest, gaps[..10]);
}

#[test]
fn after_attach_earlier_classes_are_listed_and_marked() {
    for jdk in jdks() {
        let mut jvm = jdk.java(&program()).jvm_arg(log_option(jdk)).arg("wait").spawn();
        jvm.wait_for("ready");
        jvm.attach(build_agent(), "early").unwrap_err();
        jvm.wait_for("`early` works only at launch");
        jvm.attach(build_agent(), "all,format=json,file=report").unwrap();
        let output = jvm.finish();
        let report: Value = serde_json::from_str(&output.assert_clean().read("report")).unwrap();
        assert_agrees_with_log(jdk, &output, &report);
        assert_eq!(only(&report["classes"], "Boot")["origin"], "older");
        assert_eq!(only(&report["classes"], "Boot$Late")["origin"], "event");
        assert_eq!(report["groups"], json!(["classes", "counters", "sizes"]));
        assert_eq!(report["attached"], true);
    }
}

#[test]
fn classes_beyond_the_limit_are_counted_and_all_can_unload() {
    for jdk in jdks() {
        let launch = launch(jdk, "churn", "limit=2000").arg("6000");
        let output = launch.jvm_arg(log_option(jdk)).run();
        assert!(output.assert_clean().stdout().contains("unloaded: true"));
        let report = report(&output);
        assert_eq!(list(&report["classes"]).len(), 2000);
        assert_eq!(2000 + number(&report["left_out"]), logged(jdk, &output).len() as u64);
        assert_eq!(only(&report["classes"], "churn.First")["origin"], "event");
    }
}

#[test]
fn the_report_is_whole_when_the_jvm_exits_amid_loading() {
    for jdk in jdks() {
        let output = launch(jdk, "exit", "all,limit=5000").run();
        assert!(!named(&report(output.assert_exit(7))["classes"], "busy.Busy").is_empty());
    }
}

#[test]
fn a_groups_own_switch_overrides_all_in_either_order() {
    // The choice is the same on any JDK that has every group.
    for jdk in jdks().since(11).take(1) {
        let cases = [
            ("all,counters=no", json!(["classes", "early", "sizes"])),
            ("counters=no,all", json!(["classes", "early", "sizes"])),
            ("counters,all=no", json!(["counters"])),
            ("all,classes=no", json!(["counters"])),
        ];
        for (options, groups) in &cases {
            let report = report(launch(jdk, "info", options).run().assert_clean());
            assert_eq!(report["groups"], *groups);
            assert_eq!(report["classes"] == json!([]), groups[0] == "counters");
            assert_eq!(report["counters"] == json!({}), groups[0] == "classes");
        }
        let output = launch(jdk, "info", "sizes,classes=no").run();
        assert!(output.assert_exit(1).stderr().contains("the group `classes`, which is off"));
    }
}

#[test]
fn the_defaults_leave_class_data_sharing_on() {
    for jdk in jdks() {
        // Not every JDK comes with an archive.
        let folder = tempfile::tempdir().unwrap();
        let archive = format!("-XX:SharedArchiveFile={}", folder.path().join("jsa").display());
        let options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UseSerialGC", &archive];
        jdk.exec(jdk.tool("java")).args(options).arg("-Xshare:dump").run().assert_clean();

        let share = |launch: jvmti::testing::Launch| {
            let output = launch.jvm_args(options).jvm_args(["-Xshare:on", "-verbose:class"]).run();
            assert!(output.assert_clean().stdout().contains(", sharing"));
            let shared =
                output.stdout().lines().filter(|line| line.contains("shared objects file"));
            shared.count()
        };
        let plain = share(jdk.java(&program()).arg("info"));
        assert!(plain > 300 && share(launch(jdk, "info", "")) > plain * 9 / 10);
    }
}

#[test]
fn until_takes_the_first_class_that_its_pattern_leaves() {
    for jdk in jdks() {
        let output = launch(jdk, "variety", "until=Boot$*!Boot$Slow+!*Lambda*").run();
        let report = report(output.assert_clean());
        let last = list(&report["classes"]).iter().max_by_key(|it| it["prepare_ns"].as_u64());
        assert_eq!(last.unwrap()["name"], "Boot$Maker");
    }
    let output = launch(jdks().next().unwrap(), "variety", "until=[B").run();
    assert!(output.assert_exit(1).stderr().contains("cannot name an array"));
}
