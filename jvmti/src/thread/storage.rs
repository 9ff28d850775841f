//! Values that belong to a Java thread. Rust's own thread-locals belong to its carrier, and cannot
//! be read from outside.
//!
//! The JVM's slot holds a box, which only its own thread frees, as it ends. Other threads reach it
//! under the ledger's monitor, which the freeing takes too. The slots are those of the environment
//! in `ends.rs`.

use std::ptr::null_mut;
use std::sync::Arc;

use super::Thread;
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::quirks::Quirk;
use crate::runtime::parts::Values;
use crate::runtime::watchdog::Watched;
use crate::{Live, Result};

impl Thread<'_> {
    /// This thread's value of type `T`, made with `T::default()` on first use and dropped when the
    /// thread ends, after [`thread_end`](crate::Agent::thread_end). Any thread may ask for it. Only
    /// with a [`Live`].
    ///
    /// There is one value of each type, so define a type for each purpose, with atomics or a mutex
    /// inside. Fails with [`ThreadNotAlive`](crate::ErrorKind::ThreadNotAlive) once it has ended.
    #[doc(alias = "GetThreadLocalStorage", alias = "SetThreadLocalStorage")]
    #[doc(alias = "GetEnvironmentLocalStorage", alias = "SetEnvironmentLocalStorage")]
    pub fn storage<T: Default + Send + Sync + 'static>(&self) -> Result<Arc<T>> {
        let vm = self.env().need_live("use a thread's storage")?;
        let find = |values: &Values| Arc::clone(values.find::<T>().ok()?).downcast().ok();
        if let Some(value) = self.with_values(vm, false, find)?.flatten() {
            return Ok(value);
        }
        // The author's code runs outside the locks: `default` here, and a loser's `drop` below.
        let made = Arc::new(T::default());
        let stored =
            self.with_values(vm, true, |values| Arc::clone(values.insert(&made)).downcast().ok())?;
        Ok(stored.flatten().unwrap_or(made))
    }

    fn with_values<R>(
        &self,
        vm: &Live,
        create: bool,
        f: impl FnOnce(&Values) -> R,
    ) -> Result<Option<R>> {
        let (ends, is_current) = (&vm.runtime().ends, self.is_current());
        let (jvmti, thread) =
            (ends.environment(vm)?, if is_current { null_mut() } else { self.as_raw() });
        let _exclusive =
            (create || !is_current).then(|| vm.runtime().ledger.exclusive(vm)).transpose()?;
        let _alive = (!is_current)
            .then(|| self.keep_alive("GetThreadLocalStorage", Quirk::UnguardedStorage))
            .transpose()?;
        // SAFETY: the thread is live or null.
        let mut values = unsafe { get!(jvmti, GetThreadLocalStorage, thread) }?.cast::<Values>();
        if values.is_null() && create {
            if self.is_virtual() {
                ends.include_virtual(vm)?;
            }
            values = Box::into_raw(Box::default());
            // SAFETY: the thread is live or null. The box passes to its slot, or is taken back.
            unsafe {
                jvmti!(jvmti, SetThreadLocalStorage, thread, values.cast())
                    .inspect_err(|_| drop(Box::from_raw(values)))
            }?;
        }
        // SAFETY: the slot holds null or a box, which cannot be freed while its thread is running
        // this, or while the monitor is held.
        Ok(unsafe { values.as_ref() }.map(f))
    }
}

/// Drops the current thread's values.
///
/// # Safety
/// `jvmti` is the environment in `ends.rs`, and is reporting this thread's end.
pub(super) unsafe fn free(vm: &Live, jvmti: Jvmti, runs_exit: bool) -> Result {
    // SAFETY: null is the current thread.
    let values = unsafe { get!(jvmti, GetThreadLocalStorage, null_mut()) }?.cast::<Values>();
    if values.is_null() {
        return Ok(());
    }
    let exclusive = vm.runtime().ledger.exclusive(vm)?;
    // SAFETY: null is the current thread.
    unsafe { jvmti!(jvmti, SetThreadLocalStorage, null_mut(), std::ptr::null()) }?;
    drop(exclusive);
    let _watch = runs_exit.then(|| vm.runtime().watch(Watched::LastStorageDrop));
    // SAFETY: the slot was cleared under the monitor, so no other thread can reach the box.
    drop(unsafe { Box::from_raw(values) });
    Ok(())
}
