//! Stale IDs and wrong types.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, mpsc};

use jvmti::java::Weak;
use jvmti::prelude::*;

use crate::{Hooks, collect_until, outcome};

static PINNED: Mutex<Option<Global<Method<'static>>>> = Mutex::new(None);

fn unpin(vm: &Live) -> Result<Method<'_>> {
    PINNED.lock()?.take().unwrap().get(vm)
}

pub(crate) fn unloading(_: &mut Load<'_>) -> Result<Hooks> {
    static WATCHED: OnceLock<Weak<Method<'static>>> = OnceLock::new();

    Ok(Hooks::of_call(|vm, step, class| {
        let answer = class.map(|class| class.cast::<Class>()?.method("answer", "()I"));
        match (step, answer.transpose()?) {
            (0, Some(method)) => WATCHED.set(Weak::new(&method)?).unwrap(),
            (_, Some(method)) => *PINNED.lock()? = Some(Global::new(&method)?),
            (_, None) => {
                println!("weak: {:?}", WATCHED.get().unwrap().get(vm)?);
                let method = unpin(vm)?;
                vm.collect_garbage()?;
                println!("pinned: {} gives {}", method.name()?, method.call::<i32>(None, &[])?);
            }
        }
        Ok(())
    }))
}

/// Redefines `Victim` so that its methods have `low` as the last byte of their constant.
fn redefine(vm: &Live, mut bytes: Vec<i8>, low: i8) -> Result {
    const SIPUSH_12345: [i8; 3] = [0x11, 0x30, 0x39];
    while let Some(at) = bytes.windows(3).position(|code| code == SIPUSH_12345) {
        bytes[at + 2] = low;
    }
    let bytes: Vec<u8> = bytes.into_iter().map(|byte| byte as u8).collect();
    vm.redefine_classes(&[(&vm.find_class("Victim")?, &bytes)])
}

pub(crate) fn redefining(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::REDEFINE_CLASSES | Capabilities::GET_BYTECODES)?.keep();
    load.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?.keep();
    Ok(Hooks::of_call(|vm, step, bytes| {
        let bytes = bytes.unwrap().cast::<jvmti::java::Array>()?.to_vec()?;
        if step == 0 {
            let earlier = vm.frame(1)?;
            redefine(vm, bytes, 0x3a)?;
            show!("a frame from before", earlier.set_local("bytes", &None::<Object>));
            let running = vm.frame(1)?.location().method().clone();
            println!("{} is obsolete: {}", running.name()?, running.is_obsolete()?);
            let stored = Global::new(&running);
            show!("store", stored);
            // The new version stands in where it was refused.
            let new = || Global::new(&running.class()?.method("whileRunning", "([B)I")?);
            *PINNED.lock()? = Some(stored.or_else(|_| new())?);
            return Ok(());
        }
        // The JVM frees an old version at a later redefinition or collection.
        for low in 0x3b..0x40 {
            redefine(vm, bytes.clone(), low)?;
            vm.collect_garbage()?;
        }
        let old = unpin(vm)?;
        let called = old.call::<i32>(None, &[&None::<Object>]);
        assert!(called.as_ref().map_or(true, |&answer| answer == 0x303f), "{called:?}");
        let answers = [outcome(&old.name()), outcome(&old.class()), outcome(&old.bytecode())];
        let mut answers = answers.into_iter().chain([outcome(&called)]);
        println!("answers or NotFound: {}", answers.all(|kind| kind == "ok" || kind == "NotFound"));
        Ok(())
    }))
}

pub(crate) fn fields(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, victim| {
        let victim = victim.unwrap();
        let (text, array) = (victim.class()?.field("text")?, vm.new_array(&[0i32])?);
        show!("array class", array.class()?.field("text"));
        show!("array", text.set(Some(&array), &"new"));
        show!("other object", text.set(Some(&vm.new_string("other")?), &"new"));
        show!("no object", text.set(None, &"new"));
        show!("other class of value", text.set(Some(&victim), &array));
        show!("primitive value", text.set(Some(&victim), &1i64));
        show!("read as primitive", text.get::<i64>(Some(&victim)));
        show!("right", text.set(Some(&victim), &"new"));
        Ok(())
    }))
}

