//! Splits an option string into items.

use super::spelling::{excerpt, invalid, same};
use crate::Result;
use crate::error::fail;

const MAX_BYTES: usize = 64 * 1024;
/// Of parentheses. Without a limit, each of many unclosed ones would be followed to the end.
const MAX_DEPTH: usize = 8;
const QUOTES: [char; 2] = ['"', '\''];

/// One `key` or `key=value`, without its spaces and quotes.
pub(super) struct Item<'a> {
    pub(super) key: &'a str,
    pub(super) value: Value,
}

/// What follows a key.
pub(super) enum Value {
    /// No `=`.
    Bare,
    /// An `=` and then nothing, as an unset shell variable leaves it.
    Missing,
    Plain(String),
    Quoted(String),
}

pub(super) fn split(text: &str) -> Result<Vec<Item<'_>>> {
    if text.len() > MAX_BYTES {
        fail!(InvalidInput, "the options are {} bytes long, over the limit of 64 KiB", text.len());
    }
    let mut rest = unwrap(text)?;
    let mut items = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        if rest.is_empty() {
            return Ok(items);
        }
        let (key, after) = split_before(rest, &[',', '=']);
        let key = key.trim_end();
        if key.is_empty() {
            let item = excerpt(split_before(rest, &[',']).0);
            return Err(invalid(format!("option {item} has no key before its `=`")));
        }
        let value;
        (value, rest) = match after.strip_prefix('=') {
            Some(after) => take_value(key, after.trim_start())?,
            None => (Value::Bare, after),
        };
        items.push(Item { key, value });
    }
}

/// The text after `key=`, or an empty one after a bare `key`. It is found in malformed options too.
pub fn peek(text: &str, key: &str) -> Option<String> {
    let value_in = |items: Vec<Item<'_>>| {
        items.into_iter().find(|item| same(item.key, key)).map(|item| match item.value {
            Value::Plain(text) | Value::Quoted(text) => text,
            Value::Bare | Value::Missing => String::new(),
        })
    };
    split(text)
        .map_or_else(|_| text.split(',').find_map(|item| value_in(split(item).ok()?)), value_in)
}

/// `key=value`, with quotes where it would otherwise be read differently.
pub fn item(key: &str, value: &str) -> String {
    let is_plain = |c: char| !c.is_whitespace() && !",;\"'“”„‘’‚".contains(c);
    if !value.is_empty() && value.chars().all(is_plain) {
        format!("{key}={value}")
    } else {
        format!("{key}=\"{}\"", value.replace('"', "\"\""))
    }
}

/// Removes quotes around the whole string, which were meant for a shell or for jcmd.
fn unwrap(text: &str) -> Result<&str> {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    while let Some((quote, inside)) = opening_quote(text) {
        let unclosed =
            || invalid(format!("the options open a quote ({quote}) and do not end with it"));
        text = inside.strip_suffix(quote).ok_or_else(unclosed)?.trim();
    }
    Ok(text)
}

fn opening_quote(text: &str) -> Option<(char, &str)> {
    let mut quotes = QUOTES.into_iter();
    quotes.find_map(|quote| Some((quote, text.strip_prefix(quote)?)))
}

fn split_before<'a>(text: &'a str, stops: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(stops).unwrap_or(text.len()))
}

/// Splits before the first comma, but not inside parentheses, as in `add(int, String)`. Those do not
/// count if they are never closed, or if another option begins inside them.
fn split_at_comma(text: &str) -> (&str, &str) {
    let (mut depth, mut first_inside) = (0, None);
    for (at, mark) in text.match_indices(['(', ')', ',', '=']) {
        match mark {
            "(" if depth == MAX_DEPTH => return split_before(text, &[',']),
            "(" => depth += 1,
            ")" if depth > 1 => depth -= 1,
            ")" => (depth, first_inside) = (0, None),
            "," if depth == 0 => return text.split_at(at),
            "," => first_inside = first_inside.or(Some(at)),
            _ if first_inside.is_some() => break,
            _ => {}
        }
    }
    text.split_at(first_inside.unwrap_or(text.len()))
}

/// The elements of a list's value.
pub(super) fn elements(mut text: &str) -> Vec<&str> {
    let mut elements = Vec::new();
    while !text.is_empty() {
        let (element, rest) = split_at_comma(text);
        elements.extend(Some(element.trim()).filter(|it| !it.is_empty()));
        text = rest.strip_prefix(',').unwrap_or(rest);
    }
    elements
}

/// Takes the value at the start of `text`, and gives it with the remainder.
fn take_value<'a>(key: &str, text: &'a str) -> Result<(Value, &'a str)> {
    let Some((quote, mut rest)) = opening_quote(text) else {
        let (value, rest) = split_at_comma(text);
        return Ok(match value.trim_end() {
            "" => (Value::Missing, rest),
            value => (Value::Plain(value.to_owned()), rest),
        });
    };
    let fault = |fault| invalid(format!("the value of option {} {fault}", excerpt(key)));
    let mut value = String::new();
    // A quote is escaped by doubling it, which leaves backslashes to Windows paths.
    loop {
        let unclosed = || fault(format!("opens a quote ({quote}) that is never closed"));
        let (part, after) = rest.split_once(quote).ok_or_else(unclosed)?;
        value.push_str(part);
        rest = after;
        let Some(after) = after.strip_prefix(quote) else {
            break;
        };
        value.push(quote);
        rest = after;
    }
    let (stray, rest) = split_before(rest, &[',']);
    match stray.trim() {
        "" => Ok((Value::Quoted(value), rest)),
        stray => Err(fault(format!(
            "has {} after its closing quote; put a comma between options, and write a quote inside quotes twice",
            excerpt(stray)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_inside_parentheses_parts_nothing() {
        let options = "m=a::b(int, @A(x) c),n=(,flag,file=a(1,log=b).txt,last=(x";
        let values = ["m", "n", "flag", "file", "log", "last"].map(|it| peek(options, it).unwrap());
        assert_eq!(values, ["a::b(int, @A(x) c)", "(", "", "a(1", "b).txt", "(x"]);
        assert_eq!(elements("a(b, c), d(e,f),,g(,h"), ["a(b, c)", "d(e,f)", "g(", "h"]);
    }
}
