//! Where an agent's reports go: standard output, a file, a pipe or a device.
//!
//! Unlike `println!`, nothing here panics on a closed pipe or hangs on a full one.
//!
//! ```
//! use jvmti::options::Options;
//! use jvmti::output::{Format, Output, one_line};
//!
//! #[derive(Options)]
//! struct Settings {
//!     /// Where to write the report.
//!     file: Output,
//!     /// The form of the report.
//!     format: Format,
//! }
//!
//! let settings = Settings::parse("format=text")?;
//! settings.file.write_report(|out| writeln!(out, "{:20} 12 ms", one_line("main")))?;
//! # Ok::<(), jvmti::Error>(())
//! ```

pub(crate) mod caller;
mod claim;
mod file;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod stream;
pub(crate) mod template;
pub(crate) mod voice;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use file::RegularFile;
use stream::{Payload, Standard, Stream};

use crate::options::OptionValue;
use crate::options::plumbing::{Endings, choose};
pub use crate::text::{millis, one_line};
use crate::{Error, ErrorKind, Result};

/// The value of `format=` for an agent that writes text and JSON.
///
/// Any other derives [`OptionValue`](macro@OptionValue) for an enum that names its own formats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// For people. This is the default.
    #[default]
    Text,
    /// For programs.
    Json,
}

impl OptionValue for Format {
    const FORM: &'static str = "text|json";
    const DEFAULT: Option<&'static str> = Some("text");
    const __ENDINGS: Endings = &[("jsonl", "json"), ("ndjson", "json")];

    fn parse(text: &str) -> Result<Self> {
        Ok([Self::Text, Self::Json, Self::Text][choose(text, &["text", "json"], &["txt"])?])
    }
}

/// The value of a `file=` option: a path, or `-` for standard output, which is the default.
///
/// In the path, `%p` is the process id, `%t` the time in UTC and `%%` a percent sign. Parsing
/// fills these in, makes the path absolute and checks that it can be written. It leaves the file
/// as it is, or absent, until the first write. Clones share one destination.
///
/// On Unix, only its owner can read a new file, unless [`set_permissions`](Self::set_permissions) says
/// otherwise. One that takes an older file's place gets that one's permissions.
///
/// If another agent or JVM has that file, the load says so, and this one is `NAME.PID.EXT`.
///
/// A write to a pipe or terminal waits as long as the reader makes progress. After 3 seconds
/// without any it fails, and later writes fail at once until the reader resumes.
/// Writing allocates and waits, so it has no place in a handler that runs in a GC pause.
#[derive(Clone)]
pub struct Output {
    path: Option<PathBuf>,
    sink: Sink,
    /// The text that it was parsed from, if that has `%t`.
    timed: Option<Arc<str>>,
}

#[derive(Clone)]
enum Sink {
    File(Arc<RegularFile>),
    Stream(Arc<Stream>),
}

