//! Values without quotes that are probably not what was meant.

use super::plumbing::Key;
use super::spelling::{excerpt, same};
use crate::Result;
use crate::error::fail;

const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

/// Fails if `value` looks like several options, or as if it had been quoted in a word processor.
pub(super) fn refuse(key: &Key, value: &str, keys: &[Key]) -> Result {
    let swallowed = value.match_indices([';', ' ', '\t']).find_map(|(at, separator)| {
        let next = value[at + 1..].split([';', ' ', '\t']).next()?;
        // A bare word after a space is more likely part of a file's name.
        let name =
            next.split_once('=').map(|(name, _)| name).or((separator == ";").then_some(next))?;
        keys.iter().find(|key| same(key.name, name))
    });
    let (name, shown) = (key.name, excerpt(value));
    if let Some(Key { name: other, .. }) = swallowed {
        fail!(
            InvalidInput,
            "option `{name}` has the value {shown}; to set `{other}`, separate options with \
             commas, and if it is all one value, put it in \" quotes"
        );
    }
    if value.starts_with(CURLY_QUOTES) || value.ends_with(CURLY_QUOTES) {
        fail!(
            InvalidInput,
            "option `{name}` has the value {shown}, curly quotes included; only \" and ' quote a value"
        );
    }
    Ok(())
}
