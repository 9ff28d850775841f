//! What a report covers.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::output::template::timestamp;
use crate::output::{millis, one_line};

/// What a report covers, from [`Destination::coverage`](super::Destination::coverage).
///
/// It displays as one line. With the feature `serde` it serialises under its fields' names, with
/// `from_ms` and `to_ms` counted from 1970, and `stopped_ns`.
///
/// ```
/// # use jvmti::{Result, control::Destination, output::Format};
/// fn report(to: &Destination<Format>, calls: u64, dropped: u64) -> Result {
///     if dropped > 0 {
///         to.note(format_args!("{dropped} calls were dropped"));
///     }
///     let covers = to.coverage();
///     let length = covers.to.duration_since(covers.from).unwrap_or_default();
///     to.file.write_report(|out| writeln!(out, "{calls} calls in {length:?}\n{covers}"))
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// The agent's name.
    pub agent: &'static str,
    /// The process id, as the JVM knows it.
    pub pid: u32,
    /// The main class or JAR file, if the launcher has named one. Its arguments may be secret, and are
    /// left out.
    pub program: Option<String>,
    /// The JDK's version, such as 21.
    pub jdk: u32,
    /// When the run or the period began, or was reset.
    pub from: SystemTime,
    /// When the report was asked for, or the run ended.
    pub to: SystemTime,
    /// The options that say what to record, and for how long.
    pub options: String,
    /// The most for which this library has stopped the JVM in that time: the whole length of its heap
    /// walks, collections, redefinitions, changes of breakpoints, and requests for many threads' stacks.
    pub stopped: Duration,
    /// What was dropped or cut, from [`Destination::note`](super::Destination::note).
    pub notes: Vec<String>,
}

/// A time as in `2030-01-31T23:59:59Z`.
pub(super) fn utc(time: SystemTime) -> String {
    timestamp(time, 'T', ':') + "Z"
}

/// Options within a sentence.
pub(super) fn in_words(options: &str) -> &str {
    if options.is_empty() { "the default options" } else { options }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Covers process {} (", self.pid)?;
        if let Some(program) = &self.program {
            write!(f, "{}, ", one_line(program))?;
        }
        write!(f, "JDK {}) ", self.jdk)?;
        match self.to.duration_since(self.from).unwrap_or_default() {
            Duration::ZERO => write!(f, "at {}", utc(self.to))?,
            length => write!(f, "for {:.3} s from {}", length.as_secs_f64(), utc(self.from))?,
        }
        write!(f, ", with {}; ", one_line(in_words(&self.options)))?;
        match self.stopped {
            Duration::ZERO => f.write_str("the agent did not stop the JVM")?,
            time => write!(f, "the agent stopped the JVM for at most {:.3} ms", millis(time))?,
        }
        self.notes.iter().try_for_each(|note| write!(f, "; {}", one_line(note)))
    }
}

#[cfg(feature = "serde")]
impl serde_core::Serialize for Coverage {
    fn serialize<S: serde_core::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        use serde_core::ser::SerializeStruct;
        let since_1970 = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
        };
        let mut fields = to.serialize_struct("Coverage", 9)?;
        fields.serialize_field("agent", self.agent)?;
        fields.serialize_field("pid", &self.pid)?;
        fields.serialize_field("program", &self.program)?;
        fields.serialize_field("jdk", &self.jdk)?;
        fields.serialize_field("from_ms", &since_1970(self.from))?;
        fields.serialize_field("to_ms", &since_1970(self.to))?;
        fields.serialize_field("options", &self.options)?;
        fields.serialize_field("stopped_ns", &(self.stopped.as_nanos() as u64))?;
        fields.serialize_field("notes", &self.notes)?;
        fields.end()
    }
}
