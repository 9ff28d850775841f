//! The life of a run: its beginning, its timer, its reports and its end.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use super::plan::Plan;
use super::request::{Command, Request};
use super::state::{Control, Course, Moment, Run, State, hold};
use super::{Controlled, Destination, Reason, Underway, commands};
use crate::error::fail;
use crate::event::kind::is_written;
use crate::output::caller::CONTROL_MARK;
use crate::output::voice::Loading;
use crate::quirks::{Quirk, flags};
use crate::runtime::contain::{Culprit, contain};
use crate::runtime::lock;
use crate::runtime::parts::Hooks;
use crate::runtime::worker::Role;
use crate::{Env, Error, ErrorKind, Event, Guard, Live, Load, Result};

pub(super) fn agent<A: Controlled>() -> Result<&'static A> {
    A::slot().agent().ok_or_else(|| Error::new(ErrorKind::NotFound, "the agent is not running"))
}

pub(super) fn take_control<A: Controlled>(
    load: &Load<'_>,
) -> Result<(A::Settings, Destination<A::Format>)> {
    const {
        assert!(
            !is_written(A::HANDLERS, "load_again"),
            "a controlled agent has no `load_again`: each later load is a run or a command"
        );
    }
    std::hint::black_box(CONTROL_MARK);
    let (runtime, control) = (load.runtime(), Control::of(load));
    if !std::ptr::eq(runtime, &A::slot().runtime) {
        fail!(InvalidInput, "`control::options` was given another agent's type; write `Self`");
    }
    let Request { command, asked } = Request::read::<A>(load, load.raw_options())?;
    match command {
        Some(Command::Start) => load.warn("not loaded before; `start` begins the first run"),
        // As with `help`, this is an answer, and nothing is loaded.
        Some(Command::Status) => fail!(Help, "{}: no run is on, and none has been", runtime.name),
        Some(_) => fail!(Other, "not running in this JVM; load it without a command first"),
        None => {}
    }
    let (settings, plan) = (asked.settings()?, Plan::new::<A::Format>(load, asked)?);
    *lock(&runtime.hooks) = Some(Hooks {
        start: start::<A>,
        hold_event: |env, event, guard| Control::of(env).hold_event(event, guard),
        hear_dumps: |load| {
            load.enable_events(load.prepare_events(&[Event::DataDumpRequest.handler()])?)
        },
        load_again: commands::load_again::<A>,
        dump: |call| call.dump::<A>(|_, vm| dump::<A>(vm)),
        owes_report: |runtime| runtime.part::<Control>().owes_report(),
        exit: exit::<A>,
        forget: |env| {
            let _state = lock(&Control::of(env).0).take();
            env.runtime().voice.end_run(false);
        },
    });
    Quirk::MarkingStopsEarly.mention(load);
    let course = Course::new(plan);
    let destination = Destination::new::<A>(load, &course)?;
    let state = State {
        expire: expire::<A>,
        events: Vec::new(),
        first: Arc::clone(&course.plan.asked),
        last: Arc::clone(&course.plan.asked),
        runs: 1,
        // A `new` that reads its options twice keeps what it has held in between.
        run: Some(control.with_run(std::mem::take).unwrap_or_default()),
        course: Some(course),
    };
    let _earlier = lock(&control.0).replace(state);
    // At launch, `start` comes when this load is over.
    if load.live().is_none() {
        runtime.voice.begin_run();
    }
    Ok((settings, destination))
}

fn start<A: Controlled>(vm: &Live) -> Result {
    let plan = Control::of(vm).course()?.plan;
    agent::<A>()?.begin(vm, plan.asked.settings()?)?;
    has_begun::<A>(vm, &plan, vm.agent_info()?.is_attached())
}

/// Begins a run after the first.
pub(super) fn begin_again<A: Controlled>(vm: &Live, plan: Plan) -> Result {
    let (agent, control, settings) = (agent::<A>()?, Control::of(vm), plan.asked.settings()?);
    control.with(|state| state.course.take());
    // A handler may have added something after the last report.
    forget(agent, vm)?;
    let events = control.with(|state| {
        (state.run, state.course) = (Some(Run::default()), Some(Course::new(plan.clone())));
        state.runs += 1;
        state.events.clone()
    });
    let begun = contain(|| {
        for event in events.unwrap_or_default() {
            control.subscribed(vm.subscribe(event)?);
        }
        agent.begin(vm, settings)?;
        control.with(|state| state.last = Arc::clone(&plan.asked));
        contain(|| has_begun::<A>(vm, &plan, true)).inspect_err(|_| drop(end::<A>(vm)))
    });
    if begun.is_err() {
        control.with(|state| (state.run.take(), state.course.take()));
    }
    begun
}

fn has_begun<A: Controlled>(vm: &Live, plan: &Plan, is_attach: bool) -> Result {
    let control = Control::of(vm);
    let is_to_finish = control.with_run(|run| {
        run.has_begun = true;
        run.is_to_finish
    });
    if is_to_finish == Some(true) || is_attach && is_answered_at_once::<A>(plan) {
        if plan.is_timed() {
            vm.warn("`every` and `duration` have no effect, because the run ends as it begins");
        }
        return expire::<A>(vm);
    }
    let (every, duration) = (plan.every, plan.duration);
    if every.zip(duration).is_some_and(|(every, duration)| every >= duration) {
        vm.warn("`every` has no effect, because `duration` ends the run first");
    }
    if let Some(run) = control.current().filter(|_| plan.is_timed()) {
        let (sender, stopped) = mpsc::channel();
        let name = format!("{} timer", vm.runtime().name);
        vm.spawn(&name, move |vm| keep_time::<A>(vm, run, every, duration, &stopped))?;
        hold(vm, Box::new(sender))?;
    }
    if is_attach {
        vm.runtime().voice.begin_run();
    }
    warn_of_sudden_exit(vm, plan);
    Ok(())
}

