//! One walk: records the graph, and tags the objects that the plan asks for.

use jvmti::heap::{Heap, HeapObject, HeapReference, ReferenceKind, Visit};
use jvmti::prelude::*;

use super::budget::Budget;
use super::effort::Effort;
use super::graph::{Distance, FAR, Graph, Id, LONG_ARRAY, Link, distance_of_root};
use crate::classes::{Classes, Strength};

/// The untagged objects of one class: what to do with them, and what the last walk saw of them.
#[derive(Clone, Default)]
pub(super) struct Crowd {
    pub(super) is_wanted: bool,
    pub(super) orders: Orders,
    pub(super) census: Census,
}

#[derive(Clone, Default)]
pub(super) struct Orders {
    /// Tag this many members,
    pub(super) quota: u64,
    /// of those that are known to be this near a root.
    pub(super) horizon: Distance,
    /// How far the horizon lies beyond the nearest member.
    pub(super) slack: u32,
    pub(super) follows_runs: bool,
}

#[derive(Clone, Default)]
pub(super) struct Census {
    pub(super) members: u64,
    /// The references that the members hold.
    pub(super) references: u64,
    /// The references to members from roots and other classes.
    pub(super) entrances: u64,
    pub(super) tagged: u64,
    long_arrays: u64,
}

/// A way down a linked list that costs one tag, which each object hands on to the next.
struct Run {
    origin: Id,
    field: u32,
    /// From the origin to the object that has the tag now.
    steps: u32,
}

pub(super) struct Walker<'a> {
    pub(super) classes: &'a mut Classes,
    pub(super) graph: Graph,
    pub(super) effort: Effort,
    /// By the class's tag.
    pub(super) crowds: Vec<Crowd>,
    /// The wanted instances that the last walk reached, and all the objects.
    pub(super) instances: u64,
    pub(super) objects: u64,
    /// Whether the last walk left out a part of the heap.
    pub(super) has_skipped: bool,
    pub(super) has_followed_runs: bool,
    /// What is left for objects that are tagged only in case they matter.
    pub(super) allowance: u64,
    /// How many referrers to tag for each wanted instance that the walk finds.
    pub(super) pull: u16,
    runs: Vec<Run>,
    /// The runs of earlier walks have tags from -1 to the negative of this.
    old_runs: i64,
}

impl<'a> Walker<'a> {
    pub(super) fn new(classes: &'a mut Classes, budget: Budget, effort: Effort) -> Self {
        Self {
            graph: Graph::new(classes, budget),
            crowds: vec![Crowd::default(); classes.tags()],
            classes,
            effort,
            instances: 0,
            objects: 0,
            has_skipped: false,
            has_followed_runs: false,
            allowance: 0,
            pull: 0,
            runs: Vec::new(),
            old_runs: 0,
        }
    }

    pub(super) fn walk(&mut self, heap: Heap<'_>) -> Result {
        self.graph.forget_edges();
        self.crowds.iter_mut().for_each(|crowd| crowd.census = Census::default());
        (self.instances, self.objects, self.has_skipped) = (0, 0, false);
        self.graph.connect_unwalked(self.classes);
        self.classes.unwalked.begin_walk();
        heap.walk().references(None, |reference| self.see(reference))?;
        self.has_followed_runs = !self.runs.is_empty();
        self.old_runs += std::mem::take(&mut self.runs).len() as i64;
        Ok(())
    }

    #[inline]
    fn see(&mut self, reference: &HeapReference<'_>) -> Visit {
        self.effort.references += 1;
        let strength = self.classes.judge(reference);
        if strength == Strength::Weak {
            return Visit::Skip;
        }
        let target = reference.target();
        let Some(referrer) = reference.referrer() else {
            return self.see_root(reference, strength);
        };
        let link = Link::of(reference.kind(), strength == Strength::Soft);
        if link == Link::Class {
            self.count(referrer, target);
        }

        let mut from = self.graph.node_of(referrer);
        let start = self.graph.nodes[from as usize];
        let (known, least) = (link.after(start.known), link.after(start.least));
        let Some(to) = self.arrive(target, known, least) else { return Visit::Skip };

        if self.graph.is_crowd(from) {
            let is_edge = !self.graph.nodes[to as usize].is_root;
            self.crowd(referrer).census.references += u64::from(is_edge);
            let end = &mut self.graph.nodes[to as usize];
            if end.pull > 0 && least < end.useful {
                end.pull -= 1;
                from = self.tag(referrer).unwrap_or(from);
            }
        }
        if referrer.class_tag() != target.class_tag() && self.graph.is_crowd(to) {
            self.crowd(target).census.entrances += 1;
        }
        match link {
            Link::Field(field) if self.crowd(referrer).orders.follows_runs => {
                self.run(referrer, field, target);
            }
            _ => {}
        }
        self.graph.connect(from, link, to);
        Visit::Continue
    }

    fn see_root(&mut self, root: &HeapReference<'_>, strength: Strength) -> Visit {
        let target = root.target();
        let is_permanent = self.classes.unwalked.is_permanent(target.tag());
        if strength == Strength::Ours && !is_permanent {
            return Visit::Continue;
        }
        let kind = if is_permanent { &ReferenceKind::SystemClass } else { root.kind() };
        let distance = distance_of_root(kind);
        // One root in a crowd makes all its members seem near. But virtual threads can have millions.
        let has_room = self.graph.budget.used() < self.graph.budget.bytes / 3;
        if has_room && self.graph.nodes[self.graph.node_of(target) as usize].useful > distance {
            self.tag(target);
        }
        let Some(id) = self.arrive(target, distance, distance) else { return Visit::Skip };
        self.graph.add_root(id, kind);
        Visit::Continue
    }

