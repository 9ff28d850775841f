//! The heap's references as one walk saw them, with most objects merged.
//!
//! A tagged object is a node, and its tag is the node's index. All the untagged objects of a class
//! share one node, the class's *crowd*.

use std::collections::{BTreeMap, HashSet};

use jvmti::heap::{HeapObject, ReferenceKind};

use super::budget::Budget;
use crate::classes::Classes;

/// A node's index. What was tagged before the search comes first, and then the crowds. 0 is no node.
pub(crate) type Id = u32;

/// The steps from a root, plus what ranks the path behind others: [`THREAD`], [`LOCAL`] and [`SOFT`].
pub(super) type Distance = u32;

/// Makes a path from a thread longer than any from a class, or from another root that lasts.
const THREAD: Distance = 1 << 29;
/// Makes a path from a frame or a monitor, which may be gone the next moment, longer still.
const LOCAL: Distance = 1 << 30;
/// Makes every soft path longer than any strong one.
pub(super) const SOFT: Distance = 1 << 31;
pub(super) const FAR: Distance = Distance::MAX;
/// The bits that count steps.
pub(super) const STEPS: Distance = THREAD - 1;

/// An array of this length may be the table of a large collection, through which many paths go.
pub(super) const LONG_ARRAY: usize = 4096;

pub(super) fn distance_of_root(kind: &ReferenceKind) -> Distance {
    match kind {
        ReferenceKind::Thread => THREAD + 1,
        ReferenceKind::StackLocal(_) | ReferenceKind::JniLocal(_) | ReferenceKind::Monitor => {
            LOCAL + 1
        }
        _ => 1,
    }
}

/// How one node refers to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    Field(u32),
    /// The referent of a soft or final reference.
    SoftField(u32),
    StaticField(u32),
    Element(u32),
    /// In a group, where indexes differ.
    AnyElement,
    /// A field of a `Class`: an index into `Unwalked::fields`.
    Unwalked(u32),
    /// So many steps along one field, through objects that have no nodes.
    Run(u32),
    /// Between a crowd and an object that left it during the walk. Either may have references that
    /// were recorded for the other.
    Same,
    Class,
    Loader,
    /// From a loader to a class that it has defined.
    Defined,
    Superclass,
    Interface,
    ConstantPool,
    Signers,
    ProtectionDomain,
    Other,
}

impl Link {
    pub(super) fn of(kind: &ReferenceKind, is_soft: bool) -> Self {
        match *kind {
            ReferenceKind::Class => Self::Class,
            ReferenceKind::Field(index) if is_soft => Self::SoftField(index as u32),
            ReferenceKind::Field(index) => Self::Field(index as u32),
            ReferenceKind::StaticField(index) => Self::StaticField(index as u32),
            ReferenceKind::ArrayElement(index) => Self::Element(index as u32),
            ReferenceKind::ClassLoader => Self::Loader,
            ReferenceKind::Superclass => Self::Superclass,
            ReferenceKind::Interface => Self::Interface,
            ReferenceKind::ConstantPool(_) => Self::ConstantPool,
            ReferenceKind::Signers => Self::Signers,
            ReferenceKind::ProtectionDomain => Self::ProtectionDomain,
            _ => Self::Other,
        }
    }

    pub(crate) fn without_index(self) -> Self {
        match self {
            Self::Element(_) => Self::AnyElement,
            link => link,
        }
    }

    pub(super) fn steps(self) -> u32 {
        match self {
            Self::Same => 0,
            Self::Run(steps) => steps,
            _ => 1,
        }
    }

    pub(super) fn is_soft(self) -> bool {
        matches!(self, Self::SoftField(_))
    }

    /// The distance of the link's end, given that of its start.
    pub(super) fn after(self, start: Distance) -> Distance {
        start.saturating_add(self.steps()) | if self.is_soft() { SOFT } else { 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: Id,
    pub(super) link: Link,
    pub(super) to: Id,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) class: Id,
    /// How many objects the walk went through as members of it.
    pub(super) members: u32,
    /// Whether it is one of the instances to find.
    pub(super) is_wanted: bool,
    /// The length of the shortest path to it that is known.
    pub(super) known: Distance,
    /// No path to it is shorter than this.
    pub(super) least: Distance,
    /// Only a path to it that is shorter than this would improve the answer.
    pub(super) useful: Distance,
    /// The start of the latest edge to it, which spares most repeats a look-up.
    last_from: Id,
    /// How many more of its referrers this walk may tag.
    pub(super) pull: u16,
    /// Whether it is a root that no path can better, or a thread. No edge to it is recorded.
    pub(super) is_root: bool,
    pub(super) is_reached: bool,
    /// Whether it is a bundle in which some members lead to others.
    pub(super) is_chained: bool,
}

impl Node {
    fn of(class: Id) -> Self {
        Self {
            class,
            members: 0,
            is_wanted: false,
            known: FAR,
            least: 0,
            useful: FAR,
            last_from: 0,
            pull: 0,
            is_root: false,
            is_reached: false,
            is_chained: false,
        }
    }
}

pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    /// Why each root is one. Of several reasons, the most lasting.
    pub(crate) roots: BTreeMap<Id, ReferenceKind>,
    pub(super) budget: Budget,
    /// One more than the highest tag of a class.
    classes: Id,
    first_crowd: Id,
    /// The edges from crowds, which a walk meets many times over, and whether each is soft.
    from_crowds: HashSet<(Id, Id, bool)>,
}

