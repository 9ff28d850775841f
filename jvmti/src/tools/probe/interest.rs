//! Which probes want what of a class, and the tags that record what a class has.

use std::sync::Arc;

use super::refusals::HIDDEN;
use super::shared::{Declared, Owner, Shared};
use super::table;

/// The tag of a class that a thread is retransforming. That thread looks at it again afterwards.
pub(super) const BUSY: i64 = -1;
/// The tag of a class that another agent began to redefine before it was prepared.
pub(super) const CONTESTED: i64 = -2;
/// The tag of a class that is due a retransformation, whatever is in it. Fingerprints are odd.
pub(super) const UNKNOWN: i64 = 2;

/// A probe, and the indices of the methods that it wants in some class.
pub(super) type Choice = (Arc<Shared>, Vec<usize>);

/// A tag for a set of probes: 0 for none, and else above 0.
pub(super) fn fingerprint(choices: &[Choice]) -> i64 {
    let hash = table::hash(Vec::from_iter(choices.iter().map(|(probe, _)| probe.id)));
    if choices.is_empty() { 0 } else { (hash >> 1 | 1) as i64 }
}

/// The tag of a class that the JVM would not take with these probes in it. It is below the others.
pub(super) fn refused(choices: &[Choice]) -> i64 {
    CONTESTED - 1 - fingerprint(choices) / 2
}

/// The probes that may want something of a class.
pub(super) struct Interest {
    pub(super) probes: Vec<Arc<Shared>>,
    pub(super) class: String,
    supertypes: Vec<String>,
}

impl Interest {
    pub(super) fn new(all: &[Arc<Shared>], class: String, supertypes: Vec<String>) -> Self {
        let probes = all
            .iter()
            .filter(|it| it.selection.takes_class(&class, &supertypes))
            .cloned()
            .collect();
        Self { probes, class, supertypes }
    }

    pub(super) fn owner<'s>(&'s self, methods: &'s [Declared]) -> Owner<'s> {
        Owner { name: &self.class, supertypes: &self.supertypes, methods }
    }

    pub(super) fn choose(&self, methods: &[Declared]) -> Vec<Choice> {
        let choose = |probe: &Arc<Shared>| {
            let chosen = probe.select(self.owner(methods));
            (!chosen.is_empty()).then(|| (probe.clone(), chosen))
        };
        self.probes.iter().filter_map(choose).collect()
    }

    /// Whether a class with this tag has all that these probes can want, whatever its methods are.
    pub(super) fn is_met_by(&self, tag: i64) -> bool {
        let all = Vec::from_iter(self.probes.iter().map(|probe| (probe.clone(), Vec::new())));
        tag == fingerprint(&all)
            && !self.probes.iter().any(|probe| probe.selection.needs_supertypes())
    }

    pub(super) fn skip(&self, choices: &[Choice], methods: &[Declared], reason: &str) {
        for (probe, chosen) in choices {
            // Nobody sees a hidden class's file. Those behind lambdas have no annotations or lines.
            let is_guess = reason == HIDDEN && probe.reads_class_files();
            let is_wanted =
                |index| probe.lines.is_none() && probe.accepts(self.owner(methods), index, &[]);
            for &index in chosen {
                if !is_guess || is_wanted(index) {
                    probe.skip(&self.class, &methods[index], reason);
                }
            }
        }
    }
}
