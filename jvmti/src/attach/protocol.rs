//! HotSpot's attach socket, and what is said on it.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::net::sockopt::socket_peercred;

use super::{Node, Target};
use crate::error::fail;
use crate::{Error, Result};

/// In version 1 of the protocol, the JVM hangs up on a longer argument, and says nothing.
const MOST_IN_ARGUMENT: usize = 1024;
/// Version 2 has one limit for them all.
const MOST_IN_REQUEST: usize = 256 << 10;
const MOST_IN_ANSWER: u64 = 1 << 20;

impl Target {
    pub(super) fn tmp(&self) -> Result<Node> {
        let place = format!("cannot open /tmp of process {}", self.process.pid);
        self.resolve(Path::new("/tmp")).map_err(|cause| Error::from(cause).context(place))
    }

    /// Whether `socket` leads to this very process.
    pub fn is_peer(&self, socket: &UnixStream) -> bool {
        socket_peercred(socket).is_ok_and(|peer| peer.pid.as_raw_pid() as u32 == self.process.pid)
    }

    /// `None` if the JVM is not listening.
    pub(super) fn connect(&self) -> Result<Option<UnixStream>> {
        let (tmp, name) = (self.tmp()?, format!(".java_pid{}", self.process.own_pid));
        let connected = self.as_its_user(|| {
            let node = tmp.child(&name)?;
            let found = node.metadata()?;
            if !found.file_type().is_socket() || found.uid() != self.process.uid {
                return Err(io::Error::other("it is not a socket of the JVM's user"));
            }
            UnixStream::connect(node.here())
        });
        let place = format!("cannot use /tmp/{name} of process {}", self.process.pid);
        match connected {
            Ok(socket) if self.is_peer(&socket) => Ok(Some(socket)),
            Ok(_) => fail!(Refused, "{place}: another process listens there"),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
            {
                Ok(None)
            }
            Err(error) => Err(Error::from(error).context(place)),
        }
    }

    /// Gives what the JVM has printed for a command that worked. Call [`wake`](Self::wake) first.
    pub fn request(&self, command: &str, arguments: [&str; 3]) -> Result<String> {
        if arguments.iter().any(|it| it.contains('\0')) {
            fail!(InvalidInput, "a path or an option cannot hold a NUL character");
        }
        let body = format!("{command}\0{}\0", arguments.join("\0"));
        let longest = arguments.map(str::len).into_iter().max().unwrap_or(0);
        let has_version_2 =
            || self.request("getversion", [""; 3]).is_ok_and(|it| it.starts_with('2'));
        let request = match longest.saturating_sub(MOST_IN_ARGUMENT) {
            0 => format!("1\0{body}"),
            _ if body.len() <= MOST_IN_REQUEST && has_version_2() => {
                format!("2\0{}\0{body}", body.len())
            }
            _ => fail!(
                InvalidInput,
                "the options or the path are too long, at {longest} bytes: an attach takes \
                 {MOST_IN_ARGUMENT}, or with newer JDKs 256 KiB"
            ),
        };
        let Some(mut socket) = self.connect()? else {
            fail!(NotFound, "process {} no longer listens for an attach", self.process.pid);
        };
        let mut answer = Vec::new();
        // An error here is the JVM's hanging up, which leaves the answer empty.
        let _ = socket.write_all(request.as_bytes());
        let _ = socket.take(MOST_IN_ANSWER).read_to_end(&mut answer);
        match String::from_utf8_lossy(&answer).split_once('\n') {
            Some(("0", text)) => Ok(text.trim().to_owned()),
            Some((_, text)) if !text.trim().is_empty() => {
                fail!(Other, "the JVM says: {}", text.trim())
            }
            Some(_) => fail!(Other, "the JVM has failed to {command} that, and gives no reason"),
            None => {
                fail!(Other, "the JVM hung up: it has ended, or takes only its own user and group")
            }
        }
    }

    /// Loads the library at the JVM's absolute `path`. Fails with
    /// [`Refused`](crate::ErrorKind::Refused) if the agent does.
    pub fn load(&self, path: &Path, options: &str) -> Result {
        let Some(path) = path.to_str() else {
            fail!(InvalidInput, "the library's path is not UTF-8")
        };
        let answer = self.request("load", [path, "true", options])?;
        // From JDK 21 a library that did not load counts as a command that worked.
        match answer.trim_start_matches("return code: ").parse::<i32>() {
            Ok(0) => Ok(()),
            Ok(-1) => fail!(Refused, "the agent has refused"),
            Ok(code) => fail!(Refused, "the agent has refused, with code {code}"),
            Err(_) => fail!(Other, "the JVM says: {answer}"),
        }
    }
}
