//! Patterns that select methods.

use std::fmt;
use std::str::FromStr;

use crate::error::fail;
use crate::options::OptionValue;
use crate::{Error, Result};

/// A pattern that selects methods by class and name. It is also an option's value.
///
/// | Pattern | Selects |
/// |---|---|
/// | `com.shop.Cart::add` | each overload of `add` that `Cart` itself declares, in every loader |
/// | `com.shop.*::get*` | `*` stands for any text, dots and `$` included |
/// | `com.shop.Cart$Item::<init>` | the constructors of a nested class |
/// | `com.shop.Cart::*` | every method, with the constructors and the static initialiser |
/// | `java.sql.Statement+::execute*` | also what the subtypes of `Statement` declare |
///
/// ```
/// use jvmti::probe::Methods;
///
/// let queries = Methods::named("execute*").in_subtypes_of("java.sql.Statement");
/// assert_eq!(queries, "java.sql.Statement+::execute*".parse()?);
/// # jvmti::Result::<()>::Ok(())
/// ```
///
/// Parse what a person has typed, since that refuses a mistaken pattern with advice. The three
/// functions that build one never fail, so that they can take any name that the JVM gives. To them
/// `*` is a wildcard too, but `+`, `::`, spaces and parameters are part of the name. A name that
/// nothing has selects nothing, and [`Probe::unmatched`](super::Probe::unmatched) lists its pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Methods {
    class: String,
    pub(super) has_subtypes: bool,
    name: String,
    descriptor: &'static str,
}

impl Methods {
    /// The methods of this name, in any class. The name is not checked.
    pub fn named(name: &str) -> Self {
        Self { class: "*".to_owned(), has_subtypes: false, name: name.to_owned(), descriptor: "*" }
    }

    /// Only those that the classes of this name declare, in place of any classes chosen before.
    /// The name has dots or slashes, and is not checked.
    #[must_use]
    pub fn in_classes(self, class: &str) -> Self {
        Self { class: class.replace('/', "."), has_subtypes: false, ..self }
    }

    /// Only those that the classes or interfaces of this name declare, or their subtypes. It is
    /// otherwise like [`in_classes`](Self::in_classes), so write no `+`.
    #[must_use]
    pub fn in_subtypes_of(self, class: &str) -> Self {
        Self { has_subtypes: true, ..self.in_classes(class) }
    }

    /// Only the overloads whose descriptor fits this pattern.
    pub(super) fn with_descriptor(self, descriptor: &'static str) -> Self {
        Self { descriptor, ..self }
    }

    pub(super) fn takes_class(&self, class: &str, supertypes: &[String]) -> bool {
        fits(&self.class, class)
            || (self.has_subtypes && supertypes.iter().any(|it| fits(&self.class, it)))
    }

    pub(super) fn takes_name(&self, name: &str) -> bool {
        fits(&self.name, name)
    }

    pub(super) fn takes_method(&self, name: &str, descriptor: &str) -> bool {
        self.takes_name(name) && fits(self.descriptor, descriptor)
    }
}

/// Whether `text` is `pattern`, in which each `*` stands for any text.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    let find_all =
        |text| middle.split('*').try_fold(text, |text: &str, part| Some(text.split_once(part)?.1));
    inner.and_then(find_all).is_some()
}

impl FromStr for Methods {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const EXPECTED: &str = "expected CLASS::METHOD, such as com.shop.Cart::add";
        let Some((class, name)) = text.split_once("::") else {
            match text.trim().rsplit_once(['.', '#', ':']) {
                Some((class, name)) if name.starts_with(char::is_lowercase) => {
                    fail!(InvalidInput, "{EXPECTED}; did you mean {class}::{name}?")
                }
                _ if text.trim().is_empty() => fail!(InvalidInput, "{EXPECTED}"),
                _ => fail!(InvalidInput, "{EXPECTED}; {}::* is all of its methods", text.trim()),
            }
        };
        let (class, name) = (class.trim(), name.trim());
        let base = class.strip_suffix('+').unwrap_or(class);
        if base.is_empty() || name.is_empty() {
            fail!(InvalidInput, "{EXPECTED}; * stands for any class or any method");
        }
        if name.contains('(') {
            fail!(InvalidInput, "a pattern takes every overload, so leave out the parameters");
        }
        if base.contains(['+', ';', '[', ':']) || name.contains(['.', ';', '[', '/', ':']) {
            fail!(InvalidInput, "{EXPECTED}, with at most a + after the class, for its subtypes");
        }
        Ok(Self { has_subtypes: base != class, ..Self::named(name).in_classes(base) })
    }
}

impl OptionValue for Methods {
    const FORM: &'static str = "CLASS::METHOD";

    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Methods {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plus = if self.has_subtypes { "+" } else { "" };
        out.pad(&format!("{}{plus}::{}", self.class, self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits_slowly(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|at| fits_slowly(rest, &text[at..])),
            [first, rest @ ..] => text.first() == Some(first) && fits_slowly(rest, &text[1..]),
        }
    }

    #[test]
    fn a_star_stands_for_any_text() {
        let mut random = fastrand::Rng::with_seed(13);
        let mut word = |letters: &[char]| {
            String::from_iter(
                (0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]),
            )
        };
        for _ in 0..50_000 {
            let (pattern, text) = (word(&['a', 'é', '*']), word(&['a', 'é']));
            let expected = fits_slowly(pattern.as_bytes(), text.as_bytes());
            assert_eq!(fits(&pattern, &text), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn a_mistaken_pattern_gets_advice() {
        for (text, advice) in [
            ("a.B.run", "did you mean a.B::run?"),
            ("a.B#run", "did you mean a.B::run?"),
            ("a.B", "a.B::* is all of its methods"),
            ("", "expected CLASS::METHOD"),
            ("a.B::", "* stands for any"),
            ("+::run", "* stands for any"),
            ("a.B::run(I)V", "leave out the parameters"),
            ("a+.B::run", "a + after the class"),
            ("a.B::c::run", "a + after the class"),
        ] {
            let error = text.parse::<Methods>().unwrap_err().to_string();
            assert!(error.contains(advice), "{text}: {error}");
        }
        assert_eq!(" a/B$C+ :: <init>".parse::<Methods>().unwrap().to_string(), "a.B$C+::<init>");
    }
}
