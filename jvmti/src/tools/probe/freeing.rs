//! Frees withdrawn entries and the author's callbacks, on a thread that lasts while there are any.
//!
//! So the freeing waits for running callbacks without holding anyone up, and the author's destructors
//! run under no lock.

use std::sync::Mutex;
use std::time::Duration;

use super::readers;
use super::shared::Callbacks;
use super::table::Withdrawn;
use crate::runtime::contain::Culprit;
use crate::runtime::{Runtime, lock, spawn};

/// How long it rests while a callback blocks.
const REST: Duration = Duration::from_millis(100);

pub(super) enum Garbage {
    Entries(Vec<Withdrawn>),
    Callbacks(Callbacks),
}

/// What is waiting, and whether there is a thread.
static WAITING: Mutex<(Vec<Garbage>, bool)> = Mutex::new((Vec::new(), false));

/// If no thread can be started, that is left for the next time.
pub(super) fn free_later(runtime: &'static Runtime, garbage: Garbage) {
    let (waiting, has_thread) = &mut *lock(&WAITING);
    waiting.push(garbage);
    let name = format!("{} frees", runtime.name);
    *has_thread = *has_thread || spawn(name, Box::new(move || work(runtime))).is_ok();
}

fn work(runtime: &'static Runtime) {
    let take = || {
        let (waiting, has_thread) = &mut *lock(&WAITING);
        *has_thread = !waiting.is_empty();
        has_thread.then(|| std::mem::take(waiting))
    };
    while let Some(all) = take() {
        while !readers::outlast() {
            std::thread::sleep(REST);
        }
        for garbage in all {
            runtime.run(Culprit::Other("dropping a probe's callbacks"), || {
                match garbage {
                    Garbage::Entries(entries) => {
                        // SAFETY: whoever found one in the table has finished.
                        entries.into_iter().for_each(|it| unsafe { it.free() })
                    }
                    Garbage::Callbacks(callbacks) => drop(callbacks),
                }
                Ok(())
            });
        }
    }
}
