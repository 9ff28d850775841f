//! Finds a path to every instance in one walk, for `group`, or where `nearest.rs` gives up.
//!
//! The first objects along each kind of reference get nodes of their own. The rest go into *bundles*:
//! a bundle is a node for all that the walk first reaches from one node, by one link, and of one class.
//! So each path through bundles is true of their members, though it need not be their shortest.
//!
//! The walk sees a reference to an object, and only later the references from it. In between, the
//! object must remember its bundle, and its size if it is wanted. A negative tag does that, and is then
//! removed. To spare most tags, one large bundle of each class is the *usual* one, whose members have none.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use jvmti::heap::{Heap, HeapObject, HeapReference, ReferenceKind, Visit};
use jvmti::prelude::*;

use super::budget::Budget;
use super::effort::Effort;
use super::graph::{Graph, Id, LONG_ARRAY, Link};
use super::{Goal, Outcome, Request, routes};
use crate::census::Count;
use crate::classes::{ATTEMPTS, Classes, Strength};

/// How many objects along each kind of reference get nodes of their own: while there is plenty of time
/// and memory, and after that.
const QUOTA: u32 = 1024;
const SMALL_QUOTA: u32 = 4;

/// With this much effort there is time to give every object a node.
const EFFORT_FOR_ALL: u32 = 10;

/// A bundle can become the usual one of its class once it has this many members.
const LARGE: u32 = 1024;

/// From this many bundles in a row, a link that is among them is taken for the next turn of a cycle.
const DEEP: usize = 12;

/// The start of a reference, its link, and the class of its end.
type Key = (Id, Link, Id);

type FastMap<K, V> = HashMap<K, V, BuildHasherDefault<Multiply>>;

