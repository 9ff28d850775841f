//! Finds the instances of a class: where each lies, and what keeps it alive.

use std::collections::{HashMap, HashSet};

use jvmti::heap::{Heap, TagSpace, Visit};
use jvmti::hotspot::{self, Place};
use jvmti::prelude::*;

use crate::classes::{Classes, jvm_spelling};
use crate::graph::{Graph, Id};
use crate::path::Namer;

/// The JVM compares each tagged object with each tag that is asked for, so only so many are.
const FEW_TAGS: usize = 128;

pub(crate) struct Found {
    pub(crate) class: String,
    /// How many are reachable, which may be more than are listed.
    pub(crate) instances: usize,
    pub(crate) objects: Vec<Instance>,
    /// Why there are no objects, or no places.
    pub(crate) note: Option<String>,
}

pub(crate) struct Instance {
    pub(crate) place: Option<Place>,
    pub(crate) path: Vec<String>,
}

pub(crate) fn instances(vm: &Live, class: &str, limit: usize) -> Result<Found> {
    let mut found =
        Found { class: class.to_owned(), instances: 0, objects: Vec::new(), note: None };
    let space = TagSpace::new(vm)?;
    let heap = space.heap(vm);
    let mut classes = Classes::tag(vm, heap)?;
    if named(&classes, class).is_empty() {
        found.note = Some(not_loaded(&classes, class));
        return Ok(found);
    }

    let graph = Graph::record(vm, heap, &classes)?;
    let loaded = classes.fetch(vm, heap)?;
    let wanted = named(&classes, class);
    found.instances = graph.count(&wanted);
    let nearest = graph.nearest(&wanted, limit.min(found.instances))?;

    let tags: Vec<i64> = nearest.iter().map(|&(id, _)| id.into()).collect();
    let spare = TagSpace::new(vm)?;
    let objects = fetch(
        vm,
        heap,
        spare.heap(vm),
        &tags,
        wanted.iter().filter_map(|&id| loaded.get(&id.into())),
    )?;
    let mut places: HashMap<i64, Option<Place>> =
        objects.iter().map(|&(_, tag)| (tag, None)).collect();
    match hotspot::locate_objects(vm, objects.iter().map(|(object, _)| object)) {
        Ok(located) => {
            places.extend(objects.iter().map(|&(_, tag)| tag).zip(located.into_iter().map(Some)))
        }
        Err(error) => found.note = Some(error.to_string()),
    }

    let mut namer = Namer::new(vm, &graph, &classes, &loaded)?;
    for (id, path) in nearest {
        // An object that was collected after the walk is no longer anywhere.
        if let Some(place) = places.remove(&id.into()) {
            found
                .objects
                .push(Instance { place, path: path.iter().map(|step| namer.step(step)).collect() });
        }
    }
    Ok(found)
}

/// The classes of this name, one for each loader that defines it, in any of the usual spellings.
fn named(classes: &Classes, wanted: &str) -> Vec<Id> {
    let dotted = wanted.replace('/', ".");
    let is_wanted = |name: &str| name == wanted || name == dotted;
    let found =
        classes.names().filter(|(_, name)| is_wanted(name) || is_wanted(&jvm_spelling(name)));
    found.map(|(tag, _)| tag as Id).collect()
}

fn not_loaded(classes: &Classes, wanted: &str) -> String {
    let simple =
        |name: &str| name.rsplit(['.', '/', '$']).next().unwrap_or_default().to_lowercase();
    let similar =
        classes.names().map(|(_, name)| name).filter(|name| simple(name) == simple(wanted));
    match similar.min() {
        Some(name) => format!("no class named {wanted} is loaded; did you mean {name}?"),
        None => format!("no class named {wanted} is loaded"),
    }
}

/// The objects with these tags, which are instances of `classes`.
fn fetch<'a>(
    vm: &'a Live,
    heap: Heap<'a>,
    spare: Heap<'a>,
    tags: &[i64],
    classes: impl Iterator<Item = &'a Class<'a>>,
) -> Result<Vec<(Object<'a>, i64)>> {
    if tags.len() <= FEW_TAGS {
        return heap.tagged(vm, tags);
    }
    // In the spare space all instances can share one tag, at the price of another walk.
    let wanted: HashSet<i64> = tags.iter().copied().collect();
    for class in classes {
        spare.walk().of_class(class).objects(|object| {
            object.set_tag(1);
            Visit::Continue
        })?;
    }
    let mut objects = Vec::new();
    for (object, _) in spare.tagged(vm, &[1])? {
        let tag = heap.tag(&object)?;
        if wanted.contains(&tag) {
            objects.push((object, tag));
        }
    }
    Ok(objects)
}
