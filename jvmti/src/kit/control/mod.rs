//! Timed reports, commands on a later attach, and a log, for any agent.
//!
//! A server may never exit, or never exit cleanly. An agent that implements [`Controlled`] and
//! reads its options with [`options`] takes these beside its own:
//!
//! | Option | Meaning |
//! |---|---|
//! | `file=PATH`, `format=…` | Where reports go. Without `format`, the file's [extension](Controlled::EXTENSIONS) may choose. |
//! | `every=10s` | Report this often. With `%t` in the path, each period has a file of its own. |
//! | `duration=30s` | Report and stop after this long. |
//! | `log=PATH` | Add the agent's messages to this file, a refused load's included. |
//! | `dump`, `stop`, `start`, `reset` | Commands, for a later attach. |
//!
//! The library also has it report at exit, and on a data dump request unless it has a handler for
//! that. Stopping switches its handlers' events off, and starting switches them on again.
//!
//! ```standalone_crate
//! use jvmti::control::{self, Controlled, Destination, Reason};
//! use jvmti::output::Format;
//! use jvmti::prelude::*;
//! use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
//!
//! struct Starts(AtomicU64);
//!
//! #[jvmti_agent]
//! impl Agent for Starts {
//!     fn new(load: &mut Load<'_>) -> Result<Self> {
//!         control::options::<Self>(load)?;
//!         Ok(Self(0.into()))
//!     }
//!
//!     fn thread_start(&self, _: &Live, _: &Thread<'_>) -> Result {
//!         self.0.fetch_add(1, Relaxed);
//!         Ok(())
//!     }
//! }
//!
//! impl Controlled for Starts {
//!     type Settings = ();
//!     type Format = Format;
//!
//!     fn report(&self, _: &Live, to: &Destination<Format>, _: Reason) -> Result {
//!         let count = self.0.load(Relaxed);
//!         to.file.write_report(|out| match to.format {
//!             Format::Text => writeln!(out, "{count} threads started"),
//!             Format::Json => writeln!(out, r#"{{"started":{count}}}"#),
//!         })
//!     }
//! }
//! ```

mod request;
mod run;

use crate::error::fail;
use crate::options::OptionValue;
use crate::options::plumbing::Derived;
use crate::output::Output;
use crate::{Agent, Env, Live, Load, Result};

/// An agent that the library starts, stops and asks for reports. See the [module](self).
///
/// A *run* lasts from the load, or a `start`, until a `stop`, the end of `duration`, or the JVM's
/// exit. Once the first run has begun, each of these methods waits up to 10 seconds for the one
/// before it, so that an older report does not replace a newer.
#[allow(unused_variables)]
pub trait Controlled: Agent {
    /// The agent's own options: a struct that derives [`Options`](macro@crate::Options), or `()`.
    ///
    /// A hand-written `impl Options` cannot be used, because the library adds its keys to those that
    /// the derive lists. To parse a value by hand, implement [`OptionValue`] for the field's type.
    // The compiler's error quotes the next line.
    type Settings: Derived; // A hand-written `impl Options` cannot be used.
    /// The values of `format=`: [`Format`](crate::output::Format), or an enum with a default.
    type Format: OptionValue;

    /// Pairs of a file extension and a value of `format=`, such as `("svg", "flame-graph")`.
    ///
    /// The extension chooses that format, unless `format=` is given; if that names another, it wins
    /// with a warning. An extension may have several pairs, of which the first chooses.
    ///
    /// After these pairs, `csv`, `gz`, `hprof`, `html`, `jfr`, `json`, `pb`, `pdf`, `png`, `pprof`,
    /// `svg`, `xml` and `zip` each go with the format of the same name, and `pb.gz` with `pprof`.
    /// One for which the agent has no format gets a warning.
    ///
    /// The load fails if a pair has a value that [`Format`](Self::Format) does not accept.
    const EXTENSIONS: &'static [(&'static str, &'static str)] = &[];

    /// Whether data dump requests and the exit still ask for a report after the command `stop`.
    ///
    /// By default they do so only if the `stop` wrote to another file than the run's. Once
    /// `duration=` or [`finish`] has ended a run and its report is written, they never do.
    const REPEATS_AFTER_STOP: bool = false;

    /// Writes all that has been recorded. It may be asked for when no run is on.
    fn report(&'static self, vm: &Live, to: &Destination<Self::Format>, reason: Reason) -> Result;

    /// Forgets what has been recorded. By default the command `reset` fails.
    ///
    /// An attach that begins a run without the command `start` calls this too, after `begin`.
    fn reset(&'static self, vm: &Live) -> Result {
        fail!(Unsupported, "this agent cannot `reset`")
    }

    /// Begins a run; the first one follows [`Agent::start`]. Pass what the run needs to [`hold`].
    fn begin(&'static self, vm: &Live) -> Result {
        Ok(())
    }

    /// Begins a later run for which the agent's own options have changed. By default that fails,
    /// unless the attach gave none of them: then [`begin`](Self::begin) is called.
    fn begin_with(&'static self, vm: &Live, settings: Self::Settings) -> Result {
        fail!(Unsupported, "{}", run::KEEPS_OPTIONS)
    }

    /// Ends a run, while its events are still on. The last report follows.
    fn end(&'static self, vm: &Live) -> Result {
        Ok(())
    }
}

/// Where a report goes, and in what form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Destination<F> {
    /// From `file=`.
    pub file: Output,
    /// From `format=`, or else from the file's name.
    pub format: F,
}

/// Why a [report](Controlled::report) is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// A period of `every=` is over. If the report succeeds and the path has `%t`, the next one goes
    /// to a new file.
    Period,
    /// The command `dump`, or a data dump request. A later report may replace this one.
    Dump,
    /// The command `stop`, the end of `duration=`, [`finish`], or the JVM's exit. It can come more
    /// than once for a run, as at the exit after a `stop` that wrote to another file.
    End,
}

/// Parses the agent's own options and the library's. In [`Agent::new`], this puts the agent under
/// control.
///
/// A later attach with options and no command fails while a run is on, because they would be
/// ignored. Once the run is over, it begins another and [resets](Controlled::reset). An agent that
/// has a [`load_again`](Agent::load_again) gets such loads instead, and can call this there too.
pub fn options<A: Controlled>(load: &Load<'_>) -> Result<(A::Settings, Destination<A::Format>)> {
    run::read_options::<A>(load)
}

/// Keeps `thing`, such as a [`Guard`](crate::Guard), until the run ends. Between runs, `thing` is
/// dropped at once.
///
/// It works in [`Agent::new`] too, after [`options`]. Until that has been called, it drops `thing`
/// and fails with [`NotFound`](crate::ErrorKind::NotFound).
pub fn hold(env: &Env, thing: impl Send + 'static) -> Result {
    run::hold(env, Box::new(thing))
}

/// Where the run's next report goes, for an agent that also writes between reports.
///
/// Fails with [`NotFound`](crate::ErrorKind::NotFound) unless `new` has called [`options`].
pub fn destination<A: Controlled>(env: &Env) -> Result<Destination<A::Format>> {
    run::Control::of(env).plan()?.destination::<A>()
}

/// Ends the run as `duration=` would. From [`Agent::start`] or [`Controlled::begin`], that is done
/// before the load returns. From anywhere else it follows soon, on a thread of the library's.
pub fn finish(env: &Env) {
    run::finish(env);
}
