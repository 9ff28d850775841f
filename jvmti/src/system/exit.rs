//! The JVM's exit: how far it has come, and the calls that would block it.
//!
//! HotSpot runs the shutdown hooks, stops its collector's threads, sends a ThreadEnd for the
//! exiting thread, and then sends VMDeath. It announces only the last step.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use once_cell::race::OnceBox;

use crate::context::Need;
use crate::context::state::{self, Marks};
use crate::error::fail;
use crate::java::{Class, Field, Global, Location};
use crate::quirks::collector::Room;
use crate::runtime::contain::Culprit;
use crate::runtime::worker::Role;
use crate::runtime::{Stage, lock};
use crate::thread::{Thread, ThreadState};
use crate::{Live, Result};

/// How far the exit has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    NotBegun,
    /// The shutdown hooks are running. A second `System.exit` never returns.
    Hooks,
    /// The hooks are done or were skipped, and the collector may have stopped.
    Halting,
    /// VMDeath has begun. The stage is `Live` until its handler returns.
    Dying,
}

/// The last of the slots that `java.lang.Shutdown` counts through as it runs hooks.
pub(crate) const LAST_HOOK_SLOT: i32 = 9;
/// How deep a handler's own calls into Java are taken to go.
const FRAMES_ABOVE_HALT: usize = 256;

pub(crate) struct Exit {
    progress: AtomicU8,
    hook_slot: OnceBox<Global<Field<'static>>>,
    /// The thread that VMDeath came on.
    thread: OnceBox<Global<Thread<'static>>>,
    pub(crate) room: OnceBox<Room>,
    /// What [`Live::exit`] asked for too late to tell the JVM.
    status: Mutex<Option<i32>>,
}

impl Exit {
    pub(crate) const fn new() -> Self {
        Self {
            progress: AtomicU8::new(Progress::NotBegun as u8),
            hook_slot: OnceBox::new(),
            thread: OnceBox::new(),
            room: OnceBox::new(),
            status: Mutex::new(None),
        }
    }

    /// What has been noticed so far. [`Live::exit_progress`] also asks the JVM.
    #[inline]
    pub(crate) fn has_reached(&self, progress: Progress) -> bool {
        self.progress.load(SeqCst) >= progress as u8
    }

    pub(crate) fn reach(&self, progress: Progress) {
        self.progress.fetch_max(progress as u8, SeqCst);
    }

    /// The thread that must not be suspended any more. Ask under the ledger's monitor.
    pub(crate) fn thread(&self) -> Option<&Global<Thread<'static>>> {
        self.thread.get()
    }

    pub(crate) fn status(&self) -> Option<i32> {
        *lock(&self.status)
    }
}

pub(crate) fn halts(at: &Location<'_>) -> bool {
    let method = at.method();
    method.name().is_ok_and(|name| name == "halt0")
        && method
            .class()
            .and_then(|class| class.name())
            .is_ok_and(|name| name == "java.lang.Shutdown")
}

