//! Borrows of a thread's own storage.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;

use jvmti::prelude::*;

use crate::{Hooks, until, word_of};

#[derive(Default)]
struct Visits {
    owner: AtomicU64,
    count: AtomicI32,
}

/// The sum of the counts that have been dropped.
static DROPPED: AtomicI32 = AtomicI32::new(0);

impl Drop for Visits {
    fn drop(&mut self) {
        DROPPED.fetch_add(*self.count.get_mut(), SeqCst);
    }
}

fn check_owner(vm: &Live) -> Result {
    let id = vm.current_thread()?.id()?;
    let owner = vm.thread_storage::<Visits>()?.owner.swap(id, SeqCst);
    assert!(owner == id || owner == 0, "thread {id} was lent the value of thread {owner}");
    Ok(())
}

/// Java numbers each thread's visits, and some bring a `Runnable` that visits again. A step below
/// zero waits until that many have been dropped.
pub(crate) fn lending(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        start: Some(|vm| {
            for event in ["Mount", "Unmount"].into_iter().filter(|_| vm.jdk_version() >= 21) {
                vm.subscribe_extension(&format!("com.sun.hotspot.events.VirtualThread{event}"))?
                    .keep();
            }
            Ok(())
        }),
        mounting: Some(check_owner),
        delicate: Some(|vm, _| {
            if vm.current_thread().is_ok_and(|it| it.is_virtual()) {
                check_owner(vm)
            } else {
                Ok(())
            }
        }),
        ..Hooks::of_call(|vm, step, again| {
            if step < 0 {
                until(|| Ok(DROPPED.load(SeqCst) >= -step))?;
                println!("dropped {}", DROPPED.load(SeqCst));
                return Ok(());
            }
            let visits = vm.thread_storage::<Visits>()?;
            assert_eq!(visits.count.fetch_add(1, SeqCst) + 1, step);
            assert_eq!(vm.thread_storage::<AtomicI32>()?.fetch_sub(1, SeqCst) - 1, -step);
            if let Some(again) = again {
                again.call::<()>("run", "()V", &[])?;
                assert_eq!(visits.count.load(SeqCst), step + 1);
            }
            assert!(std::ptr::eq(&*visits, &*vm.current_thread()?.storage::<Visits>()?));
            check_owner(vm)
        })
    })
}

pub(crate) fn reading_at_exit(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        vm_death: Some(|vm| {
            for thread in vm.threads()? {
                if thread.name()? == "left" {
                    println!(
                        "{} {}",
                        thread.storage::<AtomicI32>()?.load(SeqCst),
                        thread.storage::<u8>()?
                    );
                }
            }
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| vm.thread_storage::<AtomicI32>().map(|it| it.store(5, SeqCst)))
    })
}

/// The thread that exits gets its ThreadEnd with these frames still on its stack.
pub(crate) fn lending_at_exit(_: &mut Load<'_>) -> Result<Hooks> {
    Ok(Hooks {
        vm_death: Some(|_| {
            println!("dropped {}", DROPPED.load(SeqCst));
            Ok(())
        }),
        ..Hooks::of_call(|vm, _, _| {
            let exit = || vm.find_class("java.lang.System")?.call_static("exit", "(I)V", &[&4]);
            let visits = vm.thread_storage::<Visits>()?;
            // An inner loan that ends must not end the outer one.
            vm.thread_storage::<Visits>()?.count.store(5, SeqCst);
            if word_of(vm)? == "returned" {
                drop(visits);
                return exit();
            }
            let shared = &*visits;
            std::thread::scope(|scope| {
                let (_never, over) = mpsc::channel::<()>();
                scope.spawn(move || over.recv().map(|()| shared.count.load(SeqCst)));
                exit()
            })
        })
    })
}