impl Output {
    /// Writes a whole report, which replaces the file's content atomically.
    ///
    /// The report is gathered in memory first, with no lock held, so `render` may call the JVM, and
    /// concurrent reports never mix. On a pipe or device each report follows the one before. A file
    /// that its directory does not let us replace is overwritten in place.
    ///
    /// Fails with the error of `render`, in which case nothing is written, or with
    /// [`Io`](ErrorKind::Io), naming the path and the cause.
    pub fn write_report(
        &self,
        render: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> Result {
        let mut report = Vec::new();
        render(&mut report)
            .map_err(|error| error.downcast().unwrap_or_else(|error| self.failure(error)))?;
        match &self.sink {
            Sink::File(file) => file.replace(&report),
            Sink::Stream(stream) => stream.send(report, Payload::Report),
        }
        .map_err(|error| self.failure(error))
    }

    /// Adds `line` and a newline, unbuffered, and whole even when many threads write.
    ///
    /// The first line moves aside what an earlier run left in the file, to the first free name of
    /// `NAME.0`, `NAME.1` and so on. Where the file cannot be moved, the lines follow the old ones.
    ///
    /// Fails with [`Io`](ErrorKind::Io), naming the path and the cause.
    pub fn write_line(&self, line: impl fmt::Display) -> Result {
        self.append(format!("{line}\n").into_bytes())
    }

    fn append(&self, bytes: Vec<u8>) -> Result {
        match &self.sink {
            Sink::File(file) => file.append(&bytes),
            Sink::Stream(stream) => stream.send(bytes, Payload::Line),
        }
        .map_err(|error| self.failure(error))
    }

    /// Gives the file these Unix permissions, such as `0o644`, when it is next opened, whatever the
    /// umask is. It does nothing to a stream, or on Windows.
    pub fn set_permissions(&self, mode: u32) {
        if let Sink::File(file) = &self.sink {
            file.set_mode(mode);
        }
    }

    /// The absolute path, or `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether the path has this extension, given without its dot, in any letter case. It may have
    /// several parts, as `pb.gz` does.
    pub fn has_extension(&self, extension: &str) -> bool {
        let rest =
            extension.rsplit('.').try_fold(self.path().unwrap_or(Path::new("")), |path, part| {
                path.extension().filter(|own| own.eq_ignore_ascii_case(part))?;
                path.file_stem().map(Path::new)
            });
        rest.is_some()
    }

    /// Whether it is a pipe, a device or a standard stream, where a report follows the one before and does
    /// not replace it.
    pub fn is_stream(&self) -> bool {
        matches!(self.sink, Sink::Stream(_))
    }

    /// A file to which lines are added, whoever else does the same.
    pub(crate) fn log(text: &str) -> Result<Self> {
        Self::open(text, RegularFile::shared)
    }

    /// If the path has `%t`, another file, which is named for the present time.
    pub(crate) fn next(&self) -> Result<Option<Self>> {
        let open = |text| Self::open(text, |path| RegularFile::unused(path, self.path()));
        self.timed.as_deref().map(open).transpose()
    }

    fn open(text: &str, regular: impl FnOnce(&Path) -> io::Result<RegularFile>) -> Result<Self> {
        if text == "-" {
            return Ok(Self::default());
        }
        let path = PathBuf::parse(&template::expand(text)?)?;
        let path = std::path::absolute(path).map_err(|cause| cannot_write(text, cause))?;
        let opened = os::stream_at(&path).and_then(|stream| match stream {
            Some(stream) => Ok((path.clone(), Sink::Stream(stream))),
            None => regular(&path).map(|file| (file.path().to_owned(), Sink::File(Arc::new(file)))),
        });
        let (path, sink) = opened.map_err(|cause| cannot_write(&path.to_string_lossy(), cause))?;
        let is_timed = template::has_time(text) && matches!(sink, Sink::File(_));
        Ok(Self { path: Some(path), sink, timed: is_timed.then(|| text.into()) })
    }

    fn failure(&self, cause: io::Error) -> Error {
        cannot_write(&self.to_string(), cause)
    }
}

fn cannot_write(place: &str, cause: io::Error) -> Error {
    const MAX_CHARS: usize = 400;
    let short: String = place.chars().take(MAX_CHARS).collect();
    let more = if short.len() < place.len() { "..." } else { "" };
    Error::new(ErrorKind::Io, format!("cannot write to {}{more}: {cause}", one_line(&short)))
}

impl OptionValue for Output {
    const FORM: &'static str = "PATH";
    const DEFAULT: Option<&'static str> = Some("-");

    fn parse(text: &str) -> Result<Self> {
        if template::has_time(text) {
            return Self::open(text, |path| RegularFile::unused(path, None));
        }
        Self::open(text, RegularFile::exclusive)
    }
}

/// For loggers such as `tracing` and `env_logger`. Each `write` or `write!` is added like a
/// [line](Output::write_line): unbuffered, and whole even when many threads write.
///
/// ```
/// use std::io::Write;
///
/// let mut output = jvmti::output::Output::default();
/// writeln!(output, "{} classes", 412)?;
/// // With tracing: `tracing_subscriber::fmt().with_writer(move || output.clone()).init()`.
/// # Ok::<(), std::io::Error>(())
/// ```
impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> io::Result<()> {
        (&*self).write_fmt(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The same, for an output that is shared.
impl io::Write for &Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes.to_vec())?;
        Ok(bytes.len())
    }

    fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> io::Result<()> {
        self.write_all(fmt::format(text).as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Standard output.
impl Default for Output {
    fn default() -> Self {
        Self { path: None, sink: Sink::Stream(Standard::Output.stream()), timed: None }
    }
}

/// The path, or `standard output`.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => path.display().fmt(f),
            None => f.pad("standard output"),
        }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.path).finish()
    }
}

/// Lets `?` pass an [`Error`] out of the closure of [`Output::write_report`], which restores it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Writes `message` and a newline to standard error, if that can be done within a second.
pub(crate) fn warn(message: fmt::Arguments<'_>) {
    let mut line = String::new();
    // Unlike `format!`, this does not panic when a `Display` impl fails.
    let _ = fmt::write(&mut line, message);
    line.push('\n');
    let _ = Standard::Error.stream().send(line.into(), Payload::Notice);
}

/// Writes `text` to standard output, ending its last line, if that can be done within a second.
pub(crate) fn print(text: &str) {
    let text = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    let _ = Standard::Output.stream().send(text.into(), Payload::Notice);
}
