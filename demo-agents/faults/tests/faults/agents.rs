//! The agents, and the ways to load them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, process};

use jvmti::testing::{Jdk, Jvm, Launch, build_package};

/// A reference agent, or one event of the profiler.
pub(crate) struct Agent {
    /// Also the name of its report.
    pub(crate) name: &'static str,
    /// What its messages begin with.
    pub(crate) package: &'static str,
    pub(crate) library: PathBuf,
    pub(crate) options: &'static str,
}

impl Agent {
    pub(crate) fn json_options(&self) -> String {
        format!("{},format=json,file={}", self.options, self.name)
    }
}

/// Every agent that runs on `jdk`.
pub(crate) fn agents(jdk: &Jdk) -> impl Iterator<Item = &'static Agent> {
    static ALL: LazyLock<[Agent; 8]> = LazyLock::new(|| {
        [
            ("gctest", "gctest", ""),
            ("timers", "timers", ""),
            ("startup", "startup", "all,limit=5000"),
            ("heapmap", "heapmap", ""),
            ("alloc", "profiler", "event=alloc,interval=32k"),
            ("wall", "profiler", "event=wall,interval=10ms"),
            ("lock", "profiler", "event=lock"),
            ("tracer", "tracer", "method=Work*::*,method=Faults::*,slower=5ms"),
        ]
        .map(|(name, package, options)| Agent {
            name,
            package,
            library: copy(&build_package(package), name),
            options,
        })
    });
    ALL.iter().filter(|agent| agent.name != "alloc" || jdk.version() >= 11)
}

/// Each copy of a library has statics of its own, so one JVM can profile all three events.
fn copy(library: &Path, name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (copy, unfinished) = (format!("libfaults-{name}.so"), format!("faults-{}", process::id()));
    // Another run's JVM may have the old copy mapped.
    fs::copy(library, folder.join(&unfinished)).unwrap();
    fs::rename(folder.join(unfinished), folder.join(&copy)).unwrap();
    folder.join(copy)
}

/// Loads every agent, with the options that `options` gives it.
pub(crate) fn with_each(jdk: &Jdk, launch: Launch, options: impl Fn(&Agent) -> String) -> Launch {
    agents(jdk).fold(launch, |launch, agent| launch.agent(&agent.library, &options(agent)))
}

/// Attaches every agent to write JSON at the exit. Without a duration, heapmap would answer at once.
pub(crate) fn attach_each(jdk: &Jdk, jvm: &Jvm) {
    for agent in agents(jdk) {
        let duration = if agent.name == "heapmap" { "duration=1h" } else { "" };
        jvm.attach(&agent.library, &format!("{},{duration}", agent.json_options())).unwrap();
    }
}

/// Loads every agent to write JSON, and has heapmap also find the program's `Work$Kept`.
pub(crate) fn with_all(jdk: &Jdk, launch: Launch) -> Launch {
    with_finder(jdk, with_each(jdk, launch, Agent::json_options), "json")
}

/// Adds a second heapmap, which answers in the report `found`.
pub(crate) fn with_finder(jdk: &Jdk, launch: Launch, format: &str) -> Launch {
    static FINDER: LazyLock<PathBuf> = LazyLock::new(|| copy(&build_package("heapmap"), "found"));
    // A walk allocates the objects that escape analysis had removed. If one is sampled, Debian's
    // 17.0.15 counts heapmap's local references against the profiler's handler, and warns.
    let launch = launch.jvm_args((jdk.version() == 17).then_some("-XX:-DoEscapeAnalysis"));
    launch.agent(&*FINDER, &format!("find=Work$Kept,file=found,format={format}"))
}
