//! Puts the class that probed methods call into the JVM.
//!
//! It goes in `java.lang`, which every module reads and nearly every loader passes on, under a name
//! that no other agent has.

use std::cell::Cell;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Engine, counts, natives};
use crate::classfile::weave::bridge;
use crate::context::{Need, state};
use crate::error::fail;
use crate::ffi::call::{has, jni, length};
use crate::java::{Class, ClassLoader, Global};
use crate::quirks::{carriers, dialect};
use crate::runtime::worker::Role;
use crate::thread::hidden;
use crate::tools::BRIDGE;
use crate::{Live, Result};

/// The JDK's classes that the added code names, and that a class's own loader is therefore asked for.
const ALSO_NAMED: [&str; 6] =
    ["VirtualMachineError", "Throwable", "Object", "System", "Float", "Double"];

/// Classes that would else be initialised while a virtual thread parks. Callbacks must not run
/// there, and JDK 21 sends no class events.
const EARLY: [&str; 5] = [
    "jdk/internal/vm/Continuation$Pinned",
    "java/util/concurrent/ScheduledThreadPoolExecutor$ScheduledFutureTask",
    "java/util/concurrent/ThreadPoolExecutor$Worker",
    "java/util/concurrent/Executors$RunnableAdapter",
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionNode",
];

/// The tags of a loader that has been asked for the bridge.
const SEES: i64 = 1;
const DOES_NOT_SEE: i64 = 2;
/// Asking a loader may load a class, whose loader is then asked.
const MOST_NESTED_QUESTIONS: u8 = 4;
/// How many bridges are given up because another agent has linked them first.
const MOST_GIVEN_UP: usize = 4;

thread_local! {
    /// This thread is initialising a bridge, which it has not bound yet.
    static IS_UNBOUND: Cell<bool> = const { Cell::new(false) };
}

/// How the names of this engine's bridges begin, with slashes.
fn prefix(engine: &Engine) -> String {
    format!("{}{:x}_", BRIDGE.replace('.', "/"), std::ptr::from_ref(engine).addr())
}

pub(super) struct Bridge {
    /// With slashes.
    pub(super) name: String,
    pub(super) class: Global<Class<'static>>,
}

/// Defines and initialises a bridge, and tells whether [`bind`] has bound it.
fn initialise<'a>(vm: &'a Live, engine: &Engine) -> Result<(String, Class<'a>, bool)> {
    static DEFINED: AtomicUsize = AtomicUsize::new(0);
    let name = format!("{}{}", prefix(engine), DEFINED.fetch_add(1, Relaxed));
    let bytes = bridge::generate(&name, dialect(), counts::addresses());
    let len = length(bytes.len())?;
    let permit = vm.admit(Need::JavaAllocating(8 * bridge::PAGES))?;
    let (bytes, boot) = (bytes.as_ptr().cast(), null_mut());
    // SAFETY: the tests have every JDK verify these bytes. The result is a new reference.
    let class: Class<'_> =
        unsafe { vm.own(permit.run(|jni| jni!(jni, DefineClass, null(), boot, bytes, len))?) }?;
    IS_UNBOUND.with(|is_unbound| {
        let _awaited = state::with(is_unbound, true);
        vm.resolve(None, &format!("L{name};"), true).map(drop)?;
        Ok((name, class, !is_unbound.get()))
    })
}

/// Threads that race define one each.
pub(super) fn define(vm: &Live, engine: &Engine) -> Result<Bridge> {
    let mut tries = std::iter::repeat_with(|| initialise(vm, engine)).take(MOST_GIVEN_UP);
    let found = tries.find(|it| !matches!(it, Ok((.., false))));
    let (name, class, is_bound) = found.unwrap_or_else(|| initialise(vm, engine))?;
    if !is_bound {
        // SAFETY: it is a bridge.
        unsafe { natives::register(&class) }?;
    }
    class.methods()?.iter().for_each(hidden::hide);
    if has!(IsVirtualThread) {
        // An agent could stop this thread in an initialiser, which would spoil that class for good.
        let worker = vm.runtime().worker(Role::Handlers);
        let prepare = |vm: &Live, class| drop(vm.resolve(None, &format!("L{class};"), true));
        worker.submit(Box::new(move |vm| {
            EARLY.into_iter().for_each(|class| prepare(vm, class));
            // Without it the watchdog still names a callback that blocks.
            let _ = carriers::prepare(vm);
        }));
        worker.finish();
    }
    Ok(Bridge { name, class: Global::new(&class)? })
}

/// Binds the natives if `class`, which is being prepared, is the bridge that this thread is waiting for.
/// The JVM prints a warning unless the Java that is running meanwhile is the JDK's own, as
/// `Class.forName` is.
pub(super) fn bind(engine: &Engine, class: &Class<'_>) -> Result {
    if IS_UNBOUND.get()
        && class.loader()?.is_none()
        && class.descriptor()?[1..].starts_with(&prefix(engine))
    {
        // SAFETY: only `initialise` gives the boot loader a class of such a name.
        unsafe { natives::register(class) }?;
        IS_UNBOUND.set(false);
    }
    Ok(())
}

/// Whether the classes of `loader` can call the bridge, if that is known.
pub(super) fn is_seen(engine: &Engine, loader: Option<&ClassLoader<'_>>) -> Result<Option<bool>> {
    let tag = loader.map_or(Ok(SEES), |loader| engine.tag(loader))?;
    Ok((tag != 0).then_some(tag == SEES))
}

/// The same, after having the loader find each class that a probed method needs. One with a list of
/// allowed classes may refuse, and must not first be asked in the middle of a call.
///
/// This takes the loader's lock, so it must not be done while a class is being prepared.
pub(super) fn show(vm: &Live, engine: &Engine, loader: Option<&ClassLoader<'_>>) -> Result<bool> {
    thread_local! {
        static QUESTIONS: Cell<u8> = const { Cell::new(0) };
    }
    let known = is_seen(engine, loader)?;
    let (None, Some(loader), Some(bridge)) = (known, loader, engine.bridge.get()) else {
        return Ok(known == Some(true));
    };
    if QUESTIONS.get() == MOST_NESTED_QUESTIONS {
        fail!(Other, "the loader was itself being asked");
    }
    let others = ALSO_NAMED.iter().map(|name| format!("java/lang/{name}"));
    let mut names = [bridge.name.clone()].into_iter().chain(others);
    let found = QUESTIONS.with(|questions| {
        let _nested = state::with(questions, questions.get() + 1);
        names.try_for_each(|name| vm.resolve(Some(loader), &format!("L{name};"), false).map(drop))
    });
    let sees = match found {
        // Any other failure may pass, as a full stack does.
        Err(error) if error.is_exception(vm, "java.lang.ClassNotFoundException") => false,
        found => found.map(|()| true)?,
    };
    engine.set_tag(loader, if sees { SEES } else { DOES_NOT_SEE }).map(|()| sees)
}
