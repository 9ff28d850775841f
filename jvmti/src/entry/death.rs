//! The end of the JVM, and of the process.

use crate::context::Caller;
use crate::runtime::contain::Culprit;
use crate::runtime::ledger::Claim;
use crate::runtime::watchdog::Watched;
use crate::runtime::worker::Role;
use crate::runtime::{Runtime, Stage, lock};
use crate::system::exit::Progress;
use crate::{Agent, AgentInfo, Event, Live};

fn awaits_death(runtime: &'static Runtime) -> bool {
    runtime.ledger.holds(Claim::event(Event::VmDeath))
        || runtime.hooks().is_some_and(|hooks| (hooks.owes_report)(runtime))
}

pub(super) fn on_vm_death<A: Agent>(caller: Caller) {
    let runtime = &A::slot().runtime;
    // First, and without the JVM: if this thread is suspended, its next call waits.
    runtime.exit.reach(Progress::Dying);
    let culprit = Culprit::Handler(Event::VmDeath);
    runtime.serve(caller, Culprit::Other("the JVM's exit"), Live::protect_exiting_thread);
    runtime.lend_live(caller, Live::look_at_room);
    runtime.turns.close();
    runtime.flush_held_events();
    if !runtime.catch_up_with_pauses() {
        runtime.voice.say("a pause's handler has not returned, so the later pauses go unheard");
    }
    if let Some(agent) = A::slot().agent().filter(|_| awaits_death(runtime)) {
        let _watch = runtime.watch(Watched::VmDeath);
        if let Some(hooks) = runtime.hooks() {
            runtime.serve(caller, culprit, hooks.exit);
        }
        runtime.serve(caller, culprit, |vm| agent.vm_death(vm));
    }
    // A job may be the report of a failure in the last heap walk.
    let cleanup = runtime.worker(Role::Cleanup);
    runtime.lend_live(caller, |vm| cleanup.run_here(vm));
    cleanup.finish();
    runtime.die();
}

/// `Agent_OnUnload`, which the JVM calls once for each load.
pub fn on_unload<A: Agent>() {
    let runtime = &A::slot().runtime;
    let Some(agent) = A::slot().agent() else { return };
    if lock(&runtime.info).as_mut().is_some_and(AgentInfo::begin_unload) {
        runtime.reach(Stage::Dead);
        let is_written = const { crate::event::kind::is_written(A::HANDLERS, "unload") };
        let _watch = is_written.then(|| runtime.watch(Watched::Unload));
        runtime.run(Culprit::Other("unload"), || agent.unload());
        #[cfg(windows)]
        runtime.exit.status().map(std::process::exit);
    }
}

#[cfg(unix)]
pub(super) use process::follow_process_exit;

#[cfg(unix)]
mod process {
    use std::sync::OnceLock;

    use super::super::load::runtimes;
    use super::{Progress, Stage, awaits_death};
    use crate::runtime::contain::contain;

    static PROCESS: OnceLock<u32> = OnceLock::new();

    /// # Safety
    /// The library is pinned, so that its code is still there at exit.
    pub(crate) unsafe fn follow_process_exit() {
        PROCESS.get_or_init(|| {
            // SAFETY: upheld by the caller.
            unsafe { libc::atexit(at_exit) };
            std::process::id()
        });
    }

    extern "C" fn at_exit() {
        // A forked child inherits the handler, and neither the JVM nor the threads that hold locks.
        if PROCESS.get() != Some(&std::process::id()) {
            return;
        }
        let status = contain(|| {
            let runtimes = runtimes();
            // JDK 8 sends no VMDeath when `main` ends with the heap full.
            for runtime in runtimes.iter().filter(|runtime| awaits_death(runtime)) {
                if runtime.stage() == Stage::Live && !runtime.exit.has_reached(Progress::Dying) {
                    runtime.voice.say(
                        "no final report: the process is exiting without shutting the JVM down, \
                         which can happen when the heap is full",
                    );
                }
            }
            Ok(runtimes.iter().find_map(|runtime| runtime.exit.status()))
        });
        if let Ok(Some(status)) = status {
            // SAFETY: null flushes every stream. `_exit`, unlike `exit`, is legal in this handler.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }
}
