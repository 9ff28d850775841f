//! Where a probe may throw.
//!
//! An exception in the JDK's code is like a real failure there, as long as that code is working for the
//! application. In the JVM's own work it does lasting harm: a class of the JDK's can never be initialised,
//! a lambda never linked, or no reference is ever cleared again.

use super::refusals::{List, is_listed};
use crate::error::fail;
use crate::java::Class;
use crate::{ErrorKind, Live, Result};

const PLATFORM_LOADERS: [&str; 2] =
    ["jdk.internal.loader.ClassLoaders$PlatformClassLoader", "sun.misc.Launcher$ExtClassLoader"];

const OWN_WORK: List = &[
    ("*", "<clinit>"),
    ("java.lang.invoke.MethodHandleNatives java.lang.Shutdown", "*"),
    ("java.lang.ref.* jdk.internal.ref.* sun.misc.Cleaner", "*"),
    ("java.lang.ClassLoader", "addClass"),
    ("java.lang.VirtualThread", "*ark* *ield* start interrupt submit* runContinuation"),
];

/// The JDK's own threads, by their classes and by their loops.
const OWN_THREADS: List =
    &[("jdk.internal.misc.* sun.misc.* java.util.concurrent.DelayScheduler", "*")];
const OWN_LOOPS: List = &[("sun.nio.ch.Poller*", "*")];
/// The methods with which a thread begins, unless the JVM has called Java for itself.
const BEGINNINGS: [&str; 3] = ["run", "enter", "enterSpecial"];

/// Looks at the frames that an exception would unwind before it reaches the application's.
///
/// A thread with no such frame may be one that the JVM cannot do without. Only a guard throws there,
/// which must also stop what reaches its method from outside, as over JMX.
pub(super) fn check(vm: &Live, is_guard: bool) -> Result {
    let (mut class, mut name, mut is_own_loop) = (String::new(), String::new(), false);
    for depth in 0.. {
        let method = match vm.frame(depth) {
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            frame => frame?.location().method().clone(),
        };
        if !is_of_jdk(&method.class()?)? {
            return Ok(());
        }
        (class, name) = (method.class()?.name()?, method.name()?);
        if is_listed(OWN_WORK, &class, &name) {
            return refuse(&class, &name);
        }
        is_own_loop |= is_listed(OWN_LOOPS, &class, &name);
    }
    let thread = vm.current_thread()?.class()?.name()?;
    if is_own_loop || !BEGINNINGS.contains(&&*name) || is_listed(OWN_THREADS, &thread, "") {
        return refuse(&class, &name);
    }
    if !is_guard {
        fail!(
            Refused,
            "only a guard can throw on a thread that is running none of the application's code"
        );
    }
    Ok(())
}

fn is_of_jdk(class: &Class<'_>) -> Result<bool> {
    let Some(loader) = class.loader()? else { return Ok(true) };
    Ok(PLATFORM_LOADERS.contains(&&*loader.class()?.name()?))
}

fn refuse(class: &str, name: &str) -> Result {
    fail!(Refused, "cannot throw under {class}::{name}, which is doing the JVM's own work")
}
