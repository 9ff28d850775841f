//! What a finished JVM left behind.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, fs, thread};

use tempfile::TempDir;

use super::Jdk;
use super::process::State;

/// How many lines of a crash report are kept, and of each end of a long stream are shown.
const LINES: usize = 60;

/// What HotSpot's `-Xcheck:jni` prints for a misuse of JNI.
const JNI_WARNINGS: [&str; 4] = [
    "WARNING in native method",
    "FATAL ERROR in native method",
    "WARNING: JNI local refs",
    "Warning: Calling other JNI functions in the scope of",
];

/// JDK 8's launcher earns this once for each argument of the program, with no agent loaded.
const LAUNCHER_WARNING: &str = "WARNING in native method: JNI call made without checking \
                                exceptions when required to from CallStaticObjectMethod";

/// Marks the line in which an agent names a fault of this JVM that it can meet.
const KNOWN_FAULT: &str = ": known JVM fault: ";

/// Marks the line in which the library says what a report covers.
const COVERAGE: &str = ": Covers process ";

/// How a process was started.
#[derive(Debug)]
pub(super) struct Run {
    pub(super) jdk: Jdk,
    pub(super) command: String,
    pub(super) dir: PathBuf,
    pub(super) time_limit: Duration,
    /// How often to expect [`LAUNCHER_WARNING`].
    pub(super) launcher_warnings: usize,
    pub(super) _temp: TempDir,
}

/// The status and output of a finished process.
///
/// It displays as a report: the JDK, the command, the status, both streams and any crash. If a test
/// panics while it holds one, that report is printed.
pub struct Finished {
    run: Arc<Run>,
    status: ExitStatus,
    timed_out: bool,
    stdout: String,
    stderr: String,
    known_faults: Vec<String>,
    coverage: Vec<String>,
    crash: Option<String>,
    /// A panic's message already shows the report.
    reported: AtomicBool,
}

impl Finished {
    pub(super) fn new(run: Arc<Run>, pid: u32, ended: &State) -> Self {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        let [stdout, stderr] = ended.streams.each_ref().map(text);
        let warning = format!("{LAUNCHER_WARNING}{}", if cfg!(windows) { "\r\n" } else { "\n" });
        let stdout = stdout.replacen(&warning, "", run.launcher_warnings);
        let (faults, rest): (Vec<_>, Vec<_>) =
            stderr.split_inclusive('\n').partition(|line| line.contains(KNOWN_FAULT));
        let (coverage, rest): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|line| line.contains(COVERAGE));
        let trimmed =
            |lines: Vec<&str>| lines.iter().map(|line| line.trim_end().to_owned()).collect();
        let crash = fs::read(run.dir.join(format!("hs_err_pid{pid}.log"))).ok();
        Self {
            run,
            status: ended.status.expect("the process has ended"),
            timed_out: ended.timed_out,
            stdout,
            stderr: rest.concat(),
            known_faults: trimmed(faults),
            coverage: trimmed(coverage),
            crash: crash.map(|report| top_of_crash(&text(&report))),
            reported: AtomicBool::new(false),
        }
    }

    /// The exit status.
    pub fn status(&self) -> ExitStatus {
        self.status
    }

    /// Standard output, with U+FFFD for what is not UTF-8.
    pub fn stdout(&self) -> &str {
        &self.stdout
    }

    /// Standard error, with U+FFFD for what is not UTF-8, and without the
    /// [known faults](Self::known_faults) and the [coverage](Self::coverage).
    pub fn stderr(&self) -> &str {
        &self.stderr
    }

    /// The lines of standard error in which an agent named a fault of this JVM that it can meet.
    pub fn known_faults(&self) -> &[String] {
        &self.known_faults
    }

    /// The lines of standard error that say [what a report covers](crate::control::Coverage).
    pub fn coverage(&self) -> &[String] {
        &self.coverage
    }

    /// The top of the `hs_err` file, if the JVM crashed.
    pub fn crash(&self) -> Option<&str> {
        self.crash.as_deref()
    }

    /// The process's working directory. Unless the test chose it, it is deleted with this value.
    pub fn dir(&self) -> &Path {
        &self.run.dir
    }

    /// Reads a text file that the process wrote. A relative path starts at [`dir`](Self::dir).
    ///
    /// # Panics
    ///
    /// If it is missing, or not UTF-8.
    #[track_caller]
    pub fn read(&self, file: impl AsRef<Path>) -> String {
        let file = file.as_ref();
        match fs::read_to_string(self.dir().join(file)) {
            Ok(text) => text,
            Err(error) => self.fail(&format!("cannot read {}: {error}", file.display())),
        }
    }

    /// Asserts exit code 0, no crash, and no warning from `-Xcheck:jni`.
    ///
    /// JDK 8's launcher causes a warning for each argument of the program. Those do not count, and
    /// are left out of [`stdout`](Self::stdout).
    #[track_caller]
    pub fn assert_clean(&self) -> &Self {
        self.assert_exit(0)
    }

    /// Asserts this exit code, no crash, and no warning from `-Xcheck:jni`.
    #[track_caller]
    pub fn assert_exit(&self, code: i32) -> &Self {
        if self.crash.is_some() {
            self.fail("the JVM crashed");
        }
        if let Some(warning) = self.jni_warning() {
            self.fail(&format!("-Xcheck:jni complained: {warning}"));
        }
        if self.status.code() != Some(code) {
            self.fail(&format!("expected exit code {code}"));
        }
        self
    }

    fn jni_warning(&self) -> Option<&str> {
        let mut lines = self.stdout.lines().chain(self.stderr.lines());
        lines.find(|line| JNI_WARNINGS.iter().any(|warning| line.contains(warning)))
    }

    #[track_caller]
    pub(super) fn fail(&self, problem: &str) -> ! {
        self.reported.store(true, Ordering::Relaxed);
        panic!("{problem}\n{self}")
    }
}

/// The summary and the failing thread's stack, without the registers and memory.
fn top_of_crash(report: &str) -> String {
    let lines = report.lines().filter(|line| !line.trim().is_empty());
    let mut wanted = true;
    let lines = lines.filter(|line| {
        // JDK 8 prints the stack after the registers, and later JDKs before them.
        if line.starts_with("Registers:") || line.contains("P R O C E S S") {
            wanted = false;
        }
        wanted |= line.starts_with("Stack: [");
        wanted
    });
    lines.take(LINES).flat_map(|line| [line, "\n"]).collect()
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "--- {}: {}", self.run.jdk, self.run.command)?;
        if self.timed_out {
            writeln!(f, "--- killed at its time limit of {:?}", self.run.time_limit)?;
        } else {
            writeln!(f, "--- {}", self.status)?;
        }
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let count = text.lines().count();
            let left_out = LINES..count.saturating_sub(LINES);
            if count > 0 {
                writeln!(f, "--- {name}")?;
            }
            for (index, line) in text.lines().enumerate() {
                // A thread dump is long, and all of it may matter.
                if self.timed_out && count < 20 * LINES || !left_out.contains(&index) {
                    writeln!(f, "{line}")?;
                } else if index == left_out.start {
                    writeln!(f, "[{} lines left out]", left_out.len())?;
                }
            }
        }
        match &self.crash {
            Some(crash) => write!(f, "--- top of the hs_err file\n{crash}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Drop for Finished {
    fn drop(&mut self) {
        if thread::panicking() && !*self.reported.get_mut() {
            eprintln!("{self}");
        }
    }
}
