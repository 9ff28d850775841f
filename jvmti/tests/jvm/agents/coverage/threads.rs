//! Threads, groups, stacks, monitors and storage. The checks up to `signals` share their threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use jvmti::java::Array;
use jvmti::prelude::*;
use jvmti::thread::{ThreadGroup, ThreadState as State};

use crate::Coverage;
use crate::kit::{Fixture, join, until};
use crate::suspension::{Ticker, kinds};

pub(crate) fn threads(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    fixture.run::<()>("arrange", &[])?;
    let thread = |name| fixture.get::<Thread>(name);
    let (holder, crew): (_, ThreadGroup) = (thread("holder")?, fixture.get("crew")?);
    let info = holder.info()?;
    same!((&*info.name, info.priority, info.is_daemon), ("holder 🧵", 3, true));
    same!(info.group, Some(crew.clone()));
    same!(info.context_class_loader, Some(vm.system_class_loader()?));
    // The first call finds the field, and the later ones reuse it.
    for thread in vm.threads()?.iter().chain([&holder]) {
        same!(thread.id()? as i64, thread.call::<i64>("getId", "()J", &[])?);
    }
    same!(
        vm.current_thread()?,
        holder.class()?.call_static("currentThread", "()Ljava/lang/Thread;", &[])?
    );
    same!(thread("ended")?.name()?, "ended");
    holds!(!holder.is_virtual());

    let waiting = State::ALIVE | State::WAITING | State::WAITING_INDEFINITELY;
    same!(holder.state()?, waiting | State::PARKED);
    same!(thread("waiter")?.state()?, waiting | State::IN_OBJECT_WAIT);
    same!(thread("blocked")?.state()?, State::ALIVE | State::BLOCKED_ON_MONITOR_ENTER);
    same!(thread("ended")?.state()?, State::TERMINATED);
    same!(thread("unborn")?.state()?, State::empty());

    let (all, known): (_, Array) = (vm.threads()?, fixture.run("all", &[])?);
    same!(all.len(), known.len());
    for index in 0..known.len() {
        holds!(all.contains(&known.get(index)?));
    }

    let info = crew.info()?;
    same!((&*info.name, info.max_priority, info.is_daemon), ("crew", 7, false));
    same!(info.parent, crew.call("getParent", "()Ljava/lang/ThreadGroup;", &[])?);
    same!(vm.top_thread_groups()?, [info.parent.unwrap().info()?.parent.unwrap()]);
    let (members, groups) = crew.children()?;
    same!(groups, [fixture.get("cabin")?]);
    same!(members.len(), 3);
    holds!(members.contains(&holder) && members.contains(&thread("waiter")?));
    Ok(())
}

