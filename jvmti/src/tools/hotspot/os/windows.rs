//! Windows.

use std::ffi::{CStr, c_void};
use std::io;
use std::ptr::{self, NonNull};

use windows_sys::Win32::Foundation::FreeLibrary;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW, GetProcAddress,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{BLOCK, Mapping};
use crate::hotspot::memory::ProcessMemory;

const LONGEST_PATH: u32 = 32_768;

/// Copies memory with `ReadProcessMemory`, which answers a bad address with an error.
pub(in crate::tools::hotspot) struct Copier(());

impl Copier {
    pub(in crate::tools::hotspot) fn new() -> io::Result<Self> {
        Ok(Self(()))
    }

    /// Fills `block` from `address`, or returns false.
    pub(in crate::tools::hotspot) fn copy(&self, address: usize, block: &mut [u8; BLOCK]) -> bool {
        let (from, to) = (address as _, block.as_mut_ptr().cast());
        // SAFETY: the kernel checks the source, and `block` has room for `BLOCK` bytes.
        unsafe { ReadProcessMemory(GetCurrentProcess(), from, to, BLOCK, ptr::null_mut()) != 0 }
    }
}

/// A library that is already loaded, and stays so while this value lives.
pub(in crate::tools::hotspot) struct Library(NonNull<c_void>);

impl Library {
    pub(in crate::tools::hotspot) fn containing(_: &ProcessMemory, address: usize) -> Option<Self> {
        // To `GetModuleHandleExW`, null means the executable.
        if address == 0 {
            return None;
        }
        let mut module = ptr::null_mut();
        // SAFETY: with this flag the address is only compared with the loaded modules.
        unsafe {
            GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address as _, &mut module)
        };
        NonNull::new(module).map(Self)
    }

    /// The address of an exported symbol.
    pub(in crate::tools::hotspot) fn export(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the module is held, and the name is a C string.
        unsafe { GetProcAddress(self.0.as_ptr(), name.as_ptr().cast()) }.map(|it| it as usize)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: this gives back the one reference that `containing` took.
        unsafe { FreeLibrary(self.0.as_ptr()) };
    }
}

/// Takes the loader's lock, so it must not run in a pause: the holder may be stopped.
///
/// It names no symbol. That takes DbgHelp, which is not thread-safe and which the JVM also uses.
pub(in crate::tools::hotspot) fn mapped_at(
    memory: &ProcessMemory,
    address: usize,
) -> Option<Mapping> {
    let library = Library::containing(memory, address)?;
    let mut path = vec![0; LONGEST_PATH as usize];
    // SAFETY: the module is held, and `path` has the stated capacity.
    let length = unsafe { GetModuleFileNameW(library.0.as_ptr(), path.as_mut_ptr(), LONGEST_PATH) };
    Some(Mapping {
        path: String::from_utf16_lossy(path.get(..length as usize)?),
        base: library.0.as_ptr() as usize,
        symbol: None,
    })
}
