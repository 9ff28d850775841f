//! Beginning and ending runs, and the commands and timers that do it.

use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::request::{self, Command, Plan, Request, Texts};
use super::{Controlled, Destination, Reason};
use crate::error::fail;
use crate::event::kind::is_written;
use crate::output::voice::Loading;
use crate::quirks::{Quirk, flags};
use crate::runtime::contain::{Culprit, contain};
use crate::runtime::parts::Hooks;
use crate::runtime::worker::Role;
use crate::runtime::{Runtime, lock};
use crate::{Env, Error, ErrorKind, Event, Guard, Live, Load, Result};

/// How the default `begin_with` fails. It does not know which options have changed.
pub(super) const KEEPS_OPTIONS: &str = "this agent keeps the options that it was loaded with";

/// Empty unless the agent is controlled. Nothing calls the JVM under the lock.
#[derive(Default)]
pub(super) struct Control(Mutex<Option<State>>);

struct State {
    expire: fn(&Live) -> Result,
    plan: Plan,
    /// What was last given for each of the agent's own keys.
    texts: Texts,
    /// The events that its handlers asked for.
    events: Vec<Event>,
    run: Option<Run>,
    runs: u64,
    /// Whether a data dump request and the exit are to write a report.
    owes_report: bool,
}

#[derive(Default)]
struct Run {
    subscriptions: Vec<Guard>,
    held: Vec<Held>,
    has_begun: bool,
    is_to_finish: bool,
}

/// A thing of the author's. A panic in its destructor goes no further, wherever it is dropped.
struct Held(&'static Runtime, Option<Box<dyn Send>>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.run(Culprit::Other("dropping what was held"), || {
            drop(self.1.take());
            Ok(())
        });
    }
}

impl Control {
    pub(super) fn of(env: &Env) -> &'static Self {
        env.runtime().part()
    }

    fn with<T>(&self, body: impl FnOnce(&mut State) -> T) -> Option<T> {
        lock(&self.0).as_mut().map(body)
    }

    fn with_run<T>(&self, body: impl FnOnce(&mut Run) -> T) -> Option<T> {
        self.with(|state| state.run.as_mut().map(body)).flatten()
    }

    fn owes_report(&self) -> bool {
        self.with(|state| state.owes_report).unwrap_or(false)
    }

    pub(super) fn plan(&self) -> Result<Plan> {
        self.with(|state| state.plan.clone()).ok_or_else(uncontrolled)
    }

    /// Keeps a handler's event on for each run.
    fn hold_event(&self, event: Event, guard: Guard) {
        let is_lasting = matches!(event, Event::VmStart | Event::VmDeath | Event::DataDumpRequest);
        match (!is_lasting).then(|| self.with(|state| state.events.push(event))).flatten() {
            Some(()) => self.subscribed(guard),
            None => guard.keep(),
        }
    }

    fn subscribed(&self, guard: Guard) {
        let mut guard = Some(guard);
        self.with_run(|run| run.subscriptions.extend(guard.take()));
    }

    /// The number of the run that is on.
    fn current(&self) -> Option<u64> {
        self.with(|state| state.run.as_ref().map(|_| state.runs)).flatten()
    }

    fn drop_run(&self) {
        let _run = self.with(|state| state.run.take());
    }
}

fn uncontrolled() -> Error {
    Error::new(ErrorKind::NotFound, "the agent's `new` has not called `control::options`")
}

pub(super) fn hold(env: &Env, thing: Box<dyn Send>) -> Result {
    // If there is no run, it is dropped after the lock.
    let mut thing = Some(Held(env.runtime(), Some(thing)));
    let keep =
        |state: &mut State| state.run.iter_mut().for_each(|run| run.held.extend(thing.take()));
    Control::of(env).with(keep).ok_or_else(uncontrolled)
}

fn agent<A: Controlled>() -> Result<&'static A> {
    A::slot().agent().ok_or_else(|| Error::new(ErrorKind::NotFound, "the agent is not running"))
}

pub(super) fn read_options<A: Controlled>(
    load: &Load<'_>,
) -> Result<(A::Settings, Destination<A::Format>)> {
    let runtime = load.runtime();
    if !std::ptr::eq(runtime, &A::slot().runtime) {
        fail!(InvalidInput, "`control::options` was given another agent's type; write `Self`");
    }
    request::open_log(load)?;
    let Request { command, settings, texts, plan } = Request::<A>::parse(load, &Plan::default())?;
    let destination = plan.destination::<A>()?;
    if A::slot().agent().is_some() {
        return Ok((settings, destination));
    }
    match command {
        Some(Command::Start) => load.warn("not loaded before; `start` begins the first run"),
        Some(_) => fail!(Other, "not running in this JVM; load it without a command first"),
        None => {}
    }
    *lock(&runtime.hooks) = Some(Hooks {
        start: start::<A>,
        hold_event: |env, event, guard| Control::of(env).hold_event(event, guard),
        load_again: load_again::<A>,
        dump: dump::<A>,
        owes_report: |runtime| runtime.part::<Control>().owes_report(),
        exit: exit::<A>,
        forget: |env| {
            let _state = lock(&Control::of(env).0).take();
        },
    });
    Quirk::MarkingStopsEarly.mention(load);
    // A `new` that reads its options twice keeps what it has held in between.
    let run = Control::of(load).with_run(std::mem::take).unwrap_or_default();
    let (events, run) = (Vec::new(), Some(run));
    let state = State { expire: expire::<A>, plan, texts, events, run, runs: 1, owes_report: true };
    let _earlier = lock(&Control::of(load).0).replace(state);
    // At launch, `start` comes when this load is over.
    if load.live().is_none() {
        runtime.voice.keep_log();
    }
    Ok((settings, destination))
}

