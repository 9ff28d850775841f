//! Values that are legal, and probably not what was meant.

use super::plumbing::Key;
use super::spelling::{excerpt, same};
use crate::output::advise;

const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

/// Warns if `value` looks like several options, or as if it had been quoted in a word processor.
pub(super) fn point_out(key: &Key, value: &str, keys: &[Key]) {
    let swallowed = value.match_indices([';', ' ', '\t']).find_map(|(at, separator)| {
        let next = value[at + 1..].split([';', ' ', '\t']).next()?;
        // A bare word after a space is more likely part of a file's name.
        let name =
            next.split_once('=').map(|(name, _)| name).or((separator == ";").then_some(next))?;
        keys.iter().find(|key| same(key.name, name))
    });
    let (name, shown) = (key.name, excerpt(value));
    if let Some(other) = swallowed {
        advise(format_args!(
            "option `{name}` has the value {shown}, so `{}` is not set; separate options with commas",
            other.name
        ));
    }
    if value.starts_with(CURLY_QUOTES) || value.ends_with(CURLY_QUOTES) {
        advise(format_args!(
            "option `{name}` has the value {shown}, curly quotes included; only \" and ' quote a value"
        ));
    }
}