impl Live {
    /// Ends the JVM with this exit status. Use it in place of `std::process::exit`, which would
    /// end the process under the JVM's running threads.
    ///
    /// While the application runs, this is `System.exit`, and returns only if that throws. Once
    /// the exit has begun, as in [`vm_death`](crate::Agent::vm_death), it returns `Ok` at once, and
    /// the process ends with `status` when the JVM has finished.
    ///
    /// In a callback that has interrupted the JDK's own code, the exit could wait for a lock that this
    /// thread holds, and from JDK 26 it waits for any handler. There this has another thread exit, and
    /// returns `Ok`.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # fn vm_death(vm: &Live, leaks: usize) -> Result {
    /// if leaks > 0 {
    ///     vm.exit(3)?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn exit(&self, status: i32) -> Result {
        self.look_for_exit();
        if !self.exit_has_reached(Progress::Hooks) {
            if self.would_block_exit() {
                let worker = self.runtime().worker(Role::Exit);
                worker.summon(self, "exit")?;
                worker.submit(Box::new(move |vm| {
                    vm.runtime().run(Culprit::Other("exit"), || vm.exit(status))
                }));
                return Ok(());
            }
            let exited =
                self.find_class("java.lang.System")?.call_static("exit", "(I)V", &[&status]);
            // It is refused if another thread has begun to exit meanwhile.
            if !self.exit_has_reached(Progress::Hooks) {
                return exited;
            }
        }
        *lock(&self.runtime().exit.status) = Some(status);
        Ok(())
    }

    fn would_block_exit(&self) -> bool {
        let top_loader =
            || self.frame(0)?.location().method().class()?.loader().map(|it| it.is_some());
        state::has(Marks::HOLDS_EXIT) || matches!(top_loader(), Ok(false))
    }

    /// Lets [`exit_has_reached`](Self::exit_has_reached) see the shutdown hooks from now on. It
    /// loads a class, so only the calls that could block an exit ask for it.
    pub(crate) fn follow_exit(&self) {
        let _ = self.runtime().exit.hook_slot.get_or_try_init(|| {
            let field = self.find_class("java.lang.Shutdown")?.field("currentRunningHook")?;
            Global::new(&field).map(Box::new)
        });
    }

    /// Like [`follow_exit`](Self::follow_exit), and notices if this thread is inside `Runtime.halt`.
    /// That runs no hooks, and another agent's last handler can raise this one's events first.
    pub(crate) fn look_for_exit(&self) {
        self.follow_exit();
        let stack = self.current_thread().and_then(|thread| thread.stack(FRAMES_ABOVE_HALT));
        if stack.is_ok_and(|stack| stack.iter().any(halts)) {
            self.runtime().exit.reach(Progress::Halting);
        }
    }

    /// The same for every thread. It stops them all for a moment.
    pub(crate) fn look_for_any_exit(&self) {
        self.follow_exit();
        let is_halting =
            || Some(self.all_stacks(1).ok()?.iter().flat_map(|it| &it.frames).any(halts));
        if !self.exit_has_reached(Progress::Halting) && is_halting() == Some(true) {
            self.runtime().exit.reach(Progress::Halting);
        }
    }

    /// Runs no Java.
    pub(crate) fn exit_has_reached(&self, progress: Progress) -> bool {
        let exit = &self.runtime().exit;
        let slot = exit.hook_slot.get().and_then(|field| field.get(self).ok()?.get(None).ok());
        match slot {
            Some(LAST_HOOK_SLOT..) => exit.reach(Progress::Halting),
            Some(1..) => exit.reach(Progress::Hooks),
            _ => {}
        }
        exit.has_reached(progress)
    }

    /// Called in ThreadEnd: whether this thread is running the exit. One that really ends has left
    /// its last frame, while the exiting one is inside `halt` or `DestroyJavaVM`. The launcher may
    /// have called that before the agent came.
    pub(crate) fn notice_exiting_thread(&self) -> bool {
        let is_launchers = || self.current_thread()?.name().map(|name| name == "DestroyJavaVM");
        let runs_exit = state::has(Marks::RUNS_EXIT)
            || self.frame(0).is_ok()
            || is_launchers().unwrap_or(false);
        if runs_exit {
            self.runtime().exit.reach(Progress::Halting);
            self.look_at_room();
        }
        runs_exit
    }

    /// Called in VMDeath. Nothing could resume this thread once the JVM is dead, so from here on it
    /// is not suspended. If it already is, this waits until it is resumed.
    pub(crate) fn protect_exiting_thread(&self) -> Result {
        let _exclusive = self.runtime().ledger.exclusive(self)?;
        let thread = Global::new(&self.current_thread()?)?;
        let _ = self.runtime().exit.thread.set(Box::new(thread));
        Ok(())
    }

    /// Whether the exit has begun, and may be waiting for a suspended thread.
    pub(crate) fn exit_may_be_waiting(&self) -> bool {
        let is_running = |thread: &Global<Thread<'static>>| {
            thread
                .get(self)
                .and_then(|it| it.state())
                .is_ok_and(|it| it.contains(ThreadState::RUNNABLE))
        };
        // A thread that waits inside the JVM seems to run, so only the agent's own VMDeath is spared.
        self.runtime().stage() == Stage::Dead
            || (self.exit_has_reached(Progress::Hooks)
                && !self.runtime().exit.thread().is_some_and(is_running))
    }

    /// Whether [`check_call`](Self::check_call) could refuse a method of this name.
    #[inline(always)]
    pub(crate) fn may_block_exit(&self, name: &str) -> bool {
        matches!(name, "exit" | "halt" | "gc") || self.runtime().has_collector_stopped()
    }

    /// Fails if calling the method `name` of `class` could block an exit that has begun, or is a
    /// collection that would do harm.
    pub(crate) fn check_call(&self, class: &Class<'_>, name: &str) -> Result {
        // A dead JVM gives no name. That must end the check, or it would check its own calls for ever.
        let is_systems =
            || class.name().map(|name| name == "java.lang.System" || name == "java.lang.Runtime");
        match name {
            "exit" | "halt" if is_systems()? => {
                let exit = &self.runtime().exit;
                if !exit.has_reached(Progress::Halting) {
                    self.look_for_exit();
                }
                let too_late = if name == "exit" { Progress::Hooks } else { Progress::Halting };
                if self.exit_has_reached(too_late) {
                    fail!(
                        WrongPhase,
                        "the JVM is already exiting, and would wait for itself; \
                         `Live::exit` can still set the status"
                    );
                }
                // `halt` runs no hooks, so it needs no lock.
                if state::has(Marks::HOLDS_EXIT) || name == "exit" && self.would_block_exit() {
                    fail!(
                        Refused,
                        "the exit could wait for this callback or its thread's locks; call `Live::exit`"
                    );
                }
                Ok(())
            }
            "gc" if self.runtime().has_collector_stopped() && is_systems()? => {
                fail!(WrongPhase, "the JVM is exiting, and its collector has stopped")
            }
            "gc" if state::has(Marks::ALLOCATING) && is_systems()? => {
                self.admit(Need::Collect).map(drop)
            }
            "maxMemory" | "totalMemory" | "freeMemory" if is_systems()? => Ok(()),
            _ => self.check_heap(0),
        }
    }
}
