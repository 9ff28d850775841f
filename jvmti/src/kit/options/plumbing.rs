//! What the derives' output calls: matches items to keys, and values to fields.

use super::spelling::{excerpt, invalid, nearest, same};
use super::syntax::{self, Value};
use super::{OptionValue, help, mistakes};
use crate::{Error, ErrorKind, Result};

/// An options struct, taken apart so that its keys can stand beside the library's.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not derive `Options`",
    note = "add `#[derive(Options)]` to the struct, or use `()` for none"
)]
pub trait Derived: Sized {
    /// Builds the struct from what `reader` makes of its help text and keys.
    fn __read(reader: Reader<'_>) -> Result<Self>;
}

/// Reads an option string. It may add keys after those that it is given.
pub type Reader<'r> = &'r mut dyn FnMut(&str, &[Key]) -> Result<Given>;

/// Each `#[option(ending = "…")]` of an enum, with the name of its variant.
pub type Endings = &'static [(&'static str, &'static str)];

impl Derived for () {
    fn __read(reader: Reader<'_>) -> Result {
        reader("", &[]).map(drop)
    }
}

/// `Options::parse` for a derived struct.
pub fn parse<T: Derived>(text: &str) -> Result<T> {
    T::__read(&mut |about, keys| Given::read(text, about, keys))
}

/// A type that a field of an options struct can have: a value, an `Option` or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of an option",
    note = "use a type that implements `OptionValue`, or an `Option` or `Vec` of one"
)]
pub trait Field: Sized {
    /// The type of each value that the user writes.
    type Value: OptionValue;
    /// Whether the key can have several values.
    const IS_LIST: bool = false;
    /// Whether the field can stand for an absent key without any default.
    const IS_OPTIONAL: bool = true;

