//! The patterns of one probe, taken together.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Annotation, Methods};
use crate::Result;

/// Each pattern, and whether it has selected a method.
pub(super) struct Selection(Vec<(Methods, AtomicBool)>);

/// A method, and where it is declared.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'c> {
    pub(super) class: &'c str,
    /// Empty unless some probe [needs](Selection::needs_supertypes) them.
    pub(super) supertypes: &'c [String],
    pub(super) name: &'c str,
    pub(super) descriptor: &'c str,
}

impl Selection {
    pub(super) fn new(patterns: Vec<Methods>) -> Result<Self> {
        Ok(Self(patterns.into_iter().map(|pattern| (pattern, false.into())).collect()))
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Methods> {
        self.0.iter().map(|it| &it.0)
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = &Methods> {
        self.0.iter().filter(|(_, has_matched)| !has_matched.load(Relaxed)).map(|it| &it.0)
    }

    pub(super) fn needs_supertypes(&self) -> bool {
        self.patterns().any(|pattern| pattern.has_subtypes)
    }

    /// Whether only a class file can tell what is selected.
    pub(super) fn needs_annotations(&self) -> bool {
        false
    }

    /// Whether a class with this method may be treated otherwise once its supertypes are known.
    pub(super) fn may_want(&self, name: &str) -> bool {
        self.patterns().any(|pattern| pattern.has_subtypes && pattern.takes_name(name))
    }

    /// Whether some method of this class may be selected.
    pub(super) fn takes_class(&self, class: &str, supertypes: &[String]) -> bool {
        self.patterns().any(|pattern| pattern.takes_class(class, supertypes))
    }

    /// Whether the method would be selected, given the right annotations.
    pub(super) fn may_take(&self, method: Candidate<'_>) -> bool {
        self.patterns().any(|pattern| fits(pattern, method))
    }

    /// If the method is selected, whether a pattern that selects it also takes subtypes. Those
    /// patterns are no longer unmatched.
    pub(super) fn take(&self, method: Candidate<'_>, _: &[Annotation]) -> Option<bool> {
        let mut taken = None;
        for (pattern, has_matched) in self.0.iter().filter(|it| fits(&it.0, method)) {
            has_matched.store(true, Relaxed);
            taken = taken.max(Some(pattern.has_subtypes));
        }
        taken
    }
}

fn fits(pattern: &Methods, method: Candidate<'_>) -> bool {
    pattern.takes_method(method.name, method.descriptor)
        && pattern.takes_class(method.class, method.supertypes)
}
