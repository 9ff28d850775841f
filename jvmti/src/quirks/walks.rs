//! Keeps a walk from the roots away from a virtual thread that is being constructed.
//!
//! HotSpot looks for the frames of each virtual thread that it reaches, in a field that is set last.
//! So all threads are suspended, at a moment when none is in that constructor and nothing else leads to
//! an unfinished one.

use std::time::Duration;

use once_cell::race::OnceBox;

use super::Quirk;
use crate::error::fail;
use crate::ffi::stops::Stop;
use crate::heap::{Heap, HeapReference, ReferenceKind, TagSpace, Visit};
use crate::java::{Class, Global, MethodId};
use crate::runtime::monitor::MonitorGuard;
use crate::runtime::poll;
use crate::thread::{Suspension, check_virtual_is_finished};
use crate::{ErrorKind, Live, Result};

const PATIENCE: Duration = Duration::from_secs(3);

/// The ledger's monitor goes last, so that the exit does not end the suspension under a long walk.
type Held = (Suspension, Option<MonitorGuard<'static>>);

/// Hold the result during the walk. It runs no Java, so it works with the heap full.
pub(crate) fn hold_off_constructors(vm: &Live) -> Result<Option<Held>> {
    static VIRTUAL: OnceBox<Global<Class<'static>>> = OnceBox::new();
    if !Quirk::WalksUnfinishedThreads.applies() {
        return Ok(None);
    }
    let find = || Global::new(&loaded(vm, "Ljava/lang/VirtualThread;")?).map(Box::new);
    let class = VIRTUAL.get_or_try_init(find)?.get(vm)?;
    // The class is linked well before the first of its instances is made.
    if class.status()?.is_empty() {
        return Ok(None);
    }
    if !class.fields()?.iter().any(|field| field.name().is_ok_and(|name| name == "cont")) {
        fail!(Refused, "a walk from the roots may crash on this JDK's new kind of virtual thread");
    }
    let mut methods = class.methods()?;
    methods.extend(
        loaded(vm, "Ljava/lang/ThreadBuilders;").and_then(|it| it.methods()).unwrap_or_default(),
    );
    methods.retain(|it| it.name().is_ok_and(|name| name == "<init>" || name == "newVirtualThread"));
    let makers: Vec<MethodId> = methods.iter().map(|method| method.id()).collect();
    if vm.current_thread()?.stack(usize::MAX)?.iter().any(|at| makers.contains(&at.method().id())) {
        fail!(
            Refused,
            "this JDK can crash in a walk while this thread constructs a virtual thread"
        );
    }

    let space = TagSpace::new(vm)?;
    let mut cause = "a virtual thread's constructor does not finish".to_owned();
    let held = poll(PATIENCE, || match try_to_hold(vm, space.heap(vm), &class, &makers) {
        // Another agent may give the capability back.
        Err(error) if error.kind() == ErrorKind::MissingCapability => {
            cause = format!("threads cannot be suspended: {error}");
            None
        }
        held => held.transpose(),
    });
    match held {
        Some(held) => held.map(Some),
        None => fail!(Refused, "this JDK can crash in a walk from the roots while {cause}"),
    }
}

fn try_to_hold(
    vm: &Live,
    heap: Heap<'_>,
    class: &Class<'_>,
    makers: &[MethodId],
) -> Result<Option<Held>> {
    let exclusive = vm.runtime().ledger.exclusive(vm)?;
    let (suspension, mut is_clear) = (vm.suspend_all_briefly()?, true);
    // HotSpot looks at no object that is skipped.
    heap.walk().follow(None, |root: &HeapReference<'_>| {
        if let ReferenceKind::StackLocal(at) = root.kind() {
            is_clear &= !at.method.is_some_and(|method| makers.contains(&method));
        }
        Visit::Skip
    })?;
    let is_clear = is_clear && !reaches_unfinished(vm, heap, class)?;
    Ok(is_clear.then_some((suspension, exclusive)))
}

/// The roots do not show a maker that has no carrier, nor a thread whose constructor has thrown.
fn reaches_unfinished(vm: &Live, heap: Heap<'_>, class: &Class<'_>) -> Result<bool> {
    const FOUND: i64 = 1;
    const UNFINISHED: i64 = 2;
    heap.walk().of_class(class).iterate(|thread| {
        thread.set_tag(FOUND);
        Visit::Continue
    })?;
    let (stop, mut is_any, mut is_reached) = (Stop::begin(), false, false);
    for (thread, _) in heap.tagged(vm, &[FOUND])? {
        if check_virtual_is_finished(&thread).is_err() {
            heap.set_tag(&thread, UNFINISHED)?;
            is_any = true;
        }
    }
    drop(stop);
    if is_any {
        heap.walk().tagged(true).follow(None, |reference: &HeapReference<'_>| {
            is_reached = reference.target().tag() == UNFINISHED;
            if is_reached { Visit::Stop } else { Visit::Continue }
        })?;
    }
    Ok(is_reached)
}

fn loaded<'a>(vm: &'a Live, descriptor: &str) -> Result<Class<'a>> {
    match vm.classes()?.into_iter().find(|it| it.descriptor().is_ok_and(|it| it == descriptor)) {
        Some(class) => Ok(class),
        None => fail!(NotFound, "{descriptor} is not loaded"),
    }
}
