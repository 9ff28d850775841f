//! The supertypes of a class that is being defined, so that it can be probed without a retransformation.
//!
//! The JVM is about to have the loader find them. This does so a moment earlier, on the same thread.

use std::cell::Cell;

use crate::classfile::weave::ClassFile;
use crate::context::state;
use crate::java::{Array, Class, ClassLoader};
use crate::{Live, Result};

/// Finding a supertype may define it, and so on up. A circular hierarchy would have no end.
const DEEPEST: u8 = 16;

thread_local! {
    static DEPTH: Cell<u8> = const { Cell::new(0) };
    /// The JVM asks again at each level after a failure, which must not double the work each time.
    static HAS_FAILED: Cell<bool> = const { Cell::new(false) };
}

/// Their names, or `None` if that must wait until the class is prepared.
pub(super) fn of(
    vm: &Live,
    loader: &ClassLoader<'_>,
    class: &ClassFile<'_>,
) -> Option<Vec<String>> {
    let depth = DEPTH.get();
    let may_try = depth == 0 || (depth < DEEPEST && !HAS_FAILED.get());
    let nested = |cell: &Cell<u8>| {
        let _nested = state::with(cell, depth + 1);
        find(vm, loader, class).ok()
    };
    let found = may_try.then(|| DEPTH.with(nested)).flatten();
    HAS_FAILED.set(depth > 0 && (found.is_none() || HAS_FAILED.get()));
    found
}

fn find(vm: &Live, loader: &ClassLoader<'_>, class: &ClassFile<'_>) -> Result<Vec<String>> {
    // The loader's work is the application's own, so probes and handlers hear it.
    let load = |name| vm.with_events(|| vm.resolve(Some(loader), &format!("L{name};"), false));
    let mut pending = class.supertypes().map(load).collect::<Result<Vec<Class<'_>>>>()?;
    let mut names = Vec::new();
    while let Some(next) = pending.pop() {
        let name = next.name()?;
        if !names.contains(&name) {
            names.push(name);
            pending.extend(next.superclass());
            pending.extend(next.interfaces().or_else(|_| interfaces_of_unprepared(&next))?);
        }
    }
    Ok(names)
}

fn interfaces_of_unprepared<'a>(class: &Class<'a>) -> Result<Vec<Class<'a>>> {
    let all: Array<'a> = class.call("getInterfaces", "()[Ljava/lang/Class;", &[])?;
    (0..all.len()).map(|index| all.get(index)).collect()
}
