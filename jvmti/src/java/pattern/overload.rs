//! The parameters that choose among a method's overloads.

use std::fmt;

use super::name::{Name, is_primitive};
use crate::Result;
use crate::error::fail;
use crate::java::method_type_names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Overload {
    text: String,
    parameters: Vec<Parameter>,
    /// Whether any others may follow them.
    is_open: bool,
    /// Only a descriptor has one.
    result: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Parameter {
    Type(Name),
    /// A type variable, such as `T`, or an array of one with so many dimensions. Its bound is not
    /// known, so it stands for any class.
    Variable(usize),
}

impl Overload {
    /// Reads what stands between the parentheses, and what follows them.
    pub(super) fn parse(list: &str, result: &str) -> Result<Self> {
        if result.contains([' ', ':']) {
            fail!(InvalidInput, "leave out the {result:?} after the parameters");
        }
        if !result.is_empty() || list.contains(';') || list.starts_with('[') {
            return Self::of_descriptor(list, result);
        }
        if !list.is_empty() && list.chars().all(|c| "ZBCSIJFD".contains(c)) {
            let types = method_type_names(&format!("({list})V"))?.0.join(", ");
            fail!(
                InvalidInput,
                "({list}) is ambiguous; write ({types}), or a class's full name, or (*) for any type"
            );
        }
        let list = without_groups(list)?;
        let mut texts = Vec::from_iter(list.split(',').map(str::trim));
        let is_open = matches!(texts.last(), Some(&(".." | "...")));
        if is_open || texts == [""] {
            texts.pop();
        }
        let mut names = texts.into_iter().map(declared_type).collect::<Result<Vec<_>>>()?;
        let parameters = names.iter().map(|it| Parameter::parse(it)).collect::<Result<_>>()?;
        names.extend(is_open.then(|| "..".to_owned()));
        Ok(Self { text: format!("({})", names.join(", ")), parameters, is_open, result: None })
    }

    fn of_descriptor(list: &str, result: &str) -> Result<Self> {
        let text = format!("({list}){result}").replace('.', "/");
        let (types, returns) =
            method_type_names(&if result.is_empty() { format!("{text}V") } else { text.clone() })?;
        for name in types.iter().chain([&returns]).filter(|it| *it != "void") {
            Name::of_class(name)?;
        }
        let parameters = types.iter().map(|it| Parameter::Type(Name::exact(it))).collect();
        let result = (!result.is_empty()).then(|| Name::exact(&returns));
        Ok(Self { text, parameters, is_open: false, result })
    }

    pub(super) fn fits(&self, descriptor: &str) -> bool {
        let Ok((types, returns)) = method_type_names(descriptor) else { return false };
        self.allows(types.len())
            && self.parameters.iter().zip(&types).all(|(it, name)| it.fits(name))
            && self.may_return(&returns)
    }

    pub(super) fn may_return(&self, name: &str) -> bool {
        self.result.as_ref().is_none_or(|it| it.fits(name))
    }

    fn allows(&self, count: usize) -> bool {
        count == self.parameters.len() || (self.is_open && count > self.parameters.len())
    }

    /// `(..)`, which says nothing.
    pub(super) fn is_any(&self) -> bool {
        self.is_open && self.parameters.is_empty()
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let covers = |pair: (&Parameter, &Parameter)| match pair {
            (Parameter::Type(mine), Parameter::Type(theirs)) => mine.covers(theirs),
            (mine, theirs) => mine == theirs || mine.fits("*"),
        };
        self.allows(other.parameters.len())
            && (self.is_open || !other.is_open)
            && self.parameters.iter().zip(&other.parameters).all(covers)
            && self.may_return(other.result.as_ref().map_or("*", Name::as_str))
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let overlaps = |pair: (&Parameter, &Parameter)| match pair {
            (Parameter::Type(mine), Parameter::Type(theirs)) => mine.overlaps(theirs),
            _ => true,
        };
        (self.allows(other.parameters.len()) || other.allows(self.parameters.len()))
            && self.parameters.iter().zip(&other.parameters).all(overlaps)
    }
}

impl Parameter {
    fn parse(name: &str) -> Result<Self> {
        let (element, dimensions) = split_array(name);
        match element.as_bytes() {
            [b'A'..=b'Z'] | [b'A'..=b'Z', b'0'..=b'9'] => Ok(Self::Variable(dimensions)),
            _ => Name::of_type(name).map(Self::Type),
        }
    }

    fn fits(&self, name: &str) -> bool {
        let (element, found) = split_array(name);
        match *self {
            Self::Type(ref it) => it.fits(name),
            Self::Variable(wanted) => found == wanted && element != "*" && !is_primitive(element),
        }
    }
}

impl fmt::Display for Overload {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn split_array(name: &str) -> (&str, usize) {
    let element = name.trim_end_matches("[]");
    (element, (name.len() - element.len()) / 2)
}

/// Puts a space in place of type arguments, and of annotations' elements.
fn without_groups(list: &str) -> Result<String> {
    let (mut kept, mut depth) = (String::new(), 0);
    for c in list.chars() {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' if depth > 0 => {
                depth -= 1;
                kept.push(' ');
            }
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    if depth > 0 || kept.contains('>') {
        fail!(InvalidInput, "the < and > in ({list}) are not in pairs");
    }
    Ok(kept)
}

/// `String[]` for `final @Nullable String... names`.
fn declared_type(text: &str) -> Result<String> {
    if matches!(text, ".." | "...") {
        fail!(InvalidInput, "{text} stands for the remaining parameters, so it must come last");
    }
    let declaration = text.replace("...", "[]");
    let dimensions = "[]".repeat(declaration.matches("[]").count());
    let declaration = declaration.replace("[]", " ");
    let words = declaration.split_whitespace().filter(|it| *it != "final" && !it.starts_with('@'));
    let is_variable = |word: &str| {
        word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
            && !word.starts_with(char::is_uppercase)
            && !is_primitive(word)
    };
    match Vec::from_iter(words)[..] {
        _ if text.contains(':') => {}
        [name] => return Ok(format!("{name}{dimensions}")),
        [name, variable] if is_variable(variable) => return Ok(format!("{name}{dimensions}")),
        _ => {}
    }
    fail!(
        InvalidInput,
        "{text:?} is not a parameter; write types with commas between them, as in (int, String), \
         or no parentheses for every overload"
    )
}
