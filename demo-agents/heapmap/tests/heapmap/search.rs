//! `find` on heaps that its budget does not cover, `group`, subtypes, and the options.

use std::fs;

use jvmti::testing::{Finished, Jdk, Launch, Program, build_agent, jdks};
use serde_json::{Value, json};

use crate::{app, ask, attach, list, parse, ready, text};

fn large(jdk: &Jdk, args: &[&str]) -> Launch {
    jdk.java(&Program::file("tests/heapmap/Large.java")).args(args)
}

/// Asks one JVM each question.
fn answers<const N: usize>(launch: Launch, questions: [&str; N]) -> (Finished, [Value; N]) {
    let jvm = ready(launch);
    let answers = questions.map(|question| ask(&jvm, question));
    let output = jvm.finish();
    output.assert_clean();
    (output, answers)
}

/// The steps of a path after the static field `name`.
fn after<'a>(holder: &'a Value, name: &str) -> Vec<&'a str> {
    let path: Vec<_> = list(&holder["path"]).iter().map(text).collect();
    let field = path.iter().position(|step| step.starts_with(&format!("static Large.{name} ")));
    path[field.unwrap_or_else(|| panic!("{holder}")) + 1..].to_vec()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn paths_are_as_short_as_the_programs_own_search_finds() {
    for jdk in jdks() {
        let (output, [tight, needles, commons, hurried, default, group]) = answers(
            large(jdk, &["tangle", &jdk.version().to_string()]),
            [
                "find=Large$Needle,budget=8M,effort=100",
                "find=Large$Needle,budget=10M,effort=100",
                "find=Large$Common,effort=100",
                "find=Large$Needle,effort=1",
                "find=Large$Needle",
                "find=Large$Needle,group",
            ],
        );
        let line = output.stdout().lines().find_map(|line| line.strip_prefix("distances "));
        let expected = parse(line.unwrap());
        let strong = |report: &Value| {
            assert_eq!(report["partial"], false, "{}", report["note"]);
            let paths = list(&report["objects"]).iter().map(|object| after(object, "root"));
            let paths = paths.filter(|path| !path.iter().any(|step| step.contains("not strong")));
            paths.map(|path| path.len()).collect::<Value>()
        };
        assert_eq!(json!([strong(&needles), strong(&commons)]), expected);
        // How far a budget goes depends on the JDK's own objects.
        if tight["partial"] == false {
            assert_eq!(strong(&tight), expected[0]);
        }
        assert!(number(&tight["walks"]) > 3, "{}", tight["walks"]);

        // `group` makes one whole walk, as a histogram does.
        let [whole, bounded, unbounded] =
            [&group, &default, &tight].map(|it| number(&it["visited"]));
        assert!(bounded <= 3 * whole && unbounded > 3 * whole, "{whole} {bounded} {unbounded}");
        assert!(text(&default["note"]).contains("Try effort="), "{}", default["note"]);
        assert_eq!((&group["walks"], &group["instances"]), (&json!(1), &needles["instances"]));
        assert_eq!(list(&default["objects"]).len(), needles["instances"]);
        for report in [&default, &group] {
            assert!(!report.to_string().contains("not traced"), "{report}");
        }

        assert_eq!(
            (&hurried["partial"], &hurried["instances"]),
            (&json!(true), &needles["instances"])
        );
        assert!(
            text(&hurried["note"])
                .starts_with("partial answer within effort=1,budget=64M: no root was found")
        );
        let path = list(&list(&hurried["objects"]).last().unwrap()["path"]);
        assert!(text(&path[0]).starts_with("(not traced) -> "), "{path:?}");
        assert!(text(path.last().unwrap()).ends_with(".right -> Large$Needle"), "{path:?}");
    }
}

#[test]
fn a_long_list_takes_few_walks_whatever_the_budget() {
    for jdk in jdks() {
        let (_, [whole, cheap, nodes]) = answers(
            large(jdk, &["list"]),
            [
                "find=Large$Needle,effort=100",
                "find=Large$Needle,budget=4M,effort=100",
                "find=Large$Node,group",
            ],
        );
        for (report, is_partial) in [(&whole, false), (&cheap, true)] {
            let steps = |step: &&str| match step.split_once(" steps omitted)") {
                Some((count, _)) => count[1..].parse().unwrap(),
                None => 1,
            };
            assert_eq!(after(&report["objects"][0], "root").iter().map(steps).sum::<u64>(), 30_000);
            assert_eq!(report["partial"], is_partial);
            assert!(number(&report["walks"]) <= 3, "{}", report["walks"]);
        }
        assert!(
            text(&cheap["note"])
                .starts_with("partial answer within effort=100,budget=4M: 1 of 1 paths")
        );
        assert_eq!(
            (&nodes["group_count"], &nodes["groups"][0]["instances"]),
            (&json!(1), &json!(30_000))
        );
        assert_eq!(after(&nodes["groups"][0], "root"), [""; 0]);
    }
}

