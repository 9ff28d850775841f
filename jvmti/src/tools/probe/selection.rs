//! The patterns of one probe, taken together.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Annotation, Methods};
use crate::Result;
use crate::java::pattern::{Name, Pattern, Term};

pub(super) struct Selection {
    given: Vec<Methods>,
    /// Each of those that includes something, with all that is left out of it, and whether it has
    /// selected a method.
    combined: Vec<(Pattern, AtomicBool)>,
}

/// A method, and where it is declared.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'c> {
    pub(super) class: &'c str,
    /// Empty if no probe [needs](Selection::needs_supertypes) them, or they are not known yet.
    pub(super) supertypes: &'c [String],
    pub(super) name: &'c str,
    pub(super) descriptor: &'c str,
}

impl Selection {
    pub(super) fn new(given: Vec<Methods>) -> Result<Self> {
        let combined = Pattern::combine(&Vec::from_iter(given.iter().map(|it| &it.0)))?;
        Ok(Self { given, combined: combined.into_iter().map(|it| (it, false.into())).collect() })
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Methods> {
        self.given.iter()
    }

    /// The patterns' classes, as they were written.
    pub(super) fn classes(&self) -> impl Iterator<Item = &str> {
        self.combined.iter().filter_map(|it| Some(it.0.included()?.class.as_str()))
    }

    /// An exclusion is never among them.
    pub(super) fn unmatched(&self) -> impl Iterator<Item = &Methods> {
        let including = self.given.iter().filter(|it| it.0.included().is_some());
        including.zip(&self.combined).filter(|(_, it)| !it.1.load(Relaxed)).map(|it| it.0)
    }

    pub(super) fn needs_supertypes(&self) -> bool {
        self.any(|pattern| pattern.terms.iter().any(|term| term.has_subtypes))
    }

    /// Whether only a class file can tell what is selected.
    pub(super) fn needs_annotations(&self) -> bool {
        self.any(|pattern| pattern.terms.iter().any(|term| !term.annotations().is_empty()))
    }

    /// Whether a class with this method may be treated otherwise once its supertypes are known.
    pub(super) fn may_want(&self, name: &str) -> bool {
        self.any(|pattern| {
            pattern.included().is_some_and(|term| term.takes_name(name))
                && pattern.terms.iter().any(|term| term.has_subtypes && term.takes_name(name))
        })
    }

    /// Whether some method of this class may be selected.
    pub(super) fn takes_class(&self, class: &str, supertypes: &[String]) -> bool {
        let takes = |term: &Term| term.takes_class(class, supertypes);
        self.any(|pattern| {
            pattern.included().is_some_and(takes)
                && !pattern.excluded().any(|term| term.takes_every_method() && takes(term))
        })
    }

    /// Whether the method would be selected, given the right annotations.
    pub(super) fn may_take(&self, method: Candidate<'_>) -> bool {
        self.any(|pattern| {
            pattern.included().is_some_and(|term| fits(term, method))
                && !pattern.excluded().any(|it| it.annotations().is_empty() && fits(it, method))
        })
    }

    /// If the method is selected, whether a pattern that selects it also takes subtypes. Those
    /// patterns are no longer unmatched.
    pub(super) fn take(&self, method: Candidate<'_>, marks: &[Annotation]) -> Option<bool> {
        let has = |name: &Name| marks.iter().any(|mark| name.fits(mark.class()));
        let takes = |term: &Term| fits(term, method) && term.annotations().iter().all(has);
        let mut taken = None;
        for (pattern, has_matched) in self.combined.iter().filter(|it| it.0.matches(takes)) {
            has_matched.store(true, Relaxed);
            taken = taken.max(pattern.included().map(|term| term.has_subtypes));
        }
        taken
    }

    fn any(&self, holds: impl Fn(&Pattern) -> bool) -> bool {
        self.combined.iter().any(|it| holds(&it.0))
    }
}

/// Whatever the method's annotations are.
fn fits(term: &Term, method: Candidate<'_>) -> bool {
    // What may turn out to be excluded waits until its class is prepared.
    let is_in_doubt = term.is_excluded && term.has_subtypes && method.supertypes.is_empty();
    term.takes_name(method.name)
        && (is_in_doubt || term.takes_class(method.class, method.supertypes))
        && term.takes_descriptor(method.descriptor)
}
