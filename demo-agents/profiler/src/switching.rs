//! Which sampler is on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwap;
use jvmti::control;
use jvmti::hotspot::AllocationWeights;
use jvmti::prelude::*;

use crate::live::Survivors;
use crate::locks::Locks;
use crate::options::{DEFAULT_ALLOC_INTERVAL, Mode, Plan};
use crate::recorder::Recorder;
use crate::{labels, safepoints, time};

pub(crate) struct Samplers {
    /// Each run and each period has a new one, so the old one's memory is given back.
    pub(crate) recorder: ArcSwap<Recorder>,
    pub(crate) allocations: AllocationWeights,
    pub(crate) live: Survivors,
    pub(crate) locks: Locks,
    sampler: time::Running,
    /// Whether the next run begins after the application has.
    is_late: AtomicBool,
}

impl Samplers {
    /// Subscribes at once, so that a sampler that cannot work stops a launch.
    pub(crate) fn new(load: &mut Load<'_>, plan: Plan) -> Result<Self> {
        for event in [
            Event::SampledObjectAlloc,
            Event::GarbageCollectionFinish,
            Event::MonitorContendedEnter,
            Event::MonitorContendedEntered,
        ] {
            load.set_delivery(event, Delivery::Omitted);
        }
        let (plan, (allocations, live, sampler)) = (Arc::new(plan), Default::default());
        let samplers = Self {
            recorder: ArcSwap::from_pointee(Recorder::new(plan.clone())),
            allocations,
            live,
            locks: Locks::new(),
            sampler,
            is_late: load.agent_info()?.is_attached().into(),
        };
        samplers.subscribe(load, &plan).map(|()| samplers)
    }

    /// Samples until the run ends.
    pub(crate) fn switch_on(&'static self, vm: &Live, plan: Plan) -> Result {
        let plan = Arc::new(plan);
        self.recorder.store(Arc::new(Recorder::new(plan.clone())));
        self.subscribe(vm, &plan)?;
        // At launch, the little that is compiled already will soon be replaced.
        let is_late = self.is_late.swap(true, Relaxed);
        let recompile = if is_late { plan.recompile } else { Some(false) };
        if let Some(values) = &plan.values {
            labels::start(vm, &plan.label, values, is_late)?;
        }
        // A sampler's thread can outlast its run by a moment, and must not add to the next.
        let own = Arc::clone(&plan);
        let recorder =
            move || Some(self.recorder.load_full()).filter(|it| Arc::ptr_eq(&it.plan, &own));
        let receive = time::receiver(recompile, recorder.clone());
        match plan.mode {
            Mode::Cpu(interval) => self.sampler.keep(vm.sample_cpu(interval, receive)?),
            Mode::Wall(interval) => match vm.sample_wall(interval, receive) {
                Err(why) if why.kind() == ErrorKind::Unsupported && plan.label.is_empty() => {
                    plan.lack(format!("only platform threads were sampled, at safepoints; {why}"));
                    safepoints::start(vm, interval, recorder)?;
                }
                sampler => self.sampler.keep(sampler?),
            },
            Mode::Lock(_) => self.locks.start(vm, &plan, recorder)?,
            Mode::Live(_) => self.live.start(vm, &self.recorder)?,
            Mode::Alloc(_) => {}
        }
        Ok(())
    }

    fn subscribe(&self, env: &Env, plan: &Plan) -> Result {
        if plan.lines {
            let sources = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
            control::hold(env, env.add_capabilities(sources)?)?;
        }
        match plan.mode {
            Mode::Alloc(interval) | Mode::Live(interval) => {
                let advice = "cannot profile allocations (event=wall and event=lock may work)";
                let (_capability, ()) = env
                    .add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
                    .and_then(|held| Ok((held, self.allocations.set_interval(env, interval)?)))
                    .map_err(|error| error.context(advice))?;
                control::hold(env, env.subscribe(Event::SampledObjectAlloc)?)?;
                if let Mode::Live(_) = plan.mode {
                    control::hold(env, env.subscribe(Event::GarbageCollectionFinish)?)?;
                }
            }
            Mode::Lock(interval) => {
                self.locks.restart(interval);
                control::hold(env, env.add_capabilities(Capabilities::GET_BYTECODES)?)?;
                let entered = env.subscribe(Event::MonitorContendedEntered)?;
                control::hold(env, (env.subscribe(Event::MonitorContendedEnter)?, entered))?;
            }
            Mode::Cpu(_) | Mode::Wall(_) => {}
        }
        Ok(())
    }

    pub(crate) fn switch_off(&self, vm: &Live) -> Result {
        let recorder = self.recorder.load_full();
        self.sampler.stop(&recorder);
        // The interval is the JVM's, and the next profiler may count on the default.
        let (Mode::Alloc(_) | Mode::Live(_)) = recorder.plan.mode else { return Ok(()) };
        vm.set_sampling_interval(DEFAULT_ALLOC_INTERVAL)
    }

    /// Brings the recorder up to date for a report, and says what it lacks.
    pub(crate) fn settle(
        &self,
        vm: &Live,
        recorder: &Recorder,
        is_timed: bool,
    ) -> Result<Vec<String>> {
        let mut gaps = Vec::from_iter(recorder.plan.gap.with(|it| it.clone()));
        if recorder.has_biased.load(Relaxed) {
            gaps.extend(recorder.plan.unresolved.with(|it| it.clone()));
        }
        gaps.extend(recorder.plan.values.as_ref().and_then(|values| values.gap()));
        if let Mode::Live(_) = recorder.plan.mode {
            gaps.extend(self.live.settle(vm, recorder, is_timed)?);
        }
        self.sampler.count_dropped(recorder);
        if let dropped @ 1.. = recorder.dropped.load(Relaxed) {
            gaps.push(format!("{dropped} samples were dropped; try a longer interval"));
        }
        Ok(gaps)
    }

    /// Follows a `reset`, or the report of a period.
    pub(crate) fn renew_labels(&self) -> Result {
        self.recorder.load().plan.values.as_ref().map_or(Ok(()), |values| values.renew())
    }

    /// Takes the recorder out, and puts an empty one in its place.
    pub(crate) fn take(&self) -> Arc<Recorder> {
        let plan = Arc::clone(&self.recorder.load().plan);
        let old = self.recorder.swap(Arc::new(Recorder::new(plan)));
        self.sampler.count_dropped(&old);
        // Waits for the samples that are being added, but not for a thread that is suspended.
        for _ in (0..200).take_while(|_| Arc::strong_count(&old) > 1) {
            std::thread::sleep(Duration::from_millis(1));
        }
        old
    }
}
