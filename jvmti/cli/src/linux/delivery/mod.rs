//! Brings reports from the workspace to the caller.

mod files;
mod stream;

use std::io::{self, IsTerminal};

use indicatif::ProgressBar;
use jvmti::__private::options::{item, peek};
use jvmti::Result;

use super::refuse;
use super::workspace::Workspace;
use files::Files;
use stream::Stream;

const REPORT: &str = "report";
/// After `-o`, other profilers' commands take these for a format.
const FORMATS: [&str; 8] =
    ["collapsed", "flamegraph", "html", "jfr", "json", "pprof", "svg", "text"];

/// Where the caller wants the report.
pub(super) enum Place {
    StandardOutput,
    /// A path with the placeholders of `file=`, and its permissions.
    File(String, Option<u32>),
}

impl Place {
    pub(super) fn new(output: Option<String>, options: &str) -> Result<Self> {
        let Some(path) = output.filter(|it| it != "-") else {
            if peek(options, "format").is_some_and(|it| it.eq_ignore_ascii_case("pprof"))
                && io::stdout().is_terminal()
            {
                return refuse("pprof is not text, and this is a terminal; give -o FILE");
            }
            return Ok(Self::StandardOutput);
        };
        if FORMATS.contains(&&*path) {
            return refuse(format_args!(
                "write format={path} for that format, or `-o ./{path}` for a file of that name"
            ));
        }
        // The agent refuses what is wrong with these.
        let octal = |text: String| u32::from_str_radix(text.trim_start_matches("0o"), 8).ok();
        Ok(Self::File(path, peek(options, "permissions").and_then(octal)))
    }
}

pub(super) enum Delivery {
    Stream(Stream),
    Files(Files),
}

impl Delivery {
    /// Also gives the option that has the agent write for it.
    pub(super) fn new(
        place: Place,
        workspace: &Workspace,
        pid: u32,
        bar: &ProgressBar,
    ) -> Result<(Self, String)> {
        let (name, delivery) = match place {
            Place::StandardOutput => {
                (REPORT.into(), Self::Stream(Stream::new(workspace.make_fifo(REPORT)?, bar)))
            }
            Place::File(path, mode) => {
                let files = Files::new(&path, pid, mode, workspace)?;
                (files.agents_name(), Self::Files(files))
            }
        };
        Ok((delivery, item("file", &(workspace.path("")?.replace('%', "%%") + &name))))
    }
}
