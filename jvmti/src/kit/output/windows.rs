//! The system calls behind output, on Windows.

use std::fs::{File, Metadata, OpenOptions};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::{Component, Path, Prefix};
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, FILE_TYPE_DISK, GetFileType,
};

use super::claim::{Lock, beside};
use super::stream::{Destination, Standard, Stream};

/// The default size of a pipe's buffer.
pub(super) const ATOMIC_WRITE: usize = 4096;

/// A standard stream as a file.
///
/// # Safety
///
/// The caller must never drop the file, which belongs to the process.
pub(super) unsafe fn standard_file(which: Standard) -> File {
    let handle = match which {
        Standard::Output => io::stdout().as_raw_handle(),
        Standard::Error => io::stderr().as_raw_handle(),
    };
    // SAFETY: any code may use the standard handles, and the caller never closes this one. A
    // process without a console has null, which a `File` may hold and on which writes fail.
    unsafe { File::from_raw_handle(handle) }
}

/// Holds a file beside this one open, unshared. The system deletes it when the process ends.
pub(super) fn lock_name(path: &Path) -> Lock {
    let mut options = File::options();
    options
        .write(true)
        .create(true)
        .truncate(false)
        .share_mode(0)
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    match options.open(beside(path, "jvmti-lock")) {
        Ok(lock) => Lock::Held(lock),
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Lock::Taken,
        Err(_) => Lock::Unknown,
    }
}

/// The stream at the absolute `path`, or `None` if the path is to be a regular file.
pub(super) fn stream_at(path: &Path) -> io::Result<Option<Arc<Stream>>> {
    // `NUL`, `CON` and named pipes are all under `\\.\` once they are absolute.
    match path.components().next() {
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::DeviceNS(_)) => {
            Ok(Some(Stream::new(Destination::Path(path.to_owned()))))
        }
        _ => Ok(None),
    }
}

/// [`Metadata::is_file`] rules out only folders and links, and so can take a pipe for a file.
pub(super) fn is_regular(file: &File) -> bool {
    // SAFETY: the handle is the file's own.
    unsafe { GetFileType(file.as_raw_handle()) == FILE_TYPE_DISK }
}

/// Opens a named pipe or device.
pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

/// Windows does not tell a writer how much the reader has yet to take.
pub(super) fn backlog(_: &File) -> Option<usize> {
    None
}

/// Waits briefly. Whether the file then has room is not known.
pub(super) fn wait_for_room(_: &File) -> bool {
    thread::sleep(Duration::from_millis(10));
    false
}

/// A closed pipe raises no signal on Windows.
pub(super) fn block_signals() {}

/// A new file takes its access rules from its directory.
pub(super) fn private_file() -> OpenOptions {
    File::options()
}

/// Windows has no such permissions.
pub(super) fn set_mode(_: &File, _: u32) {}

/// A new file belongs to the process that made it.
pub(super) fn copy_owner(_: &Metadata, _: &File) {}
