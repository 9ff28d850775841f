//! Classes as a user names them in an option.

use std::fmt;
use std::str::FromStr;

use super::{Pattern, Term};
use crate::java::{Class, ClassStatus, Modifiers};
use crate::options::OptionValue;
use crate::{Error, Result};

/// With more supertypes to look for, it is quicker to list those of each class.
const FEW: usize = 32;

/// An option's value that names classes, in every loader, and with a final `+` their subtypes too.
///
/// It takes the spellings that people meet: `java.util.Map$Entry`, `java/util/Map$Entry`, `byte[]`,
/// `[B` and `[Ljava.lang.String;`. A `*` stands for any text, and each `!` leaves classes out, as in
/// `java.util.Map+!java.util.concurrent.*`. It displays as it was typed.
///
/// ```
/// use jvmti::java::ClassPattern;
/// use jvmti::prelude::*;
///
/// #[derive(Options)]
/// struct Settings {
///     /// The classes to list.
///     #[option(default = "java.util.Map+")]
///     list: ClassPattern,
/// }
///
/// fn list(vm: &Live, settings: &Settings) -> Result {
///     let loaded = vm.classes()?;
///     if let Some(advice) = settings.list.advice(&loaded)? {
///         vm.warn(advice);
///     }
///     for class in settings.list.select(&loaded)? {
///         println!("{}", class.name()?);
///     }
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ClassPattern {
    typed: String,
    pattern: Pattern,
}

impl ClassPattern {
    /// The classes that match, in their order. Give it all the [loaded](crate::Live::classes) ones:
    /// a subtype may be found only if the named class is among them.
    pub fn select<'a>(&self, classes: &[Class<'a>]) -> Result<Vec<Class<'a>>> {
        let names = classes.iter().map(dotted_name).collect::<Result<Vec<_>>>()?;
        let mut is_selected = vec![false; classes.len()];
        for term in &self.pattern.terms {
            let named = classes.iter().zip(&names).filter(|it| term.class.fits(it.1));
            let roots = Vec::from_iter(named.map(|it| it.0).filter(|_| term.has_subtypes));
            for ((class, name), is_selected) in classes.iter().zip(&names).zip(&mut is_selected) {
                if *is_selected == term.is_excluded && takes(term, class, name, &roots)? {
                    *is_selected = !term.is_excluded;
                }
            }
        }
        Ok(classes.iter().zip(is_selected).filter(|it| it.1).map(|it| it.0.clone()).collect())
    }

    /// Whether one class matches. A `+` needs its supertypes, so it fails unless the class is
    /// prepared. For arrays, use [`select`](Self::select).
    pub fn matches(&self, class: &Class<'_>) -> Result<bool> {
        let supertypes = match self.pattern.terms.iter().any(|term| term.has_subtypes) {
            true => supertypes(class)?,
            false => Vec::new(),
        };
        let name = dotted_name(class)?;
        Ok(self.pattern.matches(|term| term.takes_class(&name, &supertypes)))
    }

    /// Tells the user why no object can match, if none can: no class of this name is among
    /// `classes`, all are left out, or it is an interface or abstract and the `+` is missing.
    pub fn advice(&self, classes: &[Class<'_>]) -> Result<Option<String>> {
        let Term { class: name, has_subtypes, .. } = &self.pattern.terms[0];
        let mut kind = None;
        for class in self.select(classes)? {
            // The JVM calls an array class abstract.
            let is_abstract =
                !class.is_array()? && class.modifiers()?.contains(Modifiers::ABSTRACT);
            if *has_subtypes || !is_abstract {
                return Ok(None);
            }
            kind = Some(if class.is_interface()? { "an interface" } else { "an abstract class" });
        }
        let typed = self.typed.strip_suffix('+').unwrap_or(&self.typed);
        let is_one = self.pattern.terms.len() == 1 && !typed.contains('*');
        match (kind, is_one) {
            (None, true) => {}
            (None, false) => return Ok(Some(format!("no loaded class matches {self}"))),
            (Some(kind), true) => {
                return Ok(Some(format!(
                    "{typed} is {kind}; write {typed}+ to include its subtypes"
                )));
            }
            (Some(_), false) => {
                return Ok(Some(format!(
                    "the loaded classes that match {self} are all interfaces or abstract; write \
                     {name}+ to include their subtypes"
                )));
            }
        }

        let simple = |name: &str| name.rsplit(['.', '/', '$']).next().map(str::to_lowercase);
        let (wanted, plus) = (simple(name.as_str()), if *has_subtypes { "+" } else { "" });
        let names = classes.iter().map(Class::name).collect::<Result<Vec<_>>>()?;
        Ok(Some(match names.iter().filter(|name| simple(name) == wanted).min() {
            Some(name) => format!("no class named {typed} is loaded; did you mean {name}{plus}?"),
            None => format!("no class named {typed} is loaded"),
        }))
    }
}

/// `roots` are the classes whose subtypes `term` takes.
fn takes(term: &Term, class: &Class<'_>, name: &str, roots: &[&Class<'_>]) -> Result<bool> {
    if roots.len() > FEW && class.status()?.contains(ClassStatus::PREPARED) {
        return Ok(term.takes_class(name, &supertypes(class)?));
    }
    Ok(term.class.fits(name) || roots.iter().any(|root| class.is_subtype_of(root)))
}

/// As Java spells it, but with a dot for the `/` in a hidden class's name.
fn dotted_name(class: &Class<'_>) -> Result<String> {
    Ok(class.name()?.replace('/', "."))
}

fn supertypes(class: &Class<'_>) -> Result<Vec<String>> {
    class.supertypes()?.iter().map(dotted_name).collect()
}

impl FromStr for ClassPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { typed: text.to_owned(), pattern: Pattern::of_classes(text)? })
    }
}

impl OptionValue for ClassPattern {
    const FORM: &'static str = "CLASS";

    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for ClassPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.typed)
    }
}
