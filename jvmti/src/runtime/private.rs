//! JVMTI environments that the library keeps for itself, whose capabilities, tags and events do not
//! mix with the agent's.

use std::ptr::null_mut;

use super::Runtime;
use crate::ffi::call::{Jvmti, get, jvmti};
use crate::{Capabilities, Env, Result, sys};

impl Env {
    /// Makes an environment that holds `needs`.
    pub(crate) fn private_environment(&self, needs: Capabilities) -> Result<Jvmti> {
        // SAFETY: a context proves that the JVM called or attached this thread. The JVM only reads
        // the set, and nothing else has seen the environment.
        self.switching(|| unsafe {
            let jvmti = Jvmti::create(self.runtime().connection().vm)?;
            let added = jvmti!(jvmti, AddCapabilities, &needs.to_raw());
            added.map(|()| jvmti).inspect_err(|_| drop(jvmti!(jvmti, DisposeEnvironment)))
        })
    }

    /// Installs the callbacks that `fill` puts in an empty table, and enables `events` for every
    /// thread. A callback finds its agent with [`Runtime::of`].
    ///
    /// # Safety
    /// The callbacks may be called from now on, and the environment is never disposed of.
    pub(crate) unsafe fn listen(
        &self,
        jvmti: Jvmti,
        events: &[sys::jvmtiEvent],
        fill: impl FnOnce(&mut sys::jvmtiEventCallbacks),
    ) -> Result {
        // SAFETY: every member is an optional function pointer.
        let mut table: sys::jvmtiEventCallbacks = unsafe { std::mem::zeroed() };
        fill(&mut table);
        // SAFETY: the runtime is a static, and the JVM copies as much of the table as it knows. The
        // library is pinned, and a null thread means every thread.
        self.switching(|| unsafe {
            jvmti!(jvmti, SetEnvironmentLocalStorage, std::ptr::from_ref(self.runtime()).cast())?;
            jvmti!(jvmti, SetEventCallbacks, &table, size_of_val(&table) as i32)?;
            let enable = |&event| {
                jvmti!(jvmti, SetEventNotificationMode, sys::JVMTI_ENABLE, event, null_mut())
            };
            events.iter().try_for_each(enable)
        })
    }
}

impl Runtime {
    /// # Safety
    /// The JVM is calling back an environment that was given to [`Env::listen`].
    pub(crate) unsafe fn of(jvmti: Jvmti) -> Option<&'static Self> {
        // SAFETY: `listen` stored the runtime there.
        unsafe { get!(jvmti, GetEnvironmentLocalStorage).ok()?.cast::<Self>().as_ref() }
    }
}