pub(crate) fn calls(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, foreign| {
        let class = vm.find_class("Victim")?;
        let (own, array) = (class.new_object("()V", &[])?, vm.new_array(&[0i32])?);
        let length = class.method("length", "(LVictim;)I")?;
        show!("other class", length.call::<i32>(Some(&own), &[&array]));
        show!("other loader", length.call::<i32>(Some(&own), &[&foreign]));
        show!("primitive", length.call::<i32>(Some(&own), &[&8i64]));
        let deepest = vm.find_class(&format!("int{}", "[]".repeat(255)))?;
        show!("256 dimensions", vm.new_object_array(&deepest, 1));
        show!("too few", length.call::<i32>(Some(&own), &[]));
        show!("other receiver", length.call::<i32>(foreign.as_ref(), &[&own]));
        show!("other result", length.call::<Object>(Some(&own), &[&own]));
        println!("right: {}", length.call::<i32>(Some(&own), &[&own])?);
        Ok(())
    }))
}

pub(crate) fn frames(load: &mut Load<'_>) -> Result<Hooks> {
    static FOREIGN: OnceLock<Global> = OnceLock::new();

    let needed = Capabilities::ACCESS_LOCAL_VARIABLES | Capabilities::FORCE_EARLY_RETURN;
    load.add_capabilities(needed)?.keep();
    Ok(Hooks {
        breakpoint: Some(|vm, _| {
            let foreign = FOREIGN.get().unwrap().get(vm)?;
            show!("set another class", vm.frame(0)?.set_local_at(0, &"text"));
            show!("set another loader's", vm.frame(0)?.set_local_at(0, &foreign));
            show!("return another loader's", vm.frame(0)?.force_return(&foreign));
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, foreign| {
            FOREIGN.set(Global::new(&foreign.unwrap())?).unwrap();
            let same = vm.find_class("Hazards")?.method("same", "(LVictim;)LVictim;")?;
            same.location(0).set_breakpoint().map(Guard::keep)
        })
    })
}

pub(crate) fn boot_classes(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::REDEFINE_CLASSES)?.keep();
    Ok(Hooks {
        class_file: Some(|_, event| {
            if let Some(name @ ("java.util.zip.Adler32" | "Victim")) = event.name().as_deref() {
                // `sipush 12345; ireturn` becomes `sipush 12345; areturn`.
                let mut bytes = event.bytes().to_vec();
                if let Some(at) = bytes.windows(4).position(|code| code == b"\x11\x30\x39\xac") {
                    bytes[at + 3] = 0xb0;
                }
                show!("replace {name}", event.replace(&bytes));
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            show!("redefine", vm.redefine_classes(&[(&vm.find_class("java.lang.Long")?, &[])]));
            Ok(())
        })
    })
}

/// One leaked local reference would keep the thread's object alive for the length of the call.
pub(crate) fn locals(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, _| {
        static STARTED: AtomicBool = AtomicBool::new(false);
        let (release, released) = mpsc::channel::<()>();
        let witness = Weak::new(&vm.spawn("brief", move |_| {
            STARTED.store(true, SeqCst);
            released.recv().map_err(Error::other)
        })?)?;
        crate::until(|| Ok(STARTED.load(SeqCst)))?;
        let mut listed = 0;
        for _ in 0..1000 {
            listed += vm.threads()?.iter().filter(|thread| witness.refers_to(thread)).count();
        }
        release.send(()).map_err(Error::other)?;
        collect_until(vm, || Ok(witness.get(vm)?.is_none()))?;
        println!("listed {listed} times, and collected");
        Ok(())
    }))
}

pub(crate) fn names(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, _, thread| {
        let thread: Thread<'_> = thread.unwrap().cast()?;
        println!("{}", thread.name()?.escape_default());
        thread.call("setName", "(Ljava/lang/String;)V", &[&"\0\u{1f980}"])
    }))
}
