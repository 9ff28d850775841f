//! Every public call that changes or inspects the JVM, grouped into actions.
//!
//! An action changes nothing that the program's result depends on. To add one, write a function in
//! the file of its subject and name it in that file's `ACTIONS`.

use jvmti::Result;

use crate::scene::Scene;

pub(crate) struct Action {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Scene<'_>) -> Result,
}

macro_rules! actions {
    ($($name:ident),+ $(,)?) => {
        pub(super) const ACTIONS: &[super::Action] = &[$(super::Action { name: stringify!($name), run: $name }),+];
    };
}

/// Makes every call, and succeeds if they all did.
macro_rules! all {
    ($($call:expr),+ $(,)?) => {
        [$($call.map(drop)),+].into_iter().collect::<jvmti::Result>()
    };
}

mod classes;
mod frames;
mod heap;
mod objects;
mod probes;
mod system;
mod threads;

pub(crate) fn all() -> Vec<Action> {
    let files = [
        classes::ACTIONS,
        frames::ACTIONS,
        heap::ACTIONS,
        objects::ACTIONS,
        system::ACTIONS,
        threads::ACTIONS,
        probes::ACTIONS,
    ];
    files.into_iter().flatten().map(|&Action { name, run }| Action { name, run }).collect()
}
