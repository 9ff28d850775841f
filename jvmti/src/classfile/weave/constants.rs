//! What is appended to a constant pool.

use std::collections::HashMap;

use super::reader::put;
use super::{Result, TOO_LARGE};
use crate::ffi::mutf8;

/// Adding never fails by itself: [`check`](Self::check) tells afterwards whether all of it fitted.
pub(super) struct Constants {
    /// The pool's count, which is the next index.
    pub(super) count: u16,
    pub(super) added: Vec<u8>,
    known: HashMap<Vec<u8>, u16>,
    has_overflowed: bool,
}

impl Constants {
    pub(super) fn after(count: u16) -> Self {
        Self { count, added: Vec::new(), known: HashMap::new(), has_overflowed: false }
    }

    /// Fails if an entry has not fitted since the last check.
    pub(super) fn check(&mut self) -> Result {
        if std::mem::take(&mut self.has_overflowed) { Err(TOO_LARGE) } else { Ok(()) }
    }

    fn add(&mut self, tag: u8, numbers: &[u16], bytes: &[u8]) -> u16 {
        let mut entry = vec![tag];
        put(&mut entry, numbers);
        entry.extend(bytes);
        if let Some(&index) = self.known.get(&entry) {
            return index;
        }
        // A long takes two indices.
        let next = self.count.checked_add(if tag == 5 { 2 } else { 1 });
        let Some(next) = next.filter(|_| bytes.len() <= 0xffff) else {
            self.has_overflowed = true;
            return 0;
        };
        self.added.extend(&entry);
        self.known.insert(entry, self.count);
        std::mem::replace(&mut self.count, next)
    }

    pub(super) fn text(&mut self, text: &str) -> u16 {
        let text = mutf8::encode(text).into_bytes();
        self.add(1, &[text.len() as u16], &text)
    }

    pub(super) fn long(&mut self, value: i64) -> u16 {
        self.add(5, &[], &value.to_be_bytes())
    }

    /// `name` has slashes, or is an array's descriptor.
    pub(super) fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.add(7, &[name], &[])
    }

    pub(super) fn string(&mut self, text: &str) -> u16 {
        let text = self.text(text);
        self.add(8, &[text], &[])
    }

    /// A field, or a method of a class that is no interface.
    pub(super) fn member(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let (class, pair) = (self.class(class), [self.text(name), self.text(descriptor)]);
        let pair = self.add(12, &pair, &[]);
        self.add(if descriptor.starts_with('(') { 10 } else { 9 }, &[class, pair], &[])
    }
}
