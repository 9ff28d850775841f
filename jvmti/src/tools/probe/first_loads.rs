//! What was done to a class before it could be tagged, kept until it is prepared.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::Result;
use crate::java::{Class, ClassLoader};
use crate::runtime::lock;

/// A class that is loaded and never prepared leaves its note behind.
const MOST_NOTES: usize = 1 << 16;

/// A loader's identity hash, and a class's name.
pub(super) type Key = (i32, String);

#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    pub(super) tag: i64,
    /// The version of the probes, if the class has all that those want of it.
    pub(super) complete_for: Option<u64>,
    /// The digest of its own bytes, if they were changed on a JDK that needs fixes.
    pub(super) saved: Option<i64>,
}

#[derive(Default)]
pub(super) struct FirstLoads(Mutex<HashMap<Key, Note>>);

pub(super) fn key(loader: Option<ClassLoader<'_>>, name: String) -> Result<Key> {
    Ok((loader.map_or(Ok(0), |loader| loader.identity_hash())?, name))
}

impl FirstLoads {
    pub(super) fn put(&self, key: Key, note: Note) {
        let notes = &mut lock(&self.0);
        if notes.len() == MOST_NOTES {
            notes.retain(|_, note| note.tag != 0 || note.saved.is_some());
            if notes.len() > MOST_NOTES / 2 {
                notes.clear();
            }
        }
        notes.insert(key, note);
    }

    pub(super) fn get(&self, class: &Class<'_>, takes: bool) -> Result<Note> {
        let (key, notes) = (key(class.loader()?, class.name()?)?, &mut lock(&self.0));
        Ok(if takes { notes.remove(&key) } else { notes.get(&key).copied() }.unwrap_or_default())
    }

    pub(super) fn names<T, C: FromIterator<T>>(&self, convert: impl Fn(&str) -> T) -> C {
        lock(&self.0).keys().map(|(_, name)| convert(name)).collect()
    }
}
