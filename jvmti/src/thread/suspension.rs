//! Suspending threads.

use super::stack::real_depth;
use super::suspended::{Table, Ticket, with_table};
use super::{Frame, Thread};
use crate::context::state::{self, Marks};
use crate::context::{Need, opaque_debug};
use crate::error::fail;
use crate::ffi::call::{check, require};
use crate::java::Global;
use crate::runtime::worker::Role;
use crate::runtime::{Runtime, Stage};
use crate::{Capabilities, Error, ErrorKind, Guard, Live, Result, sys};

/// Keeps threads suspended until it is dropped. Overlapping suspensions count.
///
/// A suspended thread keeps its locks, in Java and in your agent: waiting for one of them, as any
/// call into Java might, deadlocks. Like a [`Guard`], this may be sent and dropped anywhere.
///
/// A suspension does not block the JVM's exit. Once that has begun, with the shutdown hooks, a
/// suspension that lasts a second is ended by the library, which says so, and its frames fail from
/// then on. While [`vm_death`](crate::Agent::vm_death) is running and not waiting, none is ended.
#[must_use = "dropping a suspension resumes the threads at once"]
pub struct Suspension {
    runtime: &'static Runtime,
    /// Taken on drop.
    parts: Option<(Ticket, Guard)>,
}

opaque_debug!(Suspension);

impl Thread<'_> {
    /// Stops another thread until the result is dropped. Adds [`Capabilities::SUSPEND`], which only
    /// one agent can have. Only with a [`Live`].
    ///
    /// Fails with [`InvalidInput`](ErrorKind::InvalidInput) for the current thread, with
    /// [`ThreadNotAlive`](ErrorKind::ThreadNotAlive) for one that is not running, and with
    /// [`Refused`](ErrorKind::Refused) for the one that is running
    /// [`vm_death`](crate::Agent::vm_death). The first suspension is also refused if the library's thread,
    /// which may have to end it, cannot attach, as with the heap full.
    #[doc(alias = "SuspendThread", alias = "ResumeThread")]
    pub fn suspend(&self) -> Result<Suspension> {
        let vm = self.env().need_live("suspend a thread")?;
        if self.is_current() {
            fail!(InvalidInput, "a thread cannot suspend itself this way; see `suspend_self`");
        }
        self.suspend_with(vm, vm.prepare_to_suspend(Capabilities::SUSPEND)?)
    }

    /// Runs no Java.
    fn suspend_with(&self, vm: &Live, capabilities: Guard) -> Result<Suspension> {
        Suspension::new(vm, capabilities, |table, ticket| {
            if vm.is_indispensable(self) {
                fail!(
                    Refused,
                    "cannot suspend this thread: the JVM's exit or the library needs it"
                );
            }
            if table.add(vm, ticket, &[self])? == 0 {
                fail!(ThreadNotAlive, "cannot suspend a thread that has ended or not started");
            }
            Ok(())
        })
    }
}

