//! Counts the reachable objects by class.
//!
//! A walk shows an object once for each reference to it. The usual cure, a tag on every object, costs
//! more memory than most objects take. But each object also refers to its class, exactly once, so we
//! count those references. They do not carry the object's size, so we remember one size for each class,
//! and tag only the objects that differ from it, until they are counted.

use jvmti::heap::{Heap, HeapReference, ReferenceKind, TagSpace, Visit};
use jvmti::prelude::*;
use serde::Serialize;

use crate::census::{self, Count};
use crate::classes::{ATTEMPTS, Classes, Strength};
use crate::names::jvm_spelling;

#[derive(Serialize)]
pub(crate) struct Histogram {
    /// Those that have instances, the most bytes first.
    pub(crate) classes: Vec<Row>,
    /// The rest of the heap. There is none after a collection, when the rows have everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unreached: Option<Count>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    pub(crate) name: String,
    /// Only if another class has the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) loader: Option<String>,
    #[serde(flatten)]
    pub(crate) count: Count,
}

/// What is known of the object with some positive tag, which is most often a class.
#[derive(Clone, Default)]
struct Tally {
    count: Count,
    /// The size of the first instance seen.
    usual_size: Option<u64>,
    /// The size of the tagged object itself, once the walk has come to it.
    own_size: u64,
    is_class: bool,
}

/// If garbage `is_collected` already, it counts all that is in the heap, as `jcmd` does.
pub(crate) fn take(vm: &Live, is_collected: bool) -> Result<Histogram> {
    let space = TagSpace::new(vm)?;
    let heap = space.heap(vm);
    let (mut classes, _held) = Classes::tag(vm, heap)?;

    let (counts, unreached) = if is_collected {
        (census::take(heap, classes.tags())?, None)
    } else {
        let reached = reach(heap, &mut classes)?;
        let mut unreached = Count::default();
        for (all, &reached) in census::take(heap, reached.len())?.iter().zip(&reached) {
            let rest = all.without(reached);
            unreached.add(rest.instances, rest.bytes);
        }
        (reached, Some(unreached))
    };

    classes.fetch(vm, heap)?;
    let (names, mut rows) = (&classes.names, Vec::new());
    for (tag, count) in (0..).zip(counts) {
        if count.instances > 0 {
            let loader = names.is_shared(tag).then(|| names.describe_loader(tag, true));
            rows.push(Row { name: jvm_spelling(names.class(tag)), loader, count });
        }
    }
    rows.sort_by(|a, b| b.count.bytes.cmp(&a.count.bytes).then_with(|| a.name.cmp(&b.name)));
    Ok(Histogram { classes: rows, unreached })
}

/// By the class's tag.
fn reach(heap: Heap<'_>, classes: &mut Classes) -> Result<Vec<Count>> {
    let mut tallies = vec![Tally::default(); classes.unwalked.first_free_tag()];
    for _ in 0..ATTEMPTS {
        for tally in &mut tallies {
            tally.count = Count::default();
        }
        classes.unwalked.begin_walk();
        heap.walk().references(None, |reference| {
            if classes.judge(reference) == Strength::Weak {
                return Visit::Skip;
            }
            count(&mut tallies, classes.class_class, reference);
            Visit::Continue
        })?;
        if !classes.unwalked.has_missed_some() {
            break;
        }
    }

    // A `Class` does not refer to its class.
    let mut counts: Vec<_> = tallies.iter().map(|tally| tally.count).collect();
    for (tag, tally) in (0..).zip(&tallies) {
        if tally.is_class && !classes.unwalked.is_dead(tag) {
            counts[classes.class_class as usize].add(1, tally.own_size);
        }
    }
    Ok(counts)
}

/// A positive tag is an index in `tallies`, and a negative one is an object's size.
fn count(tallies: &mut Vec<Tally>, class_class: i64, reference: &HeapReference<'_>) {
    let target = reference.target();
    let is_class = target.class_tag() == class_class;
    if is_class && target.tag() == 0 {
        target.set_tag(tallies.len() as i64);
        tallies.push(Tally::default());
    }
    if target.tag() > 0 {
        let tally = &mut tallies[target.tag() as usize];
        (tally.own_size, tally.is_class) = (target.size(), is_class);
    } else {
        let usual_size =
            *tallies[target.class_tag() as usize].usual_size.get_or_insert(target.size());
        if target.class_tag() == 0 || target.size() != usual_size {
            target.set_tag(-(target.size() as i64));
        }
    }

    if let (ReferenceKind::Class, Some(object)) = (reference.kind(), reference.referrer()) {
        let class = target.tag() as usize;
        let size = match object.tag() {
            0 => tallies[class].usual_size.unwrap_or(0),
            size @ ..0 => {
                object.set_tag(0);
                size.unsigned_abs()
            }
            tag => tallies[tag as usize].own_size,
        };
        tallies[class].count.add(1, size);
    }
}
