//! Counts and times chosen methods, and records their slow calls. See `docs/agents/tracer.md`.
#![forbid(unsafe_code)]

mod report;
mod run;
mod slow;
mod times;

use std::sync::Mutex;
use std::time::Duration;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;
use jvmti::probe::Methods;

use run::{Findings, Run};

/// Counts and times the calls of chosen methods, and records what the slow ones were given.
#[derive(Options, Clone)]
struct Settings {
    /// The methods to trace, such as com.shop.Cart::add, com.shop.*::get* or, with subtypes,
    /// java.sql.Statement+::execute*.
    method: Vec<Methods>,
    /// Only count the calls, which is cheap enough for a whole application.
    count: bool,
    /// Record each call that takes this long, with its thread, arguments, outcome and stack.
    slower: Option<Duration>,
}

/// No callback takes this lock.
struct Tracer(Mutex<State>);

struct State {
    settings: Settings,
    run: Option<Run>,
    /// What the runs that have ended found.
    past: Findings,
}

#[jvmti_agent]
impl Agent for Tracer {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let (settings, _) = control::options::<Self>(load)?;
        if settings.method.is_empty() {
            return Err(Error::invalid_input("say what to trace, as in method=com.shop.Cart::add"));
        }
        let sources = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
        load.add_capabilities(sources)?.keep();
        Ok(Self(Mutex::new(State { settings, run: None, past: Findings::default() })))
    }
}

impl Controlled for Tracer {
    type Settings = Settings;
    type Format = Format;

    fn begin(&'static self, vm: &Live) -> Result {
        let settings = self.0.lock()?.settings.clone();
        self.begin_with(vm, settings)
    }

    fn begin_with(&'static self, vm: &Live, mut settings: Settings) -> Result {
        let state = &mut *self.0.lock()?;
        if settings.method.is_empty() {
            settings.method = state.settings.method.clone();
        }
        state.run = Some(Run::begin(vm, &settings)?);
        // Calls that were only counted cannot be added to calls that were timed.
        if settings.count != state.settings.count {
            state.past = Findings::default();
        }
        state.settings = settings;
        Ok(())
    }

    fn end(&self, vm: &Live) -> Result {
        let state = &mut *self.0.lock()?;
        if let Some(run) = state.run.take() {
            run.end(&mut state.past);
        }
        state.past.unmatched.iter().for_each(|pattern| vm.warn(report::unmatched(pattern)));
        Ok(())
    }

    fn reset(&self, _: &Live) -> Result {
        let state = &mut *self.0.lock()?;
        state.past = Findings::default();
        state.run.iter_mut().for_each(Run::reset);
        Ok(())
    }

    fn report(&self, _: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let state = self.0.lock()?;
        let (mut findings, settings) = (state.past.clone(), state.settings.clone());
        state.run.iter().for_each(|run| run.add_to(&mut findings));
        drop(state);
        to.file.write_report(|out| match to.format {
            Format::Text => report::text(out, &settings, &findings),
            Format::Json => report::json(out, &settings, &findings),
        })
    }
}
