//! Starting, stopping and dumping.

use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jvmti::prelude::*;

use crate::options::{Command, DEFAULT_ALLOC_INTERVAL, Mode, Plan, Settings};
use crate::{Profiler, report};

/// No lock here is held across a call into the JVM. The library runs one load at a time.
pub(crate) struct Control {
    plan: Mutex<Plan>,
    running: Mutex<Option<Running>>,
}

/// Sampling goes on until this is dropped.
enum Running {
    Events { _guards: Vec<Guard> },
    Sampler { _stop: Sender<()> },
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Control {
    pub(crate) fn new(plan: Plan) -> Self {
        Self { plan: Mutex::new(plan), running: Mutex::new(None) }
    }

    pub(crate) fn plan(&self) -> Plan {
        lock(&self.plan).clone()
    }

    fn replace_running(&self, running: Option<Running>) -> Option<Running> {
        std::mem::replace(&mut lock(&self.running), running)
    }
}

impl Profiler {
    /// The part of starting that needs no running JVM, so that its failure can stop a launch.
    pub(crate) fn subscribe(&self, env: &Env) -> Result {
        let guards = match self.control.plan().mode {
            Mode::Alloc(interval) => {
                let advice = "cannot profile allocations (event=wall and event=lock may work)";
                let (_capability, ()) = env
                    .add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
                    .and_then(|held| Ok((held, self.allocations.set_interval(env, interval)?)))
                    .map_err(|error| error.context(advice))?;
                vec![env.subscribe(Event::SampledObjectAlloc)?]
            }
            Mode::Lock(interval) => {
                self.locks.restart(interval);
                let entered = env.subscribe(Event::MonitorContendedEntered)?;
                vec![env.subscribe(Event::MonitorContendedEnter)?, entered]
            }
            Mode::Wall(_) => return Ok(()),
        };
        self.control.replace_running(Some(Running::Events { _guards: guards }));
        Ok(())
    }

    /// The rest of starting.
    pub(crate) fn spawn_sampler(&'static self, vm: &Live) -> Result {
        let Mode::Wall(period) = self.control.plan().mode else { return Ok(()) };
        let (sender, stop) = mpsc::channel();
        vm.spawn("profiler", move |vm| self.wall.run(vm, period, &stop))?;
        self.control.replace_running(Some(Running::Sampler { _stop: sender }));
        Ok(())
    }

    /// Carries out a later load.
    pub(crate) fn obey(&'static self, env: &Env, settings: &Settings) -> Result {
        let (Some(command), Some(vm)) = (settings.command()?, env.live()) else {
            env.warn(
                "already loaded; the first instance keeps its own options. \
                 Attach it with `dump`, `stop` or `start` to control it",
            );
            return Ok(());
        };
        let plan = settings.apply_to(&self.control.plan())?;
        match command {
            Command::Dump => self.write(&plan),
            Command::Stop => self.stop(vm).and(self.write(&plan)),
            Command::Start => self.resume(vm, plan),
        }
    }

    fn resume(&'static self, vm: &Live, plan: Plan) -> Result {
        if lock(&self.control.running).is_some() {
            return Err(Error::other("already sampling; `stop` it before `start`"));
        }
        let earlier = std::mem::replace(&mut *lock(&self.control.plan), plan);
        let started = self.subscribe(vm).and_then(|()| self.spawn_sampler(vm));
        started.inspect_err(|_| *lock(&self.control.plan) = earlier)
    }

    fn stop(&self, vm: &Live) -> Result {
        let Some(running) = self.control.replace_running(None) else {
            vm.warn("already stopped");
            return Ok(());
        };
        let Mode::Alloc(_) = self.control.plan().mode else { return Ok(()) };
        // The interval is the JVM's, and the next profiler may count on the default.
        let _capability =
            vm.add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)?;
        drop(running);
        vm.set_sampling_interval(DEFAULT_ALLOC_INTERVAL)
    }

    /// Writes the last report.
    pub(crate) fn finish(&self) -> Result {
        drop(self.control.replace_running(None));
        self.write(&self.control.plan())
    }

    pub(crate) fn write(&self, plan: &Plan) -> Result {
        let stacks = match plan.mode {
            Mode::Alloc(_) => &self.allocations.stacks,
            Mode::Wall(_) => &self.wall.stacks,
            Mode::Lock(_) => &self.locks.stacks,
        };
        plan.file.write_report(|out| report::write(out, plan, stacks))
    }
}
