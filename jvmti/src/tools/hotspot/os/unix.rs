//! Linux and macOS.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr;

use super::Mapping;
use crate::hotspot::memory::ProcessMemory;

/// Copies memory through a pipe: `write` answers a bad address with an error, not a signal.
///
/// `process_vm_readv` would save a system call, but sandboxes deny it, some by killing the process.
pub(in crate::tools::hotspot) struct Copier {
    reader: File,
    writer: File,
}

impl Copier {
    pub(in crate::tools::hotspot) fn new() -> io::Result<Self> {
        let mut ends = [0; 2];
        // SAFETY: `ends` has room for the two descriptors.
        #[cfg(not(target_vendor = "apple"))]
        let status = unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) };
        // SAFETY: `ends` has room for the two descriptors.
        #[cfg(target_vendor = "apple")]
        let status = unsafe { libc::pipe(ends.as_mut_ptr()) };
        if status != 0 {
            return Err(io::Error::last_os_error());
        }
        #[cfg(target_vendor = "apple")]
        for end in ends {
            // SAFETY: `end` is an open descriptor, and these commands take an integer.
            unsafe {
                libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC);
                libc::fcntl(end, libc::F_SETFL, libc::O_NONBLOCK);
            }
        }
        // SAFETY: both descriptors are new, and nothing else owns them.
        let [reader, writer] = ends.map(|end| unsafe { File::from_raw_fd(end) });
        Ok(Self { reader, writer })
    }

    /// Fills `bytes` from `address`, or returns false.
    pub(in crate::tools::hotspot) fn copy(&self, address: usize, bytes: &mut [u8]) -> bool {
        let mut done = 0;
        while done < bytes.len() {
            let (from, rest) = (address.wrapping_add(done), &mut bytes[done..]);
            // SAFETY: only the kernel dereferences the address, and it checks it.
            let written = unsafe { libc::write(self.writer.as_raw_fd(), from as _, rest.len()) };
            // Whatever went in comes out, so that the pipe is empty for the next copy.
            let written = usize::try_from(written).unwrap_or(0);
            if written == 0 || (&self.reader).read_exact(&mut rest[..written]).is_err() {
                return false;
            }
            done += written;
        }
        true
    }
}

/// Takes the dynamic loader's lock, so it must not run in a pause: the holder may be stopped.
pub(crate) fn mapped_at(memory: &ProcessMemory, address: usize) -> Option<Mapping> {
    let info = loader_info(address)?;
    // Another thread may unload the library now, and with it these strings: copy them checked.
    Some(Mapping {
        path: memory.c_string(info.dli_fname as usize).ok()?,
        base: info.dli_fbase as usize,
        symbol: (memory.c_string(info.dli_sname as usize).ok())
            .map(|name| (name, info.dli_saddr as usize)),
    })
}

fn loader_info(address: usize) -> Option<libc::Dl_info> {
    // Apple's `dladdr` takes an address of all ones to mean the main executable.
    if address == usize::MAX {
        return None;
    }
    let mut info = libc::Dl_info {
        dli_fname: ptr::null(),
        dli_fbase: ptr::null_mut(),
        dli_sname: ptr::null(),
        dli_saddr: ptr::null_mut(),
    };
    // SAFETY: `dladdr` only compares the address with the loaded segments, and `info` is writable.
    (unsafe { libc::dladdr(address as _, &mut info) } != 0).then_some(info)
}
