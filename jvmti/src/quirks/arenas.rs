//! Keeps the agent's Java out of the JDK's accesses to memory that another thread can close.
//!
//! Whoever closes a shared arena looks for such an access among each thread's top frames, and Java
//! that a callback ran would push it out of sight. From JDK 22 an access that is found gets an
//! exception, which that Java would receive in its place. Either way the access would go on, in
//! memory that has been freed. A callback that runs no Java adds no frame and takes no exception.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use once_cell::race::OnceBox;

use super::{Quirk, table};
use crate::context::ContextKind;
use crate::error::fail;
use crate::ffi::call::{get, jdk};
use crate::java::{Class, ClassStatus, Global};
use crate::{Live, Result};

/// Every such access is a method of this class.
const ACCESSOR: &str = "Ljdk/internal/misc/ScopedMemoryAccess;";

/// The class of shared arenas, or `None` if this JVM lacks their module. Most programs never
/// initialise it, and are spared the look at their frames. While it is unknown, none is.
static SHARED: OnceBox<Option<Global<Class<'static>>>> = OnceBox::new();

/// Set before a call is first woven into a class of the boot loader.
pub(crate) static IS_JDK_WOVEN: AtomicBool = AtomicBool::new(false);

impl Live {
    /// Loads that class without initialising it, which a callback may be in no position to do.
    pub(crate) fn note_arena_class(&self) {
        if !Quirk::MissedArenaAccess.applies() {
            return;
        }
        let descriptor = table::shared_arena(jdk());
        let _ = SHARED.get_or_try_init(|| {
            let module = self.module_of_package(None, "jdk.internal.foreign")?;
            let class = module.map(|_| Global::new(&self.resolve(None, descriptor, false)?));
            class.transpose().map(Box::new)
        });
    }

    /// Fails if this callback has interrupted an access to memory, in a program with shared arenas.
    #[inline]
    pub(crate) fn check_outside_memory_access(&self) -> Result {
        let may_interrupt_jdk = match self.kind() {
            ContextKind::Native => false,
            ContextKind::Woven => IS_JDK_WOVEN.load(SeqCst),
            _ => true,
        };
        if may_interrupt_jdk && self.may_have_shared_arenas() && self.is_inside_memory_access() {
            fail!(
                Refused,
                "cannot run Java in the middle of the JDK's access to memory: another thread \
                 could close its arena meanwhile"
            );
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn may_have_shared_arenas(&self) -> bool {
        let Some(known) = SHARED.get() else { return Quirk::MissedArenaAccess.applies() };
        known.as_ref().is_some_and(|class| {
            // SAFETY: the reference is to a class, and is never deleted.
            let status = unsafe { get!(self, GetClassStatus, class.as_raw()) };
            status.is_ok_and(|status| status & ClassStatus::INITIALIZED.bits() != 0)
        })
    }

    /// An access calls only the boot loader's classes, so a frame of any other ends the search.
    #[cold]
    fn is_inside_memory_access(&self) -> bool {
        (0..)
            .map_while(|depth| self.frame(depth).ok())
            .filter_map(|frame| frame.location().method().class().ok())
            .take_while(|class| matches!(class.loader(), Ok(None)))
            .any(|class| class.descriptor().is_ok_and(|it| it == ACCESSOR))
    }
}