/// Whether an attach with this plan is a whole run.
pub(super) fn is_answered_at_once<A: Controlled>(plan: &Plan) -> bool {
    !A::RECORDS && !plan.is_timed()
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

/// The wait begins when the report before it is done, so that slow reports cannot follow each other
/// without a break.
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
            in_turn(vm, run, "the last report", expire::<A>);
            return Ok(());
        }
        in_turn(vm, run, "a timed report", end_period::<A>);
    }
}

/// Does `job` in order with loads, dumps and the exit, unless the run is over by then.
fn in_turn(vm: &Live, run: u64, what: &str, job: fn(&Live) -> Result) {
    let runtime = vm.runtime();
    let turn = runtime.turn();
    if turn.is_some() && Control::of(vm).current() == Some(run) {
        runtime.run(Culprit::Other(what), || job(vm));
        if Control::of(vm).current().is_none() {
            // Its last report has failed, and the caller has now heard why.
            runtime.voice.end_run(false);
        }
    }
}

fn end_period<A: Controlled>(vm: &Live) -> Result {
    let (control, course) = (Control::of(vm), Control::of(vm).course()?);
    // The next file is claimed, and a clash is announced, as on a later attach.
    let loading = Loading { voice: &vm.runtime().voice, launch_number: None }.begin();
    let next = course.plan.next();
    drop(loading);
    let mut to = Destination::new::<A>(vm, &course)?;
    to.is_timed = true;
    let Ok(Some(next)) = next else {
        return report_to::<A>(vm, &to, Reason::Dump).and(next.map(drop));
    };
    await_underway(vm, Some(&to));
    let time = to.end_time();
    control.with_course(|course| course.plan = next);
    let written = contain(|| agent::<A>()?.end_period(vm, &to));
    control.with_course(|course| course.since = Moment { time, ..Moment::now() });
    match &written {
        Ok(()) => to.log_coverage_unless_told(vm),
        Err(_) => vm.runtime().voice.tell_of_lost_period(),
    }
    written
}

pub(super) fn finish(env: &Env) {
    let control = Control::of(env);
    let is_news =
        control.with_run(|run| !std::mem::replace(&mut run.is_to_finish, true) && run.has_begun);
    if let (Some(true), Some(run), Some(expire)) =
        (is_news, control.current(), control.with(|state| state.expire))
    {
        env.runtime()
            .worker(Role::Handlers)
            .submit(Box::new(move |vm| in_turn(vm, run, "the last report", expire)));
    }
}

pub(super) fn report<A: Controlled>(vm: &Live, course: &Course, reason: Reason) -> Result {
    report_to::<A>(vm, &Destination::new::<A>(vm, course)?, reason)
}

fn report_to<A: Controlled>(vm: &Live, to: &Destination<A::Format>, reason: Reason) -> Result {
    await_underway(vm, Some(to));
    contain(|| agent::<A>()?.report(vm, to, reason))?;
    to.log_coverage_unless_told(vm);
    Ok(())
}

fn await_underway<F>(vm: &Live, to: Option<&Destination<F>>) {
    let awaited = vm.runtime().part::<Underway>().0.get().map(|wait| wait(vm));
    if let (Some(Err(error)), Some(to)) = (awaited, to) {
        to.note(format_args!("the latest samples are missing: {error}"));
    }
}

/// Whoever sends a data dump request would not see a report to the command `jvmti`, and would spoil it.
fn dump<A: Controlled>(vm: &Live) -> Result {
    match Control::of(vm).course() {
        Ok(course) if course.ended.is_none() && !course.plan.asked.is_for_caller() => {
            report::<A>(vm, &course, Reason::Dump)
        }
        _ => Ok(()),
    }
}

/// Ends the run, if one is on. Its data stays for the last report.
pub(super) fn end<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    if control.current().is_none() {
        return Ok(());
    }
    control.with_course(|course| course.ended = Some(SystemTime::now()));
    await_underway::<A::Format>(vm, None);
    let ended = contain(|| agent::<A>()?.end(vm));
    control.with(|state| state.run.take());
    ended
}

/// Follows a run's last report: it writes nothing more, and its memory is given back.
pub(super) fn close<A: Controlled>(vm: &Live) -> Result {
    Control::of(vm).with(|state| state.course.take());
    vm.runtime().voice.end_run(true);
    forget(agent::<A>()?, vm)
}

/// `reset`, for an agent that has it.
pub(super) fn forget<A: Controlled>(agent: &'static A, vm: &Live) -> Result {
    await_underway::<A::Format>(vm, None);
    match agent.reset(vm) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
        other => other,
    }
}

/// If the report cannot be written, a `stop` or the exit can try again.
fn expire<A: Controlled>(vm: &Live) -> Result {
    let ended = end::<A>(vm);
    report::<A>(vm, &Control::of(vm).course()?, Reason::End)?;
    ended.and(close::<A>(vm))
}

/// Switching events off and freeing data take time, and now would gain nothing.
fn exit<A: Controlled>(vm: &Live) -> Result {
    let control = Control::of(vm);
    control.with_run(|run| run.subscriptions.drain(..).for_each(Guard::keep));
    let ended = end::<A>(vm);
    if let Ok(course) = control.course() {
        report::<A>(vm, &course, Reason::End)?;
        control.with(|state| state.course.take());
        vm.runtime().voice.end_run(true);
    }
    ended
}