/// A walk looks up most references, and the standard hasher would take as long as the JVM does.
#[derive(Default)]
struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.write_u32(byte.into());
        }
    }

    fn write_u32(&mut self, word: u32) {
        self.0 = (self.0 ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn write_isize(&mut self, word: isize) {
        self.write_u32(word as u32);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// What an object must remember. As a tag it is negative.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    bundle: Id,
    words: u32,
}

impl Member {
    fn tag(self) -> i64 {
        -(i64::from(self.bundle) << 32 | i64::from(self.words))
    }

    fn of(tag: i64) -> Self {
        Self { bundle: (-tag >> 32) as Id, words: -tag as u32 }
    }
}

/// What the walk keeps for each node.
#[derive(Clone, Copy, Default)]
struct Extra {
    /// What makes it a bundle, if it is one.
    key: Option<Key>,
    /// The wanted instances that it stands for.
    count: Count,
    /// The bytes by which the members that got no tag differ from the usual size.
    excess: i64,
    /// For a bundle: how often an object was put into it.
    arrivals: u32,
    /// For an object: its size in units of 8 bytes, so that the largest array fits.
    words: u32,
    /// How many references the walk had seen at the latest one to it, or to a member.
    seen_at: u64,
}

struct Bundler<'a> {
    classes: &'a mut Classes,
    graph: Graph,
    effort: Effort,
    quota: u32,
    /// If instances are to be listed, how many more get nodes for that. Their sizes do not matter then.
    to_list: Option<usize>,
    /// By node.
    extras: Vec<Extra>,
    /// By the class's tag.
    is_wanted: Vec<bool>,
    usual: Vec<Option<Member>>,
    /// The classes that have a usual bundle, each with the time since when, the latest last.
    usual_since: Vec<(usize, u64)>,
    bundles: FastMap<Key, Id>,
    /// How many objects have nodes, by the kind of reference. Its start is a class.
    taken: FastMap<Key, u32>,
    /// The edges from bundles to objects, which a walk meets many times over.
    exits: FastMap<Key, ()>,
    /// The node of the object whose references the walk is reporting.
    current: Id,
    /// How many objects the walk has gone through, and how many of them in bundles.
    objects: u64,
    bundled: u64,
    /// Whether an object that needed a tag got none, and so may count for the wrong bundle.
    has_guessed: bool,
}

/// `wanted` has the tags of the classes whose instances to find.
pub(super) fn run(
    heap: Heap<'_>,
    classes: &mut Classes,
    wanted: &[i64],
    request: Request,
) -> Result<Outcome> {
    let graph = Graph::new(classes, Budget::new(request.budget)?);
    let mut bundler = Bundler {
        effort: Effort::new(request),
        quota: match request.goal {
            Goal::Groups if request.effort >= EFFORT_FOR_ALL => u32::MAX,
            Goal::Groups => QUOTA,
            _ => SMALL_QUOTA,
        },
        to_list: (request.goal != Goal::Groups).then_some(request.limit.max(QUOTA as usize)),
        extras: vec![Extra::default(); graph.len()],
        is_wanted: vec![false; classes.tags()],
        usual: vec![None; classes.tags()],
        usual_since: Vec::new(),
        bundles: FastMap::default(),
        taken: FastMap::default(),
        exits: FastMap::default(),
        current: 0,
        objects: 0,
        bundled: 0,
        has_guessed: false,
        graph,
        classes,
    };
    for &class in wanted {
        bundler.is_wanted[class as usize] = true;
    }
    let mut walks = 0;
    while walks == 0 || (walks < ATTEMPTS && bundler.classes.unwalked.has_missed_some()) {
        bundler.walk(heap)?;
        walks += 1;
    }

    let (mut instances, mut traced) = (0, Vec::new());
    for (id, &Extra { mut count, excess, .. }) in (0..).zip(&bundler.extras) {
        if count.instances > 0 {
            count.bytes = count.bytes.saturating_add_signed(excess);
            instances += count.instances;
            traced.push((id, count));
        }
    }
    if bundler.to_list.is_some() {
        let Bundler { graph, extras, .. } = &mut bundler;
        routes::measure(graph)?;
        traced.retain(|&(id, _)| extras[id as usize].key.is_none() && !graph.is_crowd(id));
        traced.sort_by_key(|&(id, _)| graph.nodes[id as usize].known);
        traced.truncate(request.limit);
    }
    Ok(Outcome {
        instead: None,
        instances,
        traced,
        is_estimate: bundler.has_guessed,
        walks,
        visited: bundler.effort.visited(),
        shortfall: if instances > 0 { bundler.shortfall(request) } else { None },
        graph: bundler.graph,
    })
}

impl Bundler<'_> {
    /// A repeated walk keeps the nodes and edges, and counts afresh.
    fn walk(&mut self, heap: Heap<'_>) -> Result {
        for (extra, node) in self.extras.iter_mut().zip(&mut self.graph.nodes) {
            (extra.count, extra.excess, node.members) = (Count::default(), 0, 0);
        }
        (self.objects, self.bundled) = (0, 0);
        self.forget_usual_since(0);
        self.graph.connect_unwalked(self.classes);
        self.classes.unwalked.begin_walk();
        heap.walk().references(None, |reference| self.see(reference))
    }

    #[inline]
    fn see(&mut self, reference: &HeapReference<'_>) -> Visit {
        self.effort.references += 1;
        let (strength, target) = (self.classes.judge(reference), reference.target());
        if strength == Strength::Weak {
            return Visit::Skip;
        }
        let Some(referrer) = reference.referrer() else {
            self.see_root(reference, strength);
            return Visit::Continue;
        };
        let link = Link::of(reference.kind(), strength == Strength::Soft);
        if referrer.class_tag() == self.classes.class_class {
            self.current = self.graph.node_of(referrer);
        } else if link == Link::Class {
            self.enter(referrer, target);
        }

        let from = self.current;
        if target.tag() <= 0 && self.deserves_node(link, target) {
            self.add_object(target);
        }
        if target.tag() <= 0 {
            self.bundle(link, target);
            return Visit::Continue;
        }
        let to = self.arrive(target);
        if self.extras[from as usize].key.is_none() {
            self.graph.connect(from, link, to);
        } else if !self.graph.nodes[to as usize].is_root && self.exits.try_reserve(1).is_ok() {
            let link = link.without_index();
            if !self.graph.budget.has_gaps && self.exits.insert((from, link, to), ()).is_none() {
                self.graph.connect(from, link, to);
            }
        }
        Visit::Continue
    }

    fn see_root(&mut self, root: &HeapReference<'_>, strength: Strength) {
        let target = root.target();
        if self.classes.unwalked.is_permanent(target.tag()) {
            let id = self.arrive(target);
            self.graph.add_root(id, &ReferenceKind::SystemClass);
            return;
        }
        if strength == Strength::Ours {
            self.note(target);
            return;
        }
        // Virtual threads can have millions of roots.
        if target.tag() <= 0 && self.graph.budget.is_under(3) && self.effort.tags_left() > 0 {
            self.add_object(target);
        }
        let id = match target.tag() {
            1.. => self.arrive(target),
            0 => {
                let crowd = self.graph.crowd_of(target.class_tag());
                self.join(crowd, target);
                crowd
            }
            _ => return self.rejoin(target),
        };
        self.graph.add_root(id, root.kind());
    }

    /// An object's first reference is the one to its class, and there is only one such.
    #[inline]
    fn enter(&mut self, object: &HeapObject<'_>, class: &HeapObject<'_>) {
        let index = self.graph.class_index(object.class_tag());
        let Member { bundle: id, words } = match object.tag() {
            0 => {
                let untraced = Member { bundle: self.graph.crowd_of(index as i64), words: 0 };
                self.usual[index].unwrap_or(untraced)
            }
            tag @ ..0 => {
                object.set_tag(0);
                self.graph.budget.refund_tag();
                self.effort.charge_unmark();
                Member::of(tag)
            }
            id => {
                if class.tag() == 0 {
                    self.add_object(class);
                }
                self.graph.nodes[id as usize].class = class.tag() as Id;
                Member { bundle: id as Id, words: self.extras[id as usize].words }
            }
        };
        self.current = id;
        if !self.graph.is_crowd(id) {
            self.forget_usual_since(self.extras[id as usize].seen_at);
        }
        self.objects += 1;
        let members = &mut self.graph.nodes[id as usize].members;
        *members = members.saturating_add(1);
        self.bundled += u64::from(object.tag() == 0);
        if self.is_wanted[index] {
            self.extras[id as usize].count.add(1, u64::from(words) * 8);
        }
    }

    /// HotSpot keeps the objects that are still to be gone through on a stack. So when it takes one
    /// from there, it is done with all those that it saw later, and their classes are free again.
    fn forget_usual_since(&mut self, time: u64) {
        while let Some(&(class, since)) = self.usual_since.last() {
            if since <= time {
                break;
            }
            self.usual[class] = None;
            self.usual_since.pop();
        }
    }

    /// Notes a reference to an object that has a node.
    #[inline]
    fn note(&mut self, object: &HeapObject<'_>) {
        self.extras[object.tag() as usize].words = (object.size() / 8) as u32;
        self.extras[object.tag() as usize].seen_at = self.effort.references;
    }

    /// The same, for a reference that shows the object to be alive.
    #[inline]
    fn arrive(&mut self, object: &HeapObject<'_>) -> Id {
        self.note(object);
        let (id, class) = (object.tag() as usize, object.class_tag());
        // A `Class` does not refer to its class.
        if class == self.classes.class_class && self.is_wanted[class as usize] {
            self.extras[id].count = Count { instances: 1, bytes: object.size() };
        }
        id as Id
    }

    #[inline]
    fn deserves_node(&mut self, link: Link, object: &HeapObject<'_>) -> bool {
        if object.class_tag() == self.classes.class_class {
            return true;
        }
        if let Some(more @ 1..) = &mut self.to_list {
            if self.is_wanted[self.graph.class_index(object.class_tag())] {
                *more -= 1;
                return true;
            }
        }
        if self.extras[self.current as usize].key.is_some() || !self.graph.budget.is_under(4) {
            return false;
        }
        if matches!(link, Link::StaticField(_)) || object.array_length() >= Some(LONG_ARRAY) {
            return true;
        }
        let has_plenty =
            self.quota > QUOTA || (self.effort.has_plenty() && self.graph.budget.is_under(2));
        let from = self.graph.class_of(self.current);
        if self.taken.try_reserve(1).is_err() {
            return false;
        }
        let key = (from, link.without_index(), object.class_tag() as Id);
        let taken = self.taken.entry(key).or_default();
        let is_due = *taken < if has_plenty { self.quota } else { SMALL_QUOTA };
        *taken += u32::from(is_due);
        is_due
    }

    fn add_node(&mut self, class: i64) -> Option<Id> {
        self.extras.try_reserve(1).ok()?;
        let id = self.graph.add_node(class as Id)?;
        self.extras.push(Extra::default());
        Some(id)
    }

    fn add_object(&mut self, object: &HeapObject<'_>) {
        if let Some(id) = self.add_node(object.class_tag()) {
            if object.tag() < 0 {
                self.graph.budget.refund_tag();
            }
            object.set_tag(id.into());
            self.effort.charge_tag();
        }
    }

    /// Puts the end of a reference from the current node into its bundle.
    #[inline]
    fn bundle(&mut self, link: Link, object: &HeapObject<'_>) {
        if object.tag() < 0 {
            return self.rejoin(object);
        }
        let (from, class) = (self.current, object.class_tag() as Id);
        let is_in_bundle = self.extras[from as usize].key.is_some();
        let key = (from, link.without_index(), class);
        let is_chain = matches!(link, Link::Field(_)) && self.graph.class_of(from) == class;
        let bundle = if is_in_bundle && is_chain {
            self.graph.nodes[from as usize].is_chained = true;
            from
        } else if let Some(&bundle) = self.bundles.get(&key) {
            bundle
        } else {
            self.add_bundle(key).unwrap_or_else(|| self.graph.crowd_of(class.into()))
        };
        self.join(bundle, object);
    }

    fn add_bundle(&mut self, key @ (from, link, class): Key) -> Option<Id> {
        self.bundles.try_reserve(1).ok()?;
        let (mut at, mut depth, mut turn) = (from, 0, None);
        while let Some((parent, its_link, its_class)) = self.extras[at as usize].key {
            if turn.is_none() && (its_link, its_class) == (link, class) {
                turn = Some(at);
            }
            (at, depth) = (parent, depth + 1);
        }
        let bundle = match turn {
            Some(turn) if depth >= DEEP || !self.graph.budget.is_under(4) => {
                self.graph.nodes[turn as usize].is_chained = true;
                turn
            }
            _ => {
                let bundle = self.add_node(class.into())?;
                self.extras[bundle as usize].key = Some(key);
                self.graph.connect(from, link, bundle);
                bundle
            }
        };
        self.bundles.insert(key, bundle);
        Some(bundle)
    }

    /// An object stays in the first bundle that it was put into.
    fn rejoin(&mut self, object: &HeapObject<'_>) {
        self.extras[Member::of(object.tag()).bundle as usize].seen_at = self.effort.references;
    }

    /// Makes an untagged object remember its bundle.
    #[inline]
    fn join(&mut self, bundle: Id, object: &HeapObject<'_>) {
        let class = self.graph.class_index(object.class_tag());
        let needs_size = self.is_wanted[class] && self.to_list.is_none();
        let words = if needs_size { (object.size() / 8) as u32 } else { 0 };
        let member = Member { bundle, words };
        let Extra { arrivals, seen_at, .. } = &mut self.extras[bundle as usize];
        (*arrivals, *seen_at) = (arrivals.saturating_add(1), self.effort.references);
        // The tag of a `Class` must stay fit to index by.
        let is_class = object.class_tag() == self.classes.class_class;
        if is_class || self.usual[class] == Some(member) {
            return;
        }
        // A reference back to an object that the walk is done with leaves a tag that is never removed.
        // Such a bundle gets no members, and must leave room for the others, and for nodes.
        let is_large = *arrivals >= LARGE;
        let is_barren = is_large && self.graph.nodes[bundle as usize].members == 0;
        let can_tag =
            self.graph.budget.is_under(if is_barren { 5 } else { 6 }) && self.effort.allows_mark();
        if self.usual[class].is_none() && (is_large || !can_tag) {
            self.usual[class] = Some(member);
            self.usual_since.push((class, self.effort.references));
        } else if can_tag {
            object.set_tag(member.tag());
            self.graph.budget.charge_tag();
            self.effort.charge_mark();
        } else {
            self.has_guessed = true;
            if let Some(usual) = self.usual[class].filter(|usual| usual.bundle == bundle) {
                self.extras[bundle as usize].excess +=
                    8 * (i64::from(words) - i64::from(usual.words));
            }
        }
    }

    fn shortfall(&self, request: Request) -> Option<String> {
        if request.goal != Goal::Groups {
            return self
                .has_guessed
                .then(|| "a path may be that of a like object, or have no root".into());
        }
        let lacks = if self.has_guessed {
            "the figures are estimates, as some objects may count for the wrong group"
        } else if self.bundled > 0 || self.graph.budget.has_gaps {
            "the paths may not be the shortest or strongest"
        } else {
            return None;
        };
        let enough = 2 * Budget::price(self.objects, 3 * self.objects);
        let effort = (request.effort < EFFORT_FOR_ALL).then_some(EFFORT_FOR_ALL);
        Some(self.graph.budget.explain(request, lacks, effort, enough))
    }
}
