//! The value of `show=`: a way through fields, such as `arg0.request.uri`.

use std::fmt;
use std::iter::successors;

use jvmti::java::{Array, Modifiers};
use jvmti::options::OptionValue;
use jvmti::prelude::*;

use super::Shown;

#[derive(Clone)]
pub(crate) struct Path {
    /// Where it starts, and then the fields.
    names: Vec<String>,
    /// A part of the last field's array. Each bound is a number, or a field beside that one.
    bounds: Option<[String; 2]>,
}

pub(crate) enum Found<'a> {
    Value(Shown),
    /// After this many names.
    Null(usize),
    /// After this many names came a value that the rest does not fit.
    Misfit(usize, Value<'a>),
    /// After this many names came a value that has no parts.
    Whole(usize),
}

impl OptionValue for Path {
    const FORM: &'static str = "PATH";

    fn parse(text: &str) -> Result<Self> {
        if text.contains('(') {
            return Err(Error::other("no method is called, so name a field, as in arg0.uri"));
        }
        let sliced = || {
            let (names, bounds) = text.strip_suffix(']')?.split_once('[')?;
            let (start, end) = bounds.split_once("..")?;
            Some((names, Some([start, end].map(|it| it.trim().to_owned()))))
        };
        let (names, bounds) = sliced().unwrap_or((text, None));
        let names = Vec::from_iter(names.split('.').map(str::to_owned));
        let is_word = |word: &String| {
            !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "_$".contains(it))
        };
        let is_name = |word: &String| is_word(word) && !word.starts_with(char::is_numeric);
        if !names.iter().all(is_name) || !bounds.iter().flatten().all(is_word) {
            return Err(Error::other(
                "expected a path such as this.sql, arg0.request.uri or this.buffer[0..count]",
            ));
        }
        Ok(Self { names, bounds })
    }
}

impl Path {
    pub(crate) fn start(&self) -> &str {
        &self.names[0]
    }

    pub(crate) fn starts_in_a_call(&self) -> bool {
        let index = self.start().strip_prefix("arg");
        self.start() == "this" || index.is_some_and(|it| it.parse::<u8>().is_ok())
    }

    pub(crate) fn first(&self, names: usize) -> String {
        self.names[..names].join(".")
    }

    pub(crate) fn follow<'a>(&self, start: Value<'a>, most: usize) -> Result<Found<'a>> {
        let (mut holder, mut value) = (Value::Void, start);
        for (done, name) in self.names.iter().enumerate().skip(1) {
            match field(&value, name)? {
                Some(next) => (holder, value) = (value, next),
                None if value == Value::Null => return Ok(Found::Null(done)),
                None => return Ok(Found::Misfit(done, value)),
            }
        }
        let all = self.names.len();
        let (Some([start, end]), false) = (&self.bounds, value == Value::Null) else {
            return Shown::of(&value, most).map(Found::Value);
        };
        let array = match &value {
            Value::Object(it) if matches!(&*it.class()?.name()?, "byte[]" | "char[]") => it,
            _ => return Ok(Found::Whole(all)),
        };
        match (bound(&holder, start)?, bound(&holder, end)?) {
            (Some(start), Some(end)) => Shown::part(array, start..end, most).map(Found::Value),
            _ if all == 1 => Ok(Found::Misfit(all, value)),
            _ => Ok(Found::Misfit(all - 1, holder)),
        }
    }
}

/// The fields of an object's class, and then those that it inherits.
pub(crate) fn fields<'a>(value: &Value<'a>) -> Result<Vec<Field<'a>>> {
    let Value::Object(object) = value else { return Ok(Vec::new()) };
    let mut fields = Vec::new();
    for class in successors(Some(object.class()?), Class::superclass) {
        fields.extend(class.fields()?);
    }
    Ok(fields)
}

fn field<'a>(value: &Value<'a>, name: &str) -> Result<Option<Value<'a>>> {
    let Value::Object(object) = value else { return Ok(None) };
    if name == "length" && object.class()?.is_array()? {
        return Ok(Some(Value::Int(object.clone().cast::<Array<'_>>()?.len() as i32)));
    }
    for field in fields(value)? {
        if field.name()? == name {
            let is_static = field.modifiers()?.contains(Modifiers::STATIC);
            return field.get((!is_static).then_some(object)).map(Some);
        }
    }
    Ok(None)
}

fn bound(holder: &Value<'_>, word: &str) -> Result<Option<usize>> {
    Ok(match field(holder, word)? {
        Some(Value::Int(index)) => Some(index.max(0) as usize),
        _ => word.parse().ok(),
    })
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.names.join("."))?;
        self.bounds.iter().try_for_each(|[start, end]| write!(out, "[{start}..{end}]"))
    }
}
