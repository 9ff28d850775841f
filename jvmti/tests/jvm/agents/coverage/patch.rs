//! Edits class files.

/// Replaces the first occurrence of `old`.
pub(crate) fn patch(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes());
    let at = at.unwrap_or_else(|| panic!("the class file has no {old:?}"));
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}
