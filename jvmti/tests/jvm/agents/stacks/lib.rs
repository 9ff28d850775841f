//! Drives the stack walker and the CPU sampler, and prints totals at the exit.

mod compare;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod garbage;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::Methods;
use jvmti::profile::{NamedFrame, Stacks};
use jvmti::sampler::Sampler;

#[derive(Options)]
struct Settings {
    /// Compare stacks in allocations, thread and class events, and every 16th call of these methods.
    compare: Option<Methods>,
    /// Start a sampler with this interval. Its stacks go to the file `stacks-NUMBER`.
    sample: Vec<Duration>,
    /// Also copy each sampler's stacks, one by one, to the file `copy-NUMBER`.
    copy: bool,
    /// Give the sampler's handler false registers too.
    garbage: bool,
    /// Block in the first sample until others have been dropped.
    stall: bool,
    /// Retransform the class of this name all the time.
    retransform: Option<String>,
}

struct Driver {
    settings: Settings,
    samplers: Mutex<Vec<(&'static Sampler, &'static Stacks)>>,
    qualities: Mutex<BTreeMap<String, u64>>,
    calls: AtomicU64,
}

#[jvmti_agent]
impl Agent for Driver {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let settings: Settings = load.options()?;
        load.add_capabilities(Capabilities::RETRANSFORM_CLASSES)?.keep();
        for (event, since) in [
            (Event::SampledObjectAlloc, 11),
            (Event::ClassPrepare, 8),
            (Event::MonitorWaited, 8),
            (Event::VirtualThreadStart, 21),
            (Event::VirtualThreadEnd, 21),
        ] {
            if settings.compare.is_none() || load.jdk_version() < since {
                load.set_delivery(event, Delivery::Omitted);
            }
        }
        let (samplers, qualities, calls) = Default::default();
        Ok(Self { settings, samplers, qualities, calls })
    }

    fn start(&'static self, vm: &Live) -> Result {
        if let Some(methods) = self.settings.compare.clone() {
            let probe =
                vm.probe(methods).on_enter(|vm, _| match self.calls.fetch_add(1, Relaxed) % 16 {
                    0 => compare::once(vm).map(|()| 0),
                    _ => Ok(0),
                });
            probe.install()?.keep();
            compare::count_calls(vm);
            (vm.jdk_version() >= 11).then(|| vm.set_sampling_interval(64 << 10)).transpose()?;
        }
        for &interval in &self.settings.sample {
            let stacks: &Stacks = Box::leak(Box::default());
            let mut stall = self.settings.stall;
            let sampler = vm.sample_cpu(interval, move |_, sample| {
                while stall {
                    std::thread::sleep(Duration::from_millis(10));
                    stall = self.samplers.lock()?.iter().all(|(it, _)| it.dropped() == 0);
                }
                let frames =
                    [sample.frames(), &[NamedFrame::thread(sample.thread_name())]].concat();
                stacks.add(&frames, sample.weight().as_nanos() as u64)?;
                *self.qualities.lock()?.entry(format!("{:?}", sample.quality())).or_default() += 1;
                Ok(())
            })?;
            self.samplers.lock()?.push((sampler.keep(), stacks));
        }
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        self.settings.garbage.then(garbage::begin);
        if let Some(name) = &self.settings.retransform {
            vm.spawn("retransformer", move |vm| {
                while vm.find_class(name).and_then(|class| compare::retransform(vm, class)).is_ok()
                {
                    std::thread::sleep(Duration::from_millis(50));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn sampled_object_alloc(&self, vm: &Live, _: &Allocation<'_>) -> Result {
        compare::once(vm)
    }

    fn class_prepare(&self, env: &Env, _: &Class<'_>) -> Result {
        env.live().map_or(Ok(()), compare::once)
    }

    fn monitor_waited(&self, vm: &Live, _: &Object<'_>, _: bool) -> Result {
        compare::once(vm)
    }

    fn virtual_thread_start(&self, vm: &Live, _: &Thread<'_>) -> Result {
        // Allocations under this show the frames that the JVM otherwise hides here.
        vm.with_events(|| {
            vm.new_array(&vec![0_u8; 128 << 10]).and(vm.find_class("java.lang.Long"))
        })?;
        compare::once(vm)
    }

    fn virtual_thread_end(&self, vm: &Live, _: &Thread<'_>) -> Result {
        compare::once(vm)
    }

    fn vm_death(&self, vm: &Live) -> Result {
        compare::print();
        let samplers = self.samplers.lock()?.clone();
        for (number, (sampler, stacks)) in samplers.iter().enumerate() {
            // A debug build names deep stacks slowly, and competes with the storm's threads.
            assert!((0..15).any(|_| sampler.flush(vm).is_ok()));
            println!("dropped {}", sampler.dropped());
            stacks.write_collapsed(std::fs::File::create(format!("stacks-{number}"))?)?;
            if self.settings.copy {
                let copy = Stacks::new();
                for stack in stacks.snapshot() {
                    let frames = Vec::from_iter(stack.frames().cloned());
                    copy.add(&frames, stack.weight())?;
                }
                copy.write_collapsed(std::fs::File::create(format!("copy-{number}"))?)?;
            }
        }
        self.qualities.lock()?.iter().for_each(|(quality, count)| println!("{quality} {count}"));
        Ok(())
    }
}
