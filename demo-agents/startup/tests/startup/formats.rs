//! The text and the trace.

use jvmti::testing::{build_agent, jdks};
use serde_json::Value;

use crate::{ODD, list, named, number, only, program, report};

#[test]
fn text_has_a_line_for_each_class_and_says_what_is_missing() {
    for jdk in jdks() {
        let output = jdk.java(&program()).agent(build_agent(), "top=2").arg("variety").run();
        let sections: Vec<_> = output.assert_clean().stdout().split("\n\n").collect();
        let [tally, slowest, loaders, packages, counters, classes, covers] = sections[..] else {
            panic!("expected seven sections");
        };
        assert!(
            covers.starts_with("Covers process ") && covers.contains("with top=2;"),
            "{covers}"
        );
        assert!(tally.contains(&format!("\n{} classes: ", classes.lines().count() - 1)));
        assert!(!classes.contains('\0'));
        assert!(classes.lines().any(|line| line.matches("\\n\"'<script>").count() == 2));
        let words = |class: &str| {
            let line = classes.lines().find(|line| line.contains(class)).unwrap();
            line.split_whitespace().collect::<Vec<_>>()
        };
        assert_eq!(words(" java.lang.Object "), ["older", "-", "java.lang.Object", "(boot,", "-)"]);
        assert!(matches!(words(" twin.Twin ")[..], [_, "-", _, _, "first)"]));

        let line = counters.lines().find(|line| line.ends_with(" sun.cls.classInitTime")).unwrap();
        assert!(matches!(line.split_whitespace().collect::<Vec<_>>()[..], [_, "ms", _, "ms", _]));
        assert!(counters.contains("-Xlog:perf+class+link):\n  sun.cls.linkMethodsTime\n"));
        for summary in [loaders, packages] {
            assert!(summary.lines().count() == 4 && summary.ends_with(" more"), "{summary}");
        }
        assert_eq!(slowest.lines().count(), 3);
    }
}

#[test]
fn the_trace_has_named_tracks_of_slices_that_do_not_overlap() {
    for jdk in jdks() {
        let launch = jdk.java(&program()).agent(build_agent(), "all,format=trace,file=report");
        let jvm = launch.arg("variety").spawn();
        let pid = jvm.pid();
        let trace = report(jvm.finish().assert_clean());
        let events = &trace["traceEvents"];
        let track_name = |event: &Value| {
            let tracks = named(events, "thread_name");
            let track = tracks.iter().find(|track| track["tid"] == event["tid"]);
            track.expect("a named track")["args"]["name"].clone()
        };

        let mut ends = std::collections::BTreeMap::new();
        let mut sorted: Vec<_> = list(events).iter().collect();
        sorted.sort_by_key(|event| (number(&event["ts"]), event["dur"].as_u64()));
        for event in sorted {
            assert!(event["pid"] == pid && event["name"].is_string() && event["args"].is_object());
            assert!(["X", "i", "M"].contains(&event["ph"].as_str().unwrap()), "{event}");
            if event["ph"] == "X" {
                let (from, length) = (number(&event["ts"]), number(&event["dur"]));
                let earlier = ends.insert(number(&event["tid"]), from + length);
                assert!(earlier.is_none_or(|end| end <= from), "{event}");
            }
        }
        for track in ends.keys() {
            assert!(track_name(&serde_json::json!({ "tid": track })).is_string());
        }

        let boot = named(events, "Boot");
        assert_eq!([&boot[0]["cat"], &boot[1]["cat"]], ["load", "prepare"]);
        assert_eq!(track_name(boot[0]), "main");
        assert_eq!(track_name(only(events, ODD)), format!("{ODD};"));
        assert_eq!(named(events, "java.lang.Object")[0]["cat"], "older");
        // Times are in microseconds, and the initialiser sleeps for 300 ms.
        let (slow, end) = (named(events, "Boot$Slow")[0], only(events, "report"));
        assert!((300_000..120_000_000).contains(&(number(&end["ts"]) - number(&slow["ts"]))));
        assert!(number(&only(events, "VM init")["args"]["sun.cls.classInitTime"]) > 0);
    }
}

#[test]
fn a_trace_in_a_json_file_draws_no_warning() {
    let java = jdks().last().unwrap().java(&program());
    let output = java.agent(build_agent(), "format=trace,file=startup.json").arg("variety").run();
    assert_eq!(output.assert_clean().stderr(), "");
    assert!(output.read("startup.json").contains("traceEvents"));
}
