//! The frames of a report as a user names them in an option.

use std::fmt;
use std::str::FromStr;

use super::{Pattern, Term};
use crate::options::OptionValue;
use crate::{Error, Result};

/// An option's value that chooses frames by their whole names, as a profile shows them.
///
/// Any text stands for itself, with `*` for any text: `com.shop.*`, `[pool-*]` or `Compile::Optimize`.
/// Java's classes and methods also have the spellings of a [`ClassPattern`](super::ClassPattern) and of
/// a probe, and each `!` leaves frames out. It refuses a `+`, parameters and annotations, of which a
/// name tells nothing.
///
/// ```
/// use jvmti::java::FramePattern;
///
/// let pattern: FramePattern = "com/shop/*::*!*::get*".parse()?;
/// assert!(pattern.matches("com.shop.Cart.add", true));
/// assert!(!pattern.matches("com.shop.Cart.getTotal", true));
/// # jvmti::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct FramePattern(Pattern);

impl FramePattern {
    /// Takes the items of a list together. One that begins with `!` or `-` matches nothing itself, so
    /// it is made part of each of the others. Fails if there are no others, or if that empties one.
    pub fn combine(list: &[Self]) -> Result<Vec<Self>> {
        let combined = Pattern::combine(&Vec::from_iter(list.iter().map(|it| &it.0)))?;
        Ok(combined.into_iter().map(Self).collect())
    }

    /// Whether it chooses the frame of this name. A Java method's name is `pkg.Class.method`.
    pub fn matches(&self, name: &str, is_java_method: bool) -> bool {
        let takes_as_java = |term: &Term| match (&term.member, name.rsplit_once('.')) {
            (None, _) => !name.starts_with('[') && term.class.fits(name),
            (Some(_), Some((class, method))) => {
                is_java_method && term.takes_name(method) && term.class.fits(class)
            }
            (Some(_), None) => false,
        };
        self.0.matches(|term| term.verbatim.iter().any(|it| it.fits(name)) || takes_as_java(term))
    }
}

impl FromStr for FramePattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Pattern::of_frames(text).map(Self)
    }
}

impl OptionValue for FramePattern {
    const FORM: &'static str = "PATTERN";

    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for FramePattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