#[test]
fn a_deep_tree_takes_few_walks() {
    for jdk in jdks() {
        let (_, [whole, cheap]) = answers(
            large(jdk, &["tree"]),
            ["find=Large$Needle,effort=100", "find=Large$Needle,budget=5M,effort=100"],
        );
        let [shortest, found] = [&whole, &cheap].map(|report| after(&report["objects"][0], "root"));
        assert!(whole["partial"] == false && shortest.len() > 15 && found == shortest, "{found:?}");
        assert!(number(&cheap["walks"]) <= 3, "{}", cheap["walks"]);
    }
}

/// The assertion holds whenever the program makes its change.
#[test]
fn an_instance_that_goes_during_the_search_leaves_no_false_answer() {
    let Some(jdk) = jdks().last() else { return };
    let jvm = ready(large(jdk, &["recede"]).jvm_args(["-Xms256m", "-Xmn128m"]));
    let report = ask(&jvm, "find=Large$Needle,limit=1,effort=100");
    assert_eq!(report["partial"], false, "{report}");
    assert!(!after(&report["objects"][0], "root").concat().contains("not strong"), "{report}");
    jvm.finish().assert_clean();
}

/// Were the instances of each listed class fetched too, `-Xcheck:jni` would take minutes.
#[test]
fn lists_more_than_a_thousand_classes() {
    let Some(jdk) = jdks().last() else { return };
    let (_, [report]) = answers(large(jdk, &["classes"]), ["find=java.lang.Class,limit=100000"]);
    assert!(number(&report["instances"]) > 1200);
    assert_eq!(list(&report["objects"]).len(), report["instances"]);
}

#[test]
fn group_names_the_map_that_leaks() {
    for jdk in jdks() {
        let launch = large(jdk, &["leak"]).agent(build_agent(), "find=[B,group,limit=1");
        let (output, [exact, bundled]) = answers(
            launch,
            [
                "find=byte[],group,limit=100000,effort=10",
                "find=byte[],group,limit=100000,budget=8M",
            ],
        );
        let heading =
            "10016000 bytes in 1000 instances, under static Large.LEAK -> java.util.HashMap";
        assert_eq!(
            output.stdout().lines().skip_while(|line| !line.is_empty()).nth(1),
            Some(heading)
        );

        // An array has a header of 16 bytes, and its size is a multiple of 8.
        let groups = list(&exact["groups"]);
        let figures = |group: &Value| [number(&group["instances"]), number(&group["bytes"])];
        let of = |report: &Value, field: &str| {
            let is_under = |group: &&Value| text(&group["holder"]).contains(field);
            figures(list(&report["groups"]).iter().find(is_under).unwrap())
        };
        assert_eq!(of(&exact, "Large$Service.small"), [20_000, 20_000 * 64]);
        assert_eq!(of(&exact, "Large.MANY"), [2000, 2000 * 520]);
        assert_eq!(
            after(&groups[0], "LEAK"),
            [
                "java.util.HashMap.table -> java.util.HashMap$Node[]",
                "[*] -> java.util.HashMap$Node (chained)",
                "java.util.HashMap$Node.value -> byte[]"
            ]
        );
        assert!(groups.is_sorted_by(|a, b| figures(a)[1] >= figures(b)[1]));
        assert_eq!(groups.iter().map(|group| figures(group)[0]).sum::<u64>(), exact["instances"]);
        assert_eq!((&exact["partial"], &exact["estimated"]), (&json!(false), &json!(false)));

        assert_eq!((&bundled["partial"], &bundled["estimated"]), (&json!(true), &json!(false)));
        assert!(text(&bundled["note"]).contains("Try effort=10"), "{}", bundled["note"]);
        assert_eq!((&bundled["walks"], &bundled["groups"][0]), (&json!(1), &groups[0]));
        assert_eq!(of(&bundled, "Large$Service.small"), [20_000, 20_000 * 64]);
        assert_eq!(of(&bundled, "Large.MANY"), [2000, 2000 * 520]);
    }
}

