//! Causes events, and compares what the handlers noted.

use jvmti::Event::*;
use jvmti::prelude::*;

use crate::Coverage;
use crate::kit::{CHANGES, Fixture, NEW, OLD, until};

/// The events that are off until a check subscribes.
#[rustfmt::skip]
pub(crate) const ON_DEMAND: [Event; 30] = [
    ThreadStart, ThreadEnd, VirtualThreadStart, VirtualThreadEnd, ClassFileLoadHook, ClassLoad,
    ClassPrepare, Exception, ExceptionCatch, SingleStep, FramePop, FieldAccess, FieldModification,
    MethodEntry, Event::MethodExit, NativeMethodBind, CompiledMethodLoad, CompiledMethodUnload,
    DynamicCodeGenerated, DataDumpRequest, MonitorWait, MonitorWaited, MonitorContendedEnter,
    MonitorContendedEntered, ResourceExhausted, GarbageCollectionStart, GarbageCollectionFinish,
    ObjectFree, VmObjectAlloc, SampledObjectAlloc,
];

pub(crate) fn execution(agent: &Coverage, vm: &Live) -> Result {
    let (fixture, values) =
        (Fixture::new(vm, "CoverageEvents")?, Fixture::new(vm, "CoverageValues")?);
    let monitors = [MonitorWait, MonitorWaited, MonitorContendedEnter, MonitorContendedEntered];
    for (method, events) in
        [("throwAndCatch", &[Exception, ExceptionCatch][..]), ("contend", &monitors)]
    {
        let mut expected = String::new();
        let log =
            agent.record(vm, events, || fixture.run(method, &[]).map(|log| expected = log))?;
        same!(log.join("\n"), expected);
    }

    let stepping = vm.current_thread()?.subscribe(SingleStep)?;
    same!(fixture.run::<i32>("add", &[&1, &2])?, 3);
    drop(stepping);
    same!(agent.take(), [0, 1, 2, 3].map(|index| format!("Location(CoverageEvents.add@{index})")));

    let calls = [MethodEntry, Event::MethodExit];
    let log = agent.record(vm, &calls, || values.run_on_new("callAll"))?;
    let results = CHANGES.iter().zip(OLD.split(' '));
    let results =
        results.flat_map(|((name, _), old)| [format!("enter {name}"), format!("{name} {old}")]);
    same!(log[..3], ["enter callAll", "enter v", "v void"]);
    same!(log[3..], results.chain(["callAll void".into()]).collect::<Vec<_>>());
    let log = agent.record(vm, &calls, || fixture.run("survive", &[]))?;
    same!(log, ["enter survive", "enter thrower", "thrower throws", "survive void"]);
    Ok(())
}

pub(crate) fn watches(agent: &Coverage, vm: &Live) -> Result {
    let values = Fixture::new(vm, "CoverageValues")?;
    values.class.field("si")?.set(None, &1)?;
    let mut watches = Vec::new();
    for name in CHANGES.iter().map(|(name, _)| *name).chain(["array", "si"]) {
        let field = values.class.field(name)?;
        let modifiers = field.modifiers()?;
        watches.extend([field.watch_access()?, field.watch_modification()?]);
        drop((field.watch_access()?, field.watch_modification()?));
        same!(field.modifiers()?, modifiers);
    }
    let changes = || CHANGES.iter().map(|(name, _)| name).zip(OLD.split(' ')).zip(NEW.split(' '));
    let reads = changes().map(|((name, old), _)| {
        format!("CoverageValues.passFields reads CoverageValues.{name} {old}")
    });
    let read = || agent.record(vm, &[FieldAccess], || values.run_on_new("passFields"));
    same!(read()?, reads.collect::<Vec<_>>());
    let writes = changes().map(|((name, old), new)| format!("{name} {old} to {new}"));
    let writes = writes.chain(["array null to null".into(), "si 1 to 9".into()]);
    let write = || agent.record(vm, &[FieldModification], || values.run_on_new("overwrite"));
    same!(write()?, writes.collect::<Vec<_>>());
    drop(watches);
    holds!(read()?.is_empty() && write()?.is_empty());
    Ok(())
}

/// The starts and ends of threads. A thread's storage outlasts its last event.
pub(crate) fn lives(agent: &Coverage, vm: &Live) -> Result {
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let life = |events: [Event; 2], is_virtual: bool, end: &str| {
        let mut log = agent.record(vm, &events, || {
            fixture.run::<()>("checkOn", &[&"own_storage", &is_virtual])?;
            until("the thread's end is noted", || agent.has_noted(end))
        })?;
        log.retain(|line| line.starts_with("own_storage"));
        Result::<_>::Ok(log)
    };
    let end = "own_storage ends with 7";
    same!(life([ThreadStart, ThreadEnd], false, end)?, ["own_storage starts", end]);
    let end = "own_storage ends virtually with 7";
    if vm.jdk_version() >= 21 {
        let log = life([VirtualThreadStart, VirtualThreadEnd], true, end)?;
        same!(log, ["own_storage starts virtually", end]);
    } else if vm.jdk_version() >= 19 {
        fails!(vm.subscribe(VirtualThreadStart), Unsupported, "virtual_thread_start needs JDK 21");
    } else {
        drop(vm.subscribe(VirtualThreadStart)?);
    }
    Ok(())
}

