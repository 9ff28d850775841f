//! Reads the agents' JSON reports, and checks that each is whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jvmti::testing::Jdk;
use serde_json::Value;

use crate::agents::agents;

/// Reports by the name of their agent. That of gctest is the list of its records.
pub(crate) struct Reports(BTreeMap<&'static str, Value>);

impl Reports {
    /// The final reports of all agents.
    pub(crate) fn read(jdk: &Jdk, folder: &Path) -> Self {
        Self(agents(jdk).map(|agent| (agent.name, read(folder, agent.name))).collect())
    }

    /// The same, and heapmap's `found`.
    pub(crate) fn read_all(jdk: &Jdk, folder: &Path) -> Self {
        let mut reports = Self::read(jdk, folder);
        reports.0.insert("found", read(folder, "found"));
        reports
    }

    pub(crate) fn of(&self, name: &str) -> &Value {
        &self.0[name]
    }

    /// The stacks of one profiler event.
    pub(crate) fn stacks(&self, event: &str) -> Vec<Vec<&str>> {
        let stacks = list(&self.of(event)["stacks"]).iter();
        stacks.map(|stack| list(&stack["frames"]).iter().map(text).collect()).collect()
    }

    /// The profiler events that ran.
    pub(crate) fn events(&self) -> impl Iterator<Item = &'static str> {
        ["alloc", "wall", "lock"].into_iter().filter(|event| self.0.contains_key(event))
    }

    #[track_caller]
    pub(crate) fn assert_sampled_by(&self, event: &str, frame: &str) {
        let stacks = self.stacks(event);
        assert!(stacks.iter().any(|stack| stack.contains(&frame)), "{event} lacks {frame:?}");
    }

    #[track_caller]
    pub(crate) fn assert_sampled(&self, frame: &str) {
        self.events().for_each(|event| self.assert_sampled_by(event, frame));
    }
}

/// Parses a report, and checks it against itself and against what every scenario does.
pub(crate) fn read(folder: &Path, name: &str) -> Value {
    let content = fs::read_to_string(folder.join(name)).unwrap_or_else(|e| panic!("{name}: {e}"));
    assert!(content.ends_with('\n'), "{name} is cut short");
    let parse = |json| serde_json::from_str(json).unwrap_or_else(|e| panic!("{name}: {e}"));
    let report: Value = match name {
        "gctest" => Value::Array(content.lines().map(parse).collect()),
        _ => parse(&content),
    };
    match name {
        "gctest" => {
            let (summary, pauses) = list(&report).split_last().unwrap();
            assert!(summary["event"] == "summary" && summary["dropped"] == 0, "{summary}");
            assert!(!pauses.is_empty() && summary["pauses"] == pauses.len(), "{summary}");
            assert_eq!(summary["total_ns"], sum(pauses, "duration_ns"));
        }
        "timers" => {
            assert_eq!(report["total_cpu_ns"], sum(list(&report["threads"]), "cpu_ns"));
            assert_eq!(named(&report["threads"], "main").count(), 1);
        }
        "startup" => assert_eq!(named(&report["classes"], "Faults").count(), 1),
        "heapmap" => {
            assert_eq!(sum(named(&report["classes"], "Work$Kept"), "instances"), 3);
        }
        "tracer" => assert_eq!(sum(named(&report["methods"], "beSampled"), "thrown"), 0),
        "found" => assert!(report["instances"] == 3 && list(&report["objects"]).len() == 3),
        event => {
            assert_eq!(report["event"], event);
            assert_eq!(report["total"], sum(list(&report["stacks"]), "weight"));
            // `wall` names a running thread's frames a moment later, when their class may be gone.
            let has =
                |stack: &Value, frame: &str| list(&stack["frames"]).iter().any(|it| it == frame);
            let unnamed =
                Vec::from_iter(list(&report["stacks"]).iter().filter(|it| has(it, "[unknown]")));
            let most = if event == "wall" { report["total"].as_u64().unwrap() / 100 } else { 0 };
            assert!(
                sum(unnamed.iter().copied(), "weight") <= most
                    && !unnamed.iter().any(|it| has(it, "Work.beSampled")),
                "{event} has frames without names: {unnamed:?}"
            );
        }
    }
    report
}

pub(crate) fn list(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

pub(crate) fn text(string: &Value) -> &str {
    string.as_str().unwrap()
}

pub(crate) fn named<'a>(rows: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    list(rows).iter().filter(move |row| row["name"] == name)
}

pub(crate) fn sum<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> u64 {
    rows.into_iter().map(|row| row[key].as_u64().unwrap()).sum()
}
