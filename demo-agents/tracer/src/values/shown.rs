//! A Java value as a report shows it. Reading one runs none of the application's code.

use std::fmt;
use std::iter::successors;
use std::ops::Range;

use jvmti::java::Array;
use jvmti::output::one_line;
use jvmti::prelude::*;
use serde::Serialize;
use serde_json::{Number, Value as Json};

const BOXES: [&str; 8] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];

#[derive(Clone, Default, Serialize)]
pub(crate) struct Shown {
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Json>,
    /// The whole length as Java counts it, if the text was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<usize>,
    /// For bytes that are not UTF-8.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hex: bool,
}

impl Shown {
    /// Text is cut to `most` characters.
    pub(crate) fn of(value: &Value<'_>, most: usize) -> Result<Self> {
        // JSON has no number for NaN or infinity. A float is written with its own few digits.
        let real = || {
            let text = value.to_string().replace("inf", "Infinity");
            text.parse::<Number>().map_or(text.into(), Json::Number)
        };
        let (kind, value) = match *value {
            Value::Boolean(it) => ("boolean", Some(it.into())),
            Value::Byte(it) => ("byte", Some(it.into())),
            Value::Char(it) => ("char", Some(String::from_utf16_lossy(&[it]).into())),
            Value::Short(it) => ("short", Some(it.into())),
            Value::Int(it) => ("int", Some(it.into())),
            Value::Long(it) => ("long", Some(it.into())),
            Value::Float(_) => ("float", Some(real())),
            Value::Double(_) => ("double", Some(real())),
            Value::Object(ref object) => return Self::part(object, 0..usize::MAX, most),
            Value::Null => ("null", None),
            _ => ("void", None),
        };
        Ok(Self { kind: kind.to_owned(), value, ..Self::default() })
    }

    /// An object. Of an array of bytes or characters, only what lies in `range`.
    pub(crate) fn part(object: &Object<'_>, range: Range<usize>, most: usize) -> Result<Self> {
        let kind = object.class()?.name()?;
        let content = match (&*kind, kind.strip_prefix("java.lang.")) {
            ("byte[]", _) => Self::bytes(&object.clone().cast()?, range, most)?,
            ("char[]", _) => Self::chars(&object.clone().cast()?, range, most)?,
            (_, Some("String")) => {
                Self::text(object.read_string_start(most)?, object.string_length()?, most)
            }
            (_, Some("StringBuilder" | "StringBuffer")) => Self::builder(object, most)?,
            (_, Some(name)) if BOXES.contains(&name) => {
                Self::of(&object.get_field("value")?, most)?
            }
            _ => Self::inherited(object, "java.lang.Enum", "name", usize::MAX)?,
        };
        Ok(Self { kind, ..content })
    }

    /// `getMessage` could be the application's, so this reads the field.
    pub(crate) fn thrown(exception: &Object<'_>, most: usize) -> Result<Self> {
        let message = Self::inherited(exception, "java.lang.Throwable", "detailMessage", most)?;
        Ok(Self { kind: exception.class()?.name()?, ..message })
    }

    /// Leaves only the type.
    pub(crate) fn hide(&mut self) {
        (self.value, self.length, self.hex) = (None, None, false);
    }

    /// A field of one superclass, even if a subclass has another of that name.
    fn inherited(object: &Object<'_>, superclass: &str, field: &str, most: usize) -> Result<Self> {
        for class in successors(Some(object.class()?), Class::superclass) {
            if class.name()? == superclass {
                return Self::of(&class.field(field)?.get(Some(object))?, most);
            }
        }
        Ok(Self::default())
    }

    fn text(start: String, length: usize, most: usize) -> Self {
        let length = (length > most).then_some(length);
        Self { value: Some(start.into()), length, ..Self::default() }
    }

    fn chars(array: &Array<'_>, range: Range<usize>, most: usize) -> Result<Self> {
        let range = within(array, range);
        Ok(Self::utf16(&array.read(range.start, range.len().min(most))?, range.len(), most))
    }

    fn utf16(units: &[u16], length: usize, most: usize) -> Self {
        let is_split = length > most && matches!(units.last(), Some(0xd800..0xdc00));
        let whole = &units[..units.len() - usize::from(is_split)];
        Self::text(String::from_utf16_lossy(whole), length, most)
    }

    fn bytes(array: &Array<'_>, range: Range<usize>, most: usize) -> Result<Self> {
        let range = within(array, range);
        let mut bytes = unsigned(array, range.start, range.len().min(most))?;
        match std::str::from_utf8(&bytes) {
            Ok(_) => {}
            // The cut fell inside a character.
            Err(error) if error.error_len().is_none() && range.len() > most => {
                bytes.truncate(error.valid_up_to());
            }
            Err(_) => {
                let digits = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                return Ok(Self { hex: true, ..Self::text(digits, range.len(), most) });
            }
        }
        Ok(Self::text(String::from_utf8_lossy(&bytes).into(), range.len(), most))
    }

    /// Another thread may be changing it, so its fields need not agree.
    fn builder(object: &Object<'_>, most: usize) -> Result<Self> {
        let Some(array) = object.get_field::<Option<Array<'_>>>("value")? else {
            return Ok(Self::default());
        };
        let count = object.get_field::<i32>("count")?.max(0) as usize;
        // JDK 8 has characters. Later ones have bytes: one for each character, or else two.
        let Ok(coder) = object.get_field::<i8>("coder") else {
            return Self::chars(&array, 0..count, most);
        };
        let width = if coder == 0 { 1 } else { 2 };
        let bytes = unsigned(&array, 0, count.min(most).min(array.len() / width) * width)?;
        let units = bytes.chunks(width).map(|unit| match *unit {
            [first, second] => u16::from_ne_bytes([first, second]),
            _ => unit[0].into(),
        });
        Ok(Self::utf16(&Vec::from_iter(units), count, most))
    }
}

fn within(array: &Array<'_>, range: Range<usize>) -> Range<usize> {
    range.start.min(array.len())..range.end.min(array.len())
}

fn unsigned(array: &Array<'_>, start: usize, len: usize) -> Result<Vec<u8>> {
    Ok(array.read::<i8>(start, len)?.into_iter().map(|byte| byte as u8).collect())
}

/// As in Java source, so that no text can seem to end early.
pub(crate) fn quoted(text: &str, quote: char) -> String {
    let text = text.replace('\\', r"\\").replace(quote, &format!(r"\{quote}"));
    format!("{quote}{}{quote}", one_line(&text))
}

/// `42`, `"text"`, `java.util.HashMap`, or `java.io.IOException: "message"`.
impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(value) = &self.value else { return one_line(&self.kind).fmt(out) };
        match (self.kind.trim_start_matches("java.lang."), value) {
            ("float" | "double" | "Float" | "Double", Json::String(special)) => {
                out.write_str(special)?;
            }
            ("char" | "Character", Json::String(unit)) => quoted(unit, '\'').fmt(out)?,
            (_, Json::String(digits)) if self.hex => write!(out, "byte[]: 0x{digits}")?,
            ("String", Json::String(text)) => quoted(text, '"').fmt(out)?,
            (_, Json::String(text)) => {
                write!(out, "{}: {}", one_line(&self.kind), quoted(text, '"'))?;
            }
            _ => value.fmt(out)?,
        }
        let unit = if self.kind == "byte[]" { "bytes" } else { "characters" };
        self.length.map_or(Ok(()), |length| write!(out, "… ({length} {unit})"))
    }
}
