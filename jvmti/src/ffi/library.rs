//! The shared libraries of the process: the agent's own, and the JVM's.

use std::ffi::{CString, c_void};
use std::path::PathBuf;
use std::ptr::NonNull;

use super::call::Jvmti;

/// A library that stays loaded for good.
pub(crate) struct Library {
    handle: NonNull<c_void>,
    pub(crate) path: Option<PathBuf>,
}

impl Library {
    /// Another tool may have copied the table of functions, but has no reason to replace this one.
    pub(crate) fn of_jvm(jvmti: Jvmti) -> Option<Self> {
        // SAFETY: an environment begins with a pointer to its table.
        Self::pin(unsafe { (**jvmti.as_raw()).GetVersionNumber }? as *const c_void)
    }

    /// Keeps the library that contains `address`, which is not being unloaded, loaded for good.
    ///
    /// The JVM unloads an agent whose attach failed, while its threads, callbacks and thread-local
    /// destructors may still need the code.
    #[cfg(unix)]
    pub(crate) fn pin(address: *const c_void) -> Option<Self> {
        use std::ffi::{CStr, OsStr};
        use std::os::unix::ffi::OsStrExt;

        // SAFETY: dladdr fills the zeroed struct, whose file name lives as long as the library.
        // RTLD_NOLOAD loads nothing, a null path is the program, and the handle is never closed.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address, &mut info) == 0 || info.dli_fname.is_null() {
                return None;
            }
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            // What is linked into the program has no path that `dlopen` knows.
            let handle = NonNull::new(libc::dlopen(info.dli_fname, flags))
                .or_else(|| NonNull::new(libc::dlopen(std::ptr::null(), libc::RTLD_LAZY)))?;
            let name = OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes());
            Some(Self { handle, path: std::path::absolute(name).ok() })
        }
    }

    /// See the Unix version.
    #[cfg(windows)]
    pub(crate) fn pin(address: *const c_void) -> Option<Self> {
        use std::ffi::OsString;
        use std::os::windows::ffi::OsStringExt;

        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS as FROM_ADDRESS,
            GET_MODULE_HANDLE_EX_FLAG_PIN as PIN, GetModuleFileNameW, GetModuleHandleExW,
        };

        let (mut module, mut name) = (std::ptr::null_mut(), vec![0; 32_768]);
        // SAFETY: with FROM_ADDRESS the name is only an address, and the size is the buffer's own.
        let len = unsafe {
            if GetModuleHandleExW(PIN | FROM_ADDRESS, address.cast(), &mut module) == 0 {
                return None;
            }
            GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32)
        };
        let path = (len > 0).then(|| OsString::from_wide(&name[..len as usize]).into());
        Some(Self { handle: NonNull::new(module)?, path })
    }

    /// The address of an exported symbol. Unlike a search of the global scope, this finds one in a
    /// library that was loaded `RTLD_LOCAL`.
    pub(crate) fn export(&self, name: &str) -> Option<usize> {
        let (handle, name) = (self.handle.as_ptr(), CString::new(name).ok()?);
        // SAFETY: the handle is open, and the name is terminated.
        #[cfg(unix)]
        return NonNull::new(unsafe { libc::dlsym(handle, name.as_ptr()) })
            .map(|it| it.addr().get());
        // SAFETY: the same.
        #[cfg(windows)]
        unsafe {
            windows_sys::Win32::System::LibraryLoader::GetProcAddress(handle, name.as_ptr().cast())
        }
        .map(|it| it as usize)
    }
}
