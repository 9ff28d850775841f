//! Merges the paths of all instances by their shape.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use jvmti::prelude::*;
use serde::Serialize;

use crate::census::Count;
use crate::path::Namer;
use crate::search::{Id, Link, Paths, Step, filled, no_memory};

/// From this depth on, a step that a shape already has is taken for the next turn of a cycle.
const DEEP: u32 = 32;

#[derive(Serialize)]
pub(crate) struct Group {
    pub(crate) instances: u64,
    pub(crate) bytes: u64,
    /// The step that best names what holds them.
    pub(crate) holder: String,
    pub(crate) path: Vec<String>,
}

/// A path without its array indexes and its repeats. Shape 0 is the empty path.
#[derive(Default)]
struct Shape {
    parent: u32,
    /// An index into [`Shapes::steps`].
    step: u32,
    depth: u32,
    /// How many objects on the traced paths have it.
    objects: u64,
    /// Whether some paths go on through more objects of its last class.
    is_chained: bool,
    count: Count,
    /// The roots of the paths that end with it. They differ if they are in different threads.
    roots: BTreeSet<Id>,
}

#[derive(Default)]
struct Shapes {
    all: Vec<Shape>,
    /// Steps are compared as text, so that classes of one name merge across loaders.
    steps: HashMap<String, u32>,
    children: HashMap<(u32, u32), u32>,
}

/// The `limit` groups with the most bytes, and how many groups there are.
pub(crate) fn largest(
    paths: &Paths<'_>,
    namer: &mut Namer<'_>,
    traced: &[(Id, Count)],
    limit: usize,
) -> Result<(Vec<Group>, usize)> {
    let graph = paths.graph();
    let mut shapes = Shapes { all: vec![Shape::default()], ..Shapes::default() };
    let mut shape_of = filled(0, graph.len())?;
    let mut root_of = filled(0, graph.len())?;
    for &(instance, count) in traced {
        // Back to the first object whose shape is known, and then forwards.
        let (mut pending, mut at) = (Vec::new(), Some(instance));
        while let Some(id) = at.filter(|&id| shape_of[id as usize] == 0) {
            pending.try_reserve(1).map_err(no_memory)?;
            pending.push(id);
            at = match paths.last_step(id) {
                Step::Reference { from, .. } => Some(from),
                _ => None,
            };
        }
        let mut shape = at.map_or(0, |id| shape_of[id as usize]);
        let mut root = at.map_or(0, |id| root_of[id as usize]);
        for &id in pending.iter().rev() {
            match paths.last_step(id) {
                Step::Root(_) => {
                    (shape, root) = (shapes.extend(shape, namer.root_in_any_thread(id))?, id)
                }
                Step::Reference { from, link: Link::Field(_), to }
                    if graph.class_of(from) == graph.class_of(to) =>
                {
                    shapes.all[shape as usize].is_chained = true;
                }
                Step::Reference { from, link, to } => {
                    let step = Step::Reference { from, link: link.without_index(), to };
                    shape = shapes.extend(shape, namer.step(&step))?;
                }
                step => shape = shapes.extend(shape, namer.step(&step))?,
            }
            (shape_of[id as usize], root_of[id as usize]) = (shape, root);
            shapes.all[shape as usize].objects += graph.objects_in(id);
            shapes.all[shape as usize].is_chained |= graph.is_chained(id);
        }
        let shape = &mut shapes.all[shape as usize];
        shape.count.add(count.instances, count.bytes);
        if root != 0 {
            shape.roots.insert(root);
        }
    }
    Ok(shapes.largest(namer, limit))
}

impl Shapes {
    fn extend(&mut self, parent: u32, step: String) -> Result<u32> {
        self.all
            .try_reserve(1)
            .and(self.steps.try_reserve(1))
            .and(self.children.try_reserve(1))
            .map_err(no_memory)?;
        let new_step = self.steps.len() as u32;
        let step = *self.steps.entry(step).or_insert(new_step);
        if let Some(&child) = self.children.get(&(parent, step)) {
            return Ok(child);
        }
        let depth = self.all[parent as usize].depth + 1;
        let is_turn = |&shape: &u32| self.all[shape as usize].step == step;
        let turn = if depth > DEEP { self.lineage(parent).find(is_turn) } else { None };
        let child = turn.unwrap_or(self.all.len() as u32);
        match turn {
            Some(turn) => self.all[turn as usize].is_chained = true,
            None => self.all.push(Shape { parent, step, depth, ..Shape::default() }),
        }
        self.children.insert((parent, step), child);
        Ok(child)
    }

    /// The shape and those that it extends, the longest first.
    fn lineage(&self, shape: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(shape), |&shape| Some(self.all[shape as usize].parent))
            .take_while(|&shape| shape != 0)
    }

    fn largest(&self, namer: &mut Namer<'_>, limit: usize) -> (Vec<Group>, usize) {
        let mut texts = vec![""; self.steps.len()];
        self.steps.iter().for_each(|(text, &step)| texts[step as usize] = text);
        let mut ends: Vec<_> =
            (0..).zip(&self.all).filter(|(_, it)| it.count.instances > 0).collect();
        ends.sort_by_key(|(_, shape)| Reverse((shape.count.bytes, shape.count.instances)));

        let group = |&(end, Shape { count, roots, .. }): &(u32, &Shape)| {
            let root = namer.roots(roots);
            let step = |shape: u32| match &self.all[shape as usize] {
                Shape { parent: 0, .. } if !roots.is_empty() => root.clone(),
                Shape { step, is_chained: true, .. } => {
                    format!("{} (chained)", texts[*step as usize])
                }
                Shape { step, .. } => texts[*step as usize].to_owned(),
            };
            let mut path: Vec<_> = self.lineage(end).map(step).collect();
            path.reverse();
            // The last field before the paths fan out, leaving aside the insides of collections.
            let is_holder = |&shape: &u32| {
                let Shape { step, objects, .. } = self.all[shape as usize];
                let others = ["java.", "[", "(", "its ", "one of its ", "a reference"];
                objects.pow(2) <= self.all[end as usize].objects
                    && !others.iter().any(|start| texts[step as usize].starts_with(start))
            };
            let holder = self.lineage(end).find(is_holder).map_or_else(|| path[0].clone(), step);
            Group { instances: count.instances, bytes: count.bytes, holder, path }
        };
        (ends.iter().take(limit).map(group).collect(), ends.len())
    }
}
