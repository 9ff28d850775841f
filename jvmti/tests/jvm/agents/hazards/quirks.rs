//! What an everyday agent does, and a fault of the JVM's would punish.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use jvmti::heap::{TagSpace, Visit};
use jvmti::java::{Array, ClassLoader};
use jvmti::prelude::*;

use crate::{Hooks, collect_until, forever, outcome, run_java, until};

/// A pause comes while the locks that its handlers take are held across a call into the JVM.
pub(crate) fn sharing_locks(_: &mut Load<'_>) -> Result<Hooks> {
    static HEARD: Mutex<[u64; 2]> = Mutex::new([0; 2]);

    fn count(which: usize) -> Result {
        HEARD.lock()?[which] += 1;
        Ok(std::io::stdout().flush()?)
    }

    Ok(Hooks {
        collection: Some(|_| count(0)),
        object_free: Some(|_| count(1)),
        ..Hooks::of_call(|vm, _, _| {
            vm.heap().set_tag(&vm.new_string("garbage")?, 1)?;
            let held = (HEARD.lock()?, std::io::stdout().lock());
            vm.find_class("java.lang.System")?.call_static::<()>("gc", "()V", &[])?;
            drop(held);
            until(|| Ok(HEARD.lock()?[0] > 0))?;
            collect_until(vm, || Ok(HEARD.lock()?[1] > 0))?;
            println!("freed: {}", HEARD.lock()?[1]);
            Ok(())
        })
    })
}

/// A handler that is held up still learns when its pause was.
pub(crate) fn timing_pauses(_: &mut Load<'_>) -> Result<Hooks> {
    static TIMES: Mutex<Vec<Duration>> = Mutex::new(Vec::new());

    Ok(Hooks {
        collection: Some(|pause| {
            TIMES.lock()?.push(pause.time()?);
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let (system, mut held) = (vm.find_class("java.lang.System")?, TIMES.lock()?);
            held.clear();
            let mut marks = vec![vm.time()?];
            for _ in 0..3 {
                system.call_static::<()>("gc", "()V", &[])?;
                marks.push(vm.time()?);
            }
            drop(held);
            // This waits for the handlers.
            vm.collect_garbage()?;
            let times = TIMES.lock()?.clone();
            let within = |span: &[Duration]| {
                times.iter().filter(|&time| (span[0]..span[1]).contains(time)).count()
            };
            println!("{:?} of {}", Vec::from_iter(marks.windows(2).map(within)), times.len());
            Ok(())
        })
    })
}

/// Tags garbage, and switches `object_free` all the time or leaves it on for the exit.
pub(crate) fn switching_frees(load: &mut Load<'_>) -> Result<Hooks> {
    static FREED: AtomicU64 = AtomicU64::new(0);

    let switch: fn(&Live) -> Result = |vm| {
        forever(vm, |vm| {
            let _on = (vm.subscribe(Event::ObjectFree)?, TagSpace::new(vm)?);
            std::thread::sleep(Duration::from_millis(3));
            Ok(())
        })
    };
    let is_switched = crate::word(load) == "switched";
    if is_switched {
        load.set_delivery(Event::ObjectFree, Delivery::Deferred);
    }
    load.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
    Ok(Hooks {
        start: is_switched.then_some(switch),
        object_free: Some(|_| {
            // A freeze needs a pause that begins in the middle of a report.
            if FREED.fetch_add(1, SeqCst) & 511 == 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, garbage| match garbage {
            // The threads go on while the JVM dies.
            Some(garbage) => vm.heap().set_tag(&garbage, 1).or(Ok(())),
            None => until(|| Ok(FREED.load(SeqCst) > 0)),
        })
    })
}

/// Attaches a thread until that works, with the heap full at first, and then switches an event.
pub(crate) fn failing_attach(load: &mut Load<'_>) -> Result<Hooks> {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);

    load.set_delivery(Event::MethodEntry, Delivery::Deferred);
    load.set_sampling_interval(0)?;
    Ok(Hooks {
        sampled: Some(|_, _| Ok(())),
        method_entry: Some(|_, _| Ok(())),
        delicate: (crate::word(load) == "all").then_some(|_, _| Ok(())),
        start: (crate::word(load) == "probed").then_some(|vm| {
            let probe = vm.probe("java.lang.Thread::*".parse()?);
            let subscribe =
                |vm: &Live| vm.current_thread()?.subscribe(Event::MethodEntry).map(drop);
            probe.on_enter(move |vm, _| Ok(u64::from(subscribe(vm).is_ok()))).install()?.keep();
            Ok(())
        }),
        ..Hooks::of_call(|vm, step, is_attached| {
            if step == 1 {
                println!("an attach failed: {}", HAS_FAILED.load(SeqCst));
                show!("subscribe", vm.subscribe(Event::MethodEntry));
                return Ok(());
            }
            let handle = vm.vm_handle();
            let attached = std::thread::spawn(move || handle.attach(|_| Ok(()))).join().unwrap();
            HAS_FAILED.fetch_or(attached.is_err(), SeqCst);
            is_attached.unwrap().cast::<Array>()?.write(0, &[i32::from(attached.is_ok())])
        })
    })
}

/// Handlers are calling the JVM, amid pauses, as it exits.
pub(crate) fn busy_at_exit(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_sampling_interval(8 << 10)?;
    Ok(Hooks {
        sampled: Some(|_, object| {
            let _ = (0..20).try_for_each(|_| object.class()?.name().map(drop));
            Ok(())
        }),
        ..Hooks::default()
    })
}

pub(crate) fn surrogates(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, _, pair| {
        let pair: Array = pair.unwrap().cast()?;
        show!("store", pair.get::<Object>(0)?.set_field("next", &pair.get::<Object>(1)?));
        Ok(())
    }))
}

