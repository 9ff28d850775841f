//! The way back to the command `jvmti`, which cannot see the JVM's standard error.
//!
//! The command listens on a socket, and puts [`PREFIX`], the socket's path and a line feed before an
//! agent's options. The agent sends it the messages of that load, and of a run that the load begins,
//! each as a line. It closes the socket when both are over.

use std::io;

use crate::{Error, Result};

/// What options begin with if a caller listens.
pub const PREFIX: &str = "@caller=";
/// How the folder of the socket, and of the reports for the command, is named.
pub const FOLDER_PREFIX: &str = ".jvmti.";
/// A library that has these bytes understands the prefix.
pub const ANSWERS_MARK: &str = "safe-jvmti: answers its caller, 1";
/// A library that has these bytes takes the options of `control`.
pub const CONTROL_MARK: &str = "safe-jvmti: has runs, 1";
/// The line that tells that a run goes on after the load. No message has a control character.
pub const RUN_GOES_ON: &str = "\x02";
/// The line that tells that the run's last report is written.
pub const RUN_IS_REPORTED: &str = "\x03";
/// The line that tells that a period's report is lost.
pub const PERIOD_IS_LOST: &str = "\x15";

pub(crate) struct Caller(#[cfg(target_os = "linux")] std::os::unix::net::UnixStream);

impl Caller {
    /// The caller that `options` name, if any, and the rest of them.
    pub(crate) fn take(options: &str) -> Result<(Option<Self>, &str)> {
        std::hint::black_box(ANSWERS_MARK);
        let named = options.strip_prefix(PREFIX).and_then(|rest| rest.split_once('\n'));
        let Some((path, rest)) = named else { return Ok((None, options)) };
        match Self::connect(path) {
            Ok(caller) => Ok((Some(caller), rest)),
            Err(cause) => Err(Error::from(cause).context("cannot reach whoever attaches")),
        }
    }
}

#[cfg(target_os = "linux")]
impl Caller {
    fn connect(path: &str) -> io::Result<Self> {
        std::os::unix::net::UnixStream::connect(path).map(Self)
    }

    /// Tells whether the caller took the text. It never waits.
    pub(crate) fn send(&self, text: &str) -> bool {
        use std::os::fd::AsRawFd;
        let (line, flags) = (format!("{text}\n"), libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL);
        // SAFETY: the socket is open, and the pointer and the length are those of `line`.
        let sent =
            unsafe { libc::send(self.0.as_raw_fd(), line.as_ptr().cast(), line.len(), flags) };
        usize::try_from(sent) == Ok(line.len())
    }
}

#[cfg(not(target_os = "linux"))]
impl Caller {
    fn connect(_: &str) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn send(&self, _: &str) -> bool {
        false
    }
}
