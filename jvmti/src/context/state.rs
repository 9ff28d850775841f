//! What the current thread is in the middle of.
//!
//! A context says what one callback may do. What is true of the thread is kept here, so that a
//! second context on it, a destructor and a `VmHandle` all know it too. A thread-local costs a
//! function call in a shared library, so a hot trampoline does not touch this one.

use std::cell::Cell;

use crate::event::pauses::Clocks;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Marks: u32 {
        /// In a pause, or in other code that must not call the JVM.
        const NO_JVM = 1;
        /// In `Agent_OnLoad`, before the JVM has any threads.
        const ON_LOAD = 1 << 1;
        /// The top Java frame is due to be left. Java that ran now would be left in its place.
        const UNWINDING = 1 << 2;
        /// In `frame_pop`, on a JDK where Java would remove the frame's mark a second time.
        const FRAME_POP = 1 << 3;
        /// In an allocation's handler, under a collector that must not run meanwhile.
        const ALLOCATING = 1 << 4;
        /// In an event's handler, on a JDK whose exit waits for those.
        const HOLDS_EXIT = 1 << 5;
        /// The author's code is further up the stack, and may hold locks when a callback returns.
        const UNDER_AUTHOR = 1 << 6;
        /// Classes are being redefined or retransformed, for whichever agent.
        const REDEFINING = 1 << 7;
        /// It is this library that is redefining them.
        const OWN_REDEFINITION = 1 << 8;
        /// The thread is attaching, and no handler has run on it yet.
        const ATTACHING = 1 << 9;
        /// The thread is to stay attached.
        const STAYS = 1 << 10;
        /// The thread is one of the library's workers.
        const WORKER = 1 << 11;
        /// It is switching ObjectFree off for the exit.
        const ENDING_FREES = 1 << 12;
        /// It is known to be running the exit.
        const RUNS_EXIT = 1 << 13;
        /// In the hook of a boot class that is loading. Java that needed it would fail to link for good.
        const BOOT_HOOK = 1 << 14;
        /// It is trying again to undo a guard, under the ledger's monitor, which others need.
        const RETRYING = 1 << 15;
        /// In the event of an unmounting. Java that parked would change the state that brings the
        /// virtual thread back.
        const UNMOUNTING = 1 << 16;
        /// Where the JVM may be called, but no bytecode may run.
        const NO_BYTECODE = Self::FRAME_POP.bits() | Self::BOOT_HOOK.bits() | Self::UNMOUNTING.bits();
    }
}

/// It has no destructor, so it can be used while the thread's other locals are being destroyed.
pub(crate) struct State {
    marks: Cell<Marks>,
    /// One bit for each agent in this library that is calling Java.
    pub(crate) muted: Cell<u64>,
    /// One bit for each whose class file hook is running.
    pub(crate) hooking: Cell<u64>,
    /// How many class events led to the code that is running.
    pub(crate) nesting: Cell<u8>,
    /// When the event came whose `Pause` is being lent.
    pub(crate) clocks: Cell<Option<Clocks>>,
}

thread_local! {
    static STATE: State = const {
        State {
            marks: Cell::new(Marks::empty()),
            muted: Cell::new(0),
            hooking: Cell::new(0),
            nesting: Cell::new(0),
            clocks: Cell::new(None),
        }
    };
}

#[inline(always)]
pub(crate) fn current() -> &'static State {
    // SAFETY: the state is never destroyed, and as it is not `Sync`, a reference stays on its thread.
    STATE.with(|state| unsafe { &*std::ptr::from_ref(state) })
}

/// Whether the thread has any of these marks.
#[inline(always)]
pub(crate) fn has(marks: Marks) -> bool {
    current().marks.get().intersects(marks)
}

/// Sets or clears marks for good.
#[inline(always)]
pub(crate) fn set(marks: Marks, is_on: bool) {
    let cell = &current().marks;
    cell.set(if is_on { cell.get() | marks } else { cell.get() - marks });
}

/// Clears on drop the marks that it set.
pub(crate) struct Marked(Marks, &'static State);

/// Sets marks until the result is dropped.
#[inline(always)]
pub(crate) fn mark(marks: Marks) -> Marked {
    let state = current();
    Marked(marks - state.marks.replace(state.marks.get() | marks), state)
}

impl Drop for Marked {
    #[inline(always)]
    fn drop(&mut self) {
        self.1.marks.set(self.1.marks.get() - self.0);
    }
}

/// Gives a cell its former value on drop.
pub(crate) struct Restore<'c, T: Copy>(&'c Cell<T>, T);

/// Sets a cell until the result is dropped.
#[inline(always)]
pub(crate) fn with<T: Copy>(cell: &Cell<T>, value: T) -> Restore<'_, T> {
    Restore(cell, cell.replace(value))
}

impl<T: Copy> Drop for Restore<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// A number, never zero, that no other running thread has.
pub(crate) fn thread_key() -> usize {
    std::ptr::from_ref(current()).addr()
}