pub(crate) fn unverified(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::REDEFINE_CLASSES)?.keep();
    Ok(Hooks::of_call(|vm, _, bytes| {
        let bytes: Vec<u8> = bytes.unwrap().cast::<Array>()?.to_vec()?;
        let loader: ClassLoader =
            vm.find_class("Hazards$Loader")?.new_object("()V", &[])?.cast()?;
        show!("define", loader.define_class(&bytes));
        show!("redefine", vm.redefine_classes(&[(&vm.find_class("Victim")?, &bytes)]));
        Ok(())
    }))
}

pub(crate) fn java_in_frame_pop(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        frame_pop: Some(|vm, method| {
            println!("{method}: {}", outcome(&run_java(vm)));
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| vm.frame(1)?.notify_pop())
    })
}

pub(crate) fn compiled_code(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_delivery(Event::CompiledMethodLoad, Delivery::Omitted);
    Ok(Hooks {
        compiled: Some(|_, _| Ok(())),
        ..Hooks::of_call(|vm, _, _| {
            show!("subscribe", vm.subscribe(Event::CompiledMethodLoad));
            Ok(())
        })
    })
}

/// Each handler has garbage collected before it looks at its method.
pub(crate) fn replaying(load: &mut Load<'_>) -> Result<Hooks> {
    load.set_delivery(Event::CompiledMethodLoad, Delivery::Omitted);
    Ok(Hooks {
        compiled: Some(|env, method| {
            if !method.is_native()? {
                let handle = env.vm_handle();
                std::thread::spawn(move || handle.attach(Live::collect_garbage)).join().unwrap()?;
                println!("{}", method.class()?.name()?);
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let _listening = vm.subscribe(Event::CompiledMethodLoad)?;
            vm.replay(Event::CompiledMethodLoad)
        })
    })
}

/// The hook of one retransformation needs a lock whose holder asks for a second, of the same class.
pub(crate) fn redefining_twice(load: &mut Load<'_>) -> Result<Hooks> {
    static LOCK: Mutex<()> = Mutex::new(());
    static IS_IN_HOOK: AtomicBool = AtomicBool::new(false);

    fn retransform(vm: &Live) -> Result {
        vm.retransform_classes(&[vm.find_class("Victim")?])
    }

    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        class_file: Some(|_, file| {
            if file.redefined().is_some() {
                IS_IN_HOOK.store(true, SeqCst);
                drop(LOCK.lock()?);
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let held = LOCK.lock()?;
            vm.spawn("first", retransform)?;
            until(|| Ok(IS_IN_HOOK.load(SeqCst)))?;
            show!("behind the first", retransform(vm));
            drop(held);
            show!("after it", retransform(vm));
            Ok(())
        })
    })
}

