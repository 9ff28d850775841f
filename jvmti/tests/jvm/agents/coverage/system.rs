//! Properties, search paths, clocks, raw monitors and extensions.

use std::sync::Arc;

use jvmti::prelude::*;
use jvmti::sync::RawMonitor;
use jvmti::system::{LocationFormat, Phase, Timer, TimerKind, Verbose};

use crate::Coverage;
use crate::kit::{Fixture, join, until};
use crate::suspension::Ticker;

/// A capability that the agent does not take at launch.
pub(crate) const SPARE: Capabilities = Capabilities::SET_NATIVE_METHOD_PREFIX;

pub(crate) fn at_launch(load: &Load<'_>) -> Result {
    same!(load.phase(), Phase::OnLoad);
    same!(load.property("coverage.word")?.unwrap(), "given");
    load.set_property("coverage.word", "changed")?;
    fails!(load.set_property("coverage.none", "x"), NotFound, "-Dcoverage.none=");
    fails!(load.set_property("java.home", "x"), Refused, "does not verify");
    fails!(load.add_to_class_path("missing"), Io, "cannot search missing");
    std::fs::create_dir("added")?;
    std::fs::write("added/early.txt", "")?;
    load.add_to_class_path("added")
}

pub(crate) fn properties(_: &Coverage, vm: &Live) -> Result {
    let system = vm.find_class("java.lang.System")?;
    let takes = "(Ljava/lang/String;)Ljava/lang/String;";
    let java = |name: &str| system.call_static::<Option<String>>("getProperty", takes, &[&name]);
    same!(java("coverage.word")?.unwrap(), "changed");
    for name in ["coverage.word", "java.vm.name", "coverage.none"] {
        same!(vm.property(name)?, java(name)?);
        same!(vm.property_names()?.iter().any(|known| known == name), java(name)?.is_some());
    }
    let version = java("java.specification.version")?.unwrap();
    same!(vm.jdk_version().to_string(), version.trim_start_matches("1."));
    same!(vm.location_format()?, LocationFormat::BytecodeIndex);
    let runtime: Object = vm.find_class("java.lang.Runtime")?.call_static(
        "getRuntime",
        "()Ljava/lang/Runtime;",
        &[],
    )?;
    same!(vm.processors()? as i32, runtime.call::<i32>("availableProcessors", "()I", &[])?);

    let (loader, takes) = (vm.system_class_loader()?, "(Ljava/lang/String;)Ljava/net/URL;");
    let has = |name: &str| Ok(loader.call::<Value>("getResource", takes, &[&name])? != Value::Null);
    Fixture::new(vm, "Coverage")?.run::<()>("writeJar", &[&"late.jar", &"late.txt"])?;
    same!([has("early.txt"), has("late.txt")].map(Result::<_>::unwrap), [true, false]);
    vm.add_to_class_path("late.jar")?;
    holds!(has("late.txt")?);
    fails!(vm.add_to_class_path("added/early.txt"), InvalidInput, "cannot search");

    let factory = vm.find_class("java.lang.management.ManagementFactory")?;
    let bean: Object =
        factory.call_static("getMemoryMXBean", "()Ljava/lang/management/MemoryMXBean;", &[])?;
    for on in [true, false] {
        vm.set_verbose(Verbose::Gc, on)?;
        same!(bean.call::<bool>("isVerbose", "()Z", &[])?, on);
    }

    fails!(vm.set_native_method_prefixes(&["a"]), MissingCapability, "SET_NATIVE_METHOD_PREFIX");
    let held = vm.add_capabilities(SPARE)?;
    holds!(vm.capabilities()?.contains(SPARE));
    vm.set_native_method_prefixes(&[])?;
    drop(held);
    holds!(!vm.capabilities()?.contains(SPARE));
    Ok(())
}

pub(crate) fn clocks(_: &Coverage, vm: &Live) -> Result {
    let (system, current) = (vm.find_class("java.lang.System")?, vm.current_thread()?);
    let now = || system.call_static::<i64>("nanoTime", "()J", &[]);
    holds!([now()?, vm.time()?.as_nanos() as i64, now()?].is_sorted());
    let fixture = Fixture::new(vm, "CoverageThreads")?;
    let cpu = || fixture.run::<i64>("cpuTime", &[&current]);
    let before = cpu()?;
    let [own, named] = [vm.current_thread_cpu_time()?, current.cpu_time()?];
    holds!([1, before, own.as_nanos() as i64, named.as_nanos() as i64, cpu()?].is_sorted());
    fails!(fixture.get::<Thread>("unborn")?.cpu_time(), ThreadNotAlive, "not started");

    same!(vm.timer_info(Timer::Elapsed)?.kind, TimerKind::Elapsed);
    for timer in [Timer::CurrentThreadCpu, Timer::ThreadCpu] {
        let info = vm.timer_info(timer)?;
        same!((info.kind, info.may_skip_backward), (TimerKind::TotalCpu, false));
        holds!(info.max_value > named);
    }
    Ok(())
}

