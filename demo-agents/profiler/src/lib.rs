//! Profiles CPU time, allocations, live objects, wall time or lock contention. See
//! `docs/agents/profiler.md`.
#![forbid(unsafe_code)]

mod flame;
mod labels;
mod live;
mod locks;
mod options;
mod recorder;
mod report;
mod safepoints;
mod switching;
mod time;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::prelude::*;

use options::{Mode, Settings};
use recorder::Recorder;
use report::Format;
use switching::Samplers;

struct Profiler(Samplers);

#[jvmti_agent]
impl Agent for Profiler {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (settings, to) = control::options::<Self>(load)?;
        Samplers::new(load, settings.plan(to.may_show_values())?).map(Self)
    }

    fn sampled_object_alloc(&self, vm: &Live, event: &Allocation<'_>) -> Result {
        let (recorder, weight) =
            (self.0.recorder.load(), self.0.allocations.weigh(vm, event.size()));
        match recorder.plan.mode {
            Mode::Alloc(_) => recorder.current(vm, event.class()).map(|stack| stack.add(weight)),
            Mode::Live(_) => self.0.live.follow(vm, &recorder, event, weight),
            _ => Ok(()),
        }
    }

    fn garbage_collection_finish(&self, pause: &Pause) -> Result {
        self.0.live.note_collection(pause)
    }

    fn monitor_contended_enter(&self, vm: &Live, monitor: &Object<'_>) -> Result {
        self.0.locks.begin_wait(vm, &self.0.recorder.load(), monitor)
    }

    fn monitor_contended_entered(&self, vm: &Live, monitor: &Object<'_>) -> Result {
        self.0.locks.end_wait(vm, &self.0.recorder.load(), monitor)
    }
}

impl Controlled for Profiler {
    type Settings = Settings;
    type Format = Format;

    fn begin(&'static self, vm: &Live, settings: Settings) -> Result {
        let to = control::destination::<Self>(vm)?;
        self.0.switch_on(vm, settings.plan(to.may_show_values())?)
    }

    fn end(&self, vm: &Live) -> Result {
        self.0.switch_off(vm)
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        self.write(vm, to, &self.0.recorder.load_full())
    }

    fn reset(&self, _: &Live) -> Result {
        self.0.take();
        self.0.renew_labels().and(self.0.live.clear())
    }

    fn end_period(&'static self, vm: &Live, to: &Destination<Format>) -> Result {
        let mode = self.0.recorder.load().plan.mode;
        if let Mode::Live(_) = mode {
            to.note("it has all that is alive of what the whole run has allocated");
            return self.report(vm, to, Reason::Period);
        }
        self.write(vm, to, &self.0.take()).and(self.0.renew_labels())
    }
}

impl Profiler {
    fn write(&self, vm: &Live, to: &Destination<Format>, recorder: &Recorder) -> Result {
        report::write(vm, to, recorder, self.0.settle(vm, recorder, to.is_timed())?)
    }
}
