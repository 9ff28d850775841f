//! The one syntax in which a user chooses classes, methods and frames.
//!
//! Each public type is a [`Pattern`] that was read for its place, and so has nothing that could never
//! match there.
#![cfg_attr(not(feature = "probe"), allow(dead_code))]

mod class;
mod frame;
mod name;
mod overload;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

pub use class::ClassPattern;
pub use frame::FramePattern;
pub(crate) use name::Name;
use overload::Overload;

use crate::Result;
use crate::error::fail;

/// What is chosen, and then what is left out of that. An item of a list may have only exclusions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    /// At least one, and only the first can be included.
    pub(crate) terms: Vec<Term>,
}

/// Some classes, or some of their methods.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub(crate) is_excluded: bool,
    pub(crate) class: Name,
    pub(crate) has_subtypes: bool,
    member: Option<Member>,
    /// In a pattern of frames, the text as it was typed, since not every frame is Java's.
    verbatim: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Member {
    name: Name,
    overload: Option<Overload>,
    /// A method needs all of them.
    annotations: Vec<Name>,
}

impl Pattern {
    /// The methods of this name in any class, with no check of the name.
    pub(crate) fn of_methods_named(name: &str) -> Self {
        let member = Member { name: Name::exact(name), overload: None, annotations: Vec::new() };
        Self { terms: vec![Term { member: Some(member), ..Term::of(Name::exact("*")) }] }
    }

    pub(crate) fn included(&self) -> Option<&Term> {
        self.terms.first().filter(|term| !term.is_excluded)
    }

    pub(crate) fn excluded(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.is_excluded)
    }

    /// Whether `takes` holds for what is included, and for none of the exclusions.
    pub(crate) fn matches(&self, takes: impl Fn(&Term) -> bool) -> bool {
        self.included().is_some_and(&takes) && !self.excluded().any(takes)
    }

    /// Each item of a list that includes something, with the exclusions of the items that do not.
    pub(crate) fn combine(list: &[&Self]) -> Result<Vec<Self>> {
        let (including, excluding): (Vec<&Self>, Vec<&Self>) =
            list.iter().partition(|it| it.included().is_some());
        if let ([], [first, ..]) = (&including[..], &excluding[..]) {
            fail!(InvalidInput, "{first} only leaves out; add a pattern that says what to choose");
        }
        let combine = |pattern: &Self| {
            let mut pattern = pattern.clone();
            pattern.terms.extend(excluding.iter().flat_map(|it| it.terms.iter().cloned()));
            pattern.refuse_if_empty().map(|()| pattern)
        };
        including.into_iter().map(combine).collect()
    }

    fn refuse_if_empty(&self) -> Result {
        let Some(included) = self.included() else { return Ok(()) };
        match self.excluded().find(|it| it.covers(included)) {
            Some(excluded) => fail!(InvalidInput, "{excluded} leaves out all of {included}"),
            None => Ok(()),
        }
    }
}

impl Term {
    fn of(class: Name) -> Self {
        Self { is_excluded: false, class, has_subtypes: false, member: None, verbatim: None }
    }

    pub(crate) fn takes_class(&self, class: &str, supertypes: &[String]) -> bool {
        self.class.fits(class)
            || (self.has_subtypes && supertypes.iter().any(|it| self.class.fits(it)))
    }

    pub(crate) fn takes_name(&self, name: &str) -> bool {
        self.member.as_ref().is_some_and(|it| it.name.fits(name))
    }

    pub(crate) fn takes_descriptor(&self, descriptor: &str) -> bool {
        self.overload().is_none_or(|it| it.fits(descriptor))
    }

    /// Whether it takes each method of a class that it takes.
    pub(crate) fn takes_every_method(&self) -> bool {
        self.takes_name("*") && self.overload().is_none() && self.annotations().is_empty()
    }

    pub(crate) fn annotations(&self) -> &[Name] {
        self.member.as_ref().map_or(&[], |it| &it.annotations)
    }

    fn overload(&self) -> Option<&Overload> {
        self.member.as_ref()?.overload.as_ref()
    }

    /// Whether it is sure to take all that `other` takes.
    fn covers(&self, other: &Self) -> bool {
        let is_universal =
            self.class.fits("*") || (self.has_subtypes && self.class.fits("java.lang.Object"));
        let has_classes = is_universal
            || (self.class.covers(&other.class) && (self.has_subtypes || !other.has_subtypes));
        match (&self.member, &other.member) {
            (Some(mine), Some(theirs)) => has_classes && mine.covers(theirs),
            (None, None) => has_classes,
            // Only frames mix the two, and a method's frame has both names.
            (None, Some(theirs)) => self.class.fits(&format!("{}.{}", other.class, theirs.name)),
            (Some(_), None) => false,
        }
    }

    /// Whether it may take something that `other` takes.
    fn overlaps(&self, other: &Self) -> bool {
        let members = self.member.as_ref().zip(other.member.as_ref());
        (self.has_subtypes || other.has_subtypes || self.class.overlaps(&other.class))
            && members.is_none_or(|(mine, theirs)| mine.name.overlaps(&theirs.name))
            && self.overload().zip(other.overload()).is_none_or(|(a, b)| a.overlaps(b))
    }
}

impl Member {
    fn covers(&self, other: &Self) -> bool {
        let has_overloads = |mine: &Overload| match &other.overload {
            Some(theirs) => mine.covers(theirs),
            None => false,
        };
        self.name.covers(&other.name)
            && self.overload.as_ref().is_none_or(has_overloads)
            && self.annotations.iter().all(|it| other.annotations.iter().any(|of| it.covers(of)))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&String::from_iter(self.terms.iter().map(Term::to_string)))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.is_excluded { "!" } else { "" };
        if let Some(text) = &self.verbatim {
            return write!(out, "{not}{text}");
        }
        write!(out, "{not}{}{}", self.class, if self.has_subtypes { "+" } else { "" })?;
        let Some(Member { name, overload, annotations }) = &self.member else { return Ok(()) };
        let mut words = Vec::from_iter(annotations.iter().map(|it| format!("@{it}")));
        match overload {
            Some(overload) => words.push(format!("{name}{overload}")),
            None if words.is_empty() || !name.fits("*") => words.push(name.to_string()),
            None => {}
        }
        write!(out, "::{}", words.join(" "))
    }
}
