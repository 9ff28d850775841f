//! The current thread's frames, seen from breakpoints.

use jvmti::prelude::*;

use crate::Coverage;
use crate::kit::{CHANGES, Fixture, NEW, OLD, each};
use crate::patch::patch;

/// The slots of the parameters of `CoverageValues.locals`.
const SLOTS: [u16; 9] = [1, 2, 3, 4, 5, 6, 8, 9, 11];

fn by_name(vm: &Live, at: &Location<'_>) -> Result {
    let frame = vm.frame(0)?;
    same!(frame.location(), at);
    same!(each(|name| frame.local(name))?, OLD);
    same!(frame.this()?, vm.frame(1)?.this()?);
    let (names, values): (Vec<_>, Vec<_>) = frame.locals()?.into_iter().unzip();
    same!(names.join(" "), "this z b c s i j f d t");
    same!(values[0].clone().get::<Object>()?.class()?.name()?, "CoverageValues");
    fails!(frame.local::<i64>("i"), TypeMismatch, "variable i: Java declares int");
    fails!(frame.local::<Value>("later"), NotFound, "no variable later");
    fails!(frame.set_local("t", &vec![1]), TypeMismatch, "found int[]");
    fails!(frame.set_local("z", &1), TypeMismatch, "expected boolean");
    fails!(frame.set_local("this", &values[0]), Refused, "`this`");
    CHANGES.iter().try_for_each(|(name, value)| frame.set_local(name, *value))
}

fn by_slot(vm: &Live, _: &Location<'_>) -> Result {
    let frame = vm.frame(0)?;
    let values = SLOTS.map(|slot| frame.local_at::<Value>(slot).unwrap().to_string());
    same!(values.join(" "), OLD);
    fails!(frame.local_at::<i32>(7), NotFound, "in slot 7");
    SLOTS.iter().zip(CHANGES).try_for_each(|(&slot, (_, value))| frame.set_local_at(slot, value))
}

fn without_table(vm: &Live, _: &Location<'_>) -> Result {
    let frame = vm.frame(0)?;
    same!((frame.local_at::<i32>(0)?, frame.this()?, frame.locals()?), (12, None, vec![]));
    if vm.jdk_version() >= 17 {
        same!(frame.local_at::<String>(1)?, "twelve");
        fails!(frame.local_at::<Object>(0), TypeMismatch, "");
    } else {
        fails!(frame.local_at::<String>(1), Refused, "javac -g");
    }
    fails!(frame.local_at::<i32>(99), NotFound, "slot");
    fails!(frame.local::<i32>("number"), NotFound, "javac -g");
    fails!(frame.set_local_at(0, &1), NotFound, "javac -g");
    Ok(())
}

pub(crate) fn locals(agent: &Coverage, vm: &Live) -> Result {
    let values = Fixture::new(vm, "CoverageValues")?;
    agent.take();
    for action in [by_name, by_slot] {
        let first = agent.on_entry(&values.method("locals")?, action)?;
        let _second = agent.on_entry(&values.method("locals")?, action)?;
        drop(first);
        same!(values.run_on_new::<String>("passFields")?, NEW);
    }
    same!(values.run_on_new::<String>("passFields")?, OLD);
    same!(agent.take(), ["break CoverageValues.locals"; 2]);

    let bare =
        Fixture::loose(vm, |bytes| patch(&bytes, "LocalVariableTable", "AnUnknownAttribute"))?;
    let _breakpoint = agent.on_entry(&bare.method("bare")?, without_table)?;
    same!(bare.run::<i32>("bare", &[&12, &"twelve"])?, 12);
    same!(agent.take(), ["break CoverageLoose.bare"]);
    Ok(())
}

fn return_new_value(vm: &Live, at: &Location<'_>) -> Result {
    let name = at.method().name()?;
    fails!(vm.frame(0)?.force_return(&vec![1]), TypeMismatch, "found int[]");
    let change = CHANGES.iter().find(|(field, _)| *field == name);
    vm.frame(0)?.force_return(change.map_or(&(), |(_, value)| *value))?;
    fails!(vm.new_string("too late"), WrongPhase, "force_return");
    Ok(())
}

