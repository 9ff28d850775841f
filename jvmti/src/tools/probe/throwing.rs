//! Where a probe may throw.
//!
//! An exception in the JDK's code is like a real failure there, as long as that code is working for the
//! application. In the JVM's own work it does lasting harm: a class of the JDK's can never be initialised,
//! a lambda never linked, or no reference is ever cleared again.

use super::refusals::{List, is_listed};
use crate::error::fail;
use crate::{ErrorKind, Live, Result};

const OWN_WORK: List = &[
    ("*", "<clinit>"),
    ("java.lang.invoke.MethodHandleNatives java.lang.Shutdown", "*"),
    ("java.lang.ref.* jdk.internal.ref.* sun.misc.Cleaner", "*"),
    ("java.lang.ClassLoader", "addClass"),
    ("java.lang.VirtualThread", "*ark* *ield* start interrupt submit* runContinuation"),
];

/// The classes of the JDK's own threads, and the methods with which any other thread begins.
const OWN_THREADS: List = &[("jdk.internal.misc.* sun.misc.*", "*")];
const BEGINNINGS: [&str; 3] = ["run", "enter", "enterSpecial"];

/// Looks at the frames that an exception would unwind before it reaches the application's.
pub(super) fn check(vm: &Live) -> Result {
    let (mut class, mut name) = (String::new(), String::new());
    for depth in 0.. {
        let method = match vm.frame(depth) {
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            frame => frame?.location().method().clone(),
        };
        if method.class()?.loader()?.is_some() {
            return Ok(());
        }
        (class, name) = (method.class()?.name()?, method.name()?);
        if is_listed(OWN_WORK, &class, &name) {
            return refuse(&class, &name);
        }
    }
    let thread = vm.current_thread()?.class()?.name()?;
    if !BEGINNINGS.contains(&&*name) || is_listed(OWN_THREADS, &thread, "") {
        return refuse(&class, &name);
    }
    Ok(())
}

fn refuse(class: &str, name: &str) -> Result {
    fail!(Refused, "cannot throw under {class}::{name}, which is doing the JVM's own work")
}
