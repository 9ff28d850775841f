//! What an agent does, or is in the middle of, as the JVM exits.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread::sleep;
use std::time::Duration;

use jvmti::heap::Visit;
use jvmti::java::Array;
use jvmti::prelude::*;

use crate::{Hooks, forever, until, word, word_of};

/// Runs `hook` at the `moment`: in the exiting thread's ThreadEnd, in VMDeath, or when called.
fn at(moment: &str, hook: fn(&Live) -> Result) -> Hooks {
    static HOOK: Mutex<fn(&Live) -> Result> = Mutex::new(|_| Ok(()));

    fn run(vm: &Live) -> Result {
        let hook = *HOOK.lock()?;
        hook(vm)
    }

    *HOOK.lock().unwrap() = hook;
    match moment {
        "thread_end" => Hooks {
            thread_end: Some(|vm, thread| {
                let is_last = thread.name()? == "DestroyJavaVM" || vm.frame(0).is_ok();
                if is_last { run(vm) } else { Ok(()) }
            }),
            ..Hooks::default()
        },
        "vm_death" => Hooks { vm_death: Some(run), ..Hooks::default() },
        _ => Hooks::of_call(|vm, _, _| run(vm)),
    }
}

fn system_exit(vm: &Live, status: i32) -> Result {
    vm.find_class("java.lang.System")?.call_static("exit", "(I)V", &[&status])
}

fn halt(vm: &Live, status: i32) -> Result {
    let runtime = vm.find_class("java.lang.Runtime")?;
    let runtime: Object = runtime.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
    runtime.call("halt", "(I)V", &[&status])
}

/// Neither a virtual thread's end nor a call of `halt` that fails begins the exit.
pub(crate) fn exiting_later(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks::of_call(|vm, step, _| {
        if step == 0 {
            return vm.current_thread()?.storage::<u8>().map(drop);
        }
        show!("halt", vm.find_class("java.lang.Runtime")?.call_static::<()>("halt", "(I)V", &[&1]));
        show!("returned", vm.exit(6));
        Ok(())
    }))
}

pub(crate) fn exiting_again(load: &mut Load<'_>) -> Result<Hooks> {
    Ok(at(word(load), |vm| {
        let runtime = vm.find_class("java.lang.Runtime")?;
        let runtime: Object = runtime.call_static("getRuntime", "()Ljava/lang/Runtime;", &[])?;
        show!("System.exit", system_exit(vm, 1));
        show!("Runtime.exit", runtime.call::<()>("exit", "(I)V", &[&1]));
        if word_of(vm)? != "hook" {
            show!("Runtime.halt", halt(vm, 1));
        }
        show!("exit", vm.exit(9));
        Ok(())
    }))
}

