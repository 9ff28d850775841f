//! Profiles allocations, wall time or lock contention. See `docs/agents/profiler.md`.
#![forbid(unsafe_code)]

mod control;
mod options;
mod report;
mod sampling;

use jvmti::prelude::*;

use control::Control;
use options::{Command, Settings};
use sampling::{Allocations, Locks, Wall};

struct Profiler {
    allocations: Allocations,
    wall: Wall,
    locks: Locks,
    control: Control,
}

#[jvmti_agent]
impl Agent for Profiler {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let settings: Settings = load.options()?;
        match settings.command()? {
            Some(Command::Dump | Command::Stop) => {
                let remedy = "load it without `dump` or `stop` first";
                return Err(Error::other(format_args!("not running in this JVM; {remedy}")));
            }
            Some(Command::Start) => load.warn("not loaded before; `start` begins a new profile"),
            None => {}
        }
        // Only the chosen event is subscribed to, by a guard that `stop` can drop.
        load.set_delivery(Event::SampledObjectAlloc, Delivery::Omitted);
        load.set_delivery(Event::MonitorContendedEnter, Delivery::Omitted);
        load.set_delivery(Event::MonitorContendedEntered, Delivery::Omitted);
        let profiler = Self {
            allocations: Allocations::default(),
            wall: Wall::default(),
            locks: Locks::new(),
            control: Control::new(settings.apply_to(&Default::default())?),
        };
        profiler.subscribe(load)?;
        Ok(profiler)
    }

    fn start(&'static self, vm: &Live) -> Result {
        self.spawn_sampler(vm)
    }

    fn load_again(&'static self, load: &Load<'_>) -> Result {
        self.obey(load, &load.options()?)
    }

    fn sampled_object_alloc(&self, vm: &Live, event: &Allocation<'_>) -> Result {
        self.allocations.record(vm, event)
    }

    fn monitor_contended_enter(&self, vm: &Live, _: &Object<'_>) -> Result {
        self.locks.begin_wait(vm)
    }

    fn monitor_contended_entered(&self, vm: &Live, monitor: &Object<'_>) -> Result {
        self.locks.end_wait(vm, monitor)
    }

    fn data_dump_request(&self, _: &Live) -> Result {
        self.write(&self.control.plan())
    }

    fn vm_death(&self, _: &Live) -> Result {
        self.finish()
    }
}
