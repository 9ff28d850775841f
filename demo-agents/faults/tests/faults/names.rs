//! Threads and classes have hostile names, in every output format.

use jvmti::testing::{Finished, Jdk, jdks};
use serde_json::Value;

use crate::agents::{Agent, agents, with_each, with_finder};
use crate::reports::{Reports, list, named, text};
use crate::{assert_undisturbed, scenario};

/// `Faults.ODD` in JSON. A lone surrogate is no Unicode text, and is replaced.
const ODD: &str = "Odd😀\0\u{fffd}\n\"'<script>";
const IN_TEXT: &str = "Odd😀\\u0000\u{fffd}\\n\"'<script>";
const IN_STACKS: &str = "Odd😀\\u0000\u{fffd}\\u000a\"'<script>";
const TRACKED: &str = "Tracked😀\n\"<script>";

fn run(jdk: &Jdk, finder_format: &str, destination: impl Fn(&Agent) -> String) -> Finished {
    let launch = with_each(jdk, scenario(jdk, "names", 0), |agent| {
        let track = if agent.name == "gctest" { &format!("track='{TRACKED}'") } else { "" };
        format!("{},{track},{}", agent.options, destination(agent))
    });
    let output = with_finder(jdk, launch, finder_format).run();
    assert_undisturbed(&output, &["app: done"]);
    output
}

fn profilers(jdk: &Jdk) -> impl Iterator<Item = &'static str> {
    agents(jdk).filter(|agent| agent.package == "profiler").map(|agent| agent.name)
}

#[test]
fn json_holds_names_as_they_are() {
    for jdk in jdks() {
        let output = run(jdk, "json", |agent| format!("format=json,file={}", agent.name));
        let reports = Reports::read_all(jdk, output.dir());
        reports.assert_sampled(&format!("{ODD}.execute"));
        assert_eq!(list(reports.of("gctest")).last().unwrap()["class"], TRACKED);
        for state in ["alive", "ended"] {
            let name = format!("{ODD};{state}");
            assert_eq!(
                named(&reports.of("timers")["threads"], &name).next().unwrap()["state"],
                state
            );
        }
        let second = format!("{ODD}2");
        let class = named(&reports.of("startup")["classes"], &second).next().unwrap();
        assert_eq!(class["thread"], format!("{ODD};ended"));
        assert_eq!(named(&reports.of("heapmap")["classes"], ODD).count(), 1);
        let objects = list(&reports.of("found")["objects"]).iter();
        let mut steps = objects.flat_map(|object| list(&object["path"]));
        assert!(steps.any(|step| text(step) == format!("{ODD}.held -> Work$Kept")));
    }
}

#[test]
fn text_keeps_each_name_on_its_line() {
    for jdk in jdks() {
        let output = run(jdk, "text", |agent| format!("file={}", agent.name));
        let expected = [
            ("gctest", "; Tracked😀\\n\"<script>: ".to_owned()),
            ("timers", format!(" alive   {IN_TEXT};alive\n")),
            ("timers", format!(" ended   {IN_TEXT};ended\n")),
            ("startup", format!("  {IN_TEXT}2 (")),
            ("startup", format!(", {IN_TEXT};ended)\n")),
            ("heapmap", format!("  {IN_TEXT}\n")),
            ("found", format!("  {IN_TEXT}.held -> Work$Kept\n")),
        ];
        let stacks = profilers(jdk).map(|event| (event, format!(";{IN_STACKS}.execute;")));
        for (name, part) in expected.into_iter().chain(stacks) {
            let report = output.read(name);
            assert!(report.contains(&part), "{name} lacks {part:?}");
            assert!(!report.contains('\0') && !report.contains("\n\""), "{name} has a raw name");
        }
        for event in profilers(jdk) {
            for line in output.read(event).lines() {
                assert!(line.split_once(' ').unwrap().1.parse::<u64>().is_ok(), "{line}");
            }
        }
    }
}

#[test]
fn flame_graphs_and_traces_hold_names_as_data() {
    for jdk in jdks() {
        let output = run(jdk, "text", |agent| match agent.package {
            "profiler" => format!("file={}.svg", agent.name),
            "startup" => "format=trace,file=trace".to_owned(),
            _ => format!("file={}", agent.name),
        });
        for event in profilers(jdk) {
            let svg = output.read(format!("{event}.svg"));
            let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
            let svg = roxmltree::Document::parse_with_options(&svg, options).unwrap();
            let mut texts = svg.descendants().filter_map(|node| node.text());
            assert!(texts.any(|text| text.starts_with(&format!("{IN_TEXT}.execute ("))));

            let scripts = svg.descendants().filter(|node| node.has_tag_name("script"));
            assert!(scripts.filter_map(|node| node.text()).all(|code| !code.contains("Odd")));
        }
        let trace: Value = serde_json::from_str(&output.read("trace")).unwrap();
        assert!(named(&trace["traceEvents"], ODD).any(|event| event["cat"] == "load"));
        let mut tracks = named(&trace["traceEvents"], "thread_name");
        assert!(tracks.any(|track| track["args"]["name"] == format!("{ODD};ended")));
    }
}
