//! Long copies of memory that may be unmapped, or mapped from a file that has been truncated.
//!
//! The signal handler uses this too. So it makes bare system calls: the C library's `read`, `write`
//! and `close` would end a thread that is being cancelled.

use std::ffi::{c_int, c_long};

/// It divides every page size.
const PAGE: usize = 4096;

/// The kernel answers a `write` from a bad address with an error, not a signal.
pub(super) struct Pipe([c_int; 2]);

impl Pipe {
    /// `None` if the process has no file descriptors left.
    pub(super) fn open() -> Option<Self> {
        let mut ends = [0; 2];
        // SAFETY: `ends` has room for the two descriptors.
        let status = unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) };
        if status == 0 { Some(Self(ends)) } else { None }
    }

    /// Fills `bytes` from `address` for as far as that can be read, and gives how far that is.
    pub(super) fn copy(&self, address: usize, bytes: &mut [u8]) -> usize {
        let [reader, writer] = self.0.map(c_long::from);
        let (mut done, mut is_near_end) = (0, false);
        while let Some(rest @ [_, ..]) = bytes.get_mut(done..) {
            let from = address.wrapping_add(done);
            let wanted = if is_near_end { rest.len().min(PAGE - from % PAGE) } else { rest.len() };
            // SAFETY: only the kernel dereferences the address, and it checks it.
            let written = unsafe { libc::syscall(libc::SYS_write, writer, from, wanted) };
            if written > 0 {
                // SAFETY: no more was written than `rest` has room for.
                if unsafe { libc::syscall(libc::SYS_read, reader, rest.as_mut_ptr(), written) }
                    != written
                {
                    break;
                }
                done += written as usize;
            } else if is_near_end {
                break;
            } else {
                // A write that meets a bad page also loses what came just before that.
                is_near_end = true;
            }
        }
        done
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        for end in self.0 {
            // SAFETY: the descriptor is ours.
            unsafe { libc::syscall(libc::SYS_close, c_long::from(end)) };
        }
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
        let (pipe, mut copy) = (Pipe::open().unwrap(), vec![0; HALF + 9]);
        for start in [0, 7, HALF - 5000, HALF - 1, HALF, 1] {
            let count = pipe.copy(source.as_ptr().addr() + start, &mut copy);
            assert!(copy[..count] == source[start..], "{count} bytes from {start}");
            assert_eq!(pipe.copy(usize::MAX - start, &mut copy), 0);
        }
    }
}
