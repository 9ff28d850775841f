//! The guards around redefining classes.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use once_cell::race::OnceBool;

use super::apart::Turn;
use super::peers::{common, is_any_redefining};
use super::{Quirk, flags};
use crate::context::Need;
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::java::exception::mark_caught;
use crate::java::{Class, Global, breakpoint};
use crate::runtime::poll;
use crate::{Capabilities, Error, Live, Result, sys};

const PATIENCE: Duration = Duration::from_secs(5);

/// Hold the result while a breakpoint is set or cleared. A handler that a redefinition calls waits
/// only for those of other threads.
pub(crate) fn hold_off_redefining() -> Result<Turn> {
    match common().redefining.begin_brief(is_any_redefining().into()) {
        Some(turn) => Ok(turn),
        None => fail!(Refused, "cannot change a breakpoint: another thread is redefining classes"),
    }
}

pub(crate) fn is_being_redefined(class: &Class<'_>) -> Result<bool> {
    class.identity_hash().map(|hash| common().claim(hash).load(SeqCst))
}

/// Whether a class that is changed as it loads would be kept so for later launches. One that is
/// retransformed is left out of the archive.
pub(crate) fn archives_changes() -> bool {
    static ARCHIVES: OnceBool = OnceBool::new();
    let at_exit = || flags::word(c"ArchiveClassesAtExit").is_some_and(|path| path != 0);
    let on_request = || flags::find(c"RecordDynamicDumpInfo").is_some_and(flags::Flag::is_on);
    ARCHIVES.get_or_init(|| Quirk::ArchivesChangedClasses.applies() && (at_exit() || on_request()))
}

pub(crate) fn check_room(vm: &Live) -> Result {
    if Quirk::RedefinitionFreesClassFile.applies() && vm.is_heap_full() {
        fail!(Other, "cannot redefine classes: the JVM is out of memory");
    }
    Ok(())
}

/// Makes a call that redefines `classes`. It is not muted, because the agent's hook is to see them.
pub(crate) fn redefine(
    vm: &Live,
    classes: &[&Class<'_>],
    keeps_breakpoints: bool,
    call: impl FnOnce() -> Result,
) -> Result {
    let permit = vm.admit(Need::Redefine)?;
    let borrow = || vm.add_capabilities(Capabilities::GET_BYTECODES);
    let reading = common().has_breakpoints.load(SeqCst).then(borrow).transpose()?;
    let hashes = classes.iter().map(|it| it.identity_hash()).collect::<Result<Vec<_>>>()?;
    let mut claims = Vec::from_iter(hashes.iter().map(|&hash| common().claim(hash)));
    claims.sort_by_key(|it| it.as_ptr());
    claims.dedup_by_key(|it| it.as_ptr());
    let release = |count| claims[..count].iter().for_each(|it| it.store(false, SeqCst));
    let claim = || claims.iter().position(|it| it.swap(true, SeqCst)).map(release).xor(Some(()));
    if poll(PATIENCE, claim).is_none() {
        fail!(Refused, "cannot redefine classes: another thread is slow to redefine one of them");
    }
    let _marked = state::mark(Marks::REDEFINING | Marks::OWN_REDEFINITION | Marks::UNDER_AUTHOR);
    let claimed = || {
        if let Some(index) = hashes.iter().position(|&hash| common().spoiled(hash).load(SeqCst)) {
            let name = classes[index].name()?;
            fail!(Refused, "this JDK cannot change {name} again: it has failed to do so once");
        }
        let Some(turn) = common().redefining.begin_long() else {
            fail!(Refused, "cannot redefine classes: a breakpoint is slow to change");
        };
        let result = match reading {
            Some(_) => breakpoint::through(vm, classes, keeps_breakpoints, call),
            None => call(),
        };
        drop(turn);
        let Err(error) = &result else { return result };
        mark_caught(permit.jni);
        if may_free_class_files(error) {
            hashes.iter().for_each(|&hash| common().spoiled(hash).store(true, SeqCst));
            // Unloading one would free its class file again.
            classes.iter().try_for_each(|class| Global::new(*class).map(std::mem::forget))?;
        }
        result
    };
    let result = claimed();
    release(claims.len());
    result
}

fn may_free_class_files(error: &Error) -> bool {
    match error.code() {
        // These come before any class is read.
        None | Some(sys::JVMTI_ERROR_INVALID_CLASS | sys::JVMTI_ERROR_MUST_POSSESS_CAPABILITY) => {
            false
        }
        Some(sys::JVMTI_ERROR_OUT_OF_MEMORY) if Quirk::RedefinitionFreesClassFile.applies() => true,
        Some(_) => Quirk::FailureFreesClassFile.applies(),
    }
}
