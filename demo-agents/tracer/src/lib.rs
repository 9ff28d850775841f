//! Counts and times chosen methods, and records their slow calls. See `docs/agents/tracer.md`.
#![forbid(unsafe_code)]

mod findings;
mod methods;
mod record;
mod report;
mod run;
mod slow;
mod times;
mod values;

use std::sync::Mutex;
use std::time::Duration;

use jvmti::control::{self, Controlled, Destination, Reason};
use jvmti::output::Format;
use jvmti::prelude::*;
use jvmti::probe::Methods;

use findings::Findings;
use run::Run;
use values::Path;

/// Counts and times the calls of chosen methods, and records what the slow ones were given.
#[derive(Options)]
struct Settings {
    /// The methods to trace, such as com.shop.Cart::add, com.shop.*::get* or, with subtypes,
    /// java.sql.Statement+::execute*.
    method: Vec<Methods>,
    /// Only count the calls, which is cheap enough for a whole application.
    count: bool,
    /// Record the slowest calls that take this long, and those that are still running, with thread,
    /// arguments, outcome and stack.
    slower: Option<Duration>,
    /// Also record this field, such as this.command.sql or arg0.request.uri.
    show: Vec<Path>,
    /// Cut each recorded string to this many characters.
    #[option(default = "200")]
    chars: usize,
}

impl Settings {
    fn check(&self) -> Result {
        if self.method.is_empty() {
            return Err(Error::invalid_input("say what to trace, as in method=com.shop.Cart::add"));
        }
        for path in &self.show {
            let cause = match self.slower {
                None => "adds to the records of slow calls; give a threshold, as in slower=10ms",
                Some(_) if path.starts_in_a_call() => continue,
                Some(_) => "must start at this, or at an argument: arg0, arg1 and so on",
            };
            return Err(Error::invalid_input(format_args!("show={path} {cause}")));
        }
        Ok(())
    }

    fn records_values(&self) -> bool {
        self.slower.is_some()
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
        if settings.records_values() && !control::destination::<Self>(vm)?.may_show_values() {
            vm.warn(report::VALUES_HIDDEN);
        }
        *self.0.lock()? = State::On(Run::begin(vm, &settings)?);
        Ok(())
    }

    fn end(&self, vm: &Live) -> Result {
        let state = &mut *self.0.lock()?;
        if let State::On(run) = state {
            let findings = run.end(vm);
            for warning in report::warnings(&findings) {
                vm.warn(warning);
            }
            *state = State::Ended(findings);
        }
        Ok(())
    }

    fn report(&self, vm: &Live, to: &Destination<Format>, _: Reason) -> Result {
        let findings = match &*self.0.lock()? {
            State::On(run) => run.read(vm),
            State::Ended(findings) => findings.clone(),
        };
        report::write(to, &to.settings::<Self>()?, findings)
    }

    fn reset(&self, vm: &Live) -> Result {
        self.take(vm).map(drop)
    }

    fn end_period(&self, vm: &Live, to: &Destination<Format>) -> Result {
        report::write(to, &to.settings::<Self>()?, self.take(vm)?)
    }
}

impl Tracer {
    fn take(&self, vm: &Live) -> Result<Findings> {
        Ok(match &mut *self.0.lock()? {
            State::On(run) => run.take(vm),
            State::Ended(findings) => std::mem::take(findings),
        })
    }
}
