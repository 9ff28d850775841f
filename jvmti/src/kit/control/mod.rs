//! Runs with timed reports, commands on a later attach, and a log, for any agent.
//!
//! A *run* is one set of options, one set of data and one destination. It begins with a load, from
//! the defaults and with no data, and ends at a `stop`, at the end of its `duration`, or at the JVM's
//! exit. Once its last report is written, it writes nothing more.
//!
//! An agent that implements [`Controlled`] and reads its options with [`options`] takes these beside
//! its own:
//!
//! | Option | Meaning |
//! |---|---|
//! | `file=PATH`, `format=…` | Where reports go. Without `format`, the file's [ending](Controlled::Format) chooses. |
//! | `every=10s` | Report this often. With `%t` in the path, each period has a file of its own. |
//! | `duration=30s` | Report and stop after this long. |
//! | `log=PATH` | Add the agent's messages to this file, a refused load's included. |
//! | `permissions=644` | Let others read these files. |
//! | `dump`, `stop`, `start`, `reset`, `status` | Commands, for a later attach. |
//!
//! The library also has it report on a data dump request, unless it has a handler for that. Its
//! handlers' events are on only during a run.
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
//!             Format::Json => writeln!(out, r#"{{"started":{count}}}"#),
//!             _ => writeln!(out, "{count} threads started\n{}", to.coverage()),
//!         })
//!     }
//!
//!     fn reset(&self, _: &Live) -> Result {
//!         self.0.store(0, Relaxed);
//!         Ok(())
//!     }
//! }
//! ```

mod commands;
mod coverage;
mod destination;
mod plan;
mod request;
mod run;
mod state;

pub use coverage::Coverage;
pub use destination::{Destination, Reason};

use crate::error::fail;
use crate::options::OptionValue;
use crate::options::plumbing::Derived;
use crate::{Agent, Env, Live, Load, Result};

/// An agent whose runs the library begins, ends and asks for reports. The [module](self) has an example.
///
/// Once the first run has begun, each of these methods waits up to 10 seconds for the one before it,
/// so that an older report does not replace a newer. The library takes every later load, so the
/// agent cannot have a [`load_again`](Agent::load_again).
#[allow(unused_variables)]
pub trait Controlled: Agent {
    /// The agent's own options: a struct that derives [`Options`](macro@crate::Options), or `()`.
    ///
    /// A hand-written `impl Options` cannot be used, because the library adds its keys to those that
    /// the derive lists. To parse a value by hand, implement [`OptionValue`] for the field's type.
    // The compiler's error quotes the next line.
    type Settings: Derived; // A hand-written `impl Options` cannot be used.

    /// The values of `format=`: [`Format`](crate::output::Format), or an enum with a default.
    ///
    /// A file that ends in a variant's name, or in one of its `ending`s, gets that format. Where
    /// several fit, the first is the file's default. A `format=` that the ending contradicts is
    /// refused, as is a well-known ending, such as `.jfr`, that no format has.
    ///
    /// ```
    /// #[derive(jvmti::options::OptionValue, Default)]
    /// enum Format {
    ///     #[default]
    ///     #[option(alias = "text")]
    ///     Collapsed,
    ///     #[option(ending = "htm")]
    ///     Html,
    /// }
    /// ```
    type Format: OptionValue;

    /// Set it to `false` if the agent records nothing, and looks at the JVM only for a report.
    ///
    /// An attach without `every` or `duration` is then answered at once, and only once. If a run is on,
    /// that takes nothing but a [`report`](Self::report), which has the attach's
    /// [settings](Destination::settings).
    const RECORDS: bool = true;

    /// Begins a run; the first one follows [`Agent::start`]. Pass what the run needs to [`hold`].
    ///
    /// By default it fails if the agent's own options differ from those that `new` was given.
    fn begin(&'static self, vm: &Live, settings: Self::Settings) -> Result {
        state::Control::of(vm).check_same_settings()
    }

    /// Writes all that the run has recorded, or the period if it has a file of its own.
    fn report(&'static self, vm: &Live, to: &Destination<Self::Format>, reason: Reason) -> Result;

    /// Forgets what has been recorded, and frees its memory. It is called for the command `reset`, and
    /// between runs. By default the command fails.
    fn reset(&'static self, vm: &Live) -> Result {
        fail!(Unsupported, "this agent cannot `reset`")
    }

    /// Reports a period that has a file of its own, and forgets it. [`destination`] is the next one's.
    ///
    /// By default it calls [`report`](Self::report) and then [`reset`](Self::reset), which loses what
    /// is recorded in between. To lose nothing, take the data out first, and then write it.
    fn end_period(&'static self, vm: &Live, to: &Destination<Self::Format>) -> Result {
        let written = self.report(vm, to, Reason::Period);
        written.and(run::forget(self, vm))
    }

    /// Ends a run, while its events are still on. The last report follows.
    fn end(&'static self, vm: &Live) -> Result {
        Ok(())
    }
}

/// Waits for what a tool has taken and not yet delivered to the agent, such as samples.
#[derive(Default)]
pub(crate) struct Underway(pub(crate) once_cell::sync::OnceCell<fn(&Live) -> Result>);

/// Parses the agent's own options and the library's. Call it in [`Agent::new`], to put the agent
/// under control. They are those of the first run.
pub fn options<A: Controlled>(load: &Load<'_>) -> Result<(A::Settings, Destination<A::Format>)> {
    run::take_control::<A>(load)
}

/// Keeps `thing`, such as a [`Guard`](crate::Guard), until the run ends. Between runs, `thing` is
/// dropped at once.
///
/// It works in [`Agent::new`] too, after [`options`]. Until that has been called, it drops `thing`
/// and fails with [`NotFound`](crate::ErrorKind::NotFound).
pub fn hold(env: &Env, thing: impl Send + 'static) -> Result {
    state::hold(env, Box::new(thing))
}

/// Where the run's next report goes, for an agent that also writes between reports.
///
/// Fails with [`NotFound`](crate::ErrorKind::NotFound) between runs.
pub fn destination<A: Controlled>(env: &Env) -> Result<Destination<A::Format>> {
    Destination::new::<A>(env, &state::Control::of(env).course()?)
}

/// Ends the run as `duration=` would. From [`Agent::start`] or [`Controlled::begin`], that is done
/// before the load returns. From anywhere else it follows soon, on a thread of the library's.
pub fn finish(env: &Env) {
    run::finish(env);
}
