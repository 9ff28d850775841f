//! Reaches a running JVM from outside, on Linux, with no JDK. The command `jvmti` and the test kit use it.
//!
//! The JVM may be another user's, in namespaces of its own, and is not trusted: its files are touched
//! only as that user, and only inside its root.
#![forbid(unsafe_code)]

mod arguments;
mod node;
mod process;
mod protocol;
mod wake;

use std::io;
use std::path::Path;

use rustix::process::{Gid, Uid, getegid, geteuid, getgid, getgroups, getuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

pub use node::Node;
pub use process::{Mapped, Process};

use crate::error::fail;
use crate::{Error, Result};

/// A HotSpot JVM.
#[derive(Debug)]
pub struct Target {
    /// Its process.
    pub process: Process,
    root: Node,
}

impl Target {
    /// Fails unless the process is a HotSpot JVM that this user may attach to.
    pub fn open(pid: u32) -> Result<Self> {
        let process = Process::open(pid)?;
        let (pid, uid) = (process.pid, process.uid);
        if !geteuid().is_root() && geteuid().as_raw() != uid {
            fail!(
                Refused,
                "process {pid} belongs to user {uid}; run this as that user, or as root"
            );
        }
        let closed =
            |cause| Error::from(cause).context(format_args!("cannot look into process {pid}"));
        let mapped = process.mapped().map_err(closed)?;
        if !mapped.iter().any(Mapped::is_jvm) {
            fail!(Refused, "process {pid} is not a JVM");
        }
        if mapped.iter().any(|it| it.name().starts_with("libj9vm")) {
            fail!(Unsupported, "process {pid} is OpenJ9, which attaches in another way");
        }
        Ok(Self { root: process.root().map_err(closed)?, process })
    }

    /// What the JVM finds at the absolute `path`. Links are followed inside its root.
    pub fn resolve(&self, path: &Path) -> io::Result<Node> {
        self.as_its_user(|| self.root.resolve(path))
    }

    /// Runs `work` with the JVM's user and groups on this thread, if this is root.
    pub fn as_its_user<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let Process { uid, gid, groups, .. } = &self.process;
        let (uid, gid) = (Uid::from_raw(*uid), Gid::from_raw(*gid));
        if !geteuid().is_root() || (uid, gid) == (geteuid(), getegid()) {
            return work();
        }
        let _own = Credentials { gid: getegid(), groups: getgroups()? };
        set_thread_groups(&Vec::from_iter(groups.iter().copied().map(Gid::from_raw)))?;
        set_thread_res_gid(getgid(), gid, getgid())?;
        set_thread_res_uid(getuid(), uid, Uid::ROOT)?;
        work()
    }
}

/// Root's, which the thread gets back on drop.
struct Credentials {
    gid: Gid,
    groups: Vec<Gid>,
}

impl Drop for Credentials {
    fn drop(&mut self) {
        // If one of these fails, the thread is left with less, which is safe.
        let _ = set_thread_res_uid(getuid(), Uid::ROOT, Uid::ROOT);
        let _ = set_thread_res_gid(getgid(), self.gid, self.gid);
        let _ = set_thread_groups(&self.groups);
    }
}
