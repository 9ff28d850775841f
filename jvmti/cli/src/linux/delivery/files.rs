//! Copies the agent's files to `-o`. The JVM has no say in the name of a copy, except for digits in the place
//! of `%t`, and those never name a file that is there.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jvmti::__private::attach::Node;
use jvmti::Result;
use jvmti::options::OptionValue;
use jvmti::output::Output;

use super::REPORT;
use crate::linux::refuse;
use crate::linux::workspace::Workspace;

/// The length of a time, as `%t` gives it.
const TIME: usize = 19;

pub(crate) struct Files {
    path: String,
    mode: Option<u32>,
    /// Such as `.html` or `.pb.gz`, by which the agent chooses the format.
    ending: String,
    /// Without `%t`, the agent's file is made empty beforehand. Lines are added to this very file, whereas
    /// a report takes its place.
    lines: Option<Node>,
    /// By the time in the file's name, which is empty without `%t`.
    copies: HashMap<String, Copied>,
    pub(crate) written: Vec<String>,
}

struct Copied {
    output: Output,
    /// Of the agent's file, when it was last copied.
    version: Option<Version>,
}

#[derive(Clone, Copy, PartialEq)]
struct Version {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl Version {
    fn of(file: &Metadata) -> Self {
        Self { inode: file.ino(), length: file.len(), changed: (file.mtime(), file.mtime_nsec()) }
    }
}

fn fill_in(path: &str, placeholder: &str, value: &str) -> String {
    Vec::from_iter(path.split("%%").map(|part| part.replace(placeholder, value))).join("%%")
}

fn ending(path: &str) -> String {
    let parts = Vec::from_iter(path.rsplit('/').next().unwrap_or_default().split('.').skip(1));
    let count = if path.to_lowercase().ends_with(".gz") { 2 } else { 1 };
    let is_plain =
        |part: &&&str| part.len() <= 16 && part.chars().all(|c| c.is_ascii_alphanumeric());
    let last = parts.iter().rev().take(count).take_while(is_plain);
    last.fold(String::new(), |ending, part| format!(".{part}{ending}"))
}

impl Files {
    /// Fails now for a file that cannot be written, and claims it against other commands.
    pub(super) fn new(
        path: &str,
        pid: u32,
        mode: Option<u32>,
        workspace: &Workspace,
    ) -> Result<Self> {
        let path = fill_in(path, "%p", &pid.to_string());
        let output = Output::parse(&path).map_err(|error| error.context("-o"))?;
        let (ending, mut lines, mut copies) = (ending(&path), None, HashMap::new());
        if fill_in(&path, "%t", "") == path {
            lines = Some(workspace.make_file(&format!("{REPORT}{ending}"))?);
            copies.insert(String::new(), Copied { output, version: None });
        }
        Ok(Self { path, mode, ending, lines, copies, written: Vec::new() })
    }

    pub(super) fn agents_name(&self) -> String {
        format!("{REPORT}{}{}", if self.lines.is_some() { "" } else { "%t" }, self.ending)
    }

    fn stamp<'n>(&self, name: &'n str) -> Option<&'n str> {
        let stamp = name.strip_prefix(REPORT)?.strip_suffix(&self.ending)?;
        let is_time = (TIME..30).contains(&stamp.len())
            && stamp.chars().all(|c| c.is_ascii_digit() || "-_.".contains(c));
        (if self.lines.is_some() { stamp.is_empty() } else { is_time }).then_some(stamp)
    }

    /// Copies what has changed.
    pub(crate) fn copy(&mut self, workspace: &Workspace, is_last: bool) -> Result {
        let names = workspace.names()?;
        let mut reports = Vec::from_iter(names.iter().filter_map(|it| Some((self.stamp(it)?, it))));
        reports.sort_by_key(|(stamp, _)| (stamp.get(..TIME), stamp.len(), *stamp));
        // The agent may still write to the last two, and numbers its files by those of the same second.
        let in_use = reports.len().checked_sub(2).and_then(|index| reports[index].0.get(..TIME));
        for &(stamp, name) in &reports {
            self.copy_one(workspace, name, stamp, is_last)?;
            if stamp.get(..TIME) < in_use {
                workspace.remove(name);
                self.copies.remove(stamp);
            }
        }
        Ok(())
    }

    fn unused(&self, stamp: &str) -> Result<Output> {
        let mut stamps = (1..).map(|number| match number {
            1 => stamp.to_owned(),
            _ => format!("{}.{number}", &stamp[..TIME]),
        });
        let free =
            stamps.find_map(|stamp| match Output::parse(&fill_in(&self.path, "%t", &stamp)) {
                Ok(output) if output.path().is_some_and(Path::exists) => None,
                output => Some(output),
            });
        free.expect("the numbers never end")
    }

    fn copy_one(
        &mut self,
        workspace: &Workspace,
        name: &str,
        stamp: &str,
        is_last: bool,
    ) -> Result {
        if !self.copies.contains_key(stamp) {
            self.copies
                .insert(stamp.to_owned(), Copied { output: self.unused(stamp)?, version: None });
        }
        let (file, copy) = (workspace.get(name)?, self.copies.get_mut(stamp).expect("it is there"));
        let mut now = Version::of(&file.metadata()?);
        let has_lines = self
            .lines
            .as_ref()
            .is_some_and(|it| it.metadata().is_ok_and(|it| it.ino() == now.inode));
        if copy.version == Some(now)
            || if has_lines { now.length == 0 } else { copy.output.is_stream() && !is_last }
        {
            return Ok(());
        }
        let start = copy.version.filter(|_| has_lines).map_or(0, |it| it.length);
        let bytes = match workspace.read(&file, start) {
            Ok(bytes) => bytes,
            Err(cause) => return refuse(format_args!("cannot read the JVM's report: {cause}")),
        };
        if let Some(mode) = self.mode {
            copy.output.set_permissions(mode);
        }
        if has_lines {
            copy.output.write_all(&bytes)?;
        } else {
            copy.output.write_report(|out| out.write_all(&bytes))?;
        }
        now.length = start + bytes.len() as u64;
        if copy.version.replace(now).is_none() {
            self.written.push(copy.output.to_string());
        }
        Ok(())
    }
}
