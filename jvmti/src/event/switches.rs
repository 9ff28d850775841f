//! Switching events on and off.
//!
//! Most have a switch in the JVM for each subscription. One that a quirk makes dangerous to switch is
//! *pooled*: it has one switch for all threads, which may be on for longer than anyone asked. The
//! trampolines drop the surplus.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use jni_sys::jobject;

use crate::error::fail;
use crate::ffi::call::{jvmti, too_old};
use crate::java::Object;
use crate::quirks::{Quirk, attaching};
use crate::runtime::ledger::Claim;
use crate::system::exit::Progress;
use crate::thread::Thread;
use crate::{Env, Event, Guard, Result, sys};

/// Each has a bit for each event.
pub(crate) struct Switches {
    /// The agent has subscribed for all threads.
    everywhere: AtomicU64,
    /// The JVM may send more than the agent has subscribed to.
    surplus: AtomicU64,
    /// It is pooled, and on in the JVM.
    pooled: AtomicU64,
}

fn has(bits: &AtomicU64, event: Event) -> bool {
    bits.load(SeqCst) >> event as u32 & 1 == 1
}

fn put(bits: &AtomicU64, event: Event, is_set: bool) {
    let bit = 1 << event as u32;
    if is_set {
        bits.fetch_or(bit, SeqCst)
    } else {
        bits.fetch_and(!bit, SeqCst)
    };
}

impl Switches {
    pub(crate) const fn new() -> Self {
        Self {
            everywhere: AtomicU64::new(0),
            surplus: AtomicU64::new(0),
            pooled: AtomicU64::new(0),
        }
    }

    /// Whether the agent does not want this event, unless it has subscribed for the current thread.
    pub(crate) fn may_be_surplus(&self, event: Event) -> bool {
        has(&self.surplus, event) && !has(&self.everywhere, event)
    }

    pub(crate) fn is_pooled_on(&self, event: Event) -> bool {
        has(&self.pooled, event)
    }
}

impl Env {
    /// Sends `event` to its handler until the guard is dropped, and holds its capability as long.
    /// Only in `new`, or with a [`Live`](crate::Live).
    ///
    /// A handler's event is on from the start, unless `new` chose another
    /// [delivery](crate::Load::set_delivery). Fails with
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the agent has no handler for it, and with
    /// [`Refused`](crate::ErrorKind::Refused) if a thread is slow to attach, or has failed to while
    /// allocations were heard.
    ///
    /// On a JDK that has no virtual threads, subscribing to their events does nothing. Any other event
    /// that the JDK lacks is [`Unsupported`](crate::ErrorKind::Unsupported).
    #[doc(alias = "SetEventNotificationMode")]
    pub fn subscribe(&self, event: Event) -> Result<Guard> {
        self.subscribe_for(event, None)
    }

    /// Whether this JVM starts every virtual thread more slowly while `event` is on.
    ///
    /// JDK 19 to 21 then build a record for each, if any agent has an event that can be had for one thread,
    /// even if only a platform thread has it. That ends when the last such event is switched off.
    /// [`Thread::cpu_clock`] can stand in for `thread_end`.
    pub fn slows_virtual_threads(&self, event: Event) -> bool {
        use Event::*;
        let is_per_thread = matches!(
            event,
            ThreadEnd
                | VirtualThreadStart
                | VirtualThreadEnd
                | ClassLoad
                | ClassPrepare
                | Exception
                | ExceptionCatch
                | SingleStep
                | FramePop
                | Breakpoint
                | FieldAccess
                | FieldModification
                | MethodEntry
                | MethodExit
                | MonitorWait
                | MonitorWaited
                | MonitorContendedEnter
                | MonitorContendedEntered
                | SampledObjectAlloc
        );
        is_per_thread && Quirk::CostlyThreadEvents.applies()
    }

    /// Checks that the JVM can send `event`, and adds its capabilities.
    pub(crate) fn prepare_event(&self, event: Event) -> Result<Guard> {
        use Event::*;
        let (handler, row) = (event.handler(), event.row());
        if !event.exists() {
            return Err(too_old(handler, row.since));
        }
        if event == CompiledMethodLoad && Quirk::FreedWhileQueued.applies() {
            fail!(
                Unsupported,
                "{handler}: this update of the JDK can crash on the event; use a newer one"
            );
        }
        let guard = self.hold_capabilities(row.needs).map_err(|error| error.context(handler))?;
        match event {
            GarbageCollectionStart | GarbageCollectionFinish | ObjectFree => self
                .runtime()
                .pauses
                .expect
                .get()
                .map_or(Ok(()), |expect| expect(self.runtime()))?,
            FieldAccess | FieldModification => Quirk::WatchedFieldInNative.mention(self),
            VmDeath | ThreadEnd => Quirk::MarkingStopsEarly.mention(self),
            VmObjectAlloc => attaching::HEARS_JVMS_ALLOCATIONS.store(true, SeqCst),
            SampledObjectAlloc => {
                Quirk::AgedClones.mention(self);
                if self.live().is_some_and(crate::Live::may_have_shared_arenas) {
                    Quirk::MissedArenaAccess.mention(self);
                }
            }
            _ => {}
        }
        Ok(guard)
    }

