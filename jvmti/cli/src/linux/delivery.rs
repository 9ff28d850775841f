//! Brings reports from the workspace to the caller.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use indicatif::ProgressBar;
use jvmti::__private::options::item;
use jvmti::options::OptionValue;
use jvmti::output::Output;
use jvmti::{Error, Result};

use super::refuse;
use super::workspace::Workspace;

const REPORT: &str = "report";

/// Where the caller wants the report.
pub(super) enum Place {
    StandardOutput,
    /// A path with the placeholders of `file=`, and its permissions.
    File(String, Option<u32>),
}

impl Place {
    /// Fails now for a file that cannot be written, and not after the run.
    pub(super) fn new(output: Option<String>, permissions: Option<String>) -> Result<Self> {
        let Some(path) = output.filter(|it| it != "-") else { return Ok(Self::StandardOutput) };
        Output::parse(&path).map_err(|error| error.context("-o"))?;
        // The agent refuses what is wrong with these.
        let mode =
            permissions.and_then(|it| u32::from_str_radix(it.trim_start_matches("0o"), 8).ok());
        Ok(Self::File(path, mode))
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
        let (delivery, name) = match place {
            Place::StandardOutput => {
                (Self::Stream(Stream::new(workspace.make_fifo(REPORT)?, bar)), REPORT.into())
            }
            Place::File(path, mode) => {
                let files = Files::new(fill_in(&path, "%p", &pid.to_string()), mode);
                let name =
                    format!("{REPORT}{}{}", if files.is_timed { "%t" } else { "" }, files.ending);
                (Self::Files(files), name)
            }
        };
        Ok((delivery, item("file", &(workspace.path("")?.replace('%', "%%") + &name))))
    }
}

fn fill_in(path: &str, placeholder: &str, value: &str) -> String {
    Vec::from_iter(path.split("%%").map(|part| part.replace(placeholder, value))).join("%%")
}

/// Passes on each line and report as it comes. A thread does the writing, so that the agent never waits
/// for a pager.
pub(super) struct Stream {
    pub(super) fifo: File,
    sender: Sender<Vec<u8>>,
    writer: JoinHandle<io::Result<()>>,
}

impl Stream {
    fn new(fifo: File, bar: &ProgressBar) -> Self {
        let bar = if io::stdout().is_terminal() { bar.clone() } else { ProgressBar::hidden() };
        let (sender, receiver) = mpsc::channel::<Vec<u8>>();
        let writer = thread::spawn(move || {
            receiver.iter().try_for_each(|bytes| bar.suspend(|| io::stdout().write_all(&bytes)))?;
            io::stdout().flush()
        });
        Self { fifo, sender, writer }
    }

    pub(super) fn pass_on(&mut self) {
        let mut bytes = Vec::new();
        // It ends with the error that the pipe is empty.
        let _ = self.fifo.read_to_end(&mut bytes);
        if !bytes.is_empty() {
            let _ = self.sender.send(bytes);
        }
    }

    /// Whether the reader has gone, as `head` does.
    pub(super) fn is_closed(&self) -> bool {
        self.writer.is_finished()
    }

    pub(super) fn finish(self) -> Result {
        drop(self.sender);
        match self.writer.join().expect("writing does not panic") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::from(error).context("cannot write the report"))
            }
            _ => Ok(()),
        }
    }
}

/// Copies a report whenever it has changed. The JVM has no say in the name of the copy, except for digits
/// in the place of `%t`.
pub(super) struct Files {
    path: String,
    mode: Option<u32>,
    is_timed: bool,
    /// Such as `.html` or `.pb.gz`, by which the agent chooses the format.
    ending: String,
    /// By the time in its name: where it went, and its inode, length and age then.
    copied: HashMap<String, (Output, [u64; 4])>,
    pub(super) written: Vec<String>,
}

impl Files {
    fn new(path: String, mode: Option<u32>) -> Self {
        let parts = Vec::from_iter(path.rsplit('/').next().unwrap_or_default().split('.').skip(1));
        let count = if path.to_lowercase().ends_with(".gz") { 2 } else { 1 };
        let is_plain =
            |part: &&&str| part.len() <= 16 && part.chars().all(|c| c.is_ascii_alphanumeric());
        let last = parts.iter().rev().take(count).take_while(is_plain);
        let ending = last.fold(String::new(), |ending, part| format!(".{part}{ending}"));
        let is_timed = fill_in(&path, "%t", "") != path;
        Self { path, mode, is_timed, ending, copied: HashMap::new(), written: Vec::new() }
    }

    /// The time in a report's name, which is empty without `%t`.
    fn stamp<'n>(&self, name: &'n str) -> Option<&'n str> {
        let stamp = name.strip_prefix(REPORT)?.strip_suffix(&self.ending)?;
        let is_time = (19..30).contains(&stamp.len())
            && stamp.chars().all(|c| c.is_ascii_digit() || "-_.".contains(c));
        (if self.is_timed { is_time } else { stamp.is_empty() }).then_some(stamp)
    }

    pub(super) fn copy(&mut self, workspace: &Workspace) -> Result {
        let names = workspace.names()?;
        let mut reports = Vec::from_iter(names.iter().filter_map(|it| Some((self.stamp(it)?, it))));
        reports.sort_by_key(|(stamp, _)| (stamp.get(..19), stamp.len(), *stamp));
        // The agent may still write to the last two, and numbers its files by those of the same second.
        let in_use = reports.len().checked_sub(2).and_then(|index| reports[index].0.get(..19));
        for &(stamp, name) in &reports {
            self.copy_one(workspace, name, stamp)?;
            if stamp.get(..19) < in_use {
                workspace.remove(name);
                self.copied.remove(stamp);
            }
        }
        Ok(())
    }

    fn copy_one(&mut self, workspace: &Workspace, name: &str, stamp: &str) -> Result {
        let file = workspace.get(name)?;
        let found = file.metadata()?;
        let version = [found.ino(), found.len(), found.mtime() as u64, found.mtime_nsec() as u64];
        let known = self.copied.get(stamp);
        if known.is_some_and(|(_, copied)| *copied == version) {
            return Ok(());
        }
        let bytes = match workspace.read(&file) {
            Ok(bytes) => bytes,
            Err(cause) => return refuse(format_args!("cannot read the JVM's report: {cause}")),
        };
        let output = match known {
            Some((output, _)) => output.clone(),
            None => Output::parse(&fill_in(&self.path, "%t", stamp))?,
        };
        if let Some(mode) = self.mode {
            output.set_permissions(mode);
        }
        output.write_report(|out| out.write_all(&bytes))?;
        if known.is_none() {
            self.written.push(output.to_string());
        }
        self.copied.insert(stamp.to_owned(), (output, version));
        Ok(())
    }
}
