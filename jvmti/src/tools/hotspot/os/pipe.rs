//! Copies memory through a pipe: `write` answers a bad address with an error, not a signal.
//!
//! `process_vm_readv` would save a system call, but sandboxes deny it, some by killing the process. The
//! sampler's signal handler uses this too, so it neither locks nor allocates.

use std::ffi::c_int;
use std::io;

#[cfg(target_os = "linux")]
use bare::{close, read, write};
#[cfg(not(target_os = "linux"))]
use libc::{close, read, write};

/// It divides every page size.
const PAGE: usize = 4096;

pub(crate) struct Copier([c_int; 2]);

impl Copier {
    pub(crate) fn new() -> io::Result<Self> {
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
        Ok(Self(ends))
    }

    /// Fills `bytes` from `address`, or returns false.
    pub(crate) fn copy(&self, address: usize, bytes: &mut [u8]) -> bool {
        self.copy_start(address, bytes) == bytes.len()
    }

    /// Fills each of `blocks` from its address, with two system calls in all. Gives how many of the first
    /// are filled.
    #[cfg(all(
        feature = "sampler",
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    pub(crate) fn gather<const N: usize>(
        &self,
        addresses: &[usize],
        blocks: &mut [[u8; N]],
    ) -> usize {
        let piece = |&address: &usize| libc::iovec { iov_base: address as _, iov_len: N };
        let (pieces, [reader, writer]) =
            (Vec::from_iter(addresses.iter().take(blocks.len()).map(piece)), self.0);
        // SAFETY: only the kernel dereferences the addresses, and no more is written than `blocks` holds.
        unsafe {
            let written = libc::writev(writer, pieces.as_ptr(), pieces.len() as c_int).max(0);
            let is_read = written > 0
                && read(reader, blocks.as_mut_ptr().cast(), written as usize) == written;
            if is_read { written as usize / N } else { 0 }
        }
    }

    /// Fills `bytes` from `address` for as far as that can be read, and gives how far that is.
    pub(crate) fn copy_start(&self, address: usize, bytes: &mut [u8]) -> usize {
        let ([reader, writer], mut done, mut is_near_end) = (self.0, 0, false);
        while let Some(rest @ [_, ..]) = bytes.get_mut(done..) {
            let from = address.wrapping_add(done);
            let in_page = rest.len().min(PAGE - from % PAGE);
            let wanted = if is_near_end { in_page } else { rest.len() };
            // SAFETY: only the kernel dereferences the address, and it checks it.
            let written = unsafe { write(writer, from as _, wanted) };
            if written > 0 {
                // SAFETY: no more was written than `rest` has room for.
                if unsafe { read(reader, rest.as_mut_ptr().cast(), written as usize) } != written {
                    break;
                }
                done += written as usize;
            } else if wanted == in_page {
                break;
            } else {
                // A write that meets a bad page also loses what came just before that.
                is_near_end = true;
            }
        }
        done
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        for end in self.0 {
            // SAFETY: the descriptor is ours.
            unsafe { close(end) };
        }
    }
}

/// The C library's functions of these names would end a thread that is being cancelled, in the middle
/// of a signal handler. These ask of their callers what those do.
#[cfg(target_os = "linux")]
mod bare {
    use std::ffi::{c_int, c_long, c_void};

    pub(super) unsafe fn write(file: c_int, from: *const c_void, count: usize) -> isize {
        // SAFETY: upheld by the caller.
        unsafe { libc::syscall(libc::SYS_write, c_long::from(file), from, count) as isize }
    }

    pub(super) unsafe fn read(file: c_int, to: *mut c_void, count: usize) -> isize {
        // SAFETY: upheld by the caller.
        unsafe { libc::syscall(libc::SYS_read, c_long::from(file), to, count) as isize }
    }

    pub(super) unsafe fn close(file: c_int) {
        // SAFETY: upheld by the caller.
        unsafe { libc::syscall(libc::SYS_close, c_long::from(file)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_up_to_a_forbidden_page_and_stays_usable() {
        const HALF: usize = 1 << 18;
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: a new anonymous mapping, of which only the second half is then forbidden.
        let source = unsafe {
            let start = libc::mmap(std::ptr::null_mut(), 2 * HALF, access, flags, -1, 0);
            assert_eq!(libc::mprotect(start.add(HALF), HALF, libc::PROT_NONE), 0);
            std::slice::from_raw_parts_mut(start.cast::<u8>(), HALF)
        };
        source.fill_with(|| fastrand::u8(..));
        let (pipe, mut copy) = (Copier::new().unwrap(), vec![0; HALF + 9]);
        for start in [0, 7, HALF - 5000, HALF - 1, HALF, 1] {
            let count = pipe.copy_start(source.as_ptr().addr() + start, &mut copy);
            assert!(copy[..count] == source[start..], "{count} bytes from {start}");
            assert_eq!(pipe.copy_start(usize::MAX - start, &mut copy), 0);
        }
    }
}