pub(crate) fn exiting_in_start(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks { start: Some(|vm| vm.exit(5)), ..Hooks::default() })
}

pub(crate) fn walking_roots(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, _| {
        let (space, class) = (TagSpace::new(vm)?, vm.find_class("Quirks$Inherited")?);
        let mut found = false;
        let walk = space.heap(vm).walk().of_class(&class);
        show!("walk", walk.references(None, |_| (found = true, Visit::Continue).1));
        println!("found: {found}");
        Ok(())
    }))
}

pub(crate) fn keeping_unfinished(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, _| {
        let (space, class) = (TagSpace::new(vm)?, vm.find_class("java.lang.VirtualThread")?);
        let heap = space.heap(vm);
        heap.walk().of_class(&class).objects(|it| (it.set_tag(1), Visit::Continue).1)?;
        let kept = heap.tagged(vm, &[1])?;
        let count = kept.len();
        show!("with {count}", heap.walk().references(None, |_| Visit::Continue));
        drop(kept);
        show!("without", heap.walk().references(None, |_| Visit::Continue));
        Ok(())
    }))
}

pub(crate) fn walking_objects(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
    Ok(Hooks::of_call(|vm, _, _| vm.heap().walk().objects(|_| Visit::Continue)))
}

pub(crate) fn java_in_hook(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        class_file: Some(|env, file| {
            let (Some(vm), Some(name)) = (env.live(), file.name()) else { return Ok(()) };
            let ran = run_java(vm);
            if name == "Victim" || name.ends_with("Adler32") {
                show!("{name}", ran);
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}

/// The first agent's hook throws in a retransformation, and the `next` answers with one of its own.
pub(crate) fn redefining_beside(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    if crate::word(load) == "next" {
        let exception: fn(&Live) -> Result = |vm| {
            if vm.frame(0)?.location().method().name()? == "parseInt" {
                show!("next", vm.retransform_classes(&[vm.find_class("Victim")?]));
            }
            Ok(())
        };
        return Ok(Hooks { exception: Some(exception), ..Hooks::default() });
    }
    Ok(Hooks {
        class_file: Some(|env, file| {
            if let (Some(vm), Some(_)) = (env.live(), file.redefined()) {
                let integer = vm.find_class("java.lang.Integer")?;
                integer
                    .call_static::<i32>("parseInt", "(Ljava/lang/String;)I", &[&""])
                    .unwrap_err();
            }
            Ok(())
        }),
        call: Some(|vm, _, _| {
            show!("first", vm.retransform_classes(&[vm.find_class("Victim")?]));
            Ok(())
        }),
        ..Hooks::default()
    })
}

pub(crate) fn exiting_in_jdk(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        exception: Some(|vm| {
            if vm.frame(0)?.location().method().name()? != "elementAt" {
                return Ok(());
            }
            let system = vm.find_class("java.lang.System")?;
            show!("System.exit", system.call_static::<()>("exit", "(I)V", &[&1]));
            vm.exit(5)?;
            // The exit waits for this thread's lock, so the collection must not wait for the exit.
            vm.collect_garbage()
        }),
        ..Hooks::default()
    })
}

/// Retransforms a class while it holds a reference to every class.
pub(crate) fn holding_many(load: &mut Load<'_>) -> Result<Hooks> {
    let naming = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES | naming)?.keep();
    Ok(Hooks {
        class_file: Some(|_, file| {
            let Some(class) = file.redefined() else { return Ok(()) };
            show!("hook", class.class());
            Ok(())
        }),
        call: Some(|vm, _, _| {
            // A cache of names has a hook of its own.
            jvmti::profile::Names::new().location(vm.frame(1)?.location())?;
            drop(vm.classes()?);
            // A second context in this callback announces fewer.
            let few = |vm: &Live| Vec::from_iter((0..40).map(|_| vm.find_class("Victim"))).len();
            vm.vm_handle().attach(|vm| Ok(few(vm)))?;
            let (victim, _all) = (vm.find_class("Victim")?, vm.classes()?);
            vm.retransform_classes(&[victim])
        }),
        ..Hooks::default()
    })
}

