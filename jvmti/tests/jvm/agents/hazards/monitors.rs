//! Raw monitors.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jvmti::heap::Visit;
use jvmti::prelude::*;
use jvmti::sync::RawMonitor;

use crate::Hooks;

static MONITOR: OnceLock<RawMonitor<u32>> = OnceLock::new();

fn prepare(load: &Load<'_>) -> Result {
    MONITOR.set(RawMonitor::new(load, "shared", 0)?).map_err(|_| Error::other("made twice"))
}

fn monitor() -> &'static RawMonitor<u32> {
    MONITOR.get().unwrap()
}

/// Loses counts unless the monitor excludes.
fn count(vm: &Live) -> Result {
    for _ in 0..25 {
        let mut held = monitor().lock(vm)?;
        let before = *held;
        std::thread::yield_now();
        *held = before + 1;
    }
    Ok(())
}

pub(crate) fn counting(load: &mut Load<'_>) -> Result<Hooks> {
    prepare(load)?;
    Ok(Hooks {
        vm_death: Some(|vm| monitor().lock(vm).map(|held| println!("count {}", *held))),
        ..Hooks::of_call(|vm, _, _| {
            let handle = vm.vm_handle();
            let own_thread = std::thread::spawn(move || handle.attach(count));
            count(vm).and(own_thread.join().unwrap())
        })
    })
}

pub(crate) fn forgetting(load: &mut Load<'_>) -> Result<Hooks> {
    prepare(load)?;
    Ok(Hooks::of_call(|vm, step, _| {
        let held = monitor().lock(vm);
        show!("step {step}", held);
        show!("again", monitor().lock(vm));
        std::mem::forget(held);
        Ok(())
    }))
}

pub(crate) fn waiting(load: &mut Load<'_>) -> Result<Hooks> {
    prepare(load)?;
    Ok(Hooks::of_call(|vm, step, _| {
        let mut held = monitor().lock(vm)?;
        if step == 0 {
            show!("interrupted", held.wait_while(None, |_| true));
            show!("still held", monitor().lock(vm));
            return Ok(());
        }
        println!("in time: {}", held.wait_while(Some(Duration::from_nanos(1)), |_| true)?);
        vm.spawn("notifier", |vm| {
            let mut held = monitor().lock(vm)?;
            *held = 9;
            held.notify_one()
        })?;
        let in_time = held.wait_while(Some(Duration::MAX), |value| *value == 0)?;
        println!("in time: {in_time}, with {}", *held);
        Ok(())
    }))
}

pub(crate) fn destroying(load: &mut Load<'_>) -> Result<Hooks> {
    static LAST: Mutex<Option<RawMonitor<()>>> = Mutex::new(None);

    drop(RawMonitor::new(load, "dropped while loading", ())?);
    *LAST.lock()? = Some(RawMonitor::new(load, "dropped after death", ())?);
    Ok(Hooks {
        unload: Some(|| {
            println!("dropped after death: {}", LAST.lock()?.take().is_some());
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let [here, elsewhere] = ["here", "elsewhere"].map(|name| RawMonitor::new(vm, name, ()));
            let (here, elsewhere, handle) = (here?, elsewhere?, vm.vm_handle());
            std::mem::forget((here.lock(vm)?, elsewhere.lock(vm)?));
            drop(here);
            let destroy = move |_: &Live| {
                drop(elsewhere);
                Ok(())
            };
            show!(
                "dropped while held",
                std::thread::spawn(move || handle.attach(destroy)).join().unwrap()
            );
            Ok(())
        })
    })
}

/// Collects and allocates when `main` has got a lock, while the program asks for that.
pub(crate) fn contending(_: &mut Load<'_>) -> Result<Hooks> {
    static IS_ON: AtomicBool = AtomicBool::new(false);

    Ok(Hooks {
        delicate: Some(|vm, event| {
            let is_wanted = event == Event::MonitorContendedEntered && IS_ON.load(SeqCst);
            if is_wanted && vm.current_thread()?.name()? == "main" {
                vm.collect_garbage()?;
                show!("entered", vm.new_string("in a new buffer"));
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, step, _| {
            IS_ON.store(step == 1, SeqCst);
            if step == 2 {
                let _tagging = vm.add_capabilities(Capabilities::TAG_OBJECTS)?;
                vm.heap().walk().objects(|_| Visit::Continue)?;
            }
            Ok(())
        })
    })
}
