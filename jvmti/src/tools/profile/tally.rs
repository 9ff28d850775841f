//! A stack's place in the table.

use std::fmt;

use super::counter::Counter;
use super::table::Budget;

/// The weight of one stack in a [`Stacks`](super::Stacks), from [`intern`](super::Stacks::intern).
///
/// Keep it to change that weight later without the stack: from any thread, and in a pause too.
///
/// ```
/// use jvmti::profile::{NamedFrame, Stacks};
///
/// let stacks = Stacks::new();
/// let tally = stacks.intern_named(&[NamedFrame::thread("main")]);
/// tally.add(100);
/// tally.subtract(30);
/// assert_eq!(stacks.snapshot()[0].weight(), 70);
/// ```
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub(super) counter: &'a Counter,
    pub(super) budget: &'a Budget,
}

impl Tally<'_> {
    /// Adds `weight`. It takes no lock.
    #[inline]
    pub fn add(self, weight: u64) {
        // A number that tells threads apart, without the cost of a thread-local: where their stacks are.
        let local = 0u8;
        self.counter.add(weight, (&raw const local).addr() >> 16, self.budget);
    }

    /// Takes `weight` off again, but stops at zero.
    pub fn subtract(self, weight: u64) {
        self.counter.subtract(weight);
    }
}

impl fmt::Debug for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tally").field(&self.counter.sum()).finish()
    }
}
