//! The agents that do each job, and how each shows that it did.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bench_harness::{Tools, agent_path, build_agent};

use crate::cases::{Case, Job, Task};

/// Where the profiler writes, in the JVM's working folder.
pub(crate) const PROFILE: &str = "profile.txt";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    C,
    Ours,
    Peer,
    /// A second copy of the C agent, which shows what a ratio of 1 looks like.
    Control,
}

impl Side {
    pub(crate) const ALL: [Self; 4] = [Self::C, Self::Ours, Self::Peer, Self::Control];

    pub(crate) fn all_for(task: Task) -> Vec<Self> {
        let has_peer = match task {
            // `jvmti-bindings` has nothing with which to record a profile.
            Task::Callback(job, _) => job != Job::Profile,
            Task::Call { has_peer, .. } => has_peer,
        };
        Self::ALL.into_iter().filter(|&side| side != Self::Peer || has_peer).collect()
    }

    pub(crate) fn name(self, task: Task) -> &'static str {
        match (self, task) {
            (Self::C, _) => "c",
            (Self::Ours, _) => "safe-jvmti",
            (Self::Peer, Task::Callback(..)) => "jvmti-bindings",
            (Self::Peer, Task::Call { .. }) => "jni",
            (Self::Control, _) => "control",
        }
    }

    /// Fails unless the agent's own account covers `operations`. An empty handler has no account,
    /// so for it there is only the referee's audit. The program checks the sum of each turn of calls.
    pub(crate) fn check(
        self,
        case: &Case,
        operations: u64,
        output: &str,
        profile: &str,
    ) -> Result<()> {
        const ARRAY_BYTES: u64 = 48;
        let Task::Callback(job, _) = case.task else { return Ok(()) };
        let after = |label| output.lines().find_map(|line| line.strip_prefix(label)?.parse().ok());
        let (total, each): (Option<u64>, _) = match (self, job) {
            (_, Job::Noop) => return Ok(()),
            (Self::Ours, Job::Profile) => {
                let weight =
                    |line: &str| line.split_once(".descend;long[] ")?.1.parse::<u64>().ok();
                (Some(profile.lines().filter_map(weight).sum()), ARRAY_BYTES)
            }
            (Self::Ours, Job::Names) => {
                let line = output.lines().find_map(|line| line.strip_suffix(" bytes of names"));
                (line.and_then(|line| line.rsplit(' ').next()?.parse().ok()), case.adds)
            }
            (Self::Ours, _) => (after("ours total "), case.adds),
            (Self::Peer, _) => (after("peer total "), case.adds),
            (Self::C, _) => (after("c total "), case.adds),
            (Self::Control, _) => (after("control total "), case.adds),
        };
        let (name, least) = (self.name(case.task), operations * each);
        let total = total.with_context(|| format!("{name} reported no total:\n{output}"))?;
        ensure!(total >= least, "{name} counted {total}, not the {least} it was sent:\n{output}");
        Ok(())
    }
}

/// What the JVMs load. The Rust agents are built when a case first needs them.
pub(crate) struct Agents {
    pub(crate) tools: Tools,
    referee: PathBuf,
    c: PathBuf,
    control: PathBuf,
    c_calls: PathBuf,
    control_calls: PathBuf,
}

impl Agents {
    pub(crate) fn new() -> Result<Self> {
        let tools = Tools::find()?;
        ["Turns", "Side", "Calls"].into_iter().try_for_each(|class| tools.compile_java(class))?;
        Ok(Self {
            referee: tools.compile_c("referee", "referee")?,
            c: tools.compile_c("jobs", "c")?,
            control: tools.compile_c("jobs", "control")?,
            c_calls: tools.compile_c("calls", "c_calls")?,
            control_calls: tools.compile_c("calls", "control_calls")?,
            tools,
        })
    }

    /// A JVM in which `sides` take turns at `case`.
    pub(crate) fn command(&self, case: &Case, sides: &[Side]) -> Result<Command> {
        let mut java = self.tools.jdk("java");
        java.args(["-XX:+UseSerialGC", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"]);
        java.args((self.tools.version() >= 22).then_some("--enable-native-access=ALL-UNNAMED"));
        java.arg("-cp").arg(self.tools.folder());
        let (threads, batch) = (case.threads.to_string(), case.batch.to_string());
        match case.task {
            Task::Callback(job, work) => {
                let referee = agent_path(&self.referee, &job.event().to_string());
                for &side in sides {
                    java.arg(&referee).arg(self.argument(side, job)?);
                }
                java.args([&referee, "Turns", &format!("{work:?}"), &threads, &batch]);
                java.arg(sides.len().to_string());
            }
            Task::Call { operation, .. } => {
                java.arg(agent_path(&self.c_calls, ""));
                java.args(["Calls", operation, &threads, &batch, &case.adds.to_string()]);
                for side in sides {
                    java.arg(match side {
                        Side::C => self.c_calls.clone(),
                        Side::Control => self.control_calls.clone(),
                        Side::Ours => build_agent("ours_calls")?,
                        Side::Peer => build_agent("jni_calls")?,
                    });
                }
            }
        }
        Ok(java)
    }

    /// The JVM argument that loads `side` to do `job`.
    fn argument(&self, side: Side, job: Job) -> Result<String> {
        Ok(match (side, job) {
            (Side::C, _) => agent_path(&self.c, job.option()),
            (Side::Control, _) => agent_path(&self.control, job.option()),
            (Side::Ours, Job::Noop) => agent_path(&build_agent("bench-noop")?, ""),
            (Side::Ours, Job::Names) => agent_path(&build_agent("bench-names")?, ""),
            (Side::Ours, Job::Profile) => {
                let options = format!("event=alloc,interval=0,file={PROFILE}");
                agent_path(&build_agent("profiler")?, &options)
            }
            (Side::Ours, _) => agent_path(&build_agent("ours")?, job.option()),
            (Side::Peer, Job::Noop) => agent_path(&build_agent("peer_noop")?, ""),
            (Side::Peer, _) => agent_path(&build_agent("peer")?, job.option()),
        })
    }
}
