//! Compares words as people type them, and quotes them in messages.

use std::fmt;

use crate::Error;
use crate::text::one_line;

/// The most characters of the user's text that a message repeats.
const EXCERPT_CHARS: usize = 60;

/// An error in what the user typed.
pub(crate) fn invalid(message: impl fmt::Display) -> Error {
    Error::invalid_input(message)
}

/// The start of `text`, between backquotes and on one line.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("`{}...`", one_line(&text[..end])),
        None => format!("`{}`", one_line(text)),
    }
}

/// The letters that count. The derives refuse names that are equal by the same rule.
fn letters(word: &str) -> impl Iterator<Item = char> {
    let letters = word.chars().filter(|c| !matches!(c, '-' | '_'));
    letters.flat_map(char::to_lowercase)
}

/// Whether two words differ only in letter case, `-` and `_`.
pub(super) fn same(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// The name that `word` is most likely a slip for, if any is close.
pub(super) fn nearest<'a>(word: &str, names: &[&'a str]) -> Option<&'a str> {
    let word: String = letters(word).take(EXCERPT_CHARS).collect();
    let length = word.chars().count();
    let close = names.iter().filter_map(|&name| {
        let plain: String = letters(name).collect();
        let distance = strsim::osa_distance(&word, &plain);
        let is_slip = distance < length && distance <= (plain.chars().count() / 3).max(1);
        let is_part = length >= 3 && plain.contains(&word);
        let is_longer = plain.len() >= 3 && word.starts_with(&plain) && distance <= 4;
        (is_slip || is_part || is_longer).then_some((distance, name))
    });
    let (_, name) = close.min_by_key(|&(distance, _)| distance)?;
    Some(name)
}
