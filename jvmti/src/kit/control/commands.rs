//! What a later load does.

use std::sync::Arc;

use super::coverage::{in_words, utc};
use super::plan::{Asked, Plan};
use super::request::{Command, Request};
use super::state::{Control, Course, Moment};
use super::{Controlled, Reason, run};
use crate::error::fail;
use crate::{Live, Load, Result};

pub(super) fn load_again<A: Controlled>(load: &Load<'_>) -> Result {
    let control = Control::of(load);
    let last = control.with(|state| Arc::clone(&state.last)).expect("its hooks are set");
    let Some(vm) = load.live() else {
        if load.raw_options() != last.text {
            fail!(
                InvalidInput,
                "already loaded, with other options; to run it twice, load a copy of its library"
            );
        }
        load.warn("already loaded, with the same options");
        return Ok(());
    };
    let request = Request::read::<A>(vm, load.raw_options())?;
    match request.command {
        Some(Command::Status) => {
            vm.warn(status(control, &last));
            Ok(())
        }
        Some(Command::Dump) => {
            let course = control.course()?;
            let plan = course.plan.redirected::<A::Format>(vm, &request.asked)?;
            run::report::<A>(vm, &Course { plan, ..course }, Reason::Dump)
        }
        Some(Command::Reset) => {
            if !control.owes_report() {
                fail!(Other, "no run is on, so there is nothing to reset");
            } else if control.current().is_none() {
                return run::close::<A>(vm);
            }
            run::agent::<A>()?.reset(vm)?;
            control.with_course(|course| course.since = Moment::now());
            Ok(())
        }
        Some(Command::Stop) if request.is_bare() && !control.owes_report() => {
            vm.warn("already stopped");
            Ok(())
        }
        Some(Command::Stop) => stop::<A>(vm, &request.asked),
        Some(Command::Start) if request.is_bare() => {
            // That folder is gone, and anyone could make another of its name.
            if last.is_for_caller() {
                fail!(
                    Other,
                    "the last run reported to a `jvmti` command that has ended; attach again"
                );
            }
            let repeated = Request::read::<A>(vm, &last.text)?.asked;
            // Its own log, if it names one, comes before the last run's.
            Request::read::<A>(vm, load.raw_options())?;
            begin::<A>(vm, repeated)
        }
        Some(Command::Start) | None => begin::<A>(vm, request.asked),
    }
}

fn begin<A: Controlled>(vm: &Live, asked: Asked) -> Result {
    let (control, plan) = (Control::of(vm), Plan::new::<A::Format>(vm, asked)?);
    if control.current().is_none() {
        if A::RECORDS && control.owes_report() {
            fail!(
                Other,
                "the last run's report could not be written; first `stop` gets it, with a `file`, \
                 or `reset` gives it up"
            );
        }
        run::begin_again::<A>(vm, plan)
    } else if run::is_answered_at_once::<A>(&plan) {
        run::report::<A>(vm, &Course::new(plan), Reason::End)
    } else {
        let since = utc(control.course()?.began);
        fail!(
            Other,
            "already running, since {since}; `dump` reports on that run, and `stop` ends it"
        )
    }
}

/// The run's own file gets the last report, even if the command names another.
fn stop<A: Controlled>(vm: &Live, asked: &Asked) -> Result {
    let control = Control::of(vm);
    let plan = control.course()?.plan.redirected::<A::Format>(vm, asked)?;
    let ended = run::end::<A>(vm);
    let own = control.course()?;
    let has_two = own.plan.has_other_file_than(&plan);
    let written = run::report::<A>(vm, &Course { plan, ..own.clone() }, Reason::End);
    let write_own = || vm.runtime().voice.for_the_run(|| run::report::<A>(vm, &own, Reason::End));
    let failure = if has_two { write_own().err() } else { None };
    if let Some(error) = &failure {
        vm.warn(error);
    }
    if failure.is_some() || written.is_err() && !has_two {
        vm.runtime().voice.end_run(false);
    }
    if written.is_ok() || has_two && failure.is_none() {
        run::close::<A>(vm)?;
    }
    written.and(ended)
}

fn status(control: &Control, last: &Asked) -> String {
    let options = last.summary();
    let options = in_words(&options);
    let Ok(Course { plan, began, ended, .. }) = control.course() else {
        return format!("no run is on; the last one had {options}");
    };
    let file = plan.file.unwrap_or_default();
    match ended {
        None => {
            let (since, seconds) = (utc(began), began.elapsed().unwrap_or_default().as_secs());
            format!("running since {since} ({seconds} s), with {options}; reports go to {file}")
        }
        Some(ended) => format!(
            "no run is on; the one with {options} ended at {}, and could not write to {file}; \
             `stop` tries again, and takes another `file`",
            utc(ended)
        ),
    }
}