/// The text that `CoverageThreads.stack` writes.
fn spell(frames: &[Location<'_>]) -> Result<String> {
    frames.iter().map(|at| Ok(format!("{}:{}\n", at.method(), at.line()?.unwrap_or(0)))).collect()
}

pub(crate) fn stacks(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let thread = |name| fixture.get::<Thread>(name);
    let (holder, ended) = (thread("holder")?, thread("ended")?);
    let frames = holder.stack(usize::MAX)?;
    same!(spell(&frames[..600])?, fixture.run::<String>("stack", &[&holder, &600])?);
    same!(frames.iter().filter(|at| at.method().name().unwrap() == "hold").count(), 1501);
    same!(holder.frame_count()?, frames.len());
    same!((holder.stack(3)?, holder.stack(0)?), (frames[..3].to_vec(), vec![]));
    fails!(ended.stack(1), ThreadNotAlive, "has ended");

    let all = vm.all_stacks(usize::MAX)?;
    same!(all.len(), vm.threads()?.len());
    let held = all.iter().find(|stack| stack.thread == holder).expect("it is alive");
    holds!(held.frames == frames && held.state == holder.state()?);
    let some = vm.stacks_of(&[ended.clone(), holder, thread("unborn")?], 2)?;
    let some: Vec<_> = some.iter().map(|stack| (stack.state, &*stack.frames)).collect();
    let none: &[Location] = &[];
    same!(some, [(State::TERMINATED, none), (held.state, &frames[..2]), (State::empty(), none)]);
    same!(vm.stacks_of(&[ended], 2)?.len(), 1);

    same!(vm.frame(0)?.location().to_string(), "Coverage.check(Native Method)");
    same!(vm.frame(1)?.location().method().to_string(), "Coverage.main");
    fails!(vm.frame(2), NotFound, "no frame at that depth");
    Ok(())
}

pub(crate) fn monitors(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let (thread, object) = (|name| fixture.get::<Thread>(name), |name| fixture.get::<Object>(name));
    let (holder, outer, inner) = (thread("holder")?, object("outer")?, object("inner")?);
    same!(holder.owned_monitors()?, [inner.clone(), outer.clone()]);
    let nest = holder.stack(20)?.iter().position(|at| at.method().name().unwrap() == "nest");
    let depths = [(inner, nest), (outer.clone(), nest.map(|depth| depth + 1))];
    same!(holder.owned_monitor_depths()?, depths);
    same!(holder.contended_monitor()?, None);
    // Java reports a thread as blocked just before it joins the monitor's queue.
    until("the thread queues", || Ok(!outer.monitor_usage()?.waiters.is_empty()))?;
    same!(thread("blocked")?.contended_monitor()?, Some(outer.clone()));

    let usage = outer.monitor_usage()?;
    same!((usage.owner, usage.entry_count), (Some(holder), 1));
    same!((usage.waiters, usage.notify_waiters), (vec![thread("blocked")?], vec![]));
    until("the thread waits", || Ok(object("signal")?.monitor_usage()?.owner.is_none()))?;
    same!(object("signal")?.monitor_usage()?.notify_waiters, [thread("waiter")?]);
    Ok(())
}

pub(crate) fn signals(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let (waiter, holder): (Thread, Thread) = (fixture.get("waiter")?, fixture.get("holder")?);
    waiter.interrupt()?;
    join(&waiter)?;
    same!(fixture.get::<Object>("caught")?.class()?.name()?, "java.lang.InterruptedException");
    fails!(waiter.interrupt(), ThreadNotAlive, "has ended");

    let failure: Object = Fixture::new(vm, "CoverageValues")?.get("FAILURE")?;
    fails!(holder.stop(&waiter), TypeMismatch, "Throwable");
    fails!(vm.current_thread()?.stop(&failure), Refused, "itself");
    holder.stop(&failure)?;
    join(&holder)?;
    same!(fixture.get::<Object>("caught")?, failure);
    join(&fixture.get("blocked")?)?;

    for is_virtual in kinds(vm) {
        let ticker = Ticker::start(vm, is_virtual)?;
        ticker.thread.interrupt()?;
        join(&ticker.thread)?;
        same!(fixture.get::<Object>("caught")?.class()?.name()?, "java.lang.InterruptedException");
    }
    Ok(())
}

#[derive(Default)]
struct Stored(AtomicU32);

/// The sum of the values that have been dropped.
static DROPPED: AtomicU32 = AtomicU32::new(0);

impl Drop for Stored {
    fn drop(&mut self) {
        DROPPED.fetch_add(*self.0.get_mut(), SeqCst);
    }
}

pub(crate) fn stored(thread: &Thread<'_>) -> Result<u32> {
    Ok(thread.storage::<Stored>()?.0.load(SeqCst))
}

pub(crate) fn own_storage(_: &Coverage, vm: &Live) -> Result {
    vm.current_thread()?.storage::<Stored>()?.0.fetch_add(7, SeqCst);
    vm.spawn("bystander", |vm| {
        same!(stored(&vm.current_thread()?)?, 0);
        Ok(())
    })
    .and_then(|thread| join(&thread))
}

pub(crate) fn storage(_: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    for is_virtual in kinds(vm) {
        DROPPED.store(0, SeqCst);
        let (first, second) = (Ticker::start(vm, is_virtual)?, Ticker::start(vm, is_virtual)?);
        first.thread.storage::<Stored>()?.0.store(1, SeqCst);
        second.thread.storage::<Stored>()?.0.store(2, SeqCst);
        let other_type = first.thread.storage::<AtomicU32>()?;
        holds!(first.is_running()? && second.is_running()?);
        same!(
            (stored(&first.thread)?, stored(&second.thread)?, other_type.load(SeqCst)),
            (1, 2, 0)
        );
        first.finish()?;
        until("the first values are dropped", || Ok(Arc::strong_count(&other_type) == 1))?;
        same!(DROPPED.load(SeqCst), 1);
        second.finish()?;
        fixture.run::<()>("checkOn", &[&"own_storage", &is_virtual])?;
        until("all values are dropped", || Ok(DROPPED.load(SeqCst) == 10))?;
        fails!(stored(&first.thread), ThreadNotAlive, "");
    }
    fails!(stored(&fixture.get("unborn")?), ThreadNotAlive, "");
    Ok(())
}
