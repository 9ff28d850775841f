//! The report, in its three forms.

mod json;
mod summary;
mod text;
mod trace;

use std::io::{self, Write};

use crate::counters::Reading;
use crate::options::{Format, Groups, Settings};
use crate::timeline::Timeline;

pub(crate) struct Report<'a> {
    pub(crate) attached: bool,
    pub(crate) groups: Groups,
    pub(crate) timeline: Timeline,
    /// At VM initialisation, or on attach.
    pub(crate) initial_counters: Option<&'a Reading>,
    pub(crate) counters: Option<Reading>,
}

impl Report<'_> {
    pub(crate) fn write(&self, settings: &Settings, out: &mut dyn Write) -> io::Result<()> {
        match settings.format {
            Format::Text => text::write(self, settings.top, out),
            Format::Json => json::write(self, settings.top, out),
            Format::Trace => trace::write(self, settings.top, out),
        }
    }

    /// The moment of the initial counters, in words.
    fn start_name(&self) -> &'static str {
        if self.attached { "attach" } else { "VM init" }
    }
}