    /// An object may be reached many times, but refers to its class exactly once.
    fn count(&mut self, object: &HeapObject<'_>, class: &HeapObject<'_>) {
        if object.class_tag() == self.classes.class_class {
            return;
        }
        self.objects += 1;
        if self.crowd(object).is_wanted {
            self.instances += 1;
            // Only our own root may lead to it.
            if object.tag() > 0 {
                self.want(object.tag() as Id);
            }
        }
        match object.tag() {
            ..=0 => self.crowd(object).census.members += 1,
            // A class that was loaded during the search may have no tag yet.
            id => self.graph.nodes[id as usize].class = self.tag(class).unwrap_or(0),
        }
    }

    /// The node at the end of a reference, or `None` if nothing that way can improve the answer.
    #[inline]
    fn arrive(&mut self, object: &HeapObject<'_>, known: Distance, least: Distance) -> Option<Id> {
        let is_class = object.class_tag() == self.classes.class_class;
        let is_wanted = self.crowd(object).is_wanted;
        let mut id = self.graph.node_of(object);
        if self.graph.is_crowd(id) {
            if least >= self.graph.nodes[id as usize].useful {
                self.has_skipped = true;
                return None;
            }
            if is_class || self.is_ordered(object, known) {
                id = self.tag(object).unwrap_or(id);
            }
        }

        let is_crowd = self.graph.is_crowd(id);
        let node = &mut self.graph.nodes[id as usize];
        let is_first = !std::mem::replace(&mut node.is_reached, true);
        if !is_crowd {
            node.known = node.known.min(known);
            if is_wanted {
                self.want(id);
            }
            // A `Class` does not refer to its class.
            self.instances += u64::from(is_class && is_wanted && is_first);
        }
        Some(id)
    }

    #[inline]
    fn is_ordered(&mut self, object: &HeapObject<'_>, known: Distance) -> bool {
        let allowance = self.allowance;
        let has_plenty = allowance > self.graph.budget.bytes / 8 && self.effort.has_plenty();
        let Crowd { orders, census, is_wanted } = self.crowd(object);
        if orders.quota == u64::MAX {
            return true;
        }
        let is_near = census.tagged < orders.quota && known <= orders.horizon;
        let is_long = object.array_length() >= Some(LONG_ARRAY) && census.long_arrays < 64;
        // The end of the allowance is kept for the classes that the walk comes to late.
        let is_due = has_plenty || *is_wanted || census.tagged < 16;
        let is_ordered = allowance > 0 && (is_long || (is_near && is_due));
        if is_ordered {
            *(if is_long { &mut census.long_arrays } else { &mut census.tagged }) += 1;
            self.allowance = allowance.saturating_sub(Budget::price(1, 2));
        }
        is_ordered
    }

    fn want(&mut self, id: Id) {
        let node = &mut self.graph.nodes[id as usize];
        if !node.is_wanted {
            (node.is_wanted, node.useful, node.pull) = (true, FAR, self.pull);
        }
    }

    /// Gives the object a node of its own, if there is time and memory.
    fn tag(&mut self, object: &HeapObject<'_>) -> Option<Id> {
        if object.tag() > 0 {
            return Some(object.tag() as Id);
        }
        // An effort of 1 leaves no time, but must still have instances to list.
        let is_needed = self.crowd(object).is_wanted && self.crowd(object).census.tagged > 0;
        if self.effort.tags_left() == 0
            && !is_needed
            && object.class_tag() != self.classes.class_class
        {
            self.effort.is_spent = true;
            return None;
        }
        let crowd = self.graph.node_of(object);
        let id = self.graph.add_node(object.class_tag() as Id)?;
        self.effort.charge_tag();
        if self.graph.nodes[crowd as usize].is_reached {
            self.graph.connect(crowd, Link::Same, id);
            self.graph.connect(id, Link::Same, crowd);
        }
        if let Some(&mut Run { origin, field, steps }) = self.run_at(object) {
            self.graph.connect(
                origin,
                if steps == 1 { Link::Field(field) } else { Link::Run(steps) },
                id,
            );
        }
        object.set_tag(id.into());
        Some(id)
    }

    /// Starts a run at a tagged object, takes it one step on, or ends it at the next tagged one.
    fn run(&mut self, referrer: &HeapObject<'_>, field: u32, target: &HeapObject<'_>) {
        let (from, to) = (referrer.tag(), target.tag());
        let can_go_on =
            to <= 0 && referrer.class_tag() == target.class_tag() && self.run_at(target).is_none();
        if let Some(run) = self.run_at(referrer).filter(|run| run.field == field) {
            run.steps += 1;
            let (origin, link) = (run.origin, Link::Run(run.steps));
            referrer.set_tag(0);
            if to > 0 {
                self.graph.connect(origin, link, to as Id);
            } else if can_go_on && self.effort.take_step() {
                target.set_tag(from);
            }
        } else if from > 0
            && can_go_on
            && self.graph.budget.take_object(self.runs.try_reserve(1).is_ok())
        {
            self.runs.push(Run { origin: from as Id, field, steps: 1 });
            target.set_tag(-self.old_runs - self.runs.len() as i64);
        }
    }

    fn run_at(&mut self, object: &HeapObject<'_>) -> Option<&mut Run> {
        self.runs.get_mut(usize::try_from(-object.tag() - self.old_runs - 1).ok()?)
    }

    #[inline]
    fn crowd(&mut self, object: &HeapObject<'_>) -> &mut Crowd {
        &mut self.crowds[self.graph.class_index(object.class_tag())]
    }
}
