//! Counts the reachable objects by class.
//!
//! A walk shows an object once for each reference to it. The usual cure, a tag on every object, costs
//! more memory than most objects take. But each object also refers to its class, exactly once, so we
//! count those references. They do not carry the object's size, so we remember one size for each class,
//! and tag only the objects that differ from it, until they are counted.

use jvmti::heap::{HeapReference, ReferenceKind, TagSpace, Visit};
use jvmti::prelude::*;
use serde::Serialize;

use crate::classes::{Classes, Strength, jvm_spelling};

#[derive(Serialize)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) instances: u64,
    pub(crate) bytes: u64,
}

#[derive(Clone, Default)]
struct Tally {
    instances: u64,
    bytes: u64,
    /// The size of the first instance seen.
    usual_size: Option<u64>,
    /// Whether the `Class` object itself has been counted.
    seen: bool,
}

/// The classes that have instances, the most bytes first.
pub(crate) fn take(vm: &Live) -> Result<Vec<Row>> {
    let space = TagSpace::new(vm)?;
    let heap = space.heap(vm);
    let mut classes = Classes::tag(vm, heap)?;

    let mut tallies = vec![Tally::default(); classes.first_free_tag()];
    heap.walk().references(None, |reference| {
        if classes.strength(reference) == Strength::Weak {
            return Visit::Skip;
        }
        count(&mut tallies, classes.class_class, reference);
        Visit::Continue
    })?;

    classes.fetch(vm, heap)?;
    let mut rows: Vec<_> = ((0..).zip(tallies))
        .filter(|(_, tally)| tally.instances > 0)
        .map(|(tag, Tally { instances, bytes, .. })| Row {
            name: jvm_spelling(classes.name(tag)),
            instances,
            bytes,
        })
        .collect();
    rows.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
    Ok(rows)
}

/// A positive tag is a class's index in `tallies`, and a negative one is an object's size.
fn count(tallies: &mut Vec<Tally>, class_class: i64, reference: &HeapReference<'_>) {
    let target = reference.target();
    if target.class_tag() == class_class {
        if target.tag() == 0 {
            target.set_tag(tallies.len() as i64);
            tallies.push(Tally::default());
        }
        // A `Class` does not refer to its class, so it is counted when it is first seen.
        if !std::mem::replace(&mut tallies[target.tag() as usize].seen, true) {
            tallies[class_class as usize].add(target.size());
        }
    } else {
        let usual_size =
            *tallies[target.class_tag() as usize].usual_size.get_or_insert(target.size());
        if target.class_tag() == 0 || target.size() != usual_size {
            target.set_tag(-(target.size() as i64));
        }
    }

    if let (ReferenceKind::Class, Some(object)) = (reference.kind(), reference.referrer()) {
        let tally = &mut tallies[target.tag() as usize];
        match object.tag() {
            0 => tally.add(tally.usual_size.unwrap_or(0)),
            size @ ..0 => {
                tally.add(size.unsigned_abs());
                object.set_tag(0);
            }
            _ => {}
        }
    }
}

impl Tally {
    fn add(&mut self, size: u64) {
        self.instances += 1;
        self.bytes += size;
    }
}
