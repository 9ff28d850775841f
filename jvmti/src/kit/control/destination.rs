//! What an agent is told about a report.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::plan::Asked;
use super::state::{Course, Moment};
use super::{Controlled, Coverage};
use crate::ffi::stops;
use crate::options::OptionValue;
use crate::output::Output;
use crate::runtime::lock;
use crate::{Env, Result};

/// Where a report goes, in what form, and what it covers.
#[derive(Clone)]
pub struct Destination<F> {
    /// From `file=`.
    pub file: Output,
    /// From `format=`, or else from the file's name.
    pub format: F,
    is_named: bool,
    pub(super) is_timed: bool,
    asked: Arc<Asked>,
    draft: Arc<Mutex<Draft>>,
}

struct Draft {
    coverage: Coverage,
    stopped_before: Duration,
    is_told: bool,
}

/// Why a [report](Controlled::report) is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// A period that has a file of its own is over. See [`Controlled::end_period`].
    Period,
    /// The command `dump`, a data dump request, or `every=` without `%t`. A later report may replace
    /// this one.
    Dump,
    /// The run is over. It comes again if the report fails, and twice for a `stop` that names a second
    /// file.
    End,
}

impl<F: OptionValue> Destination<F> {
    pub(super) fn new<A: Controlled<Format = F>>(env: &Env, course: &Course) -> Result<Self> {
        let (plan, now) = (&course.plan, Moment::now());
        let since = if A::RECORDS { course.since } else { now };
        let property = |name| env.property(name).ok().flatten().unwrap_or_default();
        let (command, class_path) = (property("sun.java.command"), property("java.class.path"));
        let coverage = Coverage {
            agent: env.runtime().name,
            pid: std::process::id(),
            program: program(&command, &class_path).map(str::to_owned),
            jdk: env.jdk_version(),
            from: since.time,
            to: course.ended.filter(|_| A::RECORDS).unwrap_or(now.time),
            options: plan.asked.summary(),
            stopped: Duration::ZERO,
            notes: Vec::new(),
        };
        let draft = Draft { coverage, stopped_before: since.stopped, is_told: false };
        Ok(Self {
            file: plan.file.clone().unwrap_or_default(),
            format: F::parse(&plan.format)?,
            is_timed: false,
            is_named: plan.file.is_some(),
            asked: Arc::clone(&plan.asked),
            draft: Arc::new(Mutex::new(draft)),
        })
    }
}

impl<F> Destination<F> {
    /// The agent's own options for this report.
    pub fn settings<A: Controlled<Format = F>>(&self) -> Result<A::Settings> {
        self.asked.settings()
    }

    /// Whether the report may hold the application's values, such as strings. It may not where it goes
    /// to standard output without `file=-`, since that is the application's log.
    ///
    /// ```
    /// # use jvmti::{Result, control::Destination, output::Format};
    /// # fn report(to: &Destination<Format>, query: &str) -> Result {
    /// let query = if to.may_show_values() { query } else { "(give file= to see it)" };
    /// to.file.write_report(|out| writeln!(out, "the slowest query: {query:?}"))
    /// # }
    /// ```
    pub fn may_show_values(&self) -> bool {
        self.is_named
    }

    /// Whether `every=` has asked for the report. Work that disturbs the application may be too much
    /// for one that comes again and again.
    pub fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// Adds to the [`coverage`](Self::coverage) that something was dropped or cut.
    pub fn note(&self, text: impl fmt::Display) {
        let text = text.to_string();
        lock(&self.draft).coverage.notes.push(text);
    }

    /// What the report covers. Ask last, and write it in the report. For a report that does not ask,
    /// as in a format with no room for it, the library says it in the log.
    pub fn coverage(&self) -> Coverage {
        let mut draft = lock(&self.draft);
        draft.is_told = true;
        let stopped = stops::total().saturating_sub(draft.stopped_before);
        Coverage { stopped, ..draft.coverage.clone() }
    }

    pub(super) fn end_time(&self) -> SystemTime {
        lock(&self.draft).coverage.to
    }

    pub(super) fn log_coverage_unless_told(&self, env: &Env) {
        let is_told = lock(&self.draft).is_told;
        if !is_told {
            env.warn(self.coverage());
        }
    }
}

impl<F: fmt::Debug> fmt::Debug for Destination<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Destination");
        fields.field("file", &self.file).field("format", &self.format).finish_non_exhaustive()
    }
}

/// The command without its arguments. Under `-jar` that is the class path, which may have spaces.
fn program<'c>(command: &'c str, class_path: &'c str) -> Option<&'c str> {
    match command.strip_prefix(class_path) {
        Some(rest) if !class_path.is_empty() && (rest.is_empty() || rest.starts_with(' ')) => {
            Some(class_path)
        }
        _ => command.split_whitespace().next(),
    }
}

#[cfg(test)]
mod tests {
    use super::program;

    #[test]
    fn a_program_is_named_whole_and_without_its_arguments() {
        assert_eq!(program("my dir/app.jar --key 1", "my dir/app.jar"), Some("my dir/app.jar"));
        assert_eq!(program("my dir/app.jar", "my dir/app.jar"), Some("my dir/app.jar"));
        assert_eq!(program("com.shop.Main --key 1", "com"), Some("com.shop.Main"));
        assert_eq!(program("", ""), None);
    }
}
