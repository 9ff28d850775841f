//! Values that belong to a Java thread. Rust's own thread-locals belong to its carrier, and cannot
//! be read from outside.
//!
//! The JVM's slot holds a box, which only its own thread frees, as it ends. Other threads reach it
//! under the ledger's monitor, which the freeing takes too. The slots are those of the environment
//! in `ends.rs`.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::Arc;

use super::Thread;
use super::ends::{ENDED, LISTED};
use crate::error::fail;
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::quirks::{Quirk, callbacks};
use crate::runtime::parts::Values;
use crate::runtime::watchdog::Watched;
use crate::{Live, Result};

/// What a thread's slot points to.
#[derive(Default)]
struct Storage {
    values: Values,
    /// How many [`StorageRef`]s there are. Only its own thread touches this.
    loans: Cell<usize>,
}

/// A value of the current thread's, lent by [`Live::thread_storage`]. It derefs to the value.
///
/// Like a handle, it cannot leave its callback or its thread. If it is leaked, or the JVM exits from
/// under it, the thread's values are never dropped.
pub struct StorageRef<'a, T> {
    value: &'a T,
    loans: &'a Cell<usize>,
}

impl<T> Deref for StorageRef<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> Drop for StorageRef<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.loans.set(self.loans.get() - 1);
    }
}

impl<T: fmt::Debug> fmt::Debug for StorageRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl Live {
    /// Lends the current thread's value of type `T`. It is the one that [`Thread::storage`] gives,
    /// and this fails as that does, but it needs no `Thread`, and no lock or atomic operation once the
    /// value is there.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    /// #[derive(Default)]
    /// struct Throws(AtomicU64);
    ///
    /// fn count_throw(vm: &Live) -> Result<u64> {
    ///     Ok(vm.thread_storage::<Throws>()?.0.fetch_add(1, Relaxed) + 1)
    /// }
    /// ```
    #[doc(alias = "GetThreadLocalStorage")]
    #[inline]
    pub fn thread_storage<T: Default + Send + Sync + 'static>(&self) -> Result<StorageRef<'_, T>> {
        self.lend_stored()?.map_or_else(|| self.store_and_lend(), Ok)
    }

    #[inline]
    fn lend_stored<T: Send + Sync + 'static>(&self) -> Result<Option<StorageRef<'_, T>>> {
        let Some(jvmti) = self.runtime().ends.environment_if_any() else { return Ok(None) };
        // SAFETY: null is the current thread. Its slot holds null or a box, which only this thread
        // frees, and not while there is a loan. A native frame keeps a virtual thread on its carrier.
        let storage =
            unsafe { get!(jvmti, GetThreadLocalStorage, null_mut())?.cast::<Storage>().as_ref() };
        let Some(Storage { values, loans }) = storage else { return Ok(None) };
        let Some(value) = values.get() else { return Ok(None) };
        // Leaks must not bring the count round to zero.
        loans.set(loans.get().checked_add(1).expect("too many loans of a thread's storage"));
        Ok(Some(StorageRef { value, loans }))
    }

    #[cold]
    #[inline(never)]
    fn store_and_lend<T: Default + Send + Sync + 'static>(&self) -> Result<StorageRef<'_, T>> {
        self.current_thread()?.storage::<T>()?;
        match self.lend_stored()? {
            Some(lent) => Ok(lent),
            None => fail!(ThreadNotAlive, "the JVM keeps no storage for this thread"),
        }
    }
}

impl Thread<'_> {
    /// This thread's value of type `T`, made with `T::default()` on first use and dropped when the
    /// thread ends, after [`thread_end`](crate::Agent::thread_end). Any thread may ask for it. Only
    /// with a [`Live`]. For the current thread, [`Live::thread_storage`] is quicker.
    ///
    /// There is one value of each type, so define a type for each purpose, with atomics or a mutex
    /// inside. Fails with [`ThreadNotAlive`](crate::ErrorKind::ThreadNotAlive) once it has ended.
    #[doc(alias = "GetThreadLocalStorage", alias = "SetThreadLocalStorage")]
    #[doc(alias = "GetEnvironmentLocalStorage", alias = "SetEnvironmentLocalStorage")]
    pub fn storage<T: Default + Send + Sync + 'static>(&self) -> Result<Arc<T>> {
        let vm = self.env().need_live("use a thread's storage")?;
        if let Some(value) = self.with_values(vm, false, Values::share)?.flatten() {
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
        // SAFETY: the thread is live.
        let tag = || unsafe { get!(jvmti, GetTag, self.as_raw()) };
        // No end is heard from here on, so nothing keeps the JVM's record, and nothing frees a box.
        if !is_current && callbacks::is_closed() && !self.is_virtual() {
            let values = Some(tag()?).filter(|&tag| tag > ENDED).unwrap_or(0) as *const Storage;
            // SAFETY: a tag above those is the box, and is replaced under the monitor before that is freed.
            return Ok(unsafe { values.as_ref() }.map(|storage| f(&storage.values)));
        }
        let _alive = (!is_current)
            .then(|| self.keep_alive("GetThreadLocalStorage", Quirk::UnguardedStorage))
            .transpose()?;
        // SAFETY: the thread is live or null.
        let mut values = unsafe { get!(jvmti, GetThreadLocalStorage, thread) }?.cast::<Storage>();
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
            if Quirk::CallbacksHoldExit.applies() && !self.is_virtual() && tag()? != ENDED {
                // SAFETY: the thread is live.
                unsafe { jvmti!(jvmti, SetTag, self.as_raw(), values as i64) }?;
            }
        }
        // SAFETY: the slot holds null or a box, which cannot be freed while its thread is running
        // this, or while the monitor is held.
        Ok(unsafe { values.as_ref() }.map(|storage| f(&storage.values)))
    }
}

/// Drops the current thread's values, unless one is lent. A thread that runs the exit ends with its
/// frames still there, and they may have shared the value with a scoped thread.
///
/// # Safety
/// `jvmti` is the environment in `ends.rs`, and is reporting this thread's end.
pub(super) unsafe fn free(vm: &Live, jvmti: Jvmti, runs_exit: bool) -> Result {
    // SAFETY: null is the current thread.
    let values = unsafe { get!(jvmti, GetThreadLocalStorage, null_mut()) }?.cast::<Storage>();
    // SAFETY: the slot holds null or a box, which only this thread frees.
    if unsafe { values.as_ref() }.is_none_or(|storage| storage.loans.get() > 0) {
        return Ok(());
    }
    let exclusive = vm.runtime().ledger.exclusive(vm)?;
    if runs_exit {
        // SAFETY: the thread is live.
        unsafe { jvmti!(jvmti, SetTag, vm.current_thread()?.as_raw(), LISTED) }?;
    }
    // SAFETY: null is the current thread.
    unsafe { jvmti!(jvmti, SetThreadLocalStorage, null_mut(), std::ptr::null()) }?;
    drop(exclusive);
    let _watch = runs_exit.then(|| vm.runtime().watch(Watched::LastStorageDrop));
    // SAFETY: the slot was cleared under the monitor, so no other thread can reach the box.
    drop(unsafe { Box::from_raw(values) });
    Ok(())
}