    fn subscribe_for(&self, event: Event, thread: Option<&Object<'_>>) -> Result<Guard> {
        let handler = event.handler();
        if !self.runtime().handles(event) {
            fail!(
                InvalidInput,
                "cannot subscribe to {event:?}: the agent has no `{handler}` handler"
            );
        }
        if !event.exists() && !event.is_missed() {
            return Ok(Guard::empty(self));
        }
        let raw_thread = thread.map_or(null_mut(), Object::as_raw);
        // SAFETY: both here and in the ledger, it is null or a live reference to a thread.
        let switch = move |env: &Env, thread, is_on| unsafe { env.switch(event, thread, is_on) };
        let guard = self.prepare_event(event)?.claim(
            self,
            Claim::event(event),
            thread,
            || switch(self, raw_thread, true).map_err(|error| error.context(handler)),
            move |env, thread| switch(env, thread, false),
        )?;
        match (event, self.live()) {
            (Event::ObjectFree, Some(vm)) => {
                vm.runtime().frees.get().map_or(Ok(()), |frees| (frees.prepare)(vm))?
            }
            (Event::SampledObjectAlloc, Some(_)) => attaching::prepare_to_pause_sampling(),
            _ => {}
        }
        Ok(guard)
    }

    /// # Safety
    /// `thread` is null, or a live reference to a thread.
    unsafe fn switch(&self, event: Event, thread: jobject, is_on: bool) -> Result {
        use Event::*;
        let (runtime, is_global) = (self.runtime(), thread.is_null());
        let Switches { everywhere, surplus, .. } = &runtime.switches;
        if is_global && is_on && has(everywhere, event) {
            return Ok(());
        }
        if is_global {
            put(everywhere, event, is_on);
        }
        let expect_surplus = || {
            put(surplus, event, true);
            runtime.screen_events();
        };
        let pool = || {
            if !is_global {
                expect_surplus();
            }
            is_on || runtime.ledger.holds(Claim::event(event))
        };
        let switched = match event {
            // The library itself needs to hear of the JVM's death, and asks the ledger.
            VmDeath if is_global => Ok(()),
            ObjectFree if is_global && Quirk::FreesDeadlock.applies() => {
                put(surplus, event, true);
                let is_late = runtime.exit.has_reached(Progress::Halting);
                if is_on && !is_late { self.set_pooled(event, true) } else { Ok(()) }
            }
            // With the event on for all threads, no new frame is compiled.
            FieldAccess | FieldModification if Quirk::WatchedFieldInNative.applies() => {
                self.set_pooled(event, pool())
            }
            SampledObjectAlloc => attaching::set_sampling(self, pool()),
            // SAFETY: upheld by the caller.
            _ => unsafe { self.set_mode(event, thread, is_on) },
        };
        match (&switched, is_on) {
            (Err(_), true) if is_global => put(everywhere, event, false),
            (Err(_), false) if is_global => expect_surplus(),
            _ => {}
        }
        switched
    }

    /// Sets the one switch of a pooled event, unless it is set so.
    pub(crate) fn set_pooled(&self, event: Event, is_on: bool) -> Result {
        let pooled = &self.runtime().switches.pooled;
        if has(pooled, event) != is_on {
            // SAFETY: null is every thread.
            unsafe { self.set_mode(event, null_mut(), is_on) }?;
            put(pooled, event, is_on);
        }
        Ok(())
    }

    /// # Safety
    /// `thread` is null, or a live reference to a thread.
    unsafe fn set_mode(&self, event: Event, thread: jobject, is_on: bool) -> Result {
        let mode = if is_on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        // SAFETY: upheld by the caller.
        let handle: Option<Thread<'_>> = unsafe { self.lent_nullable(thread) };
        let keep =
            |it: Thread<'_>| it.keep_alive("SetEventNotificationMode", Quirk::UnguardedThreads);
        let _alive = handle.map(keep).transpose()?;
        // SAFETY: upheld by the caller.
        self.switching(|| unsafe {
            jvmti!(self, SetEventNotificationMode, mode, event.row().raw, thread)
        })
    }

    /// Whether the agent has subscribed to `event` for the current thread.
    pub(crate) fn is_subscribed_here(&self, event: Event) -> Result<bool> {
        let (ledger, thread) = (&self.runtime().ledger, self.current_thread()?);
        let _exclusive = ledger.exclusive(self)?;
        Ok(ledger.holds_for(Claim::event(event), Some(&thread)))
    }
}

impl Thread<'_> {
    /// Like [`Env::subscribe`], for this thread alone. The JVM refuses events that belong to no
    /// single thread, such as thread starts and compiled code.
    ///
    /// Before JDK 26, a field event keeps all threads in the interpreter even so.
    pub fn subscribe(&self, event: Event) -> Result<Guard> {
        self.env().subscribe_for(event, Some(self))
    }
}
