//! The guards around `Reference.lock`, the Java lock that each of JDK 8's collections takes.

use once_cell::race::OnceBox;

use super::Quirk;
use crate::error::fail;
use crate::java::handle::JdkClass;
use crate::java::{Class, Global, Object};
use crate::{Live, Result};

/// Whether an event about contention for `monitor` must go unheard. A thread that needs a collection
/// takes the lock while it replaces its allocation buffer. If a handler allocates there, the buffer
/// that it gets is forgotten, and leaves a hole in the heap.
#[inline]
pub(crate) fn hides_contention(monitor: &Object<'_>) -> Result<bool> {
    static LOCK: JdkClass = JdkClass::new("java.lang.ref.Reference$Lock");
    Ok(Quirk::CollectionsTakeLock.applies() && LOCK.has_instance(monitor)?)
}

/// Fails where a redefinition could wait for another one, which is waiting for a collection.
pub(crate) fn check_lets_collect(vm: &Live) -> Result {
    static HOLDS_LOCK: OnceBox<(Global<Class<'static>>, Global)> = OnceBox::new();
    if !Quirk::CollectionsTakeLock.applies() {
        return Ok(());
    }
    let (threads, lock) = HOLDS_LOCK.get_or_try_init(|| -> Result<_> {
        let boot = |descriptor| vm.resolve(None, descriptor, false);
        let lock: Object<'_> = boot("Ljava/lang/ref/Reference;")?.field("lock")?.get(None)?;
        Ok(Box::new((Global::new(&boot("Ljava/lang/Thread;")?)?, Global::new(&lock)?)))
    })?;
    if threads.get(vm)?.call_static("holdsLock", "(Ljava/lang/Object;)Z", &[&lock.get(vm)?])? {
        fail!(Refused, "cannot redefine classes: this thread holds the lock that collections need");
    }
    Ok(())
}
