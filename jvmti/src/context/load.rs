//! The context of an agent's constructor.

use std::cell::OnceCell;
use std::ops::Deref;

use crate::ffi::call::too_old;
use crate::{Env, ErrorKind, Event, Guard, Options, Result, quirks};

/// The context of [`Agent::new`](crate::Agent::new), at launch and on attach alike.
///
/// At launch the JVM has no threads and no objects yet. On attach, [`Env::live`] gives a context,
/// but work that needs one belongs in [`Agent::start`](crate::Agent::start), which runs either way.
///
/// ```
/// # use jvmti::prelude::*;
/// #[derive(Options)]
/// struct Settings {
///     /// Reports each contended monitor.
///     contention: bool,
/// }
///
/// # fn new(load: &mut Load<'_>) -> Result {
/// let settings: Settings = load.options()?;
/// load.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
/// if !settings.contention {
///     load.set_delivery(Event::MonitorContendedEnter, Delivery::Omitted);
/// }
/// # Ok(()) }
/// ```
pub struct Load<'a> {
    env: &'a Env,
    options: &'a str,
    deliveries: [Delivery; Event::ALL.len()],
    /// How setting up the guards went.
    guards: OnceCell<Result>,
}

/// What writing a handler does when the agent loads. See [`Load::set_delivery`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// Add the event's capability and enable the event, or else fail the load.
    ///
    /// An event that this JDK does not have is left out, so one agent serves old and new JDKs. A warning
    /// says so if what it reports can still happen, as allocations do on JDK 8.
    #[default]
    Required,
    /// The same, but load without the event, and say nothing, if the agent cannot have it.
    Optional,
    /// Add the capability, which may be on offer only at launch, and leave the event off until
    /// [`Env::subscribe`].
    Deferred,
    /// Ask for nothing. A later [`Env::subscribe`] adds the capability, if it can still be had.
    Omitted,
}

impl std::panic::UnwindSafe for Load<'_> {}

impl<'a> Load<'a> {
    pub(crate) fn new(env: &'a Env, options: &'a str) -> Self {
        Self {
            env,
            options,
            deliveries: [Delivery::Required; Event::ALL.len()],
            guards: OnceCell::new(),
        }
    }

    /// For the library's own steps, which need no guard.
    pub(crate) fn env(&self) -> &'a Env {
        self.env
    }

    pub(crate) fn prepare_guards(&self) {
        self.guards.get_or_init(|| quirks::expect_use(self.env));
    }

    /// Tells how that went. After this call, this load sets up no guards.
    pub(crate) fn finish_guards(&mut self) -> Result {
        std::mem::replace(&mut self.guards, Ok(()).into()).into_inner().unwrap_or(Ok(()))
    }

    /// Parses the options of this load.
    ///
    /// Pass the error on with `?`. If the user asked for `help`, the library then prints it, and
    /// ends the JVM only if it is being launched.
    pub fn options<T: Options>(&self) -> Result<T> {
        T::parse(self.options)
    }

    /// The options of this load, as the JVM delivered them.
    pub fn raw_options(&self) -> &'a str {
        self.options
    }

    /// Chooses what the handler of `event` asks of the JVM once `new` has returned.
    pub fn set_delivery(&mut self, event: Event, delivery: Delivery) {
        self.deliveries[event as usize] = delivery;
    }

    /// Adds the capabilities of the events of these handlers, and gives those that are to be enabled.
    pub(crate) fn prepare_events(&self, handlers: &[&str]) -> Result<Vec<Event>> {
        let (mut wanted, mut failures) = (Vec::new(), Vec::new());
        for &event in Event::ALL.iter().filter(|event| event.is_handled_by(handlers)) {
            let delivery = self.deliveries[event as usize];
            if delivery == Delivery::Omitted {
                continue;
            }
            if !event.exists() {
                if delivery == Delivery::Required && event.is_missed() {
                    let why = too_old(event.handler(), event.since());
                    self.warn(format_args!("{why}; that handler will not be called"));
                }
                continue;
            }
            match self.prepare_event(event).map(Guard::keep) {
                Ok(()) if delivery == Delivery::Deferred => {}
                Ok(()) => wanted.push(event),
                Err(_) if delivery == Delivery::Optional => {}
                Err(error) => failures.push(error),
            }
        }
        let Some(kind) = failures.first().map(crate::Error::kind) else { return Ok(wanted) };
        let causes: Vec<String> = failures.iter().map(ToString::to_string).collect();
        Err(crate::Error::new(kind, causes.join("; ")))
    }

    pub(crate) fn enable_events(&self, events: Vec<Event>) -> Result {
        for event in events {
            match self.subscribe(event) {
                // An attached agent has simply missed this one.
                Err(error) if event == Event::VmStart && error.kind() == ErrorKind::WrongPhase => {}
                guard => match self.runtime().hooks() {
                    Some(hooks) => (hooks.hold_event)(self, event, guard?),
                    None => guard?.keep(),
                },
            }
        }
        Ok(())
    }
}

impl Deref for Load<'_> {
    type Target = Env;

    fn deref(&self) -> &Env {
        // An agent that has only `new` and never comes here cannot use the JVM, so it links no guard.
        self.prepare_guards();
        self.env
    }
}
