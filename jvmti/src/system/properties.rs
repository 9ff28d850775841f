//! System properties and class search paths.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::path::Path;

use crate::error::{Tolerate, fail};
use crate::ffi::call::{get, jvmti, list};
use crate::ffi::memory::JvmtiArray;
use crate::ffi::{mutf8, os_text};
use crate::{Env, Load, Result, sys};

/// Properties and paths reach the JVM as they would from its command line, not in modified UTF-8.
fn c_string(what: &str, text: impl AsRef<OsStr>) -> Result<CString> {
    match os_text::to_system(text.as_ref()).map(CString::new) {
        Some(Ok(text)) => Ok(text),
        Some(Err(_)) => fail!(InvalidInput, "{what} cannot hold a NUL character"),
        None => fail!(InvalidInput, "{what} has a character that the system's code page lacks"),
    }
}

/// # Safety
/// `text` is null, or a terminated string in JVMTI memory that nothing else frees.
unsafe fn take_text(env: &Env, text: *mut c_char) -> Option<String> {
    // SAFETY: upheld by the caller. The copy is made before the memory is dropped.
    unsafe {
        let _memory = JvmtiArray::own(env.jvmti(), text, 0);
        let bytes = (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())?;
        Some(mutf8::decode(&os_text::from_system(bytes)).into_owned())
    }
}

impl Env {
    /// The names of the properties that the JVM itself knows: its own, and those given with `-D`.
    /// Java adds more, and its changes are not seen here. Works in `new`, and once the JVM is live.
    #[doc(alias = "GetSystemProperties")]
    pub fn property_names(&self) -> Result<Vec<String>> {
        // SAFETY: the array and each string in it are ours.
        unsafe {
            let names = list!(self, GetSystemProperties)?;
            Ok(names.iter().filter_map(|&name| take_text(self, name)).collect())
        }
    }

    /// The value of one of [those properties](Self::property_names).
    #[doc(alias = "GetSystemProperty")]
    pub fn property(&self, name: &str) -> Result<Option<String>> {
        let name = c_string("a property's name", name)?;
        // SAFETY: the name is terminated, and the value is ours.
        unsafe {
            let value = get!(self, GetSystemProperty, name.as_ptr())
                .tolerate(sys::JVMTI_ERROR_NOT_AVAILABLE)?;
            Ok(value.and_then(|value| take_text(self, value)))
        }
    }

    /// Adds a JAR file to the end of the class path. At launch it may also be a directory.
    #[doc(alias = "AddToSystemClassLoaderSearch")]
    pub fn add_to_class_path(&self, path: impl AsRef<Path>) -> Result {
        // SAFETY: the path is terminated, and the JVM verifies the classes that it finds there.
        self.add_path(path.as_ref(), |path| unsafe {
            jvmti!(self, AddToSystemClassLoaderSearch, path.as_ptr())
        })
    }

    /// Adds a JAR file to the places where the boot loader looks. At launch it may also be a directory.
    ///
    /// # Safety
    /// The JVM does not verify the boot loader's classes, so those found there must be valid.
    #[doc(alias = "AddToBootstrapClassLoaderSearch")]
    pub unsafe fn add_to_boot_class_path(&self, path: impl AsRef<Path>) -> Result {
        // SAFETY: the path is terminated, and the caller vouches for the classes.
        self.add_path(path.as_ref(), |path| unsafe {
            jvmti!(self, AddToBootstrapClassLoaderSearch, path.as_ptr())
        })
    }

    fn add_path(&self, path: &Path, add: impl FnOnce(&CString) -> Result) -> Result {
        let added = || {
            // At launch the JVM would take any path, and say nothing.
            path.metadata()?;
            let path = c_string("a path", path)?;
            if self.phase() == super::Phase::OnLoad {
                add(&path)
            } else {
                self.java_in_jvmti(|| add(&path))
            }
        };
        added().map_err(|error| error.context(format_args!("cannot search {}", path.display())))
    }
}

impl Load<'_> {
    /// Changes one of [the JVM's properties](Env::property_names). Only at launch.
    ///
    /// Fails with [`NotFound`](crate::ErrorKind::NotFound) for a new or read-only property, and on
    /// Windows with [`InvalidInput`](crate::ErrorKind::InvalidInput) for a character outside the
    /// ANSI code page.
    #[doc(alias = "SetSystemProperty")]
    pub fn set_property(&self, name: &str, value: &str) -> Result {
        if ["sun.boot.class.path", "jdk.boot.class.path.append", "java.home"].contains(&name)
            || name.starts_with("jdk.module.")
        {
            fail!(Refused, "{name} decides where the JVM finds classes that it does not verify");
        }
        let (c_name, c_value) =
            (c_string("a property's name", name)?, c_string("a property", value)?);
        // SAFETY: both strings are terminated, and the JVM copies them.
        let set = unsafe { jvmti!(self, SetSystemProperty, c_name.as_ptr(), c_value.as_ptr()) };
        match set.tolerate(sys::JVMTI_ERROR_NOT_AVAILABLE)? {
            Some(()) => Ok(()),
            None => fail!(
                NotFound,
                "the JVM has no writable property {name}; it must exist, as with -D{name}="
            ),
        }
    }
}
