//! A stack's place in the table.

use std::fmt;

use super::Stacks;
use super::counter::Counter;

/// The weight of one stack in a [`Stacks`](super::Stacks), from [`intern`](super::Stacks::intern).
///
/// Keep it to change that weight later without the stack: from any thread, and in a pause too.
///
/// ```
/// use jvmti::profile::{NamedFrame, Stacks};
///
/// let stacks = Stacks::new();
/// let tally = stacks.intern(&[NamedFrame::thread("main")])?;
/// tally.add(100);
/// tally.subtract(30);
/// assert_eq!(stacks.snapshot()[0].weight(), 70);
/// # Ok::<(), jvmti::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub(super) counter: &'a Counter,
    pub(super) stacks: &'a Stacks,
}

impl Tally<'_> {
    /// Adds `weight`. It takes no lock.
    #[inline]
    pub fn add(self, weight: u64) {
        self.counter.add_within(weight, Some(&self.stacks.names.budget));
    }

    /// Takes `weight` off again, but stops at zero.
    pub fn subtract(self, weight: u64) {
        self.counter.subtract(weight);
    }

    /// A form of it that borrows nothing, for a table that may be replaced meanwhile.
    pub fn key(self) -> TallyKey {
        let counter = std::ptr::from_ref(self.counter).expose_provenance();
        TallyKey { table: self.stacks.number, counter }
    }
}

/// Finds a [`Tally`] again without keeping its table alive. [`Stacks::find`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct TallyKey {
    table: u64,
    counter: usize,
}

impl Stacks {
    /// The tally that `key` was made from, or `None` if that was in another table, or was cleared.
    ///
    /// ```
    /// let mut stacks = jvmti::profile::Stacks::new();
    /// let key = stacks.intern(&[])?.key();
    /// stacks.find(key).unwrap().add(7);
    /// assert_eq!(stacks.snapshot()[0].weight(), 7);
    /// stacks.clear();
    /// assert!(stacks.find(key).is_none());
    /// # Ok::<(), jvmti::Error>(())
    /// ```
    pub fn find(&self, key: TallyKey) -> Option<Tally<'_>> {
        if key.table != self.number {
            return None;
        }
        // SAFETY: the key was made from a counter of this very table. Each is in a box, and is neither
        // moved nor freed before the table is dropped.
        Some(self.tally(Some(unsafe { &*std::ptr::with_exposed_provenance(key.counter) })))
    }
}

impl fmt::Debug for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tally").field(&self.counter.sum()).finish()
    }
}
