//! Runs one Java program under several agents, a process each, in shuffled rounds.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bench_harness::{Estimate, Tools, agent_path, run};

/// One way to launch the program.
pub(crate) struct Side {
    pub(crate) name: String,
    pub(crate) jvm_arg: Option<String>,
    /// Text in the output that shows that the agent did its work.
    pub(crate) proof: Option<&'static str>,
}

impl Side {
    pub(crate) fn new(name: &str, jvm_arg: String) -> Self {
        Self { name: name.into(), jvm_arg: Some(jvm_arg), proof: None }
    }

    pub(crate) fn no_agent() -> Self {
        Self { name: "No agent".into(), jvm_arg: None, proof: None }
    }

    /// The side that all others are compared with, then the same again to show the noise.
    pub(crate) fn baseline_and_control(tools: &Tools) -> Result<Vec<Self>> {
        let empty = agent_path(&tools.compile_c("empty", "empty")?, "");
        Ok(vec![Self::new("Empty C agent", empty.clone()), Self::new("The same (control)", empty)])
    }
}

/// The arguments of `java` that follow the agent. A good run prints `done`.
pub(crate) struct Program {
    pub(crate) args: Vec<String>,
}

impl Program {
    /// Compiles a class of `benches/java`.
    pub(crate) fn bundled(tools: &Tools, class: &str, args: &[&str]) -> Result<Self> {
        if !tools.folder().join(class).with_extension("class").exists() {
            tools.compile_java(class)?;
        }
        let classes = tools.folder().to_string_lossy();
        let args = ["-cp", &classes, class].into_iter().chain(args.iter().copied());
        Ok(Self { args: args.map(String::from).collect() })
    }
}

/// One process.
pub(crate) struct Sample {
    pub(crate) wall_ms: f64,
    /// User and system time of all threads, where the platform tells.
    pub(crate) cpu_ms: Option<f64>,
    /// What the program itself timed, if it printed `ns NUMBER`.
    pub(crate) own_ns: Option<f64>,
}

/// For each side, a sample a round. The first side is the baseline.
pub(crate) struct Results(Vec<Vec<Sample>>);

/// Picks one figure from a sample.
pub(crate) type Metric = fn(&Sample) -> Option<f64>;
pub(crate) const WALL: Metric = |sample| Some(sample.wall_ms);
pub(crate) const CPU: Metric = |sample| sample.cpu_ms;

impl Results {
    pub(crate) fn measure(
        tools: &Tools,
        program: &Program,
        sides: &[Side],
        rounds: usize,
    ) -> Result<Self> {
        // Fills the file cache.
        launch(tools, program, &sides[0])?;
        let mut samples: Vec<Vec<Sample>> = sides.iter().map(|_| Vec::new()).collect();
        let mut order: Vec<usize> = (0..sides.len()).collect();
        for _ in 0..rounds {
            fastrand::shuffle(&mut order);
            for &index in &order {
                let side = &sides[index];
                samples[index].push(launch(tools, program, side).context(side.name.clone())?);
            }
        }
        Ok(Self(samples))
    }

    pub(crate) fn median(&self, side: usize, metric: Metric) -> Option<f64> {
        Some(self.paired(side, metric, |value, _| value)?.median)
    }

    /// Summarises `compare(side, baseline)` over the rounds.
    pub(crate) fn paired(
        &self,
        side: usize,
        metric: Metric,
        compare: fn(f64, f64) -> f64,
    ) -> Option<Estimate> {
        let pairs = self.0[side].iter().zip(&self.0[0]);
        let values = pairs.map(|(side, baseline)| Some(compare(metric(side)?, metric(baseline)?)));
        values.collect::<Option<Vec<f64>>>().map(Estimate::of)
    }

    /// Wall and CPU time of each side, each beside its comparison with the baseline.
    pub(crate) fn table(
        &self,
        sides: &[Side],
        compare: fn(f64, f64) -> f64,
        show: fn(f64) -> String,
    ) -> String {
        let row = |(index, side): (usize, &Side)| {
            let mut row = vec![side.name.clone()];
            for metric in [WALL, CPU] {
                let time = self.median(index, metric).map(bench_harness::three_digits);
                let change = self.paired(index, metric, compare).filter(|_| index > 0);
                row.push(time.unwrap_or_default());
                row.push(change.map(|change| change.show(show)).unwrap_or_default());
            }
            row
        };
        let rows: Vec<_> = sides.iter().enumerate().map(row).collect();
        bench_harness::markdown(
            &["Printing a line", "Wall, ms", "Change", "CPU, ms", "Change"],
            &rows,
        )
    }
}

fn launch(tools: &Tools, program: &Program, side: &Side) -> Result<Sample> {
    let mut java = tools.jdk("java");
    java.args(&side.jvm_arg).args(&program.args);

    let (cpu_before, began) = (children_cpu_ms(), Instant::now());
    let output = run(&mut java)?;
    let wall_ms = began.elapsed().as_secs_f64() * 1e3;
    let cpu_ms = children_cpu_ms().zip(cpu_before).map(|(after, before)| after - before);

    ensure!(output.contains("done"), "{java:?} did not finish its work:\n{output}");
    if let Some(proof) = side.proof {
        ensure!(output.contains(proof), "the agent of {java:?} did not say `{proof}`:\n{output}");
    }
    let own_ns = output.lines().find_map(|line| line.strip_prefix("ns ")?.parse().ok());
    Ok(Sample { wall_ms, cpu_ms, own_ns })
}

/// The CPU time of all child processes that have ended.
#[cfg(unix)]
pub(crate) fn children_cpu_ms() -> Option<f64> {
    let mut usage = std::mem::MaybeUninit::uninit();
    // SAFETY: `getrusage` fills the whole struct when it returns zero.
    let usage = unsafe {
        (libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr()) == 0)
            .then(|| usage.assume_init())
    }?;
    let ms = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    Some(ms(usage.ru_utime) + ms(usage.ru_stime))
}

/// Windows keeps no such total, so its tables have only wall time.
#[cfg(not(unix))]
pub(crate) fn children_cpu_ms() -> Option<f64> {
    None
}
