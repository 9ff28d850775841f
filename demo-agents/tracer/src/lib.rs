//! Counts and times chosen methods, records their slow and stuck calls, and logs the variables at
//! chosen lines. See `docs/agents/tracer.md`.
//!
//! A run is its probes: `methods.rs` and `lines.rs` install them, and `report/` writes their findings.
#![forbid(unsafe_code)]

mod findings;
mod lines;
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
use jvmti::probe::{Lines, Methods};

use findings::Findings;
use run::Run;
use values::Path;

/// Counts and times the calls of chosen methods, records the slow ones, and logs variables.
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
    /// Log the variables at this line, such as com.shop.Cart:42.
    line: Vec<Lines>,
    /// Log each line= at most this many times a second.
    #[option(default = "10")]
    rate: u32,
    /// Also record this field, such as this.command.sql, arg0.request.uri or, at a line, order.id.
    show: Vec<Path>,
    /// Cut each recorded string to this many characters.
    #[option(default = "200")]
    chars: usize,
}

impl Settings {
    fn check(&self) -> Result {
        let stray = self.show.iter().find(|path| self.line.is_empty() && !path.starts_in_a_call());
        let cause = if self.method.is_empty() && self.line.is_empty() {
            "say what to trace, as in method=com.shop.Cart::add or line=com.shop.Cart:42"
        } else if self.method.is_empty() && (self.count || self.slower.is_some()) {
            "count and slower= are about the calls of a method, so give method= too"
        } else if self.rate == 0 {
            "rate= must be 1 or more"
        } else if !self.show.is_empty() && !self.records_values() {
            "show= adds to records, so give a line=, or a threshold as in slower=10ms"
        } else if let Some(path) = stray {
            &format!("show={path} must start at this, or at an argument: arg0, arg1 and so on")
        } else {
            return methods::check_exclusions(&self.method);
        };
        Err(Error::invalid_input(cause))
    }

    fn records_values(&self) -> bool {
        self.slower.is_some() || !self.line.is_empty()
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
