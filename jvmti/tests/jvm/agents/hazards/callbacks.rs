//! Handlers that throw, recurse, run out of room, and fail.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jvmti::heap::{TagSpace, Visit};
use jvmti::prelude::*;
use jvmti::sync::RawMonitor;

use crate::phases::{note, print_notes};
use crate::{Hooks, outcome, run_java, until, word};

pub(crate) fn throwing(_: &mut Load<'_>) -> Result<Hooks> {
    fn throw(vm: &Live, place: &str) -> Result {
        let integer = vm.find_class("java.lang.Integer")?;
        let parsed = integer.call_static::<i32>("parseInt", "(Ljava/lang/String;)I", &[&"x"]);
        note(format!("{place}: {}", outcome(&parsed)))
    }

    Ok(Hooks {
        start: Some(|vm| throw(vm, "start")),
        thread_start: Some(|vm, _| throw(vm, "thread_start")),
        class_prepare: Some(|env, class| match env.live() {
            Some(vm) if class.name()? == "Victim" => throw(vm, "class_prepare"),
            _ => Ok(()),
        }),
        exception: Some(|vm| throw(vm, "exception")),
        vm_death: Some(|vm| throw(vm, "vm_death").and_then(|()| print_notes(vm))),
        ..Hooks::default()
    })
}

pub(crate) fn muting(load: &mut Load<'_>) -> Result<Hooks> {
    static ENTRIES: AtomicU32 = AtomicU32::new(0);

    fn call_counted(vm: &Live, with: Option<Object<'_>>) -> Result {
        vm.find_class("Hazards")?.call_static("counted", "(Ljava/lang/Thread;)V", &[&with])
    }

    load.set_delivery(Event::MethodEntry, Delivery::Deferred);
    Ok(Hooks {
        method_entry: Some(|vm, method| {
            if method.name()? != "counted" {
                return Ok(());
            }
            ENTRIES.fetch_add(1, SeqCst);
            call_counted(vm, None)
        }),
        class_file: Some(|env, event| match (env.live(), event.name().as_deref()) {
            (Some(vm), Some("Victim")) => {
                println!("hook");
                vm.find_class("Blocker").map(drop)
            }
            (_, Some("Blocker")) => Err(Error::other("not muted")),
            _ => Ok(()),
        }),
        ..Hooks::of_call(|vm, step, thread| {
            match step {
                0 => vm.subscribe(Event::MethodEntry)?.keep(),
                1 => {}
                2 => call_counted(vm, thread)?,
                _ => vm.with_events(|| call_counted(vm, None))?,
            }
            println!("step {step}: {} entries", ENTRIES.swap(0, SeqCst));
            Ok(())
        })
    })
}

pub(crate) fn exhaustion(_: &mut Load<'_>) -> Result<Hooks> {
    static COMPILED: AtomicBool = AtomicBool::new(false);

    Ok(Hooks {
        exhausted: Some(|env| {
            // With the heap full this may fail, which raises the same event again.
            let _ = env.live().map(|vm| vm.new_array(&vec![0i64; 1 << 20]).map(drop));
            note(format!("exhausted: {:?}", env.live()))
        }),
        compiled: Some(|env, method| {
            if let Ok(class) = method.class() {
                let called = class.call::<i32>("hashCode", "()I", &[]);
                note(format!("hidden thread: {:?}, {}", env.live(), outcome(&called)))?;
                COMPILED.store(true, SeqCst);
            }
            Ok(())
        }),
        vm_death: Some(print_notes),
        ..Hooks::of_call(|_, _, _| until(|| Ok(COMPILED.load(SeqCst))))
    })
}

/// The application calls in with as little stack as the JVM allows.
pub(crate) fn stack_end(_: &mut Load<'_>) -> Result<Hooks> {
    fn work(vm: &Live) -> Result {
        static FIRST: AtomicBool = AtomicBool::new(true);
        let frames = vm.current_thread()?.stack(600)?;
        if frames.len() == 600 {
            note(format!("deep in {}", frames[599].method().name()?))?;
            let _ = run_java(vm);
            assert!(!FIRST.swap(false, SeqCst), "at the end of the stack");
        }
        Ok(())
    }

    Ok(Hooks {
        exception: Some(work),
        vm_death: Some(print_notes),
        ..Hooks::of_call(|vm, _, _| work(vm))
    })
}

/// Panics again when it is dropped, with another of its kind.
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        std::panic::panic_any(Bomb);
    }
}

pub(crate) fn failing(load: &mut Load<'_>) -> Result<Hooks> {
    static MANNER: OnceLock<String> = OnceLock::new();

    fn fail() -> Result {
        match MANNER.get().unwrap().as_str() {
            "error" => Err(Error::other("out of luck")),
            "panic" => panic!("out of luck"),
            _ => std::panic::panic_any(Bomb),
        }
    }

    MANNER.get_or_init(|| word(load).to_owned());
    Ok(Hooks {
        vm_start: Some(|_| fail()),
        thread_start: Some(|_, _| fail()),
        exception: Some(|_| fail()),
        collection: Some(|_| fail()),
        object_free: Some(|_| fail()),
        vm_death: Some(|_| fail()),
        unload: Some(fail),
        ..Hooks::of_call(|vm, _, object| {
            vm.heap().set_tag(&vm.new_string("garbage")?, 1)?;
            if object.is_none() {
                let walk = vm.heap().walk().objects(|_| fail().map(|()| unreachable!()).unwrap());
                show!("walk", walk);
            }
            Ok(())
        })
    })
}

/// Does the heaviest things that a `Live` allows, where the JVM least expects them.
pub(crate) fn meddling(load: &mut Load<'_>) -> Result<Hooks> {
    static MONITOR: OnceLock<RawMonitor<()>> = OnceLock::new();
    static TURNS: Mutex<Vec<(Event, bool)>> = Mutex::new(Vec::new());

    fn meddle(vm: &Live, event: Event) -> Result {
        let Ok(thread) = vm.current_thread() else { return Ok(()) };
        if thread.name()? != "subject" {
            return Ok(());
        }
        let (turn, mut turns) = ((event, thread.is_virtual()), TURNS.lock()?);
        if turns.iter().filter(|&&taken| taken == turn).count() >= 2 {
            return Ok(());
        }
        turns.push(turn);
        drop(turns);

        vm.find_class("Blocker")?.call_static::<()>("block", "()V", &[])?;
        MONITOR.get().unwrap().lock(vm)?.wait_while(Some(Duration::from_millis(1)), |_| true)?;
        drop((vm.all_stacks(8)?, thread.stack(8), thread.state()?, thread.owned_monitors()));
        drop(vm.subscribe(Event::GarbageCollectionFinish)?);
        TagSpace::new(vm)?.heap(vm).walk().objects(|_| Visit::Stop)?;
        vm.collect_garbage()?;
        note(format!("{event:?}"))
    }

    MONITOR.set(RawMonitor::new(load, "idle", ())?).map_err(|_| Error::other("made twice"))?;
    load.add_capabilities(Capabilities::GET_OWNED_MONITOR_INFO)?.keep();
    load.set_delivery(Event::GarbageCollectionFinish, Delivery::Omitted);
    Ok(Hooks {
        delicate: Some(meddle),
        thread_start: Some(|vm, _| meddle(vm, Event::ThreadStart)),
        exception: Some(|vm| meddle(vm, Event::Exception)),
        collection: Some(|_| Ok(())),
        vm_death: Some(print_notes),
        ..Hooks::default()
    })
}
