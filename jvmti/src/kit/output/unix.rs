//! The system calls behind output, on Linux and macOS.

use std::ffi::CString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::Arc;
use std::{io, ptr};

use libc::c_int;

use super::claim::Lock;
use super::file::link_chain;
use super::stream::{Destination, Standard, Stream};

/// The most bytes that a pipe takes in one piece.
pub(super) const ATOMIC_WRITE: usize = libc::PIPE_BUF;

/// A standard stream as a file.
///
/// # Safety
///
/// The caller must never drop the file, which belongs to the process.
pub(super) unsafe fn standard_file(which: Standard) -> File {
    let descriptor = match which {
        Standard::Output => libc::STDOUT_FILENO,
        Standard::Error => libc::STDERR_FILENO,
    };
    // SAFETY: any code may use the standard descriptors, and the caller never closes this one.
    unsafe { File::from_raw_fd(descriptor) }
}

/// Locks one byte of the directory, chosen by the file's name. That leaves no trace, ends with the
/// process, and is seen from other containers. A directory takes only shared locks, so this sets
/// one and then asks whether anyone else has.
pub(super) fn lock_name(path: &Path) -> Lock {
    let (Some(Ok(folder)), Some(name)) = (path.parent().map(File::open), path.file_name()) else {
        return Lock::Unknown;
    };
    // FNV-1a. Every version of the library must choose the same byte.
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix);
    let ask = |command, kind| {
        // SAFETY: all zeros are a valid `flock`.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        (lock.l_type, lock.l_len) = (kind as libc::c_short, 1);
        lock.l_start = hash as libc::off_t & (libc::off_t::MAX >> 1);
        // SAFETY: the descriptor is open, and both commands take a `flock`.
        checked(unsafe { libc::fcntl(folder.as_raw_fd(), command, &raw mut lock) }).map(|_| lock)
    };
    match ask(libc::F_OFD_SETLK, libc::F_RDLCK).and_then(|_| ask(libc::F_OFD_GETLK, libc::F_WRLCK))
    {
        Ok(other) if other.l_type == libc::F_UNLCK as libc::c_short => Lock::Held(folder),
        Ok(other) if other.l_len == 1 => Lock::Taken,
        // Some other program may have locked the whole directory.
        _ => Lock::Unknown,
    }
}

/// The stream at `path`, checked for writing, or `None` if the path is to be a regular file.
pub(super) fn stream_at(path: &Path) -> io::Result<Option<Arc<Stream>>> {
    let Ok(found) = fs::metadata(path) else {
        return Ok(None);
    };
    // Replacing the file to which a standard stream is redirected would lose the application's output.
    for which in [Standard::Output, Standard::Error] {
        // SAFETY: `ManuallyDrop` never drops the file.
        let own = ManuallyDrop::new(unsafe { standard_file(which) }).metadata();
        if own.is_ok_and(|own| (own.dev(), own.ino()) == (found.dev(), found.ino())) {
            return Ok(Some(which.stream()));
        }
    }
    let kind = found.file_type();
    let destination =
        if let Some(descriptor) = link_chain(path).find_map(|link| descriptor_at(&link)) {
            Destination::Open(Arc::new(duplicate(descriptor)?))
        } else if kind.is_fifo() {
            // Opening and closing a FIFO to test it would end its reader.
            let name = CString::new(path.as_os_str().as_bytes())?;
            // SAFETY: `name` is a C string that outlives the call.
            checked(unsafe { libc::access(name.as_ptr(), libc::W_OK) })?;
            Destination::Path(path.to_owned())
        } else if kind.is_char_device() {
            let flags = libc::O_NOCTTY | libc::O_NONBLOCK;
            File::options().write(true).custom_flags(flags).open(path)?;
            Destination::Path(path.to_owned())
        } else {
            return Ok(None);
        };
    Ok(Some(Stream::new(destination)))
}

/// The descriptor that a path such as `/dev/fd/3` names.
fn descriptor_at(path: &Path) -> Option<RawFd> {
    let descriptor = path.file_name()?.to_str()?.parse().ok()?;
    let is_listed = fs::canonicalize(path.parent()?).ok()? == fs::canonicalize("/dev/fd").ok()?;
    is_listed.then_some(descriptor)
}

fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: this only reads the descriptor's flags, and fails if it is not open.
    if checked(unsafe { libc::fcntl(descriptor, libc::F_GETFL) })? & libc::O_ACCMODE
        == libc::O_RDONLY
    {
        return Err(io::Error::other("it is open for reading only"));
    }
    // SAFETY: duplicating leaves the original descriptor as it is.
    let copy = checked(unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 3) })?;
    // SAFETY: the copy is open, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(copy) })
}

fn checked(result: c_int) -> io::Result<c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

/// Whether this is a regular file.
pub(super) fn is_regular(file: &File) -> bool {
    file.metadata().is_ok_and(|found| found.is_file())
}

/// Opens a FIFO or device, which may wait for a reader.
pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    File::options().append(true).custom_flags(libc::O_NOCTTY).open(path)
}

/// How much the reader has yet to take, where the system tells.
pub(super) fn backlog(file: &File) -> Option<usize> {
    let kind = file.metadata().ok()?.file_type();
    let request = if kind.is_fifo() { libc::FIONREAD } else { libc::TIOCOUTQ };
    let mut count: c_int = 0;
    // SAFETY: the file is open, and both requests write one `int` through the pointer.
    checked(unsafe { libc::ioctl(file.as_raw_fd(), request, &raw mut count) }).ok()?;
    count.try_into().ok()
}

/// Waits briefly for the file to have room, and tells whether it has.
pub(super) fn wait_for_room(file: &File) -> bool {
    let mut entry = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
    // SAFETY: the pointer is to one entry, as the count says.
    unsafe { libc::poll(&raw mut entry, 1, 100) };
    entry.revents == libc::POLLOUT
}

/// Keeps SIGPIPE from ending the process, and the JVM's signals away from the calling thread.
pub(super) fn block_signals() {
    let mut all = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set before `pthread_sigmask` reads it.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), ptr::null_mut());
    }
}

/// Options under which a new file is readable by its owner alone.
pub(super) fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub(super) fn set_mode(file: &File, mode: u32) {
    let _ = file.set_permissions(fs::Permissions::from_mode(mode));
}

/// Gives `new` the group and owner of `old`, as far as this process may.
pub(super) fn copy_owner(old: &Metadata, new: &File) {
    let _ = fchown(new, None, Some(old.gid()));
    let _ = fchown(new, Some(old.uid()), None);
}
