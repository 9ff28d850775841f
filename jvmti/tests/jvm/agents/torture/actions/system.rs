//! The JVM as a whole, the agent's switches, and its locks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use jvmti::hotspot::AllocationWeights;
use jvmti::prelude::*;
use jvmti::system::{Timer, Verbose};

use crate::scene::Scene;

actions!(
    describe_jvm,
    configure_jvm,
    call_extension,
    define_helper,
    subscribe,
    sample_allocations,
    add_shutdown_hook,
    replay,
    use_monitor,
    use_channel,
    exit,
    steer_run
);

fn describe_jvm(scene: &Scene<'_>) -> Result {
    let env = scene.env;
    let _ = (env.phase(), env.jdk_version(), env.current_thread_cpu_time());
    all![
        env.capabilities(),
        env.potential_capabilities(),
        env.processors(),
        env.location_format(),
        env.time(),
        env.timer_info(Timer::Elapsed),
        env.property_names(),
        env.property("java.vm.name"),
        env.agent_info(),
        env.extension_functions(),
        env.extension_events(),
    ]
}

fn configure_jvm(scene: &Scene<'_>) -> Result {
    let _ = scene.env.add_to_class_path("no-such.jar");
    all![
        scene.env.set_verbose(Verbose::Other, false),
        scene.env.set_native_method_prefixes(&["torture_"])
    ]
}

fn call_extension(scene: &Scene<'_>) -> Result {
    let name = scene.pick(["IsClassUnloadingEnabled", "GetCarrierThread", "GetVirtualThread"])?;
    let thread = name.starts_with("Get").then(|| scene.thread()).transpose()?;
    scene
        .vm()?
        .call_extension::<Value>(&format!("com.sun.hotspot.functions.{name}"), thread.as_ref())
        .map(drop)
}

/// One of a few names, which threads and agents race for. Now and then the code is invalid.
fn define_helper(scene: &Scene<'_>) -> Result {
    fn add(_: &crate::Torture, vm: &Live, name: String, amount: i64) -> Result<i64> {
        if amount < 0 {
            return Err(Error::from_exception(&vm.new_exception("java.io.IOException", &name)?));
        }
        Ok(amount + 1)
    }
    let mut bytes = include_bytes!("../../../../../examples/java_api/Counters.class").to_vec();
    let at = bytes.windows(8).position(|text| text == b"Counters").expect("its name");
    bytes[at] = b'A' + scene.below(26) as u8;
    if scene.below(4) == 0 {
        // `lreturn` becomes `areturn`.
        *bytes.iter_mut().rfind(|byte| **byte == 0xad).expect("the opcode") = 0xb0;
        assert!(scene.vm()?.define_helpers(&[&bytes]).is_err());
        return Ok(());
    }
    let helper = scene.vm()?.define_helpers(&[&bytes])?.remove(0);
    helper.bind_native("add", add)?;
    assert!(helper.call_static::<i64>("add", "(Ljava/lang/String;J)J", &[&"", &-1_i64]).is_err());
    assert_eq!(helper.call_static::<i64>("increment", "(Ljava/lang/String;)J", &[&""])?, 2);
    Ok(())
}

fn subscribe(scene: &Scene<'_>) -> Result {
    let events = [
        Event::ClassLoad,
        Event::MonitorWait,
        Event::ObjectFree,
        Event::ThreadEnd,
        Event::FramePop,
        Event::ClassFileLoadHook,
        Event::VirtualThreadStart,
    ];
    scene.env.subscribe(scene.pick(events)?).map(|guard| scene.props().leave(guard))
}

fn sample_allocations(scene: &Scene<'_>) -> Result {
    let (weights, interval) = (AllocationWeights::default(), scene.pick([0, 1000, 100_000])?);
    scene.env.set_sampling_interval(interval)?;
    weights.set_interval(scene.env, interval)?;
    assert!(scene.env.live().is_none_or(|vm| weights.weigh(vm, 64) >= 64));
    Ok(())
}

/// Each is a thread of its own at the exit, so there are few.
fn add_shutdown_hook(scene: &Scene<'_>) -> Result {
    static ADDED: AtomicUsize = AtomicUsize::new(0);
    if ADDED.load(Relaxed) < 3 {
        scene.vm()?.on_shutdown(|vm| vm.collect_garbage().or(Ok(())))?;
        ADDED.fetch_add(1, Relaxed);
    }
    Ok(())
}

fn replay(scene: &Scene<'_>) -> Result {
    let event = scene.pick([Event::CompiledMethodLoad, Event::DynamicCodeGenerated])?;
    let _on = scene.env.subscribe(event)?;
    scene.vm()?.replay(event)
}

fn use_monitor(scene: &Scene<'_>) -> Result {
    let mut count = scene.props().monitor.lock(scene.vm()?)?;
    *count += 1;
    let before = *count;
    all![
        count.notify_one(),
        count.notify_all(),
        count.wait_while(Some(Duration::from_millis(1)), |now| *now == before)
    ]
}

fn use_channel(scene: &Scene<'_>) -> Result {
    let (vm, (sender, receiver)) = (scene.vm()?, &scene.props().channel);
    sender.send(vm, 2);
    let (to, from) = jvmti::sync::channel(vm, 1)?;
    to.send(vm, 3);
    assert_eq!(from.recv(vm)?, Some(3));
    receiver
        .wait(vm, Some(Duration::from_millis(2)))
        .map(|_| _ = (receiver.try_recv(), receiver.dropped()))
}

/// Once the program has printed its result, races it to the exit.
fn exit(scene: &Scene<'_>) -> Result {
    if !scene.get::<bool>("hasPrinted")? {
        return Err(Error::other("too early"));
    }
    let vm = scene.vm()?;
    let _ = vm.find_class("java.lang.System")?.call_static::<()>("exit", "(I)V", &[&0]);
    vm.exit(0)
}

/// Now and then it ends the run, which switches the handlers' events off under the other actions.
fn steer_run(scene: &Scene<'_>) -> Result {
    // Not an event's object: one array that is kept for long leaves JDK 11's ZGC no room for the program's.
    jvmti::control::hold(scene.env, Global::new(&scene.program()?)?)?;
    if scene.below(50) == 0 {
        jvmti::control::finish(scene.env);
    }
    let to = jvmti::control::destination::<crate::Torture>(scene.env)?;
    to.note(to.may_show_values());
    assert_eq!(to.coverage().notes.len(), 1);
    to.settings::<crate::Torture>().map(drop)
}