fn start<A: Controlled>(vm: &Live) -> Result {
    agent::<A>()?.begin(vm)?;
    has_begun::<A>(vm)
}

/// The end of beginning a run.
fn has_begun<A: Controlled>(vm: &Live) -> Result {
    let (control, plan) = (Control::of(vm), Control::of(vm).plan()?);
    let is_to_finish = control.with_run(|run| {
        run.has_begun = true;
        run.is_to_finish
    });
    if is_to_finish == Some(true) {
        if plan.every.or(plan.duration).is_some() {
            vm.warn("`every` and `duration` have no effect, because the run ends as it begins");
        }
        return expire::<A>(vm);
    }
    if let Some(run) = control.current().filter(|_| plan.every.or(plan.duration).is_some()) {
        let (sender, stopped) = mpsc::channel();
        let (name, every, duration) =
            (format!("{} timer", vm.runtime().name), plan.every, plan.duration);
        vm.spawn(&name, move |vm| keep_time::<A>(vm, run, every, duration, &stopped))?;
        hold(vm, Box::new(sender))?;
    }
    vm.runtime().voice.keep_log();
    warn_of_sudden_exit(vm, &plan);
    Ok(())
}

fn warn_of_sudden_exit(vm: &Live, plan: &Plan) {
    let is_on = |name: &&CStr| flags::find(name).is_some_and(|flag| flag.is_on());
    let flag = [c"ExitOnOutOfMemoryError", c"CrashOnOutOfMemoryError"].into_iter().find(is_on);
    let Some(flag) = flag.map(CStr::to_string_lossy) else { return };
    let loss = match plan.every {
        Some(_) => "the last timed report will be all that there is",
        None => "there will be no final report; add every=10s or the like",
    };
    vm.warn(format_args!("-XX:+{flag} ends the JVM without telling agents, and then {loss}"));
}

/// Each period begins when the report before it is done, so that slow reports cannot follow each
/// other without a break.
fn keep_time<A: Controlled>(
    vm: &Live,
    run: u64,
    every: Option<Duration>,
    duration: Option<Duration>,
    stopped: &Receiver<()>,
) -> Result {
    let began = Instant::now();
    loop {
        let left = duration.map_or(Duration::MAX, |all| all.saturating_sub(began.elapsed()));
        let wait = every.unwrap_or(Duration::MAX).min(left);
        if stopped.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
            return Ok(());
        }
        if wait == left {
            in_turn(vm, run, expire::<A>);
            return Ok(());
        }
        in_turn(vm, run, end_period::<A>);
    }
}

/// Does `job` in order with loads, dumps and the exit, unless the run is over by then.
fn in_turn(vm: &Live, run: u64, job: fn(&Live) -> Result) {
    let runtime = vm.runtime();
    match runtime.turn() {
        Some(_turn) if Control::of(vm).current() == Some(run) => {
            runtime.run(Culprit::Other("a timed report"), || job(vm));
        }
        _ => {}
    }
}

fn end_period<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    let plan = control.plan()?;
    report::<A>(vm, &plan, Reason::Period)?;
    // The next file is claimed, and a clash is announced, as on a later attach.
    let _loading = Loading { voice: &vm.runtime().voice, launch_number: None }.begin();
    if let Some(next) = plan.file.next()? {
        control.with(|state| state.plan.file = next);
    }
    Ok(())
}

pub(super) fn finish(env: &Env) {
    let control = Control::of(env);
    let is_news =
        control.with_run(|run| !std::mem::replace(&mut run.is_to_finish, true) && run.has_begun);
    if let (Some(true), Some(run), Some(expire)) =
        (is_news, control.current(), control.with(|state| state.expire))
    {
        env.runtime().worker(Role::Handlers).submit(Box::new(move |vm| in_turn(vm, run, expire)));
    }
}

fn report<A: Controlled>(vm: &Live, plan: &Plan, reason: Reason) -> Result {
    agent::<A>()?.report(vm, &plan.destination::<A>()?, reason)
}

fn dump<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    if control.owes_report() { report::<A>(vm, &control.plan()?, Reason::Dump) } else { Ok(()) }
}

