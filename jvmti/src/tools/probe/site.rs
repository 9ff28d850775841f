//! The methods that a probe has met: those that it is in, and those that it skipped.

use std::fmt;
use std::sync::Arc;

use super::Annotation;

/// A class's name, a method's name and its descriptor.
pub(super) type Names = [String; 3];

/// What stands for the methods of classes that have been unloaded.
pub(super) fn merged_names() -> Names {
    ["[unloaded]", "*", ""].map(str::to_owned)
}

/// A method that a probe is in. Classes of one name in several loaders share their sites. A clone is
/// cheap.
///
/// It displays as `java.util.HashMap::put(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;`.
/// The site `[unloaded]::*` stands for those whose [classes are gone](super::Builder::on_unload).
#[derive(Clone)]
pub struct Site(Arc<(usize, Names, Box<[Annotation]>)>);

impl Site {
    pub(super) fn new(index: usize, names: Names, annotations: Vec<Annotation>) -> Self {
        Self(Arc::new((index, names, annotations.into())))
    }

    pub(super) fn names(&self) -> &Names {
        &self.0.1
    }

    /// A number for the author's own tables. Each probe counts its sites from 0.
    #[inline]
    pub fn index(&self) -> usize {
        self.0.0
    }

    /// The declaring class, as in `java.util.Map$Entry`.
    pub fn class(&self) -> &str {
        &self.names()[0]
    }

    /// The method's name. A constructor's is `<init>`.
    pub fn name(&self) -> &str {
        &self.names()[1]
    }

    /// The method's descriptor, as in `(I)Ljava/lang/String;`.
    pub fn descriptor(&self) -> &str {
        &self.names()[2]
    }

    /// The method's own annotations that have `RetentionPolicy.RUNTIME`. Where classes share the site,
    /// they are those of the first that was probed.
    pub fn annotations(&self) -> &[Annotation] {
        &self.0.2
    }

    /// The one of the [`annotations`](Self::annotations) that has this type, such as `com.shop.Traced`.
    pub fn annotation(&self, class: &str) -> Option<&Annotation> {
        self.annotations().iter().find(|it| it.class() == class)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}{}", self.class(), self.name(), self.descriptor())
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({self})")
    }
}

/// A method that a pattern selects and that cannot be probed. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub(super) names: Names,
    pub(super) reason: String,
}

impl Skipped {
    /// The declaring class. The name of a hidden class ends before its `/`.
    pub fn class(&self) -> &str {
        &self.names[0]
    }

    /// The method's name, or `*` if the class could not be read.
    pub fn name(&self) -> &str {
        &self.names[1]
    }

    /// The method's descriptor, which is empty if the class could not be read.
    pub fn descriptor(&self) -> &str {
        &self.names[2]
    }

    /// Why, in words for the user.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [class, name, descriptor] = &self.names;
        write!(f, "cannot probe {class}::{name}{descriptor}: {}", self.reason)
    }
}