#[test]
fn group_tells_like_structures_apart_when_tags_run_out() {
    for jdk in jdks() {
        let (_, [report]) = answers(large(jdk, &["crowded"]), ["find=byte[],group,budget=3M"]);
        assert_eq!(report["estimated"], true);
        let expected = [("other", 20_000, 10_000 * (32 + 48)), ("root", 30_000, 30_000 * 24)];
        for (group, (field, instances, bytes)) in list(&report["groups"]).iter().zip(expected) {
            assert_eq!(after(group, field).len(), 3, "{group}");
            assert_eq!([&group["instances"], &group["bytes"]], [instances, bytes], "{group}");
        }
    }
}

#[test]
fn a_plus_includes_subtypes_and_its_absence_gets_a_note() {
    for jdk in jdks() {
        let (_, [shapes, rounds, arrays, interface, class, many, others, wild, none]) = answers(
            large(jdk, &["leak"]),
            [
                "find=Large$Shape+",
                "find=Large$Round+",
                "find=[[LLarge$Shape;+",
                "find=Large$Shape",
                "find=Large$Round",
                "find=java/util/HashMap$Node,limit=12000",
                "find=Large.Shape+!Large$Round+",
                "find=Large$Sh*e",
                "find=no.such.*",
            ],
        );
        let counts = [shapes, rounds, arrays, others].map(|it| list(&it["objects"]).len());
        assert_eq!(counts, [3, 2, 1, 1]);
        assert!(wild["note"].to_string().contains("abstract; write Large$Sh*e+ to"), "{wild}");
        assert_eq!(none["note"], "no loaded class matches no.such.*");
        let advice =
            |name, kind| format!("{name} is {kind}; write {name}+ to include its subtypes");
        assert_eq!(interface["note"], advice("Large$Shape", "an interface"));
        assert_eq!(class["note"], advice("Large$Round", "an abstract class"));
        assert_eq!(list(&many["objects"]).len(), 12_000);
    }
}

#[test]
fn an_attach_is_answered_once() {
    for jdk in jdks() {
        let mut jvm = ready(app(jdk));
        assert!(attach(&jvm, "once", "find=App$Deep").starts_with("App$Deep: 1 reachable"));
        fs::remove_file(jvm.dir().join("once")).unwrap();
        assert_eq!(ask(&jvm, "find=App$Fresh")["instances"], 1);
        jvm.request_data_dump();
        // A timed run has its own question, and goes on to the exit.
        jvm.attach(build_agent(), "file=timed,every=1h").unwrap();
        jvm.send_line("");
        let output = jvm.finish();
        assert!(!output.assert_clean().dir().join("once").exists());
        assert!(output.read("timed").contains("total reachable"));
        assert_eq!(parse(&output.read("answer.json"))["class"], "App$Fresh");
    }
}

#[test]
fn options_that_would_be_ignored_and_bad_ones_are_refused() {
    let Some(jdk) = jdks().last() else { return };
    let run = |options| large(jdk, &["none"]).agent(build_agent(), options).run();
    assert_eq!(run("find=Large,limit=5,budget=2M,effort=2,verbose").assert_clean().stderr(), "");
    for (options, cause) in [
        ("find=+", "expected a class"),
        ("find=Large::main", "not a method; did you mean Large?"),
        ("find=a,budget=64", "at least 1M"),
        ("limit=5", "`limit` needs `find=CLASS`"),
        ("group", "`group` needs `find=CLASS`"),
        ("find=a,group,verbose", "`verbose` needs"),
    ] {
        let output = run(options);
        assert!(!output.status().success() && output.stderr().contains(cause), "{options}");
    }
}

/// HotSpot ends the process if it cannot allocate a tag.
#[cfg(target_os = "linux")]
#[test]
fn the_jvm_survives_with_little_native_memory() {
    for jdk in jdks() {
        let launch = large(jdk, &["many"]).jvm_args(["-XX:+UseSerialGC", "-Xms256m", "-Xmx256m"]);
        let jvm = ready(launch);
        assert_eq!(ask(&jvm, "find=Large$Shape")["instances"], 0);
        let status = fs::read_to_string(format!("/proc/{}/status", jvm.pid())).unwrap();
        let used = status.lines().find_map(|line| line.strip_prefix("VmData:")).unwrap();
        let used: u64 = used.trim_end_matches("kB").trim().parse().unwrap();
        let limit = format!("--data={}", (used << 10) + (45 << 20));
        jdk.exec("prlimit").args([limit, format!("--pid={}", jvm.pid())]).run().assert_clean();

        let report = ask(&jvm, "find=Large$Common,group,budget=1G");
        assert!(
            text(&report["note"]).contains("the process could spare only"),
            "{}",
            report["note"]
        );
        assert_eq!(report["instances"], 300_000);
        assert_eq!(report["groups"][0]["holder"], "static Large.root -> java.lang.Object[]");
        jvm.finish().assert_clean();
    }
}