/// Two threads take turns to count.
pub(crate) fn raw_monitors(_: &Coverage, vm: &Live) -> Result {
    let count = Arc::new(RawMonitor::new(vm, "count", 0)?);
    let shared = Arc::clone(&count);
    let partner = vm.spawn("partner", move |vm| {
        let mut count = shared.lock(vm)?;
        for _ in 0..10 {
            count.wait_while(None, |count| *count % 2 == 0)?;
            *count += 1;
            count.notify_one()?;
        }
        Ok(())
    })?;
    same!(partner.call::<String>("getName", "()Ljava/lang/String;", &[])?, "partner");
    holds!(partner.call::<bool>("isDaemon", "()Z", &[])?);
    let mut held = count.lock(vm)?;
    for _ in 0..10 {
        *held += 1;
        held.notify_all()?;
        held.wait_while(None, |count| *count % 2 == 1)?;
    }
    same!(*held, 20);
    drop(held);
    join(&partner)
}

const VIRTUAL: &str = "com.sun.hotspot.functions.GetVirtualThread";
const CARRIER: &str = "com.sun.hotspot.functions.GetCarrierThread";

pub(crate) fn extensions(agent: &Coverage, vm: &Live) -> Result {
    let (unloading, current) =
        ("com.sun.hotspot.functions.IsClassUnloadingEnabled", vm.current_thread()?);
    let functions = vm.extension_functions()?;
    let function = functions.iter().find(|function| function.id() == unloading).unwrap();
    holds!(function.parameter_names().count() == 1 && !function.description().is_empty());
    holds!(vm.call_extension::<bool>(unloading, None)?);
    fails!(vm.call_extension::<bool>(unloading, Some(&current)), InvalidInput, "takes no thread");
    fails!(vm.call_extension::<bool>("no.such", None), Unsupported, "no extension no.such");
    fails!(vm.subscribe_extension("no.such"), Unsupported, "no extension no.such");
    let unload = "com.sun.hotspot.events.ClassUnload";
    let event = vm.extension_events()?.into_iter().find(|event| event.id() == unload).unwrap();
    // It was given a thread and a class until some update of JDK 11.
    let has_name = event.parameter_names().count() == 2;
    holds!(has_name == (vm.jdk_version() > 8) || vm.jdk_version() == 11);
    if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) {
        fails!(vm.subscribe_extension(unload), Unsupported, "on this platform");
        return Ok(());
    }

    let subscription = vm.subscribe_extension(unload)?;
    drop(Fixture::loose(vm, |bytes| bytes)?);
    let line = format!("{unload} {}", if has_name { "CoverageLoose" } else { "-" });
    until("the class is unloaded", || vm.collect_garbage().and(agent.has_noted(&line)))?;
    drop(subscription);

    if vm.jdk_version() < 21 {
        fails!(vm.call_extension::<Thread>(VIRTUAL, Some(&current)), Unsupported, "no extension");
        return Ok(());
    }
    same!(vm.call_extension::<Option<Thread>>(VIRTUAL, Some(&current))?, None);
    Fixture::new(vm, "CoverageThreads")?.run::<()>("checkOn", &[&"mounted", &true])?;
    let ticker = Ticker::start(vm, true)?;
    for event in ["VirtualThreadMount", "VirtualThreadUnmount"] {
        let id = format!("com.sun.hotspot.events.{event}");
        let _subscription = vm.subscribe_extension(&id)?;
        until(event, || agent.has_noted(&format!("{id} ticker")))?;
    }
    ticker.finish()?;
    holds!(agent.has_noted("mounted")?);
    Ok(())
}

/// Runs on a virtual thread.
pub(crate) fn mounted(agent: &Coverage, vm: &Live) -> Result {
    let current = vm.current_thread()?;
    let carrier: Thread = vm.call_extension(CARRIER, Some(&current))?;
    same!(carrier, current.get_field("carrierThread")?);
    same!(vm.call_extension::<Thread>(VIRTUAL, Some(&carrier))?, current);
    same!(current.id()? as i64, current.call::<i64>("threadId", "()J", &[])?);
    same!(current.stack(1)?, [vm.frame(0)?.location().clone()]);
    fails!(vm.current_thread_cpu_time(), Unsupported, "virtual thread");
    agent.note("mounted")
}