/// The thread that exits from its own ThreadEnd gets a second one.
pub(crate) fn exiting_early(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        thread_end: Some(|vm, thread| {
            if thread.name()? == "trigger" {
                show!(
                    "again",
                    if word_of(vm)? == "halt" { halt(vm, 5) } else { system_exit(vm, 5) }
                );
                vm.exit(5)?;
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}

/// Makes several heaps' worth of garbage, directly or in Java.
pub(crate) fn allocating(load: &mut Load<'_>) -> Result<Hooks> {
    Ok(at(word(load).split(':').next().unwrap(), |vm| {
        let (buffers, bytes) = (vm.find_class("java.nio.ByteBuffer")?, vec![0_u8; 500_000]);
        let allocate = |_: i32| match &*word_of(vm)? {
            way if way.ends_with("arrays") => vm.new_array(&bytes).map(drop),
            _ => buffers.call_static("allocate", "(I)Ljava/nio/ByteBuffer;", &[&300_000]),
        };
        show!("System.gc", vm.find_class("java.lang.System")?.call_static::<()>("gc", "()V", &[]));
        show!("a little", allocate(0));
        show!("a lot", (0..600).try_for_each(allocate));
        Ok(())
    }))
}

pub(crate) fn walking_last(load: &mut Load<'_>) -> Result<Hooks> {
    load.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
    Ok(at("vm_death", |vm| {
        show!("objects", vm.heap().walk().objects(|_| Visit::Continue));
        show!("references", vm.heap().walk().references(None, |_| Visit::Continue));
        Ok(())
    }))
}

/// Each of these allocates only on the side, as does ending `object_free`.
pub(crate) fn cornered(load: &mut Load<'_>) -> Result<Hooks> {
    static STRINGS: OnceLock<Global> = OnceLock::new();

    load.add_capabilities(Capabilities::SIGNAL_THREAD | Capabilities::GET_OWNED_MONITOR_INFO)?
        .keep();
    Ok(Hooks {
        object_free: Some(|_| Ok(())),
        call: Some(|_, _, strings| {
            let strings = Global::new(&strings.unwrap())?;
            STRINGS.get_or_init(|| strings);
            Ok(())
        }),
        ..at(word(load), |vm| {
            let jvm = vm.vm_handle();
            show!("attach", std::thread::spawn(move || jvm.attach(|_| Ok(()))).join().unwrap());
            let strings = STRINGS.get().unwrap().get(vm)?;
            show!("wrong element", strings.clone().cast::<Array>()?.set(0, &strings));
            show!("monitors", vm.current_thread()?.owned_monitors());
            show!("thread groups", vm.top_thread_groups()?[0].children());
            show!("interrupt", vm.current_thread()?.interrupt());
            Ok(())
        })
    })
}

/// A thread calls Java after VMDeath, when the JVM no longer says what a class is called.
pub(crate) fn outliving(_: &mut Load<'_>) -> Result<Hooks> {
    static IS_READY: AtomicBool = AtomicBool::new(false);
    static IS_DEAD: AtomicBool = AtomicBool::new(false);
    static HAS_CALLED: AtomicBool = AtomicBool::new(false);

    Ok(Hooks {
        start: Some(|vm| {
            vm.spawn("late", |vm| {
                let object = vm.current_thread()?;
                IS_READY.store(true, SeqCst);
                until(|| Ok(IS_DEAD.load(SeqCst)))?;
                show!("call", object.call::<i32>("hashCode", "()I", &[]));
                HAS_CALLED.store(true, SeqCst);
                Ok(())
            })?;
            until(|| Ok(IS_READY.load(SeqCst)))
        }),
        unload: Some(|| {
            IS_DEAD.store(true, SeqCst);
            until(|| Ok(HAS_CALLED.load(SeqCst)))
        }),
        ..Hooks::default()
    })
}

/// A periodic report collects garbage under the lock that the last one takes too.
pub(crate) fn collecting(load: &mut Load<'_>) -> Result<Hooks> {
    static REPORT: Mutex<u64> = Mutex::new(0);

    Ok(Hooks {
        start: Some(|vm| {
            forever(vm, |vm| {
                let mut collections = REPORT.lock()?;
                vm.collect_garbage().map(|()| *collections += 1)
            })?;
            until(|| Ok(*REPORT.lock()? > 0))
        }),
        ..at(word(load), |vm| {
            drop(REPORT.lock()?);
            show!("collect", vm.collect_garbage());
            Ok(())
        })
    })
}

/// The exit begins while a free is being reported, and then a heap walk asks for a pause.
pub(crate) fn freeing(_: &mut Load<'_>) -> Result<Hooks> {
    static IS_FREEING: AtomicBool = AtomicBool::new(false);

    Ok(Hooks {
        object_free: Some(|_| {
            IS_FREEING.store(true, SeqCst);
            sleep(Duration::from_millis(400));
            println!("freed");
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, doomed| {
            if let Some(doomed) = doomed {
                return vm.heap().set_tag(&doomed, 1);
            }
            until(|| Ok(IS_FREEING.load(SeqCst)))?;
            let walk = |vm: &Live| {
                sleep(Duration::from_millis(200));
                // The JVM may have died by now.
                let _ = vm.heap().walk().objects(|_| Visit::Stop);
                Ok(())
            };
            vm.spawn("walker", walk).map(drop)
        })
    })
}

/// A sampler keeps every thread stopped for most of the time. The last report suspends them too.
pub(crate) fn sampling(load: &mut Load<'_>) -> Result<Hooks> {
    let report: fn(&Live) -> Result = |vm| {
        sleep(Duration::from_millis(30));
        show!("suspend", vm.suspend_threads(&vm.threads()?));
        Ok(())
    };
    Ok(Hooks {
        start: Some(|vm| {
            forever(vm, |vm| {
                let _still = (vm.suspend_threads(&vm.threads()?), vm.suspend_virtual_threads());
                sleep(Duration::from_millis(10));
                vm.all_stacks(64).map(drop)
            })
        }),
        vm_death: (word(load) != "silent").then_some(report),
        ..Hooks::default()
    })
}

/// Called in a shutdown hook: stops the exiting thread for good, while it holds one of its frames.
pub(crate) fn freezing(load: &mut Load<'_>) -> Result<Hooks> {
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);

    load.add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?.keep();

    Ok(Hooks {
        vm_death: Some(|_| until(|| Ok(HAS_LOOKED.load(SeqCst)))),
        ..Hooks::of_call(|vm, _, _| {
            let (frozen, is_frozen) = mpsc::channel();
            vm.spawn("freezer", move |vm| {
                let mut threads = vm.threads()?;
                threads.retain(|thread| thread.name().is_ok_and(|name| name == "main"));
                let suspension = threads[0].suspend()?;
                let frame = suspension.frame(&threads[0], 1)?;
                frozen.send(()).map_err(Error::other)?;
                until(|| Ok(suspension.frame(&threads[0], 0).is_err()))?;
                show!("old frame", frame.local_at::<i32>(0));
                HAS_LOOKED.store(true, SeqCst);
                Ok(())
            })?;
            is_frozen.recv().map_err(Error::other)
        })
    })
}

/// The hangs that are the author's own: a lock whose holder never lets go.
pub(crate) fn stuck(load: &mut Load<'_>) -> Result<Hooks> {
    static LOCK: Mutex<()> = Mutex::new(());

    fn wait() -> Result {
        LOCK.lock().map(drop).map_err(Error::from)
    }

    std::mem::forget(LOCK.lock());
    Ok(match word(load) {
        "garbage_collection_finish" => Hooks { collection: Some(|_| wait()), ..Hooks::default() },
        "class_prepare" => Hooks {
            class_prepare: Some(|_, class| if class.name()? == "Exits" { wait() } else { Ok(()) }),
            ..Hooks::default()
        },
        "unload" => Hooks { unload: Some(wait), ..Hooks::default() },
        "Java" => Hooks::of_call(|vm, _, _| {
            let _still = vm.suspend_threads(&[])?;
            vm.current_thread()?.call("join", "()V", &[])
        }),
        "closure" => Hooks::of_call(|vm, _, _| {
            let stop = |_: &jvmti::heap::HeapObject<'_>| (wait(), jvmti::heap::Visit::Stop).1;
            jvmti::heap::TagSpace::new(vm)?.heap(vm).walk().objects(stop)
        }),
        moment => at(moment, |_| wait()),
    })
}

/// At the JVM's death, one agent suspends a thread for good, and the `next` needs its lock.
pub(crate) fn leaving_suspended(load: &mut Load<'_>) -> Result<Hooks> {
    let vm_death: fn(&Live) -> Result = match crate::word(load) {
        "next" => |vm| vm.find_class("Exits")?.call_static("takeLock", "()V", &[]),
        // This thread seems to be running, as it does when it waits for a lock inside the JVM.
        "polling" => |vm| {
            let is_suspended = |thread: &Thread<'_>| {
                thread.state().is_ok_and(|it| it.contains(jvmti::thread::ThreadState::SUSPENDED))
            };
            until(|| Ok(!vm.threads()?.iter().any(is_suspended)))?;
            vm.find_class("Exits")?.call_static("takeLock", "()V", &[])
        },
        _ => |vm| {
            let mut threads = vm.threads()?;
            threads.retain(|thread| thread.name().is_ok_and(|name| name == "holder"));
            vm.suspend_threads(&threads).map(jvmti::thread::Suspension::keep)
        },
    };
    Ok(Hooks { vm_death: Some(vm_death), ..Hooks::default() })
}

/// The first agent's last handler throws, which the next one hears of before it hears of the exit.
pub(crate) fn exiting_unawares(load: &mut Load<'_>) -> Result<Hooks> {
    if word(load) != "next" {
        return Ok(at("thread_end", |vm| {
            let integer = vm.find_class("java.lang.Integer")?;
            show!("first", integer.call_static::<i32>("parseInt", "(Ljava/lang/String;)I", &[&""]));
            Ok(())
        }));
    }
    Ok(Hooks {
        exception: Some(|vm| {
            if vm.frame(0)?.location().method().name()? == "parseInt" {
                show!("System.exit", system_exit(vm, 1));
                show!("exit", vm.exit(9));
            }
            Ok(())
        }),
        ..Hooks::default()
    })
}
