//! The beginning and the end of a timeline.

use std::sync::Mutex;

use jvmti::control;
use jvmti::prelude::*;

use crate::counters::Reading;
use crate::options::{Groups, Settings};
use crate::recorder::Recorder;
use crate::report::Report;

pub(crate) struct Run {
    settings: Settings,
    is_attach: bool,
    pub(crate) groups: Groups,
    pub(crate) recorder: Recorder,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_begun: bool,
    initial_counters: Option<Reading>,
    /// Whether a period or a `reset` has cut off the timeline's beginning.
    is_cut: bool,
    /// What there was when the timeline ended.
    last: Option<Report>,
    has_met_until: bool,
}

impl Run {
    pub(crate) fn new(env: &Env, settings: Settings, is_attach: bool) -> Result<Self> {
        let (groups, recorder) = (settings.groups(env, is_attach)?, Recorder::new(settings.limit));
        Ok(Self { settings, is_attach, groups, recorder, state: Mutex::default() })
    }

    pub(crate) fn has_begun(&self) -> Result<bool> {
        Ok(self.state.lock()?.has_begun)
    }

    /// Asks for the class events until the run ends. Asking again does no harm.
    pub(crate) fn listen(&self, env: &Env) -> Result {
        if self.groups.classes {
            // A handler may still be tagging when the run has ended.
            env.add_capabilities(Capabilities::TAG_OBJECTS)?.keep();
            control::hold(env, env.subscribe(Event::ClassLoad)?)?;
            control::hold(env, env.subscribe(Event::ClassPrepare)?)?;
        }
        if self.groups.sizes {
            control::hold(env, env.subscribe(Event::ClassFileLoadHook)?)?;
        }
        Ok(())
    }

    pub(crate) fn begin(&self, vm: &Live) -> Result {
        self.state.lock()?.has_begun = true;
        self.recorder.mark_start()?;
        self.listen(vm)?;
        let counters = self.groups.counters.then(|| Reading::take(vm));
        self.state.lock()?.initial_counters = counters;
        if self.groups.classes {
            self.recorder.catch_up(vm)?;
        }
        if self.settings.until.is_some() {
            vm.prepared_classes()?.iter().try_for_each(|class| self.finish_at(vm, class))?;
        }
        Ok(())
    }

    /// Ends the timeline here if `class` is one that `until` names. The report follows soon.
    pub(crate) fn finish_at(&self, env: &Env, class: &Class<'_>) -> Result {
        let Some(until) = &self.settings.until else { return Ok(()) };
        if until.matches(class)? {
            self.recorder.close()?;
            self.state.lock()?.has_met_until = true;
            control::finish(env);
        }
        Ok(())
    }

    pub(crate) fn end(&self, vm: &Live) -> Result {
        let report = self.report(vm, false)?;
        self.recorder.close()?;
        let mut state = self.state.lock()?;
        state.last = Some(report);
        if let (Some(until), false) = (&self.settings.until, state.has_met_until) {
            vm.warn(format_args!("until: no class {until} was prepared; give its full name"));
        }
        Ok(())
    }

    /// If it `takes` the report, the next has only what comes after.
    pub(crate) fn report(&self, vm: &Live, takes: bool) -> Result<Report> {
        let last = self.state.lock()?.last.clone();
        let counters = self.groups.counters.then(|| Reading::take(vm));
        if self.groups.classes && last.is_none() {
            self.recorder.catch_up(vm)?;
        }
        let timeline = if takes { self.recorder.take()? } else { self.recorder.snapshot()? };
        let mut state = self.state.lock()?;
        let report = last.unwrap_or_else(|| Report {
            attached: self.is_attach,
            is_cut: state.is_cut,
            groups: self.groups,
            top: self.settings.top,
            timeline,
            initial_counters: state.initial_counters.clone(),
            counters: counters.clone(),
        });
        if takes {
            (state.initial_counters, state.is_cut) = (counters, true);
            if let Some(last) = &mut state.last {
                last.timeline = Default::default();
            }
        }
        Ok(report)
    }
}
