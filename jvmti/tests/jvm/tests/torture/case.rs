//! One run: what its seed chooses, and what must be true afterwards.

use std::fmt;

use jvmti::testing::{Finished, Jdk, Program, build_example};

use crate::collectors;
use crate::evidence::{Evidence, TIME_LIMIT};

/// What the library may say in a run that went well.
const EXPECTED_LINES: [&str; 6] = [
    // Listing them runs Java, which a full heap or a `stop` ends.
    "some virtual threads are not sampled",
    "resumed the threads",
    "slow: ",
    "dropped a class event",
    "the run ends as it begins",
    "a probe has ended a breakpoint",
];

pub(crate) struct Case {
    seed: u64,
    jdk: &'static Jdk,
    collector: &'static str,
    program: Vec<&'static str>,
    agents: u64,
    is_attached: bool,
    asks_for_dump: bool,
}

impl Case {
    /// All but the JDK follows from the seed alone, where that JDK has it.
    pub(crate) fn new(seed: u64, jdks: &[&'static Jdk]) -> Self {
        let (jdk, mut random) = (jdks[seed as usize % jdks.len()], fastrand::Rng::with_seed(!seed));
        let collector = random.choice(["Serial", "Parallel", "G1", "Z", "Shenandoah"]).unwrap();
        let collector = if collectors::flags(jdk, collector).is_some() { collector } else { "G1" };
        let is_attached = random.u8(..5) == 0;
        let mut program = vec!["500", random.choice(["return", "return", "exit", "halt"]).unwrap()];
        for (word, one_in) in
            [("churn", 2), ("virtual", 2), ("unload", 2), ("hook", 3), ("full", 6)]
        {
            if random.u8(..one_in) == 0 && (word != "virtual" || jdk.version() >= 21) {
                program.push(word);
            }
        }
        // The listed fault `MarkingStopsEarly`.
        let hangs = jdk.version() < 9 && collector == "G1" && program.contains(&"full");
        let collector = if hangs { "Parallel" } else { collector };
        program.extend(is_attached.then_some("wait"));
        let (agents, asks_for_dump) =
            (if random.u8(..4) == 0 { 2 } else { 1 }, random.u8(..4) == 0);
        Self { seed, jdk, collector, program, agents, is_attached, asks_for_dump }
    }

    /// Up to 17.0.15 the JDK warns of local references under a correct agent in C too: from JDK 11
    /// once MethodExit is on, and in one agent's event inside a call by another that holds many. Such a
    /// warning can begin in the middle of another thread's line.
    fn assert_clean(&self, output: &Finished) {
        let rest = output.stdout().replace("WARNING: JNI local refs: ", "").to_uppercase();
        let may_leak = self.jdk.version() >= 11 && output.stderr().contains(" method_exit");
        let may_warn = self.jdk.version() <= 17 && (may_leak || self.agents > 1);
        if !may_warn || !output.status().success() || rest.contains("WARNING") {
            output.assert_clean();
        }
    }

    /// Gives each action's counts, or panics.
    pub(crate) fn run(&self, evidence: &Evidence) -> Vec<(String, [u64; 2])> {
        let (library, folder) = (build_example("torture"), tempfile::tempdir().unwrap());
        // The JVM would take a second load of one file for the same agent.
        let copy = folder.path().join(library.file_name().unwrap());
        let without =
            std::env::var("JVMTI_TORTURE_WITHOUT").unwrap_or_else(|_| "nothing".to_owned());
        let timer = if self.seed % 3 == 1 { ",every=20ms" } else { "" };
        let agents =
            [library.clone(), copy.clone()].into_iter().zip(0..self.agents).map(|(path, index)| {
                let (seed, alone) = (self.seed + (index << 40), self.agents == 1);
                let counts = format!("counts=counts{index}");
                (path, format!("seed={seed},{counts},alone={alone},without={without}{timer}"))
            });
        if self.agents > 1 {
            std::fs::copy(&library, &copy).unwrap();
        }
        let mut java = (self.jdk.java(&Program::file("java/torture/Torture.java")))
            .jvm_args(collectors::flags(self.jdk, self.collector).unwrap())
            .jvm_args([
                "-Xmx96m",
                "-XX:+IgnoreUnrecognizedVMOptions",
                "-XX:+EnableDynamicAgentLoading",
                // A debug JVM's assertion that the manual lists.
                "-XX:-EnableJVMTIStackDepthAsserts",
            ])
            .env("RUST_BACKTRACE", "0")
            .current_dir(&evidence.folder)
            .jvm_arg(Evidence::on_crash())
            .time_limit(TIME_LIMIT)
            .arg(self.program.join(","));
        if !self.is_attached {
            java = agents.clone().fold(java, |java, (path, options)| java.agent(path, &options));
        }
        let mut jvm = java.spawn();
        let watch = evidence.watch(jvm.pid());
        if self.is_attached {
            jvm.wait_for("ready");
            agents.for_each(|(path, options)| jvm.attach(path, &options).unwrap());
            jvm.send_line("");
        }
        #[cfg(unix)]
        if self.asks_for_dump {
            jvm.wait_for("at work");
            jvm.signal(jvmti::testing::Signal::Quit);
        }
        let output = jvm.finish();
        drop(watch);
        evidence.save("stdout.txt", output.stdout());
        evidence.save("stderr.txt", output.stderr());
        self.assert_clean(&output);
        assert!(output.stdout().contains("wrong: 0, last: 42"), "the result changed");
        // The run has ended, so what the watchdog named was only slow. JDK 8 and 11 can take six seconds
        // over a suspended thread, and two agents' redefinitions and breakpoints keep each other waiting.
        let may_be_slow = (self.jdk.version() <= 11 && output.stderr().contains("slow: suspend_"))
            || (self.agents > 1 && output.stderr().contains("slow: "));
        let is_expected = |line: &&str| {
            EXPECTED_LINES.iter().any(|expected| line.contains(expected))
                || (self.program.contains(&"full") && line.contains("the heap has just been full"))
                || (may_be_slow && line.contains("has not returned"))
        };
        let said = output
            .stderr()
            .lines()
            .filter(|line| line.starts_with("torture: ") && !is_expected(line));
        // Each agent begins by saying its plan.
        assert_eq!(said.skip(self.agents as usize).collect::<Vec<_>>(), [""; 0]);
        let counts: String =
            (0..self.agents).map(|index| output.read(format!("counts{index}"))).collect();
        let parse = |line: &str| {
            let [name, tried, worked] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            (name.to_owned(), [tried, worked].map(|count| count.parse().unwrap()))
        };
        counts.lines().map(parse).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, jdk, collector, agents, is_attached, asks_for_dump, .. } = self;
        write!(f, "seed {seed}: {jdk}, {collector}, {}, agents {agents}", self.program.join(" "))?;
        write!(f, ", attached {is_attached}, dump {asks_for_dump}")
    }
}
