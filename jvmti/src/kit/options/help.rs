//! Lays out the answer to `help`.

use super::plumbing::Key;

const PAGE_WIDTH: usize = 80;
/// A longer `key=FORM` has its description on the next line.
const MAX_USAGE_WIDTH: usize = 26;

/// The help text. Like any error message, it has no final newline.
pub(super) fn text(about: &str, keys: &[Key]) -> String {
    let mut lines = Vec::new();
    if !about.is_empty() {
        lines.extend([about.to_owned(), String::new()]);
    }
    lines.push("Options, separated by commas:".to_owned());
    let mut rows: Vec<_> = keys.iter().map(|key| (usage(key), description(key))).collect();
    rows.push(("help".to_owned(), vec!["Print this text.".to_owned()]));
    let widths = rows.iter().map(|(usage, _)| usage.chars().count());
    let width = widths.filter(|&width| width <= MAX_USAGE_WIDTH).max().unwrap_or(0);
    for (mut usage, words) in rows {
        if usage.chars().count() > width {
            lines.push(format!("  {}", std::mem::take(&mut usage)));
        }
        for line in wrap(words, PAGE_WIDTH - width - 4) {
            lines.push(format!("  {usage:width$}  {line}"));
            usage.clear();
        }
        if !usage.is_empty() {
            lines.push(format!("  {usage}"));
        }
    }
    lines.join("\n")
}

fn usage(Key { name, form, bare, .. }: &Key) -> String {
    match bare {
        Some(_) => format!("{name}[={form}]"),
        None => format!("{name}={form}"),
    }
}

/// The pieces of a key's description, between which a line may break.
fn description(key: &Key) -> Vec<String> {
    let mut words: Vec<_> = key.doc.split_whitespace().map(str::to_owned).collect();
    words.extend(key.is_list.then(|| "(repeatable)".to_owned()));
    words.extend(key.is_required.then(|| "(required)".to_owned()));
    words.extend(key.default.map(|default| format!("(default: {default})")));
    words
}

fn wrap(words: Vec<String>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                line.push(' ');
                line.push_str(&word);
            }
            _ => lines.push(word),
        }
    }
    lines
}
