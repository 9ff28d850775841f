//! A private folder in the JVM's file system, for the library, the socket and the report.
//!
//! It belongs to the JVM's user, who can put anything in it. So it is held open, and whatever is in it is
//! created afresh, or is read without following a link.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jvmti::__private::attach::{Node, Target};
use jvmti::__private::caller::FOLDER_PREFIX;
use jvmti::{Error, Result};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags, fstatvfs, mkfifoat};

use super::library::Library;
use super::refuse;

const SOCKET: &str = "caller";
/// The longest path that a socket can have.
const MOST_IN_SOCKET_PATH: usize = 107;

pub(crate) struct Workspace {
    target: Arc<Target>,
    parent: Node,
    name: String,
    folder: Node,
    /// Set if it has a report that was not delivered, or if the agent may yet write there: anyone could
    /// make another folder of its name.
    pub(super) is_kept: bool,
}

impl Workspace {
    pub(super) fn new(target: Arc<Target>, dir: &Path, label: &str) -> Result<Self> {
        if dir.is_relative() {
            return refuse("--dir is in the JVM's file system, so it must be an absolute path");
        }
        let name = format!("{FOLDER_PREFIX}{label}-{:08x}", fastrand::u32(..));
        let make = |parent: Node| {
            DirBuilder::new().mode(0o700).create(parent.here().join(&name))?;
            let folder = parent.child(&name)?;
            let found = folder.metadata()?;
            if !found.is_dir() || found.uid() != target.process.uid {
                return Err(io::Error::other("someone has replaced it"));
            }
            Ok((parent, folder))
        };
        let made = target.resolve(dir).and_then(|parent| target.as_its_user(|| make(parent)));
        let (parent, folder) = made.map_err(|cause| {
            let dir = dir.display();
            Error::other(format_args!(
                "cannot make a folder in the JVM's {dir}: {cause}; --dir names another place"
            ))
        })?;
        Ok(Self { target, parent, name, folder, is_kept: false })
    }

    /// Where the JVM finds the entry `name`.
    pub(super) fn path(&self, name: &str) -> Result<String> {
        match self.folder.path.join(name).to_str() {
            Some(path) if !path.contains('\n') => Ok(path.to_owned()),
            _ => refuse("the path of --dir must be UTF-8, on one line"),
        }
    }

    pub(super) fn put_library(&self, library: &Library) -> Result<PathBuf> {
        if fstatvfs(&self.folder)
            .map_err(io::Error::from)?
            .f_flag
            .contains(StatVfsMountFlags::NOEXEC)
        {
            return refuse(format_args!(
                "the JVM's {} is mounted noexec, so no library loads from it; --dir names another place",
                self.parent.path.display()
            ));
        }
        let here = self.folder.here().join(&library.name);
        let copied = self.target.as_its_user(|| File::create_new(here)?.write_all(&library.bytes));
        copied.map_err(|cause| {
            Error::other(format_args!(
                "cannot copy {} for the JVM: {cause}; --dir names another place",
                library.name
            ))
        })?;
        Ok(self.folder.path.join(&library.name))
    }

    /// The socket for the agent's messages, with its path.
    pub(super) fn listen(&self) -> Result<(UnixListener, String)> {
        let path = self.path(SOCKET)?;
        if let excess @ 1.. = path.len().saturating_sub(MOST_IN_SOCKET_PATH) {
            return refuse(format_args!(
                "the path of --dir is {excess} bytes too long to hold a socket"
            ));
        }
        let listener =
            self.target.as_its_user(|| UnixListener::bind(self.folder.here().join(SOCKET)))?;
        listener.set_nonblocking(true)?;
        Ok((listener, path))
    }

    /// It is open for writing too, so that it never seems to end between two reports.
    pub(super) fn make_fifo(&self, name: &str) -> io::Result<File> {
        self.target.as_its_user(|| {
            mkfifoat(&self.folder, name, Mode::RUSR | Mode::WUSR)?;
            let node = self.folder.child(name)?;
            if !node.metadata()?.file_type().is_fifo() {
                return Err(io::Error::other("someone has replaced the pipe for the report"));
            }
            let flags = OFlags::NONBLOCK.bits() as i32;
            File::options().read(true).write(true).custom_flags(flags).open(node.here())
        })
    }

    pub(super) fn make_file(&self, name: &str) -> io::Result<Node> {
        self.target.as_its_user(|| File::create_new(self.folder.here().join(name)))?;
        self.get(name)
    }

    pub(super) fn names(&self) -> io::Result<Vec<String>> {
        let entries = self.target.as_its_user(|| fs::read_dir(self.folder.here()))?;
        Ok(entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    pub(super) fn get(&self, name: &str) -> io::Result<Node> {
        self.target.as_its_user(|| self.folder.child(name))
    }

    pub(super) fn read(&self, file: &Node, start: u64) -> io::Result<Vec<u8>> {
        self.target.as_its_user(|| file.read_from(start))
    }

    pub(super) fn remove(&self, name: &str) {
        let _ = self.target.as_its_user(|| fs::remove_file(self.folder.here().join(name)));
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if !self.is_kept {
            for name in self.names().unwrap_or_default() {
                self.remove(&name);
            }
            let _ = self.target.as_its_user(|| fs::remove_dir(self.parent.here().join(&self.name)));
        }
    }
}
