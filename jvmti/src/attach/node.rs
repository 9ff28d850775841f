//! Files inside a JVM's root. The kernel would follow their links in ours, so it is given none.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat, readlinkat};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
const MOST_BYTES: u64 = 4 << 30;

/// A file, folder, socket or link that is held and not opened. Whatever becomes of its name, it stays
/// the same one.
#[derive(Debug)]
pub struct Node {
    held: File,
    /// Its path for the JVM, without links.
    pub path: PathBuf,
}

impl Node {
    /// `real` is trusted, and is followed.
    pub(super) fn top(real: &Path) -> io::Result<Self> {
        let held = rustix::fs::open(real, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { held: held.into(), path: "/".into() })
    }

    /// What this folder has under `name`, which has no slash. A link is not followed.
    pub fn child(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let held = openat(&self.held, name.as_ref(), flags, Mode::empty())?;
        Ok(Self { held: held.into(), path: self.path.join(name.as_ref()) })
    }

    /// Takes this folder for the root, above which no link or `..` leads.
    pub(super) fn resolve(&self, path: &Path) -> io::Result<Self> {
        let (mut rest, mut trail, mut links) = (path.to_owned(), Vec::<Self>::new(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { break };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::RootDir => trail.clear(),
                Component::ParentDir => _ = trail.pop(),
                Component::Normal(name) => match trail.last().unwrap_or(self).child(name)? {
                    link if link.metadata()?.is_symlink() => {
                        links += 1;
                        if links > MOST_LINKS {
                            return Err(rustix::io::Errno::LOOP.into());
                        }
                        let target = readlinkat(&link.held, "", Vec::new())?.into_bytes();
                        after = Path::new(&OsString::from_vec(target)).join(after);
                    }
                    node => trail.push(node),
                },
                Component::CurDir | Component::Prefix(_) => {}
            }
            rest = after;
        }
        trail.pop().map_or_else(|| Self::top(&self.here()), Ok)
    }

    /// A path by which this process reaches it.
    pub fn here(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.held.as_raw_fd()).into()
    }

    /// Its own, even if it is a link.
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.held.metadata()
    }

    /// Fails for all but a regular file, since to open a device or a FIFO is to act on it.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        self.read_from(0)
    }

    /// The same, without the first `start` bytes.
    pub fn read_from(&self, start: u64) -> io::Result<Vec<u8>> {
        let found = self.metadata()?;
        let length = found.len().saturating_sub(start);
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        } else if length > MOST_BYTES {
            return Err(io::Error::new(ErrorKind::FileTooLarge, "it is larger than 4 GiB"));
        }
        let (mut file, mut bytes) = (File::open(self.here())?, Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl AsFd for Node {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.held.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_link_leads_out_of_the_root() {
        let outer = tempfile::tempdir().unwrap();
        let (root, secret) = (outer.path().join("root"), outer.path().join("secret"));
        fs::create_dir_all(root.join("var/tmp")).unwrap();
        fs::write(&secret, "outside").unwrap();
        fs::write(root.join("secret"), "inside").unwrap();
        symlink("/var/tmp", root.join("tmp")).unwrap();
        symlink("../../../secret", root.join("var/tmp/up")).unwrap();
        symlink(&secret, root.join("var/tmp/absolute")).unwrap();
        symlink("circle", root.join("circle")).unwrap();

        let root = Node::top(&root).unwrap();
        let resolve = |path| root.resolve(Path::new(path));
        assert_eq!(resolve("/tmp").unwrap().path, Path::new("/var/tmp"));
        assert_eq!(resolve("/tmp/up").unwrap().read().unwrap(), b"inside");
        assert_eq!(resolve("/tmp/absolute").unwrap_err().kind(), ErrorKind::NotFound);
        assert!(resolve("/circle").is_err());
        assert!(resolve("/tmp").unwrap().child("absolute").unwrap().read().is_err());
    }
}