fn skip_constructor(vm: &Live, _: &Location<'_>) -> Result {
    fails!(vm.frame(0)?.force_return(&()), Refused, "constructor");
    fails!(vm.frame(0)?.pop(), Refused, "constructor");
    fails!(vm.frame(1)?.pop(), InvalidInput, "innermost");
    Ok(())
}

/// Called on each step and on each entry to a method.
pub(crate) fn cut_short(vm: &Live, method: &Method<'_>) -> Result {
    if method.name()? == "cutShort" { vm.frame(0)?.force_return(&-1) } else { Ok(()) }
}

pub(crate) fn early_returns(agent: &Coverage, vm: &Live) -> Result {
    let events = Fixture::new(vm, "CoverageEvents")?;
    for event in [Event::MethodEntry, Event::SingleStep] {
        let _subscription = vm.current_thread()?.subscribe(event)?;
        same!(events.run::<i32>("cutShort", &[])?, -1);
    }
    same!(events.run::<i32>("cutShort", &[])?, 2);

    let values = Fixture::new(vm, "CoverageValues")?;
    let names = CHANGES.iter().map(|(name, _)| *name).chain(["v"]);
    let breakpoints = names.map(|name| agent.on_entry(&values.method(name)?, return_new_value));
    let _breakpoints = breakpoints.collect::<Result<Vec<_>>>()?;
    let voids: i32 = values.get("voids")?;
    same!(values.run_on_new::<String>("results")?, NEW);
    same!(values.get::<i32>("voids")?, voids);
    fails!(vm.frame(0)?.force_return(&()), WrongPhase, "only in `breakpoint`");

    let worker = Fixture::new(vm, "CoverageEvents$Worker")?;
    let _breakpoint = agent.on_entry(&worker.method("<init>")?, skip_constructor)?;
    let made = vm.with_events(|| worker.class.new_object("()V", &[]))?;
    same!(made.cast::<Thread>()?.name()?, "worker");
    Ok(())
}

fn notify(vm: &Live, _: &Location<'_>) -> Result {
    vm.frame(0)?.notify_pop()?;
    vm.frame(0)?.notify_pop()
}

fn notify_and_clear(vm: &Live, at: &Location<'_>) -> Result {
    notify(vm, at)?;
    let cleared = vm.frame(0)?.clear_all_pop_notifications();
    if vm.jdk_version() < 25 {
        fails!(cleared, Unsupported, "ClearAllFramePops needs JDK 25 or newer");
        return Ok(());
    }
    cleared
}

/// Pops `count` the first time that it has counted.
fn pop_once(vm: &Live, at: &Location<'_>) -> Result {
    let calls: i32 = at.method().class()?.field("calls")?.get(None)?;
    if calls == 1 { vm.frame(0)?.pop() } else { Ok(()) }
}

pub(crate) fn pops(agent: &Coverage, vm: &Live) -> Result {
    let events = Fixture::new(vm, "CoverageEvents")?;
    let pops = |method, action, caller| {
        let _breakpoint = agent.on_entry(&events.method(method)?, action)?;
        let log = agent.record(vm, &[Event::FramePop], || events.run(caller, &[]))?;
        Result::<_>::Ok(log[1..].to_vec())
    };
    same!(pops("add", notify, "count")?, ["pop CoverageEvents.add false"]);
    same!(pops("thrower", notify, "throwAndCatch")?, ["pop CoverageEvents.thrower true"]);
    same!(pops("add", notify_and_clear, "count")?.is_empty(), vm.jdk_version() >= 25);

    events.class.field("calls")?.set(None, &0)?;
    *agent.at_breakpoint.lock()? = Some(pop_once);
    let count = events.method("count")?;
    let _breakpoint = count.location(count.code_range()?.end - 1).set_breakpoint()?;
    same!(events.run::<i32>("callCount", &[])?, 2);
    Ok(())
}

/// The checks above once more. Each prints its own failures.
pub(crate) fn on_virtual_thread(_: &Coverage, vm: &Live) -> Result {
    if vm.jdk_version() < 21 {
        return Ok(());
    }
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let checks = ["locals", "early_returns", "frame_pops"];
    checks.iter().try_for_each(|check| fixture.run("checkOn", &[check, &true]))
}