/// The first agent is slow to retransform a class, and the next changes it meanwhile.
pub(crate) fn breaking_beside(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    if !crate::word(load).is_empty() {
        let class_file: fn(&Env, &mut ClassFile<'_>) -> Result = |env, file| {
            let Some(class) = file.redefined() else { return Ok(()) };
            let (method, jvm) = (Global::new(&class.methods()?[0])?, env.vm_handle());
            let change = move |vm: &Live| match &*crate::word_of(vm)? {
                "breakpoint" => method.get(vm)?.location(0).set_breakpoint().map(drop),
                _ => vm.retransform_classes(&[method.get(vm)?.class()?]),
            };
            show!("change", std::thread::spawn(move || jvm.attach(change)).join().unwrap());
            Ok(())
        };
        load.add_capabilities(Capabilities::GENERATE_BREAKPOINT_EVENTS)?.keep();
        return Ok(Hooks { class_file: Some(class_file), ..Hooks::default() });
    }
    Ok(Hooks::of_call(|vm, _, _| vm.retransform_classes(&[vm.find_class("Victim")?])))
}

/// One agent's handler keeps a thread inside its attach until the other has switched an event.
pub(crate) fn switching_beside(load: &mut Load<'_>) -> Result<Hooks> {
    fn has_thread(vm: &Live, name: &str) -> Result<bool> {
        Ok(vm.threads()?.iter().any(|it| it.name().is_ok_and(|it| it == name)))
    }
    fn rename(thread: &Thread<'_>, name: &str) -> Result {
        thread.call("setName", "(Ljava/lang/String;)V", &[&name])
    }

    if crate::word(load) == "slow" {
        let thread_start: fn(&Live, &Thread<'_>) -> Result = |vm, thread| {
            if has_thread(vm, "waiting")? {
                rename(thread, "attaching")?;
                until(|| has_thread(vm, "switched"))?;
            }
            Ok(())
        };
        return Ok(Hooks { thread_start: Some(thread_start), ..Hooks::default() });
    }
    load.set_delivery(Event::ClassPrepare, Delivery::Deferred);
    let call: crate::Call = |vm, _, _| {
        let (main, jvm) = (vm.current_thread()?, vm.vm_handle());
        rename(&main, "waiting")?;
        let other = std::thread::spawn(move || jvm.attach(|_| Ok(())));
        until(|| has_thread(vm, "attaching"))?;
        show!("subscribe", vm.subscribe(Event::ClassPrepare).map(Guard::keep));
        rename(&main, "switched").and(other.join().unwrap())
    };
    Ok(Hooks { class_prepare: Some(|_, _| Ok(())), ..Hooks::of_call(call) })
}

/// A worker attaches while allocations are sampled, and subscribes in the middle of a retransformation.
pub(crate) fn subscribing_on_worker(load: &mut Load<'_>) -> Result<Hooks> {
    static HOOKED: AtomicU64 = AtomicU64::new(0);

    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    load.set_delivery(Event::MethodEntry, Delivery::Deferred);
    Ok(Hooks {
        sampled: Some(|_, _| Ok(())),
        method_entry: Some(|_, _| Ok(())),
        class_file: Some(|env, file| {
            if let (Some(vm), Some(_)) = (env.live(), file.redefined()) {
                drop(vm.current_thread()?.subscribe(Event::MethodEntry)?);
                HOOKED.fetch_add(1, SeqCst);
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let probe = vm.probe("Hazards::once".parse()?).counted().install()?;
            std::thread::spawn(|| drop(probe)).join().unwrap();
            until(|| Ok(HOOKED.load(SeqCst) == 2))?;
            vm.retransform_classes(&[vm.find_class("Hazards")?])
        })
    })
}

pub(crate) fn reading_huge(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, step, object| {
        let object = object.unwrap();
        match step {
            0 => {
                let expected =
                    ["\0".repeat(65_535), "\0".repeat(200_000 - 65_537)].join("\u{1f600}");
                println!("{}", object.read_string()? == expected);
            }
            1 => {
                println!(
                    "{} of {}",
                    object.read_string_start(65_536)?.len(),
                    object.string_length()?
                );
                show!("string", object.read_string());
            }
            _ => show!("array", object.cast::<jvmti::java::Array<'_>>()?.to_vec::<u16>()),
        }
        Ok(())
    }))
}