impl Live {
    /// Stops the current thread until another drops the [`Suspension`], as a debugger does at a
    /// breakpoint. Meanwhile that thread can read this one's frames. Adds
    /// [`Capabilities::SUSPEND`].
    ///
    /// `hand_over` gets the thread and its suspension, to send them somewhere. The thread is already
    /// suspended by then, so the closure cannot call the JVM.
    ///
    /// ```
    /// # use jvmti::prelude::*;
    /// # use jvmti::thread::Suspension;
    /// # use std::sync::mpsc::{Receiver, Sender};
    /// type Stop = (Global<Thread<'static>>, Suspension);
    ///
    /// fn breakpoint(vm: &Live, debugger: &Sender<Stop>) -> Result {
    ///     vm.suspend_self(|thread, suspension| drop(debugger.send((thread, suspension))))
    /// }
    ///
    /// fn debugger(vm: &Live, stops: Receiver<Stop>) -> Result {
    ///     for (thread, suspension) in stops {
    ///         let thread = thread.get(vm)?;
    ///         vm.warn(format_args!("{:?}", suspension.frame(&thread, 0)?.arguments()?));
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn suspend_self(
        &self,
        hand_over: impl FnOnce(Global<Thread<'static>>, Suspension) + Send,
    ) -> Result {
        // A worker makes the request, so that it is counted under the ledger's monitor like any
        // other. It runs no Java, which could need a class that this thread is loading.
        self.admit(Need::Jni)?;
        let capabilities = self.prepare_to_suspend(Capabilities::SUSPEND)?;
        let (current, name) = (self.current_thread()?, "suspend the current thread");
        if self.runtime().is_worker(&current) {
            fail!(Refused, "cannot {name}: the library needs it");
        }
        let thread = Global::new(&current)?;
        let suspend = move |vm: &Live| {
            let suspension = thread.get(vm)?.suspend_with(vm, capabilities)?;
            Ok((thread, suspension))
        };
        let proxy = self.runtime().worker(Role::Proxy);
        proxy.summon(self, name)?;
        let (thread, suspension) = proxy.ask(suspend, || Ok(()))?;
        let restricted = state::mark(Marks::NO_JVM);
        hand_over(thread, suspension);
        drop(restricted);
        // A suspended thread stops at its next call into the JVM.
        current.class().map(drop)
    }

    /// Like [`Thread::suspend`], for several. It passes over the current thread, any that is not
    /// alive and any that would be refused, so it can be given [`threads`](Self::threads).
    #[doc(alias = "SuspendThreadList", alias = "ResumeThreadList")]
    pub fn suspend_threads(&self, threads: &[Thread<'_>]) -> Result<Suspension> {
        let current = self.current_thread()?;
        Suspension::new(self, self.prepare_to_suspend(Capabilities::SUSPEND)?, |table, ticket| {
            let others = threads.iter().filter(|&it| *it != current && !self.is_indispensable(it));
            table.add(self, ticket, &others.collect::<Vec<_>>()).map(drop)
        })
    }

    /// Stops every virtual thread but the current one, and those that start later, until the result
    /// is dropped. Needs JDK 21. Adds [`Capabilities::SUSPEND`] and
    /// [`Capabilities::SUPPORT_VIRTUAL_THREADS`].
    ///
    /// Fails with [`Refused`](crate::ErrorKind::Refused) while another virtual thread is running
    /// [`vm_death`](crate::Agent::vm_death).
    #[doc(alias = "SuspendAllVirtualThreads", alias = "ResumeAllVirtualThreads")]
    pub fn suspend_virtual_threads(&self) -> Result<Suspension> {
        require("SuspendAllVirtualThreads", "SuspendAllVirtualThreads")?;
        let needs = Capabilities::SUSPEND | Capabilities::SUPPORT_VIRTUAL_THREADS;
        Suspension::new(self, self.prepare_to_suspend(needs)?, |table, ticket| {
            table.add_all_virtual(self, ticket)
        })
    }

    /// Stops all other threads, virtual ones too, for a caller that runs no Java and resumes them itself.
    pub(crate) fn suspend_all_briefly(&self) -> Result<Suspension> {
        let needs = Capabilities::SUSPEND | Capabilities::SUPPORT_VIRTUAL_THREADS;
        let current = self.current_thread()?;
        Suspension::new(self, self.add_capabilities(needs)?, |table, ticket| {
            table.add_all_virtual(self, ticket)?;
            // Until then a thread can start another.
            let mut seen = Vec::new();
            loop {
                let threads = self.threads()?;
                if threads == seen {
                    return Ok(());
                }
                let others =
                    threads.iter().filter(|&it| *it != current && !self.is_indispensable(it));
                table.add(self, ticket, &others.collect::<Vec<_>>())?;
                seen = threads;
            }
        })
    }

    fn prepare_to_suspend(&self, needs: Capabilities) -> Result<Guard> {
        let capabilities = self.add_capabilities(needs)?;
        self.admit(Need::Suspend).map(|_| capabilities)
    }

    /// Whether nothing would resume this thread. Ask under the ledger's monitor.
    fn is_indispensable(&self, thread: &Thread<'_>) -> bool {
        let runtime = self.runtime();
        runtime.is_worker(thread) || runtime.exit.thread().is_some_and(|it| it.refers_to(thread))
    }
}

impl Suspension {
    fn new(
        vm: &Live,
        capabilities: Guard,
        suspend: impl FnOnce(&mut Table, &Ticket) -> Result,
    ) -> Result<Self> {
        let ticket = with_table(vm, |table| {
            let ticket = table.open(vm);
            // Asked after opening, so that the cleanup thread either sees this one or it is refused.
            let suspended = match vm.runtime().stage() {
                Stage::Dead => Err(Error::new(ErrorKind::WrongPhase, "the JVM has shut down")),
                _ => suspend(table, &ticket),
            };
            suspended.inspect_err(|_| table.close(vm, &ticket))?;
            Ok(ticket)
        })?;
        Ok(Self { runtime: vm.runtime(), parts: Some((ticket, capabilities)) })
    }

    /// The frame at `depth` of a thread that was named when this suspension was made; 0 is the
    /// innermost.
    pub fn frame<'a>(&'a self, thread: &'a Thread<'a>, depth: usize) -> Result<Frame<'a>> {
        let (ticket, _) = self.parts.as_ref().expect("only dropping takes the parts");
        drop(ticket.keep_still()?);
        if !with_table(thread.env(), |table| table.has(ticket, thread))? {
            fail!(InvalidInput, "this suspension does not hold that thread");
        }
        if thread.is_suspended_without_frames()? {
            check(thread.jvmti(), "GetFrameLocation", sys::JVMTI_ERROR_NO_MORE_FRAMES)?;
        }
        // SAFETY: the ticket's suspension holds the thread.
        unsafe {
            let depth = ticket
                .keep_still()
                .and_then(|_still| real_depth(thread.env(), thread.as_raw(), depth))?;
            Frame::new(thread.env(), Some((thread, ticket)), depth)
        }
    }

    /// Leaves the threads suspended until the JVM begins to exit.
    pub fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Suspension {
    fn drop(&mut self) {
        let Some(parts) = self.parts.take() else { return };
        self.runtime.run_or_defer(move |env| {
            let _ = with_table(env, |table| {
                table.close(env, &parts.0);
                Ok(())
            });
            drop(parts);
        });
    }
}
