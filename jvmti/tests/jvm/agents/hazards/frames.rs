//! Frames that are not what they seem.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use jvmti::prelude::*;
use jvmti::sync::RawMonitor;

use crate::{Hooks, run_java, until, word, word_of};

/// A thread that waits in a handler looks, from outside, as if it stood in its Java frame.
pub(crate) fn unwinding(load: &mut Load<'_>) -> Result<Hooks> {
    static WAITING: OnceLock<RawMonitor<bool>> = OnceLock::new();

    fn meddle(vm: &Live, thread: &Thread<'_>) -> Result {
        let waiting = WAITING.get().unwrap();
        until(|| Ok(*waiting.lock(vm)?))?;
        let suspension = thread.suspend()?;
        show!("return", suspension.frame(thread, 0)?.force_return(&8i64));
        show!("pop", suspension.frame(thread, 0)?.pop());
        drop(suspension);
        let mut waiting = waiting.lock(vm)?;
        *waiting = false;
        waiting.notify_all()
    }

    load.add_capabilities(Capabilities::FORCE_EARLY_RETURN | Capabilities::POP_FRAME)?.keep();
    WAITING.set(RawMonitor::new(load, "waiting", false)?).unwrap();
    Ok(Hooks {
        breakpoint: Some(|vm, _| {
            let thread = Global::new(&vm.current_thread()?)?;
            vm.spawn("meddler", move |vm| meddle(vm, &thread.get(vm)?))?;
            let mut waiting = WAITING.get().unwrap().lock(vm)?;
            *waiting = true;
            waiting.wait_while(None, |waiting| *waiting)?;
            println!("the handler's own call: {}", run_java(vm)?);
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let number = vm.find_class("Hazards")?.method("number", "()J")?;
            number.location(0).set_breakpoint().map(Guard::keep)
        })
    })
}

/// Stops once near the end of each method of `Frames.Tight`, and changes what it can.
pub(crate) fn optimised(load: &mut Load<'_>) -> Result<Hooks> {
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

    // An agent that only pops has no need to ask for variables.
    let needs = if word(load) == "pop" {
        Capabilities::POP_FRAME
    } else {
        Capabilities::ACCESS_LOCAL_VARIABLES
    };
    load.add_capabilities(needs | Capabilities::GET_LINE_NUMBERS)?.keep();
    Ok(Hooks {
        class_prepare: Some(|_, class| {
            for method in
                class.methods()?.iter().filter(|it| it.to_string().starts_with("Frames$Tight."))
            {
                let lines = method.line_numbers()?;
                let back = if method.name()? == "indirect" { 2 } else { 1 };
                method.location(lines[lines.len() - back].start).set_breakpoint()?.keep();
            }
            Ok(())
        }),
        breakpoint: Some(|vm, _| {
            let (frame, mut seen) = (vm.frame(0)?, SEEN.lock()?);
            let name = frame.location().method().name()?;
            if seen.contains(&name) {
                return Ok(());
            }
            seen.push(name.clone());
            match (&*word_of(vm)?, &*name) {
                ("pop", "reuse" | "swap" | "trim") => show!("{name}", frame.pop()),
                ("arguments", "reuse" | "swap" | "trim") => show!("{name}", frame.arguments()),
                ("set", "narrow") => {
                    show!("bytes", frame.set_local("value", &vec![7_u8; 100_000]));
                    show!("string", frame.set_local("value", &"longer"));
                }
                ("set", "indirect") => {
                    let array = |of| vm.new_object_array(&vm.find_class(of)?, 1);
                    let (objects, strings) =
                        (array("java.lang.Object")?, array("java.lang.String")?);
                    strings.set(0, &"ab")?;
                    show!("objects", frame.set_local("value", &objects));
                    show!("strings", frame.set_local("value", &strings));
                }
                _ => {}
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}

/// At each line of javac's code, gives each variable the value that it has.
pub(crate) fn rewriting(load: &mut Load<'_>) -> Result<Hooks> {
    static WRITTEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

    load.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES | Capabilities::GET_LINE_NUMBERS)?
        .keep();
    Ok(Hooks {
        breakpoint: Some(|vm, _| {
            let frame = vm.frame(0)?;
            for (name, value) in frame.locals()? {
                frame.set_local(&name, &value)?;
                WRITTEN.lock()?.push(name);
            }
            Ok(())
        }),
        vm_death: Some(|_| {
            let names = std::collections::BTreeSet::from_iter(WRITTEN.lock()?.clone());
            println!("{}", Vec::from_iter(names).join(" "));
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let methods = vm.find_class("Frames")?.methods()?;
            let uses =
                methods.iter().find(|it| it.name().is_ok_and(|name| name == "uses")).unwrap();
            for line in uses.line_numbers()? {
                uses.location(line.start).set_breakpoint()?.keep();
            }
            Ok(())
        })
    })
}

/// Marks the caller's frame, drops the subscription, and subscribes again. With step 1 another
/// thread drops it.
pub(crate) fn marking(load: &mut Load<'_>) -> Result<Hooks> {
    static SUBSCRIPTION: Mutex<Option<Guard>> = Mutex::new(None);

    load.set_delivery(Event::FramePop, Delivery::Deferred);
    Ok(Hooks {
        frame_pop: Some(|_, method| {
            println!("popped {method}");
            Ok(())
        }),
        ..Hooks::of_call(|vm, step, _| {
            let subscription =
                SUBSCRIPTION.lock()?.take().map_or_else(|| vm.subscribe(Event::FramePop), Ok)?;
            vm.frame(1)?.notify_pop()?;
            if step == 0 {
                drop(subscription);
            } else {
                let dropper = vm.spawn("dropper", |_| {
                    drop(subscription);
                    Ok(())
                })?;
                until(|| Ok(dropper.state()?.contains(jvmti::thread::ThreadState::TERMINATED)))?;
            }
            *SUBSCRIPTION.lock()? = Some(vm.subscribe(Event::FramePop)?);
            Ok(())
        })
    })
}

/// Asks about threads that are ending.
pub(crate) fn counting_frames(_: &mut Load<'_>) -> Result<Hooks> {
    static ENDED: AtomicU64 = AtomicU64::new(0);

    Ok(Hooks::of_call(|vm, _, child| {
        let Some(child) = child else {
            let current = vm.current_thread()?;
            let main = Global::new(&current)?;
            let (sent, counted) = std::sync::mpsc::channel();
            let (go, waiting) = std::sync::mpsc::channel();
            vm.spawn("counter", move |vm| {
                waiting.recv().map_err(Error::other)?;
                sent.send(main.get(vm)?.frame_count()?).map_err(Error::other)
            })?;
            go.send(()).map_err(Error::other)?;
            println!(
                "from outside as from inside: {}",
                counted.recv() == Ok(current.frame_count()?)
            );
            return until(|| Ok(ENDED.load(Relaxed) > 1200));
        };
        let child: Thread = child.cast()?;
        let ask = || match ENDED.load(Relaxed) % 4 {
            0 => child.stack(4).map(drop),
            1 => child.storage::<u8>().and(child.state()).map(drop),
            _ => child.frame_count().map(drop),
        };
        while ask().is_ok() {}
        ENDED.fetch_add(1, Relaxed);
        Ok(())
    }))
}

/// Sets and clears breakpoints in a class that other threads keep retransforming.
pub(crate) fn breaking(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        breakpoint: Some(|_, _| Ok(())),
        ..Hooks::of_call(|vm, step, _| {
            let class = vm.find_class("Victim")?;
            if step == 1 {
                return vm.retransform_classes(&[class]).and(vm.collect_garbage());
            }
            let entry = class.method("answer", "()I")?.location(0);
            (0..40).try_for_each(|_| entry.set_breakpoint().map(drop))
        })
    })
}

/// Sets breakpoints from inside one retransformation, in a method whose instructions another moves.
pub(crate) fn breaking_in_hook(load: &mut Load<'_>) -> Result<Hooks> {
    static VICTIM: OnceLock<Global<Class<'static>>> = OnceLock::new();

    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        breakpoint: Some(|_, _| Ok(())),
        class_file: Some(|env, file| {
            let Some(victim) = VICTIM.get().filter(|_| file.name().as_deref() == Some("Blocker"))
            else {
                return Ok(());
            };
            let answer = victim.get(env)?.method("answer", "()I")?;
            let set = (0..200).filter_map(|index| answer.location(index % 4).set_breakpoint().ok());
            set.for_each(|_held| std::thread::yield_now());
            Ok(())
        }),
        ..Hooks::of_call(|vm, step, class| {
            let class: Class<'_> = class.unwrap().cast()?;
            if step == 1 {
                return vm.retransform_classes(&[class]);
            }
            VICTIM.get_or_init(|| Global::new(&class).unwrap());
            let probe = || vm.probe("Victim::answer".parse()?).counted().install();
            (0..100).try_for_each(|_| probe().map(drop))
        })
    })
}

