//! Patterns that select methods.

use std::fmt;
use std::str::FromStr;

use crate::java::pattern::{Name, Pattern};
use crate::options::OptionValue;
use crate::{Error, Result};

/// A pattern that selects methods by class, name, parameters and annotations. It is also an option's value.
///
/// | Pattern | Selects |
/// |---|---|
/// | `com.shop.Cart::add` | each overload of `add` that `Cart` itself declares, in every loader |
/// | `com.shop.*::get*` | `*` stands for any text, dots and `$` included |
/// | `com.shop.Cart$Item::<init>` | the constructors of a nested class |
/// | `com.shop.Cart::*` | every method, with the constructors and the static initialiser |
/// | `java.sql.Statement+::execute*` | also what the subtypes of `Statement` declare |
/// | `com.shop.Cart::add(int, String)` | one overload; `*` is any one parameter, and a last `..` any more |
/// | `com.shop.Cart::add(ILjava/lang/String;)V` | the same, as a [`Site`](super::Site) displays it |
/// | `com.shop.*::@Traced`, `com.shop.*::@Traced get*` | those with an annotation that is kept at run time |
/// | `com.shop.*::*!*::get*` | all but the getters |
/// | `!*::get*`, `-*::get*` | nothing, and leaves these out of a probe's [other patterns](super::Builder::also) |
///
/// It also takes `com.shop.Cart#add`, `com.shop.Cart.add`, `com/shop/Cart::add` and `com.shop.Cart::new`.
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
/// `*` is a wildcard too, but `+`, `::`, `!`, spaces and parameters are part of the name. A name that
/// nothing has selects nothing, and [`Probe::unmatched`](super::Probe::unmatched) lists its pattern.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Methods(pub(super) Pattern);

impl Methods {
    /// The methods of this name, in any class. The name is not checked.
    pub fn named(name: &str) -> Self {
        Self(Pattern::of_methods_named(name))
    }

    /// Only those that the classes of this name declare, in place of any classes chosen before.
    /// The name has dots or slashes, and is not checked.
    #[must_use]
    pub fn in_classes(self, class: &str) -> Self {
        self.placed(class, false)
    }

    /// Only those that the classes or interfaces of this name declare, or their subtypes. It is
    /// otherwise like [`in_classes`](Self::in_classes), so write no `+`.
    #[must_use]
    pub fn in_subtypes_of(self, class: &str) -> Self {
        self.placed(class, true)
    }

    fn placed(mut self, class: &str, has_subtypes: bool) -> Self {
        let first = &mut self.0.terms[0];
        (first.class, first.has_subtypes) = (Name::exact(&class.replace('/', ".")), has_subtypes);
        self
    }
}

impl FromStr for Methods {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Pattern::of_methods(text).map(Self)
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
        self.0.fmt(out)
    }
}

impl fmt::Debug for Methods {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Methods({self})")
    }
}