/// Ends the run, if one is on, and reports.
fn stop<A: Controlled>(vm: &Live, plan: &Plan) -> Result {
    let control = Control::of(vm);
    let ended = control.current().map_or(Ok(()), |_| contain(|| agent::<A>()?.end(vm)));
    control.drop_run();
    ended.and(report::<A>(vm, plan, Reason::End))
}

/// If the report cannot be written, the exit tries again.
fn expire<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    stop::<A>(vm, &control.plan()?)?;
    control.with(|state| state.owes_report = false);
    Ok(())
}

fn exit<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    // Switching events off takes the JVM time, and now would gain nothing.
    control.with_run(|run| run.subscriptions.drain(..).for_each(Guard::keep));
    if control.owes_report() { expire::<A>(vm) } else { Ok(()) }
}

fn load_again<A: Controlled>(load: &Load<'_>) -> Result {
    let (agent, control) = (agent::<A>()?, Control::of(load));
    request::open_log(load)?;
    if is_written(A::HANDLERS, "load_again") && !request::is_for_control(load) {
        return agent.load_again(load);
    }
    // At launch, failing would keep the application from starting.
    let Some(vm) = load.live().filter(|_| !load.raw_options().trim().is_empty()) else {
        load.warn(
            "already loaded; the first instance keeps its own options. \
             Attach it with `dump`, `stop`, `start` or `reset` to control it",
        );
        return Ok(());
    };
    let is_running = control.current().is_some();
    let standing = control.plan()?;
    let request = Request::<A>::parse(load, &standing)?;
    match (request.command, is_running) {
        (Some(Command::Dump), _) => report::<A>(vm, &request.plan, Reason::Dump),
        (Some(Command::Reset), _) => agent.reset(vm),
        (Some(Command::Stop), _) => {
            if !is_running {
                vm.warn("already stopped");
            }
            stop::<A>(vm, &request.plan)?;
            let is_elsewhere = request.plan.file.path() != standing.file.path();
            control.with(|state| state.owes_report &= A::REPEATS_AFTER_STOP || is_elsewhere);
            Ok(())
        }
        (Some(Command::Start), true) => fail!(Other, "already running; `stop` it before `start`"),
        (None, true) => fail!(
            Other,
            "already running, so these options would be ignored; give `dump` or `reset`, or `stop` it first"
        ),
        (_, false) => begin_again(agent, vm, request),
    }
}

/// Without the command `start`, the run begins with nothing recorded, as a first load's does.
fn begin_again<A: Controlled>(agent: &'static A, vm: &Live, request: Request<A>) -> Result {
    let (control, Request { command, settings, texts, mut plan }) = (Control::of(vm), request);
    let (earlier, known) =
        (control.plan()?, control.with(|state| state.texts.clone()).unwrap_or_default());
    if (plan.every.is_some() || command.is_none()) && plan.file.path() == earlier.file.path() {
        plan.file = plan.file.next()?.unwrap_or(plan.file);
    }
    let is_bare = texts.iter().all(|(_, given)| given.is_empty());
    let mut is_changed = known != texts && !(is_bare && command.is_some());
    let events = control.with(|state| {
        (state.run, state.runs, state.plan) = (Some(Run::default()), state.runs + 1, plan);
        state.events.clone()
    });
    let begun = contain(|| {
        for event in events.unwrap_or_default() {
            control.subscribed(vm.subscribe(event)?);
        }
        match is_changed.then(|| agent.begin_with(vm, settings)) {
            Some(Err(error)) if is_bare && error.kind() == ErrorKind::Unsupported => {}
            Some(Err(error)) if error.to_string() == KEEPS_OPTIONS => {
                return Err(error.context(format_args!("cannot {}", changes(&known, &texts))));
            }
            Some(result) => return result,
            None => {}
        }
        is_changed = false;
        agent.begin(vm)
    });
    // What was recorded is forgotten only once the run is sure to begin.
    let go_on = || {
        match command.is_none().then(|| agent.reset(vm)) {
            Some(Err(error)) if error.kind() != ErrorKind::Unsupported => return Err(error),
            _ => {}
        }
        control.with(|state| {
            state.owes_report = true;
            state.texts = if is_changed { texts } else { std::mem::take(&mut state.texts) };
        });
        has_begun::<A>(vm)
    };
    let begun = begun.and_then(|()| {
        contain(go_on).inspect_err(|_| drop(control.current().map(|_| contain(|| agent.end(vm)))))
    });
    if begun.is_err() {
        control.drop_run();
        let _unused = control.with(|state| std::mem::replace(&mut state.plan, earlier));
    }
    begun
}

/// As in "change `a` or leave out `b`".
fn changes(old: &Texts, new: &Texts) -> String {
    let changed = new.iter().filter(|it| !old.contains(it)).map(|(key, given)| {
        format!("{} `{key}`", if given.is_empty() { "leave out" } else { "change" })
    });
    Vec::from_iter(changed).join(" or ")
}
