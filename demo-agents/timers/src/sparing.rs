//! Does without ThreadEnd and ClassPrepare on a JVM where they slow virtual threads.
//!
//! They cost nothing until the first virtual thread, so they stay on until a carrier is seen. From then
//! on a sweeper looks for the clocks that have stopped.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use jvmti::control;
use jvmti::prelude::*;

use super::nsk;
use super::threads::Threads;

const COSTLY: [Event; 2] = [Event::ThreadEnd, Event::ClassPrepare];
/// How often the sweeper lets go of ended threads.
const SWEEP: Duration = Duration::from_millis(100);
/// How often it reads the threads that are older than the run, which leave no last reading.
const READ: Duration = Duration::from_millis(10);
/// It rests at least so many times as long as that reading took.
const REST: u32 = 200;

/// The costly events while they are on, and whether the run began after the application.
#[derive(Default)]
pub(super) struct Sparing(Mutex<Option<(Vec<Guard>, bool)>>);

impl Sparing {
    pub(super) fn new(load: &mut Load<'_>) -> Self {
        load.set_delivery(Event::ClassFileLoadHook, Delivery::Omitted);
        for event in COSTLY {
            if load.slows_virtual_threads(event) {
                load.set_delivery(event, Delivery::Omitted);
            }
        }
        Self::default()
    }

    pub(super) fn begin(&self, vm: &Live, is_late: bool) -> Result {
        let costly = COSTLY.into_iter().filter(|&event| vm.slows_virtual_threads(event));
        let guards = costly.map(|event| vm.subscribe(event)).collect::<Result<Vec<_>>>()?;
        let on = (!guards.is_empty()).then_some((guards, is_late));
        let _earlier = std::mem::replace(&mut *self.0.lock()?, on);
        Ok(())
    }

    pub(super) fn end(&self) -> Result {
        // Dropping them calls the JVM, so the lock goes first.
        let _on = self.0.lock()?.take();
        Ok(())
    }

    /// Switches the events off if `thread` is a carrier. If that fails they stay on, and only time is lost.
    pub(super) fn notice(
        &self,
        vm: &Live,
        thread: &Thread<'_>,
        threads: &'static Threads,
    ) -> Result {
        if self.0.lock()?.is_none() || thread.class()?.name()? != "jdk.internal.misc.CarrierThread"
        {
            return Ok(());
        }
        let Some((guards, is_late)) = self.0.lock()?.take() else { return Ok(()) };
        if let Err(error) = stand_in(vm, threads, is_late) {
            vm.warn(format_args!("virtual threads will start more slowly: {error}"));
            control::hold(vm, guards)?;
        }
        Ok(())
    }
}

fn stand_in(vm: &Live, threads: &'static Threads, is_late: bool) -> Result {
    nsk::await_class(vm)?;
    let (sender, stopped) = mpsc::channel();
    vm.spawn("timers sweeper", move |vm| sweep(vm, threads, is_late, &stopped))?;
    control::hold(vm, sender)?;
    threads.look(vm, |clock| !clock.is_exact())
}

/// Runs until the run ends. At launch only the JVM's own threads are older, and they never end.
fn sweep(vm: &Live, threads: &Threads, is_late: bool, stopped: &Receiver<()>) -> Result {
    let (least, mut work) = (if is_late { READ } else { SWEEP }, Duration::ZERO);
    while stopped.recv_timeout(least.max(work * REST)) == Err(RecvTimeoutError::Timeout) {
        let began = vm.current_thread_cpu_time()?;
        threads.look(vm, |clock| is_late && !clock.is_exact())?;
        work = vm.current_thread_cpu_time()?.saturating_sub(began);
        threads.sweep(vm)?;
    }
    Ok(())
}
