//! Reads the members that instructions name from a constant pool.

use std::borrow::Cow;

use super::flow::u16_at;
use crate::ffi::mutf8;

/// Each entry's bytes, beginning with its tag, by index.
pub(crate) struct Pool<'p>(Vec<&'p [u8]>);

impl<'p> Pool<'p> {
    /// `bytes` are as in a class file. Entries after one of an unknown kind are left out.
    pub(crate) fn new(bytes: &'p [u8]) -> Self {
        Self::take(bytes, usize::MAX).0
    }

    /// Reads entries until there are `count` indices, and gives the bytes that follow them.
    pub(crate) fn take(mut bytes: &'p [u8], count: usize) -> (Self, &'p [u8]) {
        let mut entries: Vec<&[u8]> = vec![&[]];
        while entries.len() < count {
            let len = match bytes.first() {
                Some(1) => u16_at(bytes, 1).map(|len| 3 + usize::from(len)),
                Some(7 | 8 | 16 | 19 | 20) => Some(3),
                Some(15) => Some(4),
                Some(3 | 4 | 9..=12 | 17 | 18) => Some(5),
                Some(5 | 6) => Some(9),
                _ => None,
            };
            let Some((entry, rest)) = len.and_then(|len| bytes.split_at_checked(len)) else {
                break;
            };
            entries.push(entry);
            // A long or a double takes two indices.
            entries.extend(matches!(entry[0], 5 | 6).then_some(&[][..]));
            bytes = rest;
        }
        (Self(entries), bytes)
    }

    pub(crate) fn entries(&self) -> &[&'p [u8]] {
        &self.0
    }

    /// The `nth` index in the entry at `index`.
    pub(crate) fn link(&self, index: u16, nth: usize) -> Option<u16> {
        u16_at(self.0.get(usize::from(index))?, 1 + 2 * nth)
    }

    pub(crate) fn text(&self, index: u16) -> Option<Cow<'p, str>> {
        let [1, _, _, text @ ..] = self.0.get(usize::from(index))? else { return None };
        Some(mutf8::decode(text))
    }

    /// A class's name, with slashes.
    pub(crate) fn class(&self, index: u16) -> Option<Cow<'p, str>> {
        self.text(self.link(index, 0)?)
    }

    /// The name and descriptor of a field, a method or a call site.
    pub(crate) fn member(&self, index: u16) -> Option<(Cow<'p, str>, Cow<'p, str>)> {
        let pair = self.link(index, 1)?;
        Some((self.text(self.link(pair, 0)?)?, self.text(self.link(pair, 1)?)?))
    }

    /// The descriptor of the class in which a field or a method is looked up.
    pub(super) fn holder(&self, index: u16) -> Option<String> {
        let name = self.class(self.link(index, 0)?)?;
        Some(if name.starts_with('[') { name.into_owned() } else { format!("L{name};") })
    }
}
