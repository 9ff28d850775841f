//! Windows.

use std::io;
use std::ptr;

use windows_sys::Win32::Foundation::FreeLibrary;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::Mapping;
use crate::hotspot::memory::ProcessMemory;

const LONGEST_PATH: u32 = 32_768;

/// Copies memory with `ReadProcessMemory`, which answers a bad address with an error.
pub(in crate::tools::hotspot) struct Copier(());

impl Copier {
    pub(in crate::tools::hotspot) fn new() -> io::Result<Self> {
        Ok(Self(()))
    }

    /// Fills `bytes` from `address`, or returns false.
    pub(in crate::tools::hotspot) fn copy(&self, address: usize, bytes: &mut [u8]) -> bool {
        let (from, to, len) = (address as _, bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: the kernel checks the source, and `bytes` has room for that many.
        unsafe { ReadProcessMemory(GetCurrentProcess(), from, to, len, ptr::null_mut()) != 0 }
    }
}

/// Takes the loader's lock, so it must not run in a pause: the holder may be stopped.
///
/// It names no symbol. That takes DbgHelp, which is not thread-safe and which the JVM also uses.
pub(in crate::tools::hotspot) fn mapped_at(_: &ProcessMemory, address: usize) -> Option<Mapping> {
    let (mut module, mut path) = (ptr::null_mut(), vec![0; LONGEST_PATH as usize]);
    // SAFETY: with this flag the address is only compared with the loaded modules, and null would mean
    // the executable. The module is held until it is freed, and `path` has the stated capacity.
    let length = unsafe {
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        if address == 0 || GetModuleHandleExW(flags, address as _, &mut module) == 0 {
            return None;
        }
        let length = GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH);
        FreeLibrary(module);
        length
    };
    Some(Mapping {
        path: String::from_utf16_lossy(path.get(..length as usize)?),
        base: module as usize,
        symbol: None,
    })
}
