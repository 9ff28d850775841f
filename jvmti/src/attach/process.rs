//! What `/proc` says of a process.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, pidfd_send_signal};

use super::Node;
use crate::Result;
use crate::error::fail;

/// It is held by its folder, so it is never taken for a later process with the same id.
#[derive(Debug)]
pub struct Process {
    folder: File,
    /// Its id here.
    pub pid: u32,
    /// Its id in its own namespace.
    pub own_pid: u32,
    /// Its effective user.
    pub uid: u32,
    pub(super) gid: u32,
    pub(super) groups: Vec<u32>,
}

/// A file that a process has mapped.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mapped {
    /// As that process would name it.
    pub path: PathBuf,
    /// Whether it has since been removed or replaced.
    pub is_deleted: bool,
}

impl Mapped {
    /// The file's name.
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(OsStr::to_str).unwrap_or_default()
    }

    /// Whether it is the JVM's library.
    pub fn is_jvm(&self) -> bool {
        self.name() == "libjvm.so"
    }
}

impl Process {
    /// The id of a thread, as `top -H` shows it, gives its process.
    pub fn open(pid: u32) -> Result<Self> {
        let folder = match File::open(format!("/proc/{pid}")) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fail!(NotFound, "there is no process {pid}")
            }
            folder => folder?,
        };
        let mut process = Self { folder, pid, own_pid: pid, uid: 0, gid: 0, groups: Vec::new() };
        let numbers = |key| -> Result<Vec<u32>> {
            Ok(process.status(key)?.split_whitespace().filter_map(|it| it.parse().ok()).collect())
        };
        let (leader, own_pid) = (numbers("Tgid")?, numbers("NSpid")?.pop());
        let (&[_, uid, ..], &[_, gid, ..]) = (&numbers("Uid")?[..], &numbers("Gid")?[..]) else {
            fail!(Other, "the system does not say whose process {pid} is");
        };
        if let Some(&leader) = leader.first().filter(|&&leader| leader != pid) {
            return Self::open(leader);
        }
        process.groups = numbers("Groups")?;
        Ok(Self { own_pid: own_pid.unwrap_or(pid), uid, gid, ..process })
    }

    /// A path to one of its entries in `/proc`.
    pub fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/self/fd/{}/{name}", self.folder.as_raw_fd()).into()
    }

    /// A line of its status, as it is now. It is empty if this kernel has no such line.
    pub(super) fn status(&self, key: &str) -> Result<String> {
        let Ok(status) = fs::read(self.entry("status")) else {
            fail!(NotFound, "process {} has ended", self.pid);
        };
        let status = String::from_utf8_lossy(&status);
        let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        Ok(value.unwrap_or_default().trim().to_owned())
    }

    /// Whether `signal` is in one of its sets, such as `SigCgt`.
    pub fn has_signal(&self, set: &str, signal: i32) -> Result<bool> {
        Ok(u64::from_str_radix(&self.status(set)?, 16)
            .is_ok_and(|set| set >> (signal - 1) & 1 == 1))
    }

    /// The words of `cmdline` or `environ`.
    pub(super) fn words(&self, entry: &str) -> io::Result<Vec<String>> {
        let bytes = fs::read(self.entry(entry))?;
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
    }

    /// Each file once.
    pub fn mapped(&self) -> io::Result<BTreeSet<Mapped>> {
        // Under `chroot` the paths begin with the root's.
        let (maps, root) = (fs::read(self.entry("maps"))?, fs::read_link(self.entry("root"))?);
        let paths = maps.split(|&byte| byte == b'\n').filter_map(|line| {
            let path = &line[line.iter().position(|&byte| byte == b'/')?..];
            let deleted = path.strip_suffix(b" (deleted)");
            let path = Path::new(OsStr::from_bytes(deleted.unwrap_or(path)));
            let path = Path::new("/").join(path.strip_prefix(&root).unwrap_or(path));
            Some(Mapped { path, is_deleted: deleted.is_some() })
        });
        Ok(paths.collect())
    }

    /// Keeps other commands out until the result is dropped, or gives `None` if one is in.
    pub fn try_lock(&self) -> Option<File> {
        let folder = File::open(self.entry(".")).ok()?;
        // A kernel that has no such locks keeps nobody out.
        let locked = flock(&folder, FlockOperation::NonBlockingLockExclusive);
        (locked != Err(Errno::WOULDBLOCK)).then_some(folder)
    }

    pub(super) fn thread_names(&self) -> Vec<String> {
        let tasks = fs::read_dir(self.entry("task")).into_iter().flatten().flatten();
        let names = tasks.filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
        names.map(|name| name.trim_end().to_owned()).collect()
    }

    pub(super) fn root(&self) -> io::Result<Node> {
        Node::top(&self.entry("root"))
    }

    pub(super) fn send_quit(&self) -> io::Result<()> {
        match (pidfd_send_signal(&self.folder, Signal::QUIT), Pid::from_raw(self.pid as i32)) {
            // Linux before 5.1.
            (Err(Errno::NOSYS), Some(pid)) => Ok(kill_process(pid, Signal::QUIT)?),
            (sent, _) => Ok(sent?),
        }
    }
}
