//! Writes to regular files without ever losing the previous report.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{iter, process};

use super::claim::{Claim, beside};
use super::os;
use crate::runtime::lock;

/// A path that names a regular file, or nothing yet.
pub(super) struct RegularFile {
    path: PathBuf,
    state: Mutex<State>,
    _claim: Option<Arc<Claim>>,
}

#[derive(Default)]
struct State {
    /// Whether the content is this run's, so that lines add to it.
    is_ours: bool,
    appender: Option<File>,
    /// The permissions that were asked for.
    mode: Option<u32>,
}

impl RegularFile {
    /// A file that no other agent writes: `path`, or one beside it.
    pub(super) fn exclusive(path: &Path) -> io::Result<Self> {
        Self::check(path)?;
        let claim = Claim::new(path);
        let path =
            if claim.is_beside() { Self::check(&claim.path).map(|()| &*claim.path)? } else { path };
        Ok(Self { path: path.to_owned(), state: Mutex::default(), _claim: Some(claim) })
    }

    /// The same, but numbered if `path` is there already, or is `taken`.
    pub(super) fn unused(path: &Path, taken: Option<&Path>) -> io::Result<Self> {
        let numbered = (2..).map(|number: u64| beside(path, &number.to_string()));
        let mut choices = iter::once(path.to_owned()).chain(numbered);
        let free = choices.find(|it| !it.exists() && Some(&**it) != taken);
        Self::exclusive(&free.expect("the choices never end"))
    }

    /// A file to which anyone may add lines.
    pub(super) fn shared(path: &Path) -> io::Result<Self> {
        Self::check(path)?;
        let state = Mutex::new(State { is_ours: true, ..State::default() });
        Ok(Self { path: path.to_owned(), state, _claim: None })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn set_mode(&self, mode: u32) {
        lock(&self.state).mode = Some(mode);
    }

    /// Checks that `path` can be written, and leaves no trace.
    fn check(path: &Path) -> io::Result<()> {
        let target = link_target(path);
        if existing(path)?.is_some() {
            File::options().write(true).open(path)?;
        } else if target.to_string_lossy().ends_with(path::is_separator) {
            return Err(io::Error::other("it names a directory, not a file"));
        } else {
            Temporary::beside(&target).map_err(|error| match error.kind() {
                ErrorKind::NotFound if !target.parent().is_some_and(Path::exists) => {
                    io::Error::other("its directory does not exist")
                }
                _ => error,
            })?;
        }
        Ok(())
    }

    pub(super) fn replace(&self, report: &[u8]) -> io::Result<()> {
        let mut state = lock(&self.state);
        state.appender = None;
        let target = link_target(&self.path);
        let old = existing(&target)?;
        match swap(&target, old.as_ref(), state.mode, report) {
            // The directory is closed to us, or the file is a mount point, as in a container.
            Err(error) if old.is_some() && forbids_swapping(&error) => overwrite(&target, report)?,
            result => result?,
        }
        state.is_ours = true;
        Ok(())
    }

    pub(super) fn append(&self, line: &[u8]) -> io::Result<()> {
        let state = &mut *lock(&self.state);
        let file = match &mut state.appender {
            Some(file) => file,
            none => {
                let target = link_target(&self.path);
                let old = existing(&target)?.filter(|old| !state.is_ours && old.len() > 0);
                let moved = old.filter(|_| move_aside(&target).is_ok());
                let file = os::private_file().append(true).create(true).open(&target)?;
                set_access(&file, moved.as_ref(), state.mode);
                state.is_ours = true;
                none.insert(file)
            }
        };
        append_whole(file, line)
    }
}

fn move_aside(target: &Path) -> io::Result<()> {
    let mut names = (0..).map(|number: u64| {
        let mut name = target.as_os_str().to_owned();
        name.push(format!(".{number}"));
        name
    });
    let free = names.find(|name| fs::symlink_metadata(name).is_err());
    fs::rename(target, free.expect("the names never end"))
}

/// Some file systems have no owners or permissions, so this cannot fail.
fn set_access(file: &File, old: Option<&Metadata>, mode: Option<u32>) {
    if let Some(old) = old {
        os::copy_owner(old, file);
        let _ = file.set_permissions(old.permissions());
    }
    if let Some(mode) = mode {
        os::set_mode(file, mode);
    }
}

/// Takes back the part of a line that a full disk has cut short.
fn append_whole(file: &mut File, line: &[u8]) -> io::Result<()> {
    let written = match file.write(line) {
        Err(error) if error.kind() == ErrorKind::Interrupted => 0,
        result => result?,
    };
    if written == line.len() {
        return Ok(());
    }
    let start = file.metadata()?.len().saturating_sub(written as u64);
    file.write_all(&line[written..]).inspect_err(|_| {
        let _ = file.set_len(start);
    })
}

/// `path`, and then each path that its symbolic links lead to.
pub(super) fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    // More than any system follows, so that a loop is left for the system to report.
    const MAX_LINKS: usize = 64;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path.to_owned()), next).take(MAX_LINKS)
}

/// Where `path` leads. Unlike `fs::canonicalize`, this needs no file there.
pub(super) fn link_target(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_default()
}

/// The regular file at `path`, if there is one. Anything else there is an error.
fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(Some(found)),
        Ok(found) if found.is_dir() => Err(io::Error::other("it is a directory")),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn swap(target: &Path, old: Option<&Metadata>, mode: Option<u32>, report: &[u8]) -> io::Result<()> {
    let (mut file, temporary) = Temporary::beside(target)?;
    file.write_all(report)?;
    set_access(&file, old, mode);
    drop(file);
    temporary.rename(target)
}

fn forbids_swapping(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy | CrossesDevices)
}

/// Writes the part that needs new space first, so that a full disk leaves the old report.
fn overwrite(target: &Path, report: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(target)?;
    let old_length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = report.split_at(old_length.min(report.len() as u64) as usize);
    if let Err(error) = file.write_all(tail) {
        let _ = file.set_len(old_length);
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(report.len() as u64)
}

/// The path of a scratch file, which is removed on drop unless it has been renamed.
struct Temporary(Option<PathBuf>);

impl Temporary {
    fn beside(target: &Path) -> io::Result<(File, Self)> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        loop {
            let number = NEXT.fetch_add(1, Ordering::Relaxed);
            let path = target.with_file_name(format!(".jvmti-{}-{number}.tmp", process::id()));
            match os::private_file().write(true).create_new(true).open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => return result.map(|file| (file, Self(Some(path)))),
            }
        }
    }

    fn rename(mut self, target: &Path) -> io::Result<()> {
        if let Some(path) = &self.0 {
            fs::rename(path, target)?;
        }
        // Another agent in this process may take the name from now on.
        self.0 = None;
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
