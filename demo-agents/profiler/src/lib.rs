//! Profiles CPU time, allocations, live objects, wall time or lock contention. See
//! `docs/agents/profiler.md`.
#![forbid(unsafe_code)]

mod allocations;
mod cpu;
mod flame;
mod live;
mod locks;
mod options;
mod recorder;
mod report;
mod switching;
mod wall;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::prelude::*;

use options::{Plan, Settings};
use report::Format;
use switching::Samplers;

struct Profiler(Samplers);

#[jvmti_agent]
impl Agent for Profiler {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (settings, to) = control::options::<Self>(load)?;
        report::check(&to)?;
        let plan = settings.apply_to(load, Plan::default())?;
        Samplers::new(load, plan).map(Self)
    }

    fn sampled_object_alloc(&'static self, vm: &Live, event: &Allocation<'_>) -> Result {
        let weight = self.0.allocations.weigh(vm, event.size());
        if self.0.live.is_on() {
            return self.0.live.follow(vm, event, weight);
        }
        self.0.allocations.recorder.current(vm, event.class()).map(|stack| stack.add(weight))
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.0.live.note_collection(pause)
    }

    fn monitor_contended_enter(&'static self, vm: &Live, monitor: &Object<'_>) -> Result {
        self.0.locks.begin_wait(vm, monitor)
    }

    fn monitor_contended_entered(&self, vm: &Live, _: &Object<'_>) -> Result {
        self.0.locks.end_wait(vm)
    }
}

impl Controlled for Profiler {
    type Settings = Settings;
    type Format = Format;
    const EXTENSIONS: &[(&str, &str)] = &[("svg", "text")];
    const REPEATS_AFTER_STOP: bool = true;

    fn begin(&'static self, vm: &Live) -> Result {
        report::check(&control::destination::<Self>(vm)?)?;
        self.0.switch_on(vm, self.0.plan())
    }

    fn begin_with(&'static self, vm: &Live, settings: Settings) -> Result {
        report::check(&control::destination::<Self>(vm)?)?;
        self.0.switch_on(vm, settings.apply_to(vm, self.0.plan())?)
    }

    fn end(&self, vm: &Live) -> Result {
        self.0.switch_off(vm)
    }

    fn reset(&self, vm: &Live) -> Result {
        self.0.clear(vm)
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let plan = self.0.plan();
        report::write(vm, to, &plan, self.0.settled_stacks(vm, plan.mode)?)
    }
}
