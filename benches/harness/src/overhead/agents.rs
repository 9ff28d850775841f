//! The reference agents as they are measured, and how each shows that it did its work.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bench_harness::{agent_path, build_agent};

use crate::player::Player;

/// What the agents are to find in a program.
pub(crate) struct Subject {
    /// Part of the name of a class whose code runs.
    pub(crate) class: &'static str,
    /// The methods for tracer.
    pub(crate) methods: &'static str,
}

pub(crate) struct Agent {
    pub(crate) label: &'static str,
    package: &'static str,
    options: &'static str,
    /// Whether a report has seen the program run.
    proof: fn(&str, &Subject) -> bool,
}

const fn agent(package: &'static str, proof: fn(&str, &Subject) -> bool) -> Agent {
    Agent { label: package, package, options: "", proof }
}

fn names_class(report: &str, subject: &Subject) -> bool {
    report.contains(subject.class)
}

const PROFILER: Agent = agent("profiler", names_class);

/// Each agent with its defaults.
pub(crate) const SIX: [Agent; 6] = [
    agent("gctest", |report, _| report.contains("GarbageCollectionFinish")),
    agent("timers", |report, _| report.lines().any(|line| line.ends_with(" main"))),
    agent("startup", names_class),
    // Without a duration, an attach would be answered at once and begin no run.
    Agent { options: "duration=1h,", ..agent("heapmap", names_class) },
    agent("tracer", |report, _| report.contains("called: ") && !report.contains("called: 0")),
    PROFILER,
];

pub(crate) const CPU: Agent =
    Agent { label: "profiler, `event=cpu`", options: "event=cpu,", ..PROFILER };

/// The second hears of frees as the first does, but has no reason to walk the heap.
pub(crate) const TRACKING: [Agent; 2] = [
    Agent {
        label: "gctest, `track`",
        options: "track=VirtualThreads,",
        ..agent("gctest", |report, _| report.contains("1 tagged"))
    },
    Agent {
        label: "gctest, `track` of an absent class",
        options: "track=Absent,",
        ..agent("gctest", |report, _| report.contains("Absent: 0 tagged"))
    },
];

impl Agent {
    pub(crate) fn library(&self) -> Result<PathBuf> {
        build_agent(self.package)
    }

    fn report(&self) -> String {
        format!("{}.txt", self.package)
    }

    pub(crate) fn options(&self, subject: &Subject) -> String {
        let mut options = format!("{}file={}", self.options, self.report());
        if self.package == "tracer" {
            options += &format!(",method={}", subject.methods);
        }
        options
    }

    /// The JVM argument that loads it.
    pub(crate) fn argument(&self, subject: &Subject) -> Result<String> {
        Ok(agent_path(&self.library()?, &self.options(subject)))
    }

    /// Checks the last report, and deletes it so that it cannot serve twice.
    pub(crate) fn prove(&self, player: &Player, subject: &Subject) -> Result<()> {
        let report = player.read(&self.report())?;
        ensure!((self.proof)(&report, subject), "{} missed the program:\n{report}", self.label);
        Ok(fs::remove_file(player.file(&self.report()))?)
    }

    /// Ends a run whose report does not matter.
    pub(crate) fn dismiss(&self, player: &mut Player) -> Result<()> {
        player.attach(&self.library()?, "stop")?;
        Ok(fs::remove_file(player.file(&self.report()))?)
    }
}
