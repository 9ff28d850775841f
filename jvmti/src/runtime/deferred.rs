//! Work that cannot be done where it arises: deleting a reference in a pause, dropping a guard on
//! a thread that is not attached, writing a message from a heap walk.

use std::ptr::null_mut;

use super::worker::Role;
use super::{Runtime, Stage};
use crate::Env;
use crate::context::state::{self, Marks};
use crate::context::{Caller, ContextKind};

impl Runtime {
    /// Runs `job` now if this thread may call the JVM, and otherwise soon on one that may. After
    /// the JVM has died there is nothing left to release, and the job is skipped.
    pub(crate) fn run_or_defer(&'static self, job: impl FnOnce(&Env) + Send + 'static) {
        let (kind, jni) = match self.stage() {
            Stage::Dead => return std::mem::forget(job),
            _ if state::has(Marks::NO_JVM) => (ContextKind::Pause, None),
            _ if state::has(Marks::ON_LOAD) => (ContextKind::OnLoad, Some(null_mut())),
            Stage::Live => (ContextKind::Live, self.current_jni()),
            Stage::Starting => (ContextKind::NoJava, None),
        };
        match jni {
            // SAFETY: the thread's marks and its environment say so.
            Some(jni) => self.lend(unsafe { Caller::new(kind, jni, null_mut()) }, job),
            None => self.worker(Role::Cleanup).submit(Box::new(|vm| job(vm))),
        }
    }
}