    /// Builds the field, or gives `None` if it needs a value and there is none.
    fn collect(values: Vec<Self::Value>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: OptionValue> Field for T {
    type Value = T;
    const IS_OPTIONAL: bool = false;

    fn collect(mut values: Vec<T>) -> Option<Self> {
        values.pop()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Field> Field for Option<T> {
    type Value = T::Value;
    const IS_LIST: bool = T::IS_LIST;

    fn collect(values: Vec<T::Value>) -> Option<Self> {
        Some(if values.is_empty() { None } else { T::collect(values) })
    }
}

#[diagnostic::do_not_recommend]
impl<T: OptionValue> Field for Vec<T> {
    type Value = T;
    const IS_LIST: bool = true;

    fn collect(values: Vec<T>) -> Option<Self> {
        Some(values)
    }
}

/// The description of one key.
#[derive(Clone)]
pub struct Key {
    pub(crate) name: &'static str,
    pub(super) doc: &'static str,
    pub(super) form: &'static str,
    pub(super) default: Option<&'static str>,
    pub(super) bare: Option<&'static str>,
    pub(super) is_list: bool,
    pub(super) is_required: bool,
}

impl Key {
    /// Describes a field of type `F`.
    pub fn of<F: Field>(
        name: &'static str,
        doc: &'static str,
        default: Option<&'static str>,
    ) -> Self {
        let default = default.or(F::Value::DEFAULT.filter(|_| !F::IS_OPTIONAL));
        Self {
            name,
            doc,
            form: F::Value::FORM,
            default,
            bare: F::Value::BARE,
            is_list: F::IS_LIST,
            is_required: default.is_none() && !F::IS_OPTIONAL,
        }
    }

    /// The same key, which has to be given.
    pub fn required(self) -> Self {
        Self { default: None, is_required: true, ..self }
    }

    /// The text that `value` stands for.
    fn text(&self, value: Value) -> Result<String> {
        let Self { name, form, .. } = self;
        let advice = match (value, self.bare) {
            (Value::Plain(text) | Value::Quoted(text), _) => return Ok(text),
            (Value::Bare, Some(text)) => return Ok(text.to_owned()),
            (Value::Missing, _) => String::new(),
            (Value::Bare, None) => format!(
                "; jcmd drops all from the first `=` unless the options are quoted twice: \
                 jcmd PID JVMTI.agent_load LIBRARY '\"{name}={form}\"'"
            ),
        };
        Err(invalid(format!("option `{name}` needs a value, as in `{name}={form}`{advice}")))
    }
}

/// The texts that an option string gives to each key.
#[derive(Clone)]
pub struct Given {
    keys: Vec<Key>,
    texts: Vec<Vec<String>>,
}

impl Given {
    /// Sorts the items of `text` by key, or answers `help` with `about` and the keys.
    pub fn read(text: &str, about: &str, keys: &[Key]) -> Result<Self> {
        let items = syntax::split(text)?;
        if items.iter().any(|item| same(item.key, "help")) {
            return Err(Error::new(ErrorKind::Help, help::text(about, keys)));
        }
        let mut texts = vec![Vec::new(); keys.len()];
        // The key whose value a stray word may have been meant to continue.
        let mut open_key = None;
        for item in items {
            let is_bare = matches!(item.value, Value::Bare);
            let Some(index) = keys.iter().position(|key| same(key.name, item.key)) else {
                return Err(unknown(item.key, keys, open_key.filter(|_| is_bare)));
            };
            let key = &keys[index];
            if !key.is_list && !texts[index].is_empty() {
                return Err(invalid(format!("option `{}` is given more than once", key.name)));
            }
            if let Value::Plain(text) = &item.value {
                mistakes::refuse(key, text, keys)?;
            }
            texts[index].push(key.text(item.value)?);
            open_key = (!is_bare).then_some(key.name);
        }
        Ok(Self { keys: keys.to_vec(), texts })
    }

    /// Each key's name, with what was given for it.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        self.keys.iter().zip(&self.texts).map(|(key, texts)| (key.name, &texts[..]))
    }

    /// Parses the field that the key at `index` describes.
    pub fn field<F: Field>(&self, index: usize) -> Result<F> {
        let Key { name, form, default, is_required, .. } = self.keys[index];
        let given = &self.texts[index];
        let default = default.filter(|_| given.is_empty());
        let role = if default.is_some() { "default" } else { "value" };
        let parse = |text| {
            F::Value::parse(text).map_err(|cause| {
                invalid(format!("bad {role} {} for option `{name}`: {cause}", excerpt(text)))
            })
        };
        let mut values = Vec::new();
        for text in given.iter().map(String::as_str).chain(default) {
            if F::IS_LIST {
                for element in syntax::elements(text) {
                    values.push(parse(element)?);
                }
            } else {
                values.push(parse(text)?);
            }
        }
        F::collect(values)
            .filter(|_| !is_required || !given.is_empty())
            .ok_or_else(|| invalid(format!("option `{name}` is required: add `{name}={form}`")))
    }
}

fn unknown(word: &str, keys: &[Key], open_key: Option<&str>) -> Error {
    let names: Vec<_> = keys.iter().map(|key| key.name).chain(["help"]).collect();
    let first_word = word.split([' ', '\t', '\n', ';', ':']).next().unwrap_or(word);
    let is_run_together = first_word != word && names.iter().any(|name| same(name, first_word));
    let is_choice = |key: &&Key| {
        key.bare.is_none() && key.form.contains('|') && key.form.split('|').any(|it| same(it, word))
    };
    if let Some(Key { name, .. }) = keys.iter().find(is_choice) {
        return invalid(format!("unknown option {}; did you mean `{name}={word}`?", excerpt(word)));
    }
    let advice = match (nearest(word, &names), open_key) {
        _ if is_run_together => "write options as `key=value`, with commas between them".to_owned(),
        (Some(name), _) => format!("did you mean `{name}`?"),
        _ if keys.is_empty() => "this agent takes no options".to_owned(),
        (None, None) => format!("the options are {}", names.join(", ")),
        (None, Some(key)) => format!(
            "the options are {}; if it belongs to `{key}`, put that value in quotes, as in {key}=\"a,b\"",
            names.join(", ")
        ),
    };
    invalid(format!("unknown option {}; {advice}", excerpt(word)))
}

/// The position of `text` among the names of an enum's variants, and then their aliases.
pub fn choose(text: &str, names: &[&str], aliases: &[&str]) -> Result<usize> {
    let found = names.iter().chain(aliases).position(|name| same(name, text.trim()));
    found.ok_or_else(|| {
        let expected = format!("expected one of {}", names.join(", "));
        match nearest(text, names) {
            Some(name) => invalid(format!("{expected}; did you mean `{name}`?")),
            None => invalid(expected),
        }
    })
}
