//! Carries a class file's size from the hook to the load event, which follows on the same thread.

use std::cell::RefCell;
use std::collections::VecDeque;

use jvmti::prelude::*;

/// Loads nest as deep as a class has supertypes. Beyond this, entries are of loads that failed.
const MOST_PENDING: usize = 256;

thread_local! {
    static PENDING: RefCell<VecDeque<(String, usize)>> = const { RefCell::new(VecDeque::new()) };
}

pub(crate) fn note(file: &ClassFile<'_>) {
    let (Some(name), None) = (file.name(), file.redefined()) else { return };
    // A thread that is exiting may have lost its locals, and then the size is unknown.
    let _ = PENDING.try_with(|pending| {
        let mut pending = pending.borrow_mut();
        if pending.len() == MOST_PENDING {
            pending.pop_front();
        }
        pending.push_back((name, file.bytes().len()));
    });
}

pub(crate) fn take(class: &str) -> Option<usize> {
    let size = PENDING.try_with(|pending| {
        let mut pending = pending.borrow_mut();
        let index = pending.iter().rposition(|(name, _)| name == class)?;
        pending.remove(index).map(|(_, size)| size)
    });
    size.ok().flatten()
}