impl Graph {
    pub(super) fn new(classes: &Classes, mut budget: Budget) -> Self {
        let first_crowd = classes.unwalked.first_free_tag() as Id;
        let (class_class, classes) = (classes.class_class as Id, classes.tags() as Id);
        let mut nodes = vec![Node::of(class_class); classes as usize];
        nodes.resize(first_crowd as usize, Node::of(0));
        nodes.extend((0..classes).map(Node::of));
        budget.charge_objects(nodes.len());
        let (roots, from_crowds) = Default::default();
        Self { nodes, edges: Vec::new(), roots, budget, classes, first_crowd, from_crowds }
    }

    /// Classes that were loaded after the search began all count as class 0.
    #[inline]
    pub(super) fn class_index(&self, class_tag: i64) -> usize {
        if class_tag < self.classes.into() { class_tag as usize } else { 0 }
    }

    #[inline]
    pub(super) fn crowd_of(&self, class_tag: i64) -> Id {
        self.first_crowd + self.class_index(class_tag) as Id
    }

    #[inline]
    pub(super) fn node_of(&self, object: &HeapObject<'_>) -> Id {
        match object.tag() {
            ..=0 => self.crowd_of(object.class_tag()),
            id => id as Id,
        }
    }

    pub(super) fn is_crowd(&self, id: Id) -> bool {
        (self.first_crowd..self.first_crowd + self.classes).contains(&id)
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn class_of(&self, id: Id) -> Id {
        self.nodes[id as usize].class
    }

    /// 1, or more for a bundle.
    pub(crate) fn objects_in(&self, id: Id) -> u64 {
        self.nodes[id as usize].members.max(1).into()
    }

    pub(crate) fn is_chained(&self, id: Id) -> bool {
        self.nodes[id as usize].is_chained
    }

    /// Each walk records every edge anew, so that all paths were true at one instant.
    pub(super) fn forget_edges(&mut self) {
        self.edges.clear();
        self.roots.clear();
        self.from_crowds.clear();
        self.budget.refund_references();
        for node in &mut self.nodes {
            (node.last_from, node.is_root, node.is_reached) = (0, false, false);
        }
    }

    pub(super) fn add_node(&mut self, class: Id) -> Option<Id> {
        let id = Id::try_from(self.nodes.len()).ok()?;
        self.budget.take_object(self.nodes.try_reserve(1).is_ok()).then(|| {
            self.nodes.push(Node::of(class));
            id
        })
    }

    pub(super) fn add_root(&mut self, id: Id, kind: &ReferenceKind) {
        let distance = distance_of_root(kind);
        let is_thread = *kind == ReferenceKind::Thread && !self.is_crowd(id);
        let node = &mut self.nodes[id as usize];
        let is_better = match self.roots.get(&id) {
            Some(earlier) => !node.is_root && distance < distance_of_root(earlier),
            None => self.budget.take_root(),
        };
        if is_better {
            (node.is_root, node.known) = (distance == 1 || is_thread, node.known.min(distance));
            self.roots.insert(id, *kind);
        }
    }

    pub(super) fn connect_unwalked(&mut self, classes: &Classes) {
        for (from, link, to) in classes.unwalked.references() {
            if !classes.unwalked.is_permanent(to) {
                self.connect(from as Id, link, to as Id);
            }
        }
    }

    #[inline]
    pub(super) fn connect(&mut self, from: Id, link: Link, to: Id) {
        let node = &mut self.nodes[to as usize];
        if node.is_root || node.last_from == from || from == to {
            return;
        }
        // After any other kind of edge, a better one may come from the same node.
        if link.steps() == 1 && !link.is_soft() {
            node.last_from = from;
        }
        let key = (from, to, link.is_soft());
        let is_repeatable = self.is_crowd(from) && link != Link::Same;
        if is_repeatable && self.from_crowds.contains(&key) {
            return;
        }
        let has_memory =
            self.edges.try_reserve(1).is_ok() && self.from_crowds.try_reserve(1).is_ok();
        if self.budget.take_reference(has_memory) {
            self.edges.push(Edge { from, link, to });
            if is_repeatable {
                self.from_crowds.insert(key);
            }
        }
    }
}