/// Each step replaces the breakpoints with those of some lines. In step 4 the handler sets the next, and in
/// step 5 they are dropped as the `catch` is entered.
pub(crate) fn breaking_in_catch(load: &mut Load<'_>) -> Result<Hooks> {
    const SOURCE: &str = include_str!("../../java/hazards/Frames.java");
    const STEPS: [&[&str]; 6] =
        [&["catch"], &["body", "catch"], &["body"], &["empty"], &["catch"], &["catch"]];
    static GUARDS: Mutex<Vec<Guard>> = Mutex::new(Vec::new());
    static STEP: AtomicU64 = AtomicU64::new(0);

    load.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
    Ok(Hooks {
        breakpoint: Some(|_, location| {
            let line = SOURCE.lines().nth(location.line()?.unwrap() as usize - 1).unwrap();
            println!("at {}", line.rsplit("// ").next().unwrap());
            if line.ends_with("// catch") && STEP.load(Relaxed) == 4 {
                let next =
                    location.method().class()?.locations_of_line(location.line()?.unwrap() + 1)?;
                GUARDS.lock()?.push(next[0].set_breakpoint()?);
            }
            Ok(())
        }),
        delicate: Some(|_, event| {
            if event == Event::ExceptionCatch && STEP.load(Relaxed) == 5 {
                GUARDS.lock()?.clear();
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, step, _| {
            let (class, mut guards) = (vm.find_class("Frames")?, Vec::new());
            for mark in STEPS[step as usize] {
                let line = SOURCE.lines().position(|it| it.ends_with(&format!("// {mark}")));
                let set = class
                    .locations_of_line(line.unwrap() as u32 + 1)?
                    .pop()
                    .unwrap()
                    .set_breakpoint();
                show!("{mark}", set);
                guards.extend(set);
            }
            *GUARDS.lock()? = guards;
            STEP.store(step as u64, Relaxed);
            Ok(())
        })
    })
}
