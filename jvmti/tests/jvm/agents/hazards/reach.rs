//! What agents need beyond JVMTI's plain calls.

use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use jvmti::java::Array;
use jvmti::prelude::*;
use jvmti::thread::{Suspension, ThreadState};

use crate::{Hooks, outcome, word};

pub(crate) fn message(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, _, thing| {
        show!("set", thing.unwrap().set_exception_message("new"));
        Ok(())
    }))
}

pub(crate) fn chosen_exceptions(_: &mut Load<'_>) -> Result<Hooks> {
    fn raise(_: &Hooks, vm: &Live, what: Object<'_>) -> Result {
        let exception = match what.read_string() {
            Ok(class) => vm.new_exception(&class, "no")?,
            Err(_) => what,
        };
        Err(Error::from_exception(&exception))
    }
    Ok(Hooks::of_call(|_, _, class| class.unwrap().cast::<Class>()?.bind_native("raise", raise)))
}

pub(crate) fn early_binding(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, _, bytes| {
        let mut bytes: Vec<u8> = bytes.unwrap().cast::<Array>()?.to_vec()?;
        while let Some(at) = bytes.windows(7).position(|name| name == b"$Absent") {
            bytes[at + 1] = b'X';
        }
        let class = vm.system_class_loader()?.define_class(&bytes)?;
        show!("bind", class.bind_native("answer", |_: &Hooks, _: &Live| Ok(42_i32)));
        vm.find_class("Reach$Early").map(drop)
    }))
}

pub(crate) fn reflected(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, step, object| {
        let object = object.unwrap();
        let text = match step {
            0 => Field::from_reflected(&object)
                .and_then(|it| Ok(format!("{it} {}", it.descriptor()?))),
            _ => Method::from_reflected(&object)
                .and_then(|it| Ok(format!("{it} {}", it.descriptor()?))),
        };
        println!("{}", text.as_ref().unwrap_or(&outcome(&text)));
        Ok(())
    }))
}

/// A thread attaches three times: without staying, after asking to, and asking the first time.
/// Another stays attached, and is still there at the exit.
pub(crate) fn staying(_: &mut Load<'_>) -> Result<Hooks> {
    let start = |vm: &Live| {
        let (jvm, (attached, has_attached)) = (vm.vm_handle(), mpsc::channel());
        std::thread::spawn(move || {
            attached.send(jvm.stay_attached()).unwrap();
            std::thread::sleep(Duration::from_secs(3600));
        });
        has_attached.recv().unwrap()
    };
    Ok(Hooks {
        start: Some(start),
        ..Hooks::of_call(|vm, step, _| {
            let jvm = vm.vm_handle();
            let visit = move |vm: &Live| {
                (step == 2).then(|| jvm.stay_attached()).transpose()?;
                vm.find_class("Reach")?.call_static("visit", "()V", &[])
            };
            let visitor = std::thread::spawn(move || {
                (step == 1).then(|| jvm.stay_attached()).transpose()?;
                (0..3).try_for_each(|_| jvm.attach(visit))
            });
            visitor.join().unwrap()
        })
    })
}

/// A thread that stays attached runs out of heap, which is to end the process.
pub(crate) fn staying_at_oom(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        thread_end: Some(|_, _| {
            println!("a thread ended");
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let jvm = vm.vm_handle();
            let exhaust = move || {
                jvm.stay_attached()?;
                jvm.attach(|vm| vm.new_array(&vec![0_u8; 100 << 20]).map(drop))
            };
            std::thread::spawn(exhaust).join().unwrap()
        })
    })
}

/// The thread stops for a debugger. With `drop` it drops its suspension, and with `keep` it leaks it.
pub(crate) fn self_suspension(load: &mut Load<'_>) -> Result<Hooks> {
    type Stop = (Global<Thread<'static>>, Suspension);
    static DEBUGGER: OnceLock<mpsc::Sender<Stop>> = OnceLock::new();

    fn debug(vm: &Live, (thread, suspension): Stop) -> Result {
        // Time for a thread that had not stopped to get further.
        std::thread::sleep(Duration::from_millis(50));
        let (thread, passed) = (thread.get(vm)?, vm.find_class("Reach")?.field("passed")?);
        let arguments = suspension.frame(&thread, 1)?.arguments()?;
        let arguments: Vec<_> = arguments.iter().map(Value::to_string).collect();
        let is_suspended = thread.state()?.contains(ThreadState::SUSPENDED);
        println!("{} {is_suspended}: {}", passed.get::<i32>(None)?, arguments.join(" "));
        Ok(())
    }

    load.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?.keep();
    Ok(match word(load) {
        "drop" => Hooks::of_call(|vm, _, _| vm.suspend_self(|_, suspension| drop(suspension))),
        "keep" => Hooks::of_call(|vm, _, _| vm.suspend_self(|_, suspension| suspension.keep())),
        _ => Hooks {
            start: Some(|vm| {
                let (sender, stops) = mpsc::channel();
                DEBUGGER.set(sender).unwrap();
                vm.spawn("debugger", |vm| stops.into_iter().try_for_each(|it| debug(vm, it)))
                    .map(drop)
            }),
            ..Hooks::of_call(|vm, _, _| {
                let jvm = vm.vm_handle();
                vm.suspend_self(|thread, suspension| {
                    assert!(jvm.attach(|_| Ok(())).is_err());
                    DEBUGGER.get().unwrap().send((thread, suspension)).unwrap();
                })?;
                println!("resumed");
                Ok(())
            })
        },
    })
}

pub(crate) fn arguments(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?.keep();
    Ok(Hooks::of_call(|vm, _, _| {
        show!("native", vm.frame(0)?.arguments());
        println!("{:?}", Vec::from_iter(vm.frame(1)?.arguments()?.iter().map(Value::to_string)));
        Ok(())
    }))
}

pub(crate) fn os_ids(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|_, expected, thread| {
        let id = thread.unwrap().cast::<Thread<'_>>()?.os_id();
        println!("{}", id.as_ref().map_or(outcome(&id), |&id| (id == expected as u64).to_string()));
        Ok(())
    }))
}