pub(crate) fn memory(agent: &Coverage, vm: &Live) -> Result {
    let (fixture, program) = (Fixture::new(vm, "CoverageEvents")?, Fixture::new(vm, "Coverage")?);
    let collections = || program.run::<i64>("collections", &[]);
    // This leaves room enough that no other collection comes in between.
    collections().and(vm.collect_garbage())?;
    let before = collections()?;
    let pauses = [GarbageCollectionStart, GarbageCollectionFinish];
    same!(agent.record(vm, &pauses, || vm.collect_garbage())?, ["pause", "resume"]);
    same!(collections()?, before + 1);

    // A header of 16 bytes, and 1000 compressed references.
    let array = "CoverageEvents$Lock[] 4016";
    same!(agent.record(vm, &[VmObjectAlloc], || fixture.run("reflectArray", &[]))?, [array]);
    if vm.jdk_version() >= 11 {
        vm.set_sampling_interval(0)?;
        // The first rounds use up the thread's buffer and its former interval.
        let round = |_| (agent.take(), fixture.run("allocate", &[])).1;
        let log = agent.record(vm, &[SampledObjectAlloc], || (0..4).try_for_each(round))?;
        holds!(log == [array; 1000]);
    } else {
        fails!(vm.set_sampling_interval(0), Unsupported, "needs JDK 11 or newer, running 8");
        fails!(vm.subscribe(SampledObjectAlloc), Unsupported, "needs JDK 11");
    }

    let mut message = String::new();
    let exhaust = || fixture.run("exhaust", &[]).map(|text| message = text);
    same!(agent.record(vm, &[ResourceExhausted], exhaust)?, [message]);
    Ok(())
}

/// For `CoverageLoose.outer`: its identity, and the lines of `inner` that were inlined into it.
pub(crate) fn describe_compiled(event: &CompiledMethod<'_>) -> Result<Vec<String>> {
    let (method, code, mut lines) = (event.method(), event.code(), Vec::new());
    if method.to_string() != "CoverageLoose.outer" {
        return Ok(lines);
    }
    let is_inside = |address| (code.start..=code.end).contains(&address);
    holds!(!event.locations().is_empty());
    for (address, at) in event.locations() {
        holds!(is_inside(address) && method.code_range()?.contains(&at.index().unwrap()));
    }
    for (address, frames) in event.inlining() {
        holds!(is_inside(address) && frames.iter().all(|at| at.index().is_some()));
        same!(frames.last().map(Location::method), Some(method));
        if let [.., inner, _] = &*frames {
            lines.push(format!("inlined {}:{:?}", inner.method(), inner.line()?));
        }
    }
    lines.push(format!("compiled {:?} {}", method.id(), code.start));
    Ok(lines)
}

pub(crate) fn compilation(agent: &Coverage, vm: &Live) -> Result {
    let loose = Fixture::loose(vm, |bytes| bytes)?;
    let line: i32 = loose.run("outer", &[&true])?;
    let prefix = format!("compiled {:?} ", loose.method("outer")?.id());
    let compiled = |log: &[String]| log.iter().find(|line| line.starts_with(&prefix)).cloned();
    let log = agent.record(vm, &[CompiledMethodLoad], || {
        until("the method is compiled", || {
            loose.run::<()>("heat", &[])?;
            Ok(compiled(&agent.log.lock()?).is_some())
        })
    })?;
    holds!(log.contains(&format!("inlined CoverageLoose.inner:Some({line})")));
    let replay = |event| agent.record(vm, &[event], || vm.replay(event));
    same!(compiled(&replay(CompiledMethodLoad)?), compiled(&log));
    holds!(replay(DynamicCodeGenerated)?.contains(&"Interpreter true".to_owned()));
    fails!(vm.replay(ThreadStart), InvalidInput, "replays only");

    let unloaded = compiled(&log).unwrap().replace("compiled", "unloaded");
    let unload = || {
        drop(loose);
        until("the code is unloaded", || {
            vm.collect_garbage()?;
            // JDK 8 holds the event back until it has another to send.
            Fixture::loose(vm, |bytes| bytes)?.run::<()>("heat", &[])?;
            agent.has_noted(&unloaded)
        })
    };
    agent.record(vm, &[CompiledMethodLoad, CompiledMethodUnload], unload).map(drop)
}

pub(crate) fn data_dump(agent: &Coverage, vm: &Live) -> Result {
    let log = agent.record(vm, &[DataDumpRequest], || {
        println!("awaiting a request");
        until("a dump is requested", || agent.has_noted("dump Live"))
    })?;
    same!(log.len(), 1);
    Ok(())
}
