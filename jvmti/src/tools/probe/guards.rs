//! What a probe that fails closed needs beyond one that acts.

use super::selection::Selection;
use super::{Probe, refusals};
use crate::error::fail;
use crate::java::signature::descriptor_of;
use crate::{Live, Result};

/// Loads the JDK's classes that are named outright, and links each chosen class that is loaded, since
/// only of a prepared class is it known whether it takes the probe. It initialises none.
pub(super) fn prepare(vm: &Live, selection: &Selection) -> Result {
    for name in selection.classes().filter(|name| !name.contains('*')) {
        // An application's class is probed as it is loaded.
        let _ = vm.resolve(None, &descriptor_of(name), false);
    }
    for class in vm.classes()? {
        if class.status()?.is_empty() && selection.takes_class(&class.name()?, &[]) {
            // One that cannot be linked cannot run.
            let _ = class.link();
        }
    }
    Ok(())
}

/// Whether a method that is skipped for this reason can run unguarded.
pub(super) fn is_gap(reason: &str) -> bool {
    reason != refusals::ABSTRACT
}

pub(super) fn require_whole(probe: &Probe) -> Result {
    match probe.skipped().into_iter().find(|it| is_gap(it.reason())) {
        Some(gap) => fail!(Refused, "{gap}; so the probe could not fail closed"),
        None => Ok(()),
    }
}
