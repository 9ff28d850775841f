//! Reads any address of this process without faulting.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::os::{BLOCK, Copier};
use super::walk::Read;
use crate::ffi::mutf8;
use crate::tools::hash::QuickMap;
use crate::{Error, ErrorKind, Result};

/// No name that we read is longer, so a missing terminator cannot start an endless read.
const LONGEST_STRING: usize = 4096;

/// A checked, read-only view of the process, for one short task.
///
/// Each block is copied once, when it is first read, and later changes to it are not seen.
pub(crate) struct ProcessMemory {
    pub(super) copier: Copier,
    pub(super) blocks: RefCell<Blocks>,
}

#[derive(Default)]
pub(super) struct Blocks {
    /// Where in `copies` the block at an address is.
    pub(super) places: QuickMap<usize, usize>,
    pub(super) copies: Vec<[u8; BLOCK]>,
}

impl ProcessMemory {
    pub(crate) fn open() -> Result<Self> {
        let copier = Copier::new().map_err(|error| {
            Error::new(ErrorKind::Io, format_args!("cannot read the JVM's memory: {error}"))
        })?;
        Ok(Self { copier, blocks: RefCell::default() })
    }

    /// Lends the memory as it is now, whatever has been copied before.
    #[allow(dead_code, reason = "only a feature asks")]
    pub(crate) fn afresh<T>(&self, read: impl FnOnce(&Self) -> T) -> T {
        let kept = self.blocks.take();
        let result = read(self);
        self.blocks.replace(kept);
        result
    }

    /// Forgets what has been copied, for the next task.
    #[allow(dead_code, reason = "only a feature asks")]
    pub(crate) fn forget(&mut self) {
        let Blocks { places, copies } = self.blocks.get_mut();
        places.clear();
        copies.clear();
    }

    /// Copies `bytes.len()` bytes as they are now, and in one piece.
    #[allow(dead_code, reason = "only a feature asks")]
    pub(crate) fn copy(&self, address: usize, bytes: &mut [u8]) -> Option<()> {
        self.copier.copy(address, bytes).then_some(())
    }

    /// Lends the bytes from `address` to the end of its block.
    fn rest_of_block<T>(&self, address: usize, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let (start, offset) = (address - address % BLOCK, address % BLOCK);
        let Blocks { places, copies } = &mut *self.blocks.borrow_mut();
        let place = match places.entry(start) {
            Entry::Occupied(place) => *place.get(),
            Entry::Vacant(vacancy) => {
                let mut block = [0; BLOCK];
                if !self.copier.copy(start, &mut block) {
                    return Err(Error::other(format_args!(
                        "cannot read the JVM's memory at {address:#x}"
                    )));
                }
                copies.push(block);
                *vacancy.insert(copies.len() - 1)
            }
        };
        Ok(read(&copies[place][offset..]))
    }

    pub(super) fn fill(&self, address: usize, bytes: &mut [u8]) -> Result {
        let mut done = 0;
        while done < bytes.len() {
            done += self.rest_of_block(address.wrapping_add(done), |block| {
                let count = block.len().min(bytes.len() - done);
                bytes[done..done + count].copy_from_slice(&block[..count]);
                count
            })?;
        }
        Ok(())
    }

    pub(super) fn read<T: Integer>(&self, address: usize) -> Result<T> {
        T::read(self, address)
    }

    /// Element `index` of the array at `address`.
    pub(super) fn element<T: Integer>(&self, address: usize, index: usize) -> Result<T> {
        self.read(address.wrapping_add(index.wrapping_mul(size_of::<T>())))
    }

    /// The bytes before the first NUL.
    pub(super) fn c_bytes(&self, address: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut ended = false;
        while !ended && bytes.len() < LONGEST_STRING {
            ended = self.rest_of_block(address.wrapping_add(bytes.len()), |block| {
                let end = block.iter().position(|&byte| byte == 0);
                bytes.extend_from_slice(&block[..end.unwrap_or(block.len())]);
                end.is_some()
            })?;
        }
        Ok(bytes)
    }

    pub(super) fn c_string(&self, address: usize) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.c_bytes(address)?).into_owned())
    }

    /// Decodes modified UTF-8.
    pub(crate) fn java_string(&self, text: Range<usize>) -> Result<String> {
        let mut bytes = vec![0; text.len()];
        self.fill(text.start, &mut bytes)?;
        Ok(mutf8::decode(&bytes).into_owned())
    }
}

impl Read for ProcessMemory {
    fn bytes<const N: usize>(&self, address: usize) -> Option<[u8; N]> {
        if address % BLOCK + N <= BLOCK {
            return self.rest_of_block(address, |rest| rest.first_chunk().copied()).ok()?;
        }
        let mut bytes = [0; N];
        self.fill(address, &mut bytes).ok().map(|()| bytes)
    }
}

/// What can be read. A pointer is read as a `usize`, and never becomes a Rust pointer.
pub(super) trait Integer: Sized {
    fn read(memory: &ProcessMemory, address: usize) -> Result<Self>;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            fn read(memory: &ProcessMemory, address: usize) -> Result<Self> {
                let mut bytes = [0; size_of::<Self>()];
                memory.fill(address, &mut bytes)?;
                Ok(Self::from_ne_bytes(bytes))
            }
        }
    )*};
}
integers!(u8, u16, i32, u32, i64, u64, usize);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_across_blocks() {
        let source: Vec<u8> = (0..5000).map(|index| (index % 251) as u8).collect();
        let mut copy = vec![0; 4990];
        ProcessMemory::open().unwrap().fill(source.as_ptr() as usize + 7, &mut copy).unwrap();
        assert_eq!(copy, source[7..4997]);
    }

    #[test]
    fn wild_addresses_are_errors_and_leave_the_reader_usable() {
        let memory = ProcessMemory::open().unwrap();
        for step in 0..2000 {
            assert!(memory.read::<u64>(step).is_err());
            assert!(memory.read::<u64>(usize::MAX - step).is_err());
        }
        assert_eq!(memory.c_string(c"still here".as_ptr() as usize).unwrap(), "still here");
    }

    #[test]
    fn a_string_without_an_end_is_cut() {
        let endless = vec![b'x'; 10 * LONGEST_STRING];
        let text = ProcessMemory::open().unwrap().c_bytes(endless.as_ptr() as usize).unwrap();
        assert!((LONGEST_STRING..LONGEST_STRING + BLOCK).contains(&text.len()));
    }

    #[cfg(unix)]
    #[test]
    fn reads_up_to_a_forbidden_page_and_not_into_it() {
        const HALF: usize = 1 << 16;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: a new anonymous mapping, of which only the second half is then forbidden.
        let edge = unsafe {
            let start = libc::mmap(std::ptr::null_mut(), 2 * HALF, libc::PROT_READ, flags, -1, 0);
            assert_eq!(libc::mprotect(start.add(HALF), HALF, libc::PROT_NONE), 0);
            start as usize + HALF
        };
        let memory = ProcessMemory::open().unwrap();
        assert_eq!(memory.read::<u64>(edge - 8).unwrap(), 0);
        assert!(memory.read::<u64>(edge - 4).is_err());
    }
}
