//! A JVM that works when it is told to, so that several can take turns or share a core. It is
//! watched through Linux's `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bench_harness::{Tools, root};
use tempfile::TempDir;

const ERRORS: &str = "errors.txt";

/// `java`, kept to one core.
pub(crate) fn pinned(tools: &Tools, core: usize) -> Command {
    let mut taskset = Command::new("taskset");
    taskset.args(["-c", &core.to_string()]).arg(tools.jdk("java").get_program());
    taskset
}

/// The name and the nanoseconds of CPU time of each thread, by its folder in `/proc`.
pub(crate) struct Threads(HashMap<PathBuf, (String, f64)>);

impl Threads {
    /// The time that the threads with a chosen name have used since `earlier`.
    pub(crate) fn since(&self, earlier: &Self, chosen: fn(&str) -> bool) -> f64 {
        let threads = self.0.iter().filter(|(_, (name, _))| chosen(name));
        threads.map(|(id, (_, time))| time - earlier.0.get(id).map_or(0.0, |it| it.1)).sum()
    }
}

/// The JVM exits when its input is closed, so it does not outlive this process.
pub(crate) struct Player {
    jvm: Child,
    answers: BufReader<ChildStdout>,
    folder: TempDir,
}

impl Player {
    /// Starts any Java program, in a folder of its own.
    pub(crate) fn spawn(java: &mut Command) -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "this part needs Linux");
        let folder = TempDir::new()?;
        java.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        java.stderr(File::create(folder.path().join(ERRORS))?);
        let mut jvm = java.spawn().with_context(|| format!("cannot run {java:?}"))?;
        let answers = BufReader::new(jvm.stdout.take().context("the JVM has no output")?);
        Ok(Self { jvm, answers, folder })
    }

    /// Starts `Work.java` on one kind of work, and waits until it is ready.
    pub(crate) fn start(
        tools: &Tools,
        java: &mut Command,
        kind: &str,
        jar: Option<&Path>,
    ) -> Result<Self> {
        java.arg("-cp").arg(std::env::join_paths([tools.folder()].into_iter().chain(jar))?);
        java.arg(format!("-Dsources={}", root().join("benches/java").display()));
        let mut player = Self::spawn(java.args(["Work", kind]))?;
        player.work(0)?;
        Ok(player)
    }

    /// Gives an order, whose answer must be read before the next.
    pub(crate) fn order(&mut self, order: &str) -> Result<()> {
        let input = self.jvm.stdin.as_mut().context("the JVM has no input")?;
        // If the JVM has gone, the answer tells why.
        _ = input.write_all(format!("{order}\n").as_bytes());
        Ok(())
    }

    /// The nanoseconds that the last order took.
    pub(crate) fn answer(&mut self) -> Result<f64> {
        // The JVM and its agents can print too.
        let mut said = String::new();
        while self.answers.read_line(&mut said)? > 0 {
            if let Some(nanos) = said.lines().last().and_then(|line| line.strip_prefix("took ")) {
                return Ok(nanos.parse()?);
            }
        }
        bail!("the JVM did not do as it was told:\n{said}{}", self.finish()?)
    }

    pub(crate) fn ask(&mut self, order: &str) -> Result<f64> {
        self.order(order)?;
        self.answer()
    }

    pub(crate) fn work(&mut self, units: u64) -> Result<f64> {
        self.ask(&format!("work\t{units}"))
    }

    pub(crate) fn attach(&mut self, library: &Path, options: &str) -> Result<f64> {
        self.ask(&format!("attach\t{}\t{options}", library.display()))
    }

    /// Waits for the JVM to exit well, and returns the rest of what it printed.
    pub(crate) fn finish(&mut self) -> Result<String> {
        self.jvm.stdin = None;
        let output = io::read_to_string(&mut self.answers)?;
        let (status, errors) = (self.jvm.wait()?, self.read(ERRORS)?);
        ensure!(status.success(), "the JVM failed with {status}:\n{output}{errors}");
        Ok(output + &errors)
    }

    /// A file in the JVM's working folder.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.file(name)).with_context(|| format!("the JVM wrote no {name}"))
    }

    /// A file in the JVM's folder in `/proc`.
    pub(crate) fn proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.jvm.id()).into()
    }

    pub(crate) fn threads(&self) -> Result<Threads> {
        let mut threads = HashMap::new();
        for thread in fs::read_dir(self.proc("task"))? {
            let thread = thread?.path();
            let read = |file| fs::read_to_string(thread.join(file));
            // A thread can end meanwhile.
            if let (Ok(name), Ok(times)) = (read("comm"), read("schedstat")) {
                let time = times.split(' ').next().unwrap_or_default().parse()?;
                threads.insert(thread, (name.trim_end().to_owned(), time));
            }
        }
        Ok(Threads(threads))
    }
}
