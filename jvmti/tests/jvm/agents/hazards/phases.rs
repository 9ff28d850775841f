//! Old JVMs, young JVMs and young threads.

use std::collections::BTreeSet;
use std::sync::Mutex;

use jvmti::java::{ClassLoader, Module};
use jvmti::prelude::*;
use jvmti::system::Phase;
use jvmti::thread::ThreadGroup;

use crate::{Hooks, outcome, run_java, word};

/// The distinct things that handlers saw, printed in order at exit.
static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub(crate) fn note(what: impl Into<String>) -> Result {
    SEEN.lock()?.insert(what.into());
    Ok(())
}

pub(crate) fn print_notes(_: &Live) -> Result {
    SEEN.lock()?.iter().for_each(|what| println!("{what}"));
    Ok(())
}

pub(crate) fn versions(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::GENERATE_FRAME_POP_EVENTS)?.keep();
    Ok(Hooks::of_call(|vm, _, _| {
        println!("JDK {}", vm.jdk_version());
        show!("9", vm.modules());
        show!("11", vm.set_sampling_interval(1024));
        show!("21", vm.suspend_virtual_threads());
        show!("25", vm.frame(1)?.clear_all_pop_notifications());
        Ok(())
    }))
}

/// Tries all that an event's context offers. Whatever is too early must be an error.
fn try_everything(env: &Env, class: Option<Class<'_>>) -> Result {
    let _ = env.current_thread().and_then(|thread| thread.info());
    let _ = class.as_ref().map(|class| (class.name(), class.loader(), class.superclass()));
    let _ = class.as_ref().map(|class| (class.methods(), Global::new(class)));
    if env.live().is_some() {
        return Ok(());
    }
    note(format!("attach: {}", outcome(&env.vm_handle().attach(run_java))))?;
    let Some(class) = class else { return Ok(()) };
    note(format!("call: {}", outcome(&class.call::<i32>("hashCode", "()I", &[]))))
}

pub(crate) fn early(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS)?.keep();
    if word(load) == "earlier" {
        let early =
            Capabilities::GENERATE_EARLY_VMSTART | Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS;
        load.add_capabilities(early)?.keep();
    }
    Ok(Hooks {
        vm_start: Some(|env| {
            let missing = env.vm_handle().attach(|vm| vm.find_class("Missing").map(drop));
            note(format!("vm_start: {:?}, {}", env.live(), outcome(&missing)))?;
            try_everything(env, None)
        }),
        class_file: Some(|env, event| {
            let _ = (event.loader(), event.protection_domain(), event.redefined());
            if event.name().is_none() && event.bytes().windows(11).any(|at| at == b"Victim.java") {
                note("nameless class")?;
            }
            try_everything(env, None)
        }),
        class_prepare: Some(|env, class| try_everything(env, Some(class.clone()))),
        native_bind: Some(|env, method| {
            let _ = (method.name(), method.to_string());
            try_everything(env, method.class().ok())
        }),
        method_entry: Some(|vm, _| expect_live(vm)),
        exception: Some(expect_live),
        delicate: Some(|vm, _| expect_live(vm)),
        vm_death: Some(print_notes),
        ..Hooks::default()
    })
}

/// HotSpot sends events of the live phase before that phase.
fn expect_live(vm: &Live) -> Result {
    assert!(matches!(vm.phase(), Phase::Live | Phase::Dead), "a Live in {:?}", vm.phase());
    Ok(())
}

