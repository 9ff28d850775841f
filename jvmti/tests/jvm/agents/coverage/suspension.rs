//! Suspending threads, and changing their frames.

use std::time::Duration;

use jvmti::prelude::*;
use jvmti::thread::ThreadState;

use crate::Coverage;
use crate::kit::{Fixture, join, until};

/// Whether a thread is to be virtual, for each kind that this JDK has.
pub(crate) fn kinds(vm: &Live) -> Vec<bool> {
    if vm.jdk_version() >= 21 { vec![false, true] } else { vec![false] }
}

/// A Java thread that runs until its `stop` is set.
pub(crate) struct Ticker<'a> {
    object: Object<'a>,
    pub(crate) thread: Thread<'a>,
}

impl<'a> Ticker<'a> {
    pub(crate) fn start(vm: &'a Live, is_virtual: bool) -> Result<Self> {
        Self::of_class(vm, "CoverageThreads$Ticker", is_virtual)
    }

    fn of_class(vm: &'a Live, class: &str, is_virtual: bool) -> Result<Self> {
        let object = vm.find_class(class)?.new_object("(Z)V", &[&is_virtual])?;
        let thread: Thread = object.get_field("thread")?;
        same!(thread.is_virtual(), is_virtual);
        Ok(Self { object, thread })
    }

    /// What the JVM says, once the thread's own count has borne it out.
    pub(crate) fn is_running(&self) -> Result<bool> {
        let ticks = || self.object.get_field::<i64>("ticks");
        let before = ticks()?;
        if self.thread.state()?.contains(ThreadState::SUSPENDED) {
            std::thread::sleep(Duration::from_millis(15));
            same!(ticks()?, before);
            return Ok(false);
        }
        until("the thread ticks", || Ok(ticks()? > before)).map(|()| true)
    }

    pub(crate) fn finish(&self) -> Result {
        self.object.set_field("stop", &true)?;
        join(&self.thread)
    }
}

pub(crate) fn overlapping(_: &Coverage, vm: &Live) -> Result {
    let current = vm.current_thread()?;
    fails!(current.suspend(), InvalidInput, "itself");
    for is_virtual in kinds(vm) {
        let (a, b) = (Ticker::start(vm, is_virtual)?, Ticker::start(vm, false)?);
        let running = || Result::<_>::Ok([a.is_running()?, b.is_running()?]);
        let (first, second) = (a.thread.suspend()?, a.thread.suspend()?);
        drop(first);
        same!(running()?, [false, true]);
        let list = [a.thread.clone(), current.clone(), b.thread.clone(), b.thread.clone()];
        let both = vm.suspend_threads(&list)?;
        drop(second);
        same!(running()?, [false, false]);
        drop(both);
        same!(running()?, [true, true]);

        let unborn = Fixture::new(vm, "CoverageThreads")?.get("unborn")?;
        let both = vm.suspend_threads(&[a.thread.clone(), unborn, b.thread.clone()])?;
        same!(running()?, [false, false]);
        let stacks = vm.stacks_of(&list[..3], 99)?;
        same!(stacks[0].frames, a.thread.stack(99)?);
        same!(stacks[0].frames.len(), a.thread.frame_count()?);
        drop(both);
        a.finish()?;
        b.finish()?;
        fails!(a.thread.suspend(), ThreadNotAlive, "has ended");
    }
    Ok(())
}

pub(crate) fn all_virtual(_: &Coverage, vm: &Live) -> Result {
    if vm.jdk_version() < 21 {
        fails!(vm.suspend_virtual_threads(), Unsupported, "needs JDK 21 or newer");
        return Ok(());
    }
    let tickers = [Ticker::start(vm, true)?, Ticker::start(vm, true)?, Ticker::start(vm, false)?];
    let running = || tickers.iter().map(Ticker::is_running).collect::<Result<Vec<_>>>();
    let one = tickers[0].thread.suspend()?;
    let (first, second) = (vm.suspend_virtual_threads()?, vm.suspend_virtual_threads()?);
    let other = tickers[1].thread.suspend()?;
    drop((one, first));
    same!(running()?, [false, false, true]);
    drop(second);
    same!(running()?, [true, false, true]);
    drop(other);
    same!(running()?, [true, true, true]);
    fails!(tickers[0].thread.cpu_time(), Unsupported, "virtual thread");
    tickers.iter().try_for_each(Ticker::finish)
}

pub(crate) fn frames(_: &Coverage, vm: &Live) -> Result {
    for is_virtual in kinds(vm) {
        let changed = Ticker::of_class(vm, "CoverageThreads$Spinner", is_virtual)?;
        let suspension = changed.thread.suspend()?;
        let frame = suspension.frame(&changed.thread, 0)?;
        same!((frame.local::<i32>("seed")?, frame.this()?), (5, Some(changed.object.clone())));
        // HotSpot cannot change a virtual thread's frame once it is compiled.
        let result = match frame.set_local("seed", &6) {
            Err(error) if is_virtual && error.kind() == ErrorKind::Unsupported => 5,
            set => set.map(|()| 6)?,
        };
        fails!(suspension.frame(&vm.current_thread()?, 0), InvalidInput, "does not hold");
        fails!(suspension.frame(&changed.thread, 0)?.pop(), Refused, "pop_unchecked");
        drop(frame);
        drop(suspension);
        changed.finish()?;
        same!(changed.object.get_field::<i32>("result")?, result);
    }
    Ok(())
}
