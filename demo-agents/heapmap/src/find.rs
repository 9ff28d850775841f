//! Finds the instances of a class: where each lies, and what keeps it alive.

use std::collections::{HashMap, HashSet};

use jvmti::heap::{Heap, TagSpace, Visit};
use jvmti::hotspot::{self, Place};
use jvmti::java::ClassPattern;
use jvmti::prelude::*;

use crate::census;
use crate::classes::Classes;
use crate::group::{self, Group};
use crate::path::Namer;
use crate::search::{self, FEW_TAGS, Goal, Id, Outcome, Request};

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) class: String,
    /// How many are reachable, which may be more than are listed.
    pub(crate) instances: u64,
    /// How many more are in the heap, as garbage or behind references that JVMTI hides.
    pub(crate) unreached: u64,
    pub(crate) is_collected: bool,
    pub(crate) objects: Vec<Instance>,
    /// With `group`: the largest groups, and how many there are.
    pub(crate) groups: Option<(Vec<Group>, usize)>,
    pub(crate) walks: u32,
    pub(crate) visited: u64,
    pub(crate) is_partial: bool,
    pub(crate) is_estimate: bool,
    /// Why there are no objects or no places, and what a partial answer lacks.
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Instance {
    pub(crate) place: Option<Place>,
    pub(crate) path: Vec<String>,
}

/// `is_collected` says whether garbage has just been collected.
pub(crate) fn run(
    vm: &Live,
    class: &ClassPattern,
    request: Request,
    is_collected: bool,
) -> Result<Found> {
    let is_group = request.goal == Goal::Groups;
    let groups = is_group.then(Default::default);
    let mut found = Found { class: class.to_string(), groups, is_collected, ..Found::default() };
    let space = TagSpace::new(vm)?;
    let heap = space.heap(vm);
    let (mut classes, held) = Classes::tag(vm, heap)?;
    let (wanted, advice) = select(vm, heap, class)?;
    if let Some(advice) = advice {
        return Ok(Found { notes: vec![advice], ..found });
    }

    let mut outcome = search::run(vm, heap, &mut classes, &wanted, request)?;
    drop(held);
    if let Some(goal) = outcome.instead {
        let Outcome { walks, visited, shortfall, .. } = outcome;
        // The next search needs the memory.
        drop((outcome.graph, classes));
        drop(space);
        let mut found = run(vm, class, Request { goal, ..request }, is_collected)?;
        (found.walks, found.visited) = (found.walks + walks, found.visited + visited);
        found.is_partial = true;
        found.notes.splice(..0, shortfall);
        return Ok(found);
    }
    let traced = std::mem::take(&mut outcome.traced);
    (found.instances, found.walks, found.visited) =
        (outcome.instances, outcome.walks, outcome.visited);
    (found.is_partial, found.is_estimate) = (outcome.shortfall.is_some(), outcome.is_estimate);
    found.notes.extend(outcome.shortfall.take());

    let all = census::take(heap, classes.tags())?;
    let all: u64 = wanted.iter().map(|&class| all[class as usize].instances).sum();
    found.unreached = all.saturating_sub(found.instances);
    if found.instances == 0 && found.unreached == 0 {
        found.notes.push(format!("the heap has no instance of {class}"));
    }

    let loaded = classes.fetch(vm, heap)?;
    let paths = outcome.paths()?;
    let mut namer = Namer::new(vm, heap, paths.graph(), &classes, &loaded, is_group)?;
    if found.groups.is_some() {
        found.groups = Some(group::largest(&paths, &mut namer, &traced, request.limit)?);
        return Ok(found);
    }

    let traced: Vec<Id> = traced.into_iter().map(|(id, _)| id).collect();
    let wanted = wanted.iter().filter_map(|tag| loaded.get(tag));
    let can_tag_all = found.instances <= request.objects().max(2 * traced.len() as u64);
    let objects = fetch(vm, heap, &traced, can_tag_all, wanted)?;
    let tags = || objects.iter().map(|&(_, tag)| tag);
    let mut places: HashMap<i64, Option<Place>> = tags().map(|tag| (tag, None)).collect();
    match hotspot::locate_objects(vm, objects.iter().map(|(object, _)| object)) {
        Ok(located) => places.extend(tags().zip(located.into_iter().map(Some))),
        Err(error) => found.notes.push(error.to_string()),
    }
    for id in traced {
        // An object that was collected after the walk is no longer anywhere.
        if let Some(place) = places.remove(&id.into()) {
            let path = paths.to(id).iter().map(|step| namer.step(step)).collect();
            found.objects.push(Instance { place, path });
        }
    }
    Ok(found)
}

/// The tags of the matching classes, or why there can be no instance. It leaves no local reference
/// behind, which a walk would take for a root.
fn select(vm: &Live, heap: Heap<'_>, class: &ClassPattern) -> Result<(Vec<i64>, Option<String>)> {
    let loaded = vm.classes()?;
    let mut tags =
        class.select(&loaded)?.iter().map(|it| heap.tag(it)).collect::<Result<Vec<_>>>()?;
    tags.retain(|&tag| tag != 0);
    Ok((tags, class.advice(&loaded)?))
}

/// The objects with these tags, which are instances of `classes`.
fn fetch<'a>(
    vm: &'a Live,
    heap: Heap<'a>,
    ids: &[Id],
    can_tag_all: bool,
    classes: impl Iterator<Item = &'a Class<'a>>,
) -> Result<Vec<(Object<'a>, i64)>> {
    let tags: Vec<i64> = ids.iter().map(|&id| id.into()).collect();
    let mut objects = Vec::new();
    if tags.len() <= FEW_TAGS || !can_tag_all {
        for few in tags.chunks(FEW_TAGS) {
            objects.extend(heap.tagged(vm, few)?);
        }
        return Ok(objects);
    }

    // In a spare space all can share one tag, at the price of a walk. A `Class` can have both bits.
    const INSTANCE: i64 = 1;
    const CLASS: i64 = 2;
    let (space, wanted) = (TagSpace::new(vm)?, HashSet::<i64>::from_iter(tags));
    let spare = space.heap(vm);
    classes.into_iter().try_for_each(|class| spare.set_tag(class, CLASS))?;
    spare.walk().class_tagged(true).references(None, |reference| {
        let object = reference.target();
        if object.class_tag() & CLASS != 0 {
            object.set_tag(object.tag() | INSTANCE);
        }
        Visit::Continue
    })?;
    for (object, _) in spare.tagged(vm, &[INSTANCE, INSTANCE | CLASS])? {
        let tag = heap.tag(&object)?;
        if wanted.contains(&tag) {
            objects.push((object, tag));
        }
    }
    Ok(objects)
}