/// A thread that is attaching raises events while its `Thread` object is missing or half made.
pub(crate) fn unborn_threads(load: &mut Load<'_>) -> Result<Hooks> {
    fn inspect(vm: &Live) -> Result {
        if std::thread::current().name() != Some("unborn") {
            return Ok(());
        }
        if let Ok(thread) = vm.current_thread() {
            let _ = (thread.info(), thread.id(), thread.state(), thread.stack(8));
        }
        let _ = (vm.threads(), vm.all_stacks(4), vm.frame(0), run_java(vm));
        // Waiting records itself in the thread's object.
        let threads = vm.find_class("java.lang.Thread");
        let _ = threads.and_then(|class| class.call_static::<()>("sleep", "(J)V", &[&1_i64]));
        let current = |class: Class<'_>| -> Result<String> {
            let thread: Object = class.call_static("currentThread", "()Ljava/lang/Thread;", &[])?;
            thread.call::<String>("toString", "()Ljava/lang/String;", &[])
        };
        let _ = vm.find_class("java.lang.Thread").and_then(current);
        // A second context on this thread knows as much as the first.
        let _ = vm.vm_handle().attach(|vm| {
            let threads = vm.find_class("java.lang.Thread")?;
            threads.call_static::<()>("sleep", "(J)V", &[&1_i64]).and(current(threads))
        });
        note("inspected")
    }

    load.set_delivery(Event::SampledObjectAlloc, Delivery::Optional);
    load.set_delivery(Event::MethodEntry, Delivery::Deferred);
    let _ = load.set_sampling_interval(0);
    Ok(Hooks {
        method_entry: Some(|vm, _| inspect(vm)),
        sampled: Some(|vm, _| inspect(vm)),
        vm_death: Some(print_notes),
        ..Hooks::of_call(|vm, _, _| {
            let (_entries, handle) = (vm.subscribe(Event::MethodEntry)?, vm.vm_handle());
            let thread = std::thread::Builder::new().name("unborn".to_owned());
            let name = move || handle.attach(|vm| vm.current_thread()?.name());
            println!("{}", thread.spawn(name)?.join().unwrap()?);
            Ok(())
        })
    })
}

/// A sampled allocation hands over an object whose constructor has not run.
pub(crate) fn unconstructed(load: &mut Load<'_>) -> Result<Hooks> {
    fn inspect(vm: &Live, object: &Object<'_>) -> Result {
        if object.read_string().is_ok() {
            note("string")?;
        }
        if let Ok(class) = object.clone().cast::<Class>() {
            let _ = (class.name(), class.status(), class.methods(), class.fields(), class.loader());
            let _ = (class.superclass(), class.module(), object.is_instance_of(&class));
            let _ = (class.new_object("()V", &[]), vm.new_object_array(&class, 1));
        }
        if let Ok(thread) = object.clone().cast::<Thread>() {
            let _ = (thread.info(), thread.id(), thread.state(), thread.stack(4), thread.suspend());
            let _ = (thread.cpu_time(), thread.frame_count(), thread.storage::<u8>());
            note("thread")?;
        }
        if let Ok(group) = object.clone().cast::<ThreadGroup>() {
            let _ = (group.info(), group.children());
            note("group")?;
        }
        if let Ok(module) = object.clone().cast::<Module>() {
            let _ = (module.name(), module.is_modifiable(), module.add_reads(&module));
            let _ = module.add_opens("java.lang", &module);
            note("module")?;
        }
        if let Ok(loader) = object.clone().cast::<ClassLoader>() {
            let _ = (loader.classes(), vm.module_of_package(Some(&loader), "java.lang"));
            let _ = (loader.find_class("java.lang.Long"), loader.define_class(&[]));
        }
        if object.class()?.name()? == "java.lang.VirtualThread" {
            note(format!("virtual: {}", outcome(&object.clone().cast::<Thread>())))?;
        }
        if object.class()?.name()? == "Hazards$Loader" {
            note(format!("loader: {}", outcome(&object.clone().cast::<ClassLoader>())))?;
        }
        Ok(())
    }

    load.add_capabilities(Capabilities::GET_THREAD_CPU_TIME)?.keep();
    load.set_sampling_interval(0)?;
    Ok(Hooks { sampled: Some(inspect), vm_death: Some(print_notes), ..Hooks::default() })
}

pub(crate) fn cpu_time(load: &mut Load<'_>) -> Result<Hooks> {
    let clocks = Capabilities::GET_CURRENT_THREAD_CPU_TIME | Capabilities::GET_THREAD_CPU_TIME;
    load.add_capabilities(clocks)?.keep();
    Ok(Hooks::of_call(|vm, _, _| {
        for time in [vm.current_thread_cpu_time(), vm.current_thread()?.cpu_time()] {
            let named = time.as_ref().is_err_and(|error| error.to_string().contains("virtual"));
            println!("{} {named}", outcome(&time));
        }
        Ok(())
    }))
}
