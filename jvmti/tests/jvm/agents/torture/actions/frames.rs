//! The current thread's frames.

use jvmti::prelude::*;
use jvmti::thread::Frame;

use crate::scene::Scene;

actions!(read_locals, rewrite_locals, replace_local, mark_frame, pop_frame, force_return);

pub(super) fn read(frame: &Frame<'_>) -> Result {
    let _ = (
        frame.local::<Value>("value"),
        frame.local_at::<Option<Object>>(1),
        frame.local_at::<i64>(0),
        frame.arguments().map(|all| format!("{all:?}")),
    );
    all![frame.this().map(|this| format!("{this:?}")), frame.locals().map(|all| format!("{all:?}"))]
}

fn read_locals(scene: &Scene<'_>) -> Result {
    read(&scene.vm()?.frame(scene.below(4))?)
}

/// Gives each variable the value that it has.
fn rewrite_locals(scene: &Scene<'_>) -> Result {
    let frame = scene.vm()?.frame(scene.below(3))?;
    let (name, value) = scene.pick(frame.locals()?)?;
    let mut variables = frame.location().method().local_variables()?;
    variables.retain(|it| {
        it.name == name && frame.location().index().is_some_and(|at| it.scope.contains(&at))
    });
    all![frame.set_local(&name, &value), frame.set_local_at(scene.pick(variables)?.slot, &value)]
}

/// The innermost frame, if it is of one of these methods of `Torture.Subject`.
fn subject_frame<'a>(scene: &Scene<'a>, methods: &[&str]) -> Result<Frame<'a>> {
    let frame = scene.vm()?.frame(0)?;
    let method = frame.location().method().to_string();
    let is_it = method.strip_prefix("Torture$Subject.").is_some_and(|name| methods.contains(&name));
    if is_it { Ok(frame) } else { Err(Error::other("another method")) }
}

/// Any text of the same length gives the same result. The array must be refused.
fn replace_local(scene: &Scene<'_>) -> Result {
    let frame = subject_frame(scene, &["narrow"])?;
    let _ = frame.set_local("value", &vec![7_u8; 1000]);
    if scene.below(2) == 0 { frame.set_local("value", &"four") } else { Ok(()) }
}

fn mark_frame(scene: &Scene<'_>) -> Result {
    let frame = scene.vm()?.frame(scene.below(2))?;
    let _ = (scene.below(4) == 0).then(|| frame.clear_all_pop_notifications());
    frame.notify_pop()
}

fn pop_frame(scene: &Scene<'_>) -> Result {
    subject_frame(scene, &["reuse", "narrow", "constant"])?.pop()
}

fn force_return(scene: &Scene<'_>) -> Result {
    subject_frame(scene, &["constant"])?.force_return(&"constant")
}
