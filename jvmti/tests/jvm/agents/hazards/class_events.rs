//! The events of classes that the agent itself loads or changes.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use jvmti::java::{Array, ClassLoader};
use jvmti::prelude::*;

use crate::{Hooks, until};

/// Each call into Java is made under the lock that the handlers take.
pub(crate) fn held_back(_: &mut Load<'_>) -> Result<Hooks> {
    static PREPARED: Mutex<u64> = Mutex::new(0);

    fn find(vm: &Live, name: &str) -> Result {
        let _lock = PREPARED.lock()?;
        vm.find_class(&format!("Loading${name}")).map(|_| println!("found {name}"))
    }

    fn hear(event: &str, class: &Class<'_>) -> Result {
        if let Some(name) = class.name()?.strip_prefix("Loading$").filter(|it| !it.contains('$')) {
            let mut prepared = PREPARED.lock()?;
            println!("{event} {name}");
            *prepared += u64::from(event == "prepare");
        }
        Ok(())
    }

    Ok(Hooks {
        start: Some(|vm| find(vm, "InStart")),
        class_load: Some(|_, class| hear("load", class)),
        class_prepare: Some(|_, class| {
            if class.name()? == "Loading$InStart" {
                class.bind_native("answer", |_: &Hooks, _: &Live| Ok(42_i32))?;
            }
            hear("prepare", class)
        }),
        ..Hooks::of_call(|vm, step, _| {
            match step {
                0 => return find(vm, "InHandler"),
                1 => drop(vm.spawn("finder", |vm| find(vm, "OnOwnThread"))?),
                _ => {
                    let _lock = PREPARED.lock()?;
                    vm.vm_handle().attach(|vm| vm.find_class("Loading$Attached").map(drop))?;
                }
            }
            until(|| Ok(*PREPARED.lock()? == step as u64 + 2))
        })
    })
}

/// The hook changes a class that `start` loads.
pub(crate) fn nested_hook(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        start: Some(|vm| {
            vm.find_class("Loading$Secret").and(vm.find_class("Loading$AlsoSecret")).map(drop)
        }),
        class_file: Some(|_, file| {
            if file.name().as_deref() != Some("Loading$Secret") {
                return Ok(());
            }
            let mut bytes = file.bytes().to_vec();
            let at = bytes.windows(6).position(|text| text == b"sealed").unwrap();
            bytes[at..at + 6].copy_from_slice(b"opened");
            file.replace(&bytes)
        }),
        ..Hooks::default()
    })
}

/// A handler answers each class with a new one.
pub(crate) fn breeding(_: &mut Load<'_>) -> Result<Hooks> {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    static COUNT: AtomicU64 = AtomicU64::new(0);

    fn breed(vm: &Live) -> Result {
        let loader: ClassLoader =
            vm.find_class("Hazards$Loader")?.new_object("()V", &[])?.cast()?;
        loader.define_class(BYTES.get().unwrap()).map(drop)
    }

    Ok(Hooks {
        class_load: Some(|env, class| match (env.live(), &*class.name()?) {
            (Some(vm), "Victim") => breed(vm).map(|()| _ = COUNT.fetch_add(1, SeqCst)),
            _ => Ok(()),
        }),
        vm_death: Some(|_| {
            println!("rounds: {}", COUNT.load(SeqCst));
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, bytes| {
            let bytes = bytes.unwrap().cast::<Array>()?.to_vec()?;
            BYTES.get_or_init(|| bytes);
            breed(vm)
        })
    })
}

/// The hook asks for retransformations: of the class that it is shown, and of another.
pub(crate) fn retransforming(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES | Capabilities::REDEFINE_CLASSES)?
        .keep();
    Ok(Hooks {
        class_file: Some(|env, file| {
            match (env.live(), file.name().as_deref(), file.redefined()) {
                (Some(vm), Some("Loading$Secret"), None) => {
                    show!("in a first load", vm.retransform_classes(&[vm.find_class("Hazards")?]));
                }
                (Some(vm), _, Some(class)) => {
                    show!("redefine", vm.redefine_classes(&[(&class, file.bytes())]));
                    show!("retransform", vm.retransform_classes(&[class]));
                }
                _ => {}
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}

/// A transformer changed a class as it loaded, and is asked to again, once with the heap full.
pub(crate) fn misfiring(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        class_file: Some(|_, file| {
            if file.name().as_deref() != Some("Victim") {
                return Ok(());
            }
            assert!(
                file.bytes().starts_with(&[0xca, 0xfe, 0xba, 0xbe]),
                "the JVM has freed the class file"
            );
            file.replace(file.bytes())
        }),
        ..Hooks::of_call(|vm, _, class| {
            println!("{}", vm.retransform_classes(&[class.unwrap().cast()?]).is_ok());
            Ok(())
        })
    })
}

/// Retransforms a class while one of its native methods is being registered.
pub(crate) fn binding(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
    Ok(Hooks {
        native_bind: Some(|env, method| match env.live() {
            Some(vm) if method.name()? == "answer" => {
                show!("retransform", vm.retransform_classes(&[method.class()?]));
                Ok(())
            }
            _ => Ok(()),
        }),
        ..Hooks::of_call(|vm, _, _| {
            let class = vm.find_class("Loading$InStart")?;
            vm.with_events(|| class.bind_native("answer", |_: &Hooks, _: &Live| Ok(42_i32)))
        })
    })
}
