//! The report, in its three forms.

mod json;
mod summary;
mod text;
mod trace;

use jvmti::control::Destination;

use crate::counters::Reading;
use crate::options::{Format, Groups};
use crate::timeline::Timeline;

#[derive(Clone)]
pub(crate) struct Report {
    pub(crate) attached: bool,
    /// Whether it begins at the end of a period, or at a `reset`.
    pub(crate) is_cut: bool,
    pub(crate) groups: Groups,
    pub(crate) top: usize,
    pub(crate) timeline: Timeline,
    /// At its start.
    pub(crate) initial_counters: Option<Reading>,
    pub(crate) counters: Option<Reading>,
}

impl Report {
    pub(crate) fn write(&self, to: &Destination<Format>) -> jvmti::Result {
        to.file.write_report(|out| match to.format {
            Format::Text => {
                text::write(self, out).and_then(|()| writeln!(out, "\n{}", to.coverage()))
            }
            Format::Json => json::write(self, to.coverage(), out),
            Format::Trace => trace::write(self, to.coverage(), out),
        })
    }

    /// The moment of the initial counters, in words.
    fn start_name(&self) -> &'static str {
        match (self.is_cut, self.attached) {
            (true, _) => "last cut",
            (false, true) => "attach",
            (false, false) => "VM init",
        }
    }
}
