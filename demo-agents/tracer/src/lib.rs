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
#[derive(Options)]
struct Settings {
    /// The methods to trace, such as com.shop.Cart::add, com.shop.*::get* or, with subtypes,
    /// java.sql.Statement+::execute*.
    method: Vec<Methods>,
    /// Only count the calls, which is cheap enough for a whole application.
    count: bool,
    /// Record each call that takes this long, with its thread, arguments, outcome and stack.
    slower: Option<Duration>,
}

impl Settings {
    fn check(&self) -> Result {
        if self.method.is_empty() {
            return Err(Error::invalid_input("say what to trace, as in method=com.shop.Cart::add"));
        }
        Ok(())
    }
}

/// No callback takes this lock.
struct Tracer(Mutex<State>);

enum State {
    On(Run),
    Ended(Findings),
}

#[jvmti_agent]
impl Agent for Tracer {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        control::options::<Self>(load)?.0.check()?;
        let sources = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
        load.add_capabilities(sources)?.keep();
        Ok(Self(Mutex::new(State::Ended(Findings::default()))))
    }
}

impl Controlled for Tracer {
    type Settings = Settings;
    type Format = Format;

    fn begin(&self, vm: &Live, settings: Settings) -> Result {
        settings.check()?;
        if settings.slower.is_some() && !control::destination::<Self>(vm)?.may_show_values() {
            vm.warn(report::VALUES_HIDDEN);
        }
        *self.0.lock()? = State::On(Run::begin(vm, &settings)?);
        Ok(())
    }

    fn end(&self, vm: &Live) -> Result {
        let state = &mut *self.0.lock()?;
        if let State::On(run) = state {
            let findings = run.end();
            for pattern in &findings.unmatched {
                vm.warn(report::unmatched(pattern));
            }
            *state = State::Ended(findings);
        }
        Ok(())
    }

    fn report(&self, _: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let findings = match &*self.0.lock()? {
            State::On(run) => run.read(),
            State::Ended(findings) => findings.clone(),
        };
        report::write(to, &to.settings::<Self>()?, findings)
    }

    fn reset(&self, _: &Live) -> Result {
        self.take().map(drop)
    }

    fn end_period(&self, _: &Live, to: &Destination<Format>) -> Result {
        report::write(to, &to.settings::<Self>()?, self.take()?)
    }
}

impl Tracer {
    fn take(&self) -> Result<Findings> {
        Ok(match &mut *self.0.lock()? {
            State::On(run) => run.take(),
            State::Ended(findings) => std::mem::take(findings),
        })
    }
}
