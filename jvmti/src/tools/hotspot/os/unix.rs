//! Linux and macOS.

use std::ptr;

use super::Mapping;
use crate::hotspot::memory::ProcessMemory;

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
