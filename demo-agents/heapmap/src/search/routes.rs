//! Distances and paths in the graph. The application runs while they are worked out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use jvmti::prelude::*;

use super::budget::{filled, no_memory};
use super::graph::{Distance, Edge, FAR, Graph, Id, Link, SOFT, STEPS, distance_of_root};

/// How many steps are kept at each end of a very long path.
const END_OF_PATH: u32 = 100;

/// One step of a path.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Root(Id),
    Reference {
        from: Id,
        link: Link,
        to: Id,
    },
    /// The start of a path that the search did not follow back to a root.
    Untraced(Id),
}

/// Where each node's edges start, once they are sorted by one of their ends.
struct Index(Vec<usize>);

impl Index {
    fn sort(graph: &mut Graph, end: impl Fn(&Edge) -> Id) -> Result<Self> {
        graph.edges.sort_unstable_by_key(&end);
        let mut starts = filled(0, graph.nodes.len() + 1)?;
        graph.edges.iter().for_each(|edge| starts[end(edge) as usize + 1] += 1);
        (1..starts.len()).for_each(|id| starts[id] += starts[id - 1]);
        Ok(Self(starts))
    }

    fn edges<'g>(&self, graph: &'g Graph, id: Id) -> &'g [Edge] {
        &graph.edges[self.0[id as usize]..self.0[id as usize + 1]]
    }
}

/// The distance of each node. `improved` hears of each edge that gives a shorter way to its end.
fn spread(
    graph: &Graph,
    index: &Index,
    through_crowds: bool,
    mut improved: impl FnMut(&Edge, Distance),
) -> Result<Vec<Distance>> {
    let is_open = |id| through_crowds || !graph.is_crowd(id);
    let (mut distances, mut queue) = (filled(FAR, graph.nodes.len())?, BinaryHeap::new());
    for (&root, kind) in graph.roots.iter().filter(|&(&root, _)| is_open(root)) {
        distances[root as usize] = distance_of_root(kind);
        queue.push(Reverse((distances[root as usize], root)));
    }
    while let Some(Reverse((distance, id))) = queue.pop() {
        if distance > distances[id as usize] {
            continue;
        }
        for edge in index.edges(graph, id) {
            let end = edge.link.after(distance);
            if end < distances[edge.to as usize] && is_open(edge.to) {
                distances[edge.to as usize] = end;
                improved(edge, distance);
                queue.try_reserve(1).map_err(no_memory)?;
                queue.push(Reverse((end, edge.to)));
            }
        }
    }
    Ok(distances)
}

/// Sets each node's `known` and `least`. A path through a crowd may not exist, since it can come to
/// one member and leave from another. But no true path is shorter.
pub(super) fn measure(graph: &mut Graph) -> Result {
    let index = Index::sort(graph, |edge| edge.from)?;
    let known = spread(graph, &index, false, |_, _| {})?;
    let least = spread(graph, &index, true, |_, _| {})?;
    for ((node, known), least) in graph.nodes.iter_mut().zip(known).zip(least) {
        (node.known, node.least) = (known, least);
    }
    Ok(())
}

/// For each node, the distance under which a path to it could bring one of `goals` nearer than both
/// `bound` and its known path. It is 0 if there can be no such path.
pub(super) fn useful(graph: &mut Graph, goals: &[Id], bound: Distance) -> Result<Vec<Distance>> {
    let index = Index::sort(graph, |edge| edge.to)?;
    let (mut useful, mut queue) = (filled(0, graph.nodes.len())?, BinaryHeap::new());
    let mut offer = |queue: &mut BinaryHeap<_>, id: Id, under: Distance| -> Result {
        let node = &graph.nodes[id as usize];
        let under = under.min(node.known);
        if under > node.least && under > useful[id as usize] {
            useful[id as usize] = under;
            queue.try_reserve(1).map_err(no_memory)?;
            queue.push((under, id));
        }
        Ok(())
    };
    goals.iter().try_for_each(|&goal| offer(&mut queue, goal, bound))?;
    while let Some((under, id)) = queue.pop() {
        for &Edge { from, link, .. } in index.edges(graph, id) {
            if under > SOFT || !link.is_soft() {
                let steps = if under == FAR { 0 } else { link.steps() };
                offer(&mut queue, from, under.saturating_sub(steps))?;
            }
        }
    }
    Ok(useful)
}

/// The last step of the best path to each node.
pub(crate) struct Paths<'a> {
    graph: &'a Graph,
    arrivals: Vec<Arrival>,
}

#[derive(Clone, Copy)]
struct Arrival {
    from: Id,
    link: Link,
    /// The last node in the kept start of its path, so that no long path is ever retraced. It is 0
    /// within that start.
    end_of_start: Id,
}

impl<'a> Paths<'a> {
    pub(super) fn new(graph: &'a mut Graph) -> Result<Self> {
        let index = Index::sort(graph, |edge| edge.from)?;
        let none = Arrival { from: 0, link: Link::Same, end_of_start: 0 };
        let mut arrivals = filled(none, graph.nodes.len())?;
        // First the ends of paths, for the nodes to which the second search does not come.
        for through_crowds in [true, false] {
            for &root in graph.roots.keys() {
                arrivals[root as usize] = none;
            }
            spread(graph, &index, through_crowds, |&Edge { from, link, to }, distance| {
                let end_of_start = match arrivals[from as usize].end_of_start {
                    0 if distance & STEPS >= END_OF_PATH => from,
                    earlier => earlier,
                };
                arrivals[to as usize] = Arrival { from, link, end_of_start };
            })?;
        }
        Ok(Self { graph, arrivals })
    }

    pub(crate) fn graph(&self) -> &'a Graph {
        self.graph
    }

    pub(crate) fn last_step(&self, to: Id) -> Step {
        match self.arrivals[to as usize] {
            _ if self.graph.is_crowd(to) => Step::Untraced(to),
            Arrival { from: 0, .. } if self.graph.roots.contains_key(&to) => Step::Root(to),
            Arrival { link: Link::Same, .. } => Step::Untraced(to),
            Arrival { from, link, .. } => Step::Reference { from, link, to },
        }
    }

    pub(crate) fn to(&self, mut to: Id) -> Vec<Step> {
        let known = |id: Id| self.graph.nodes[id as usize].known;
        let mut path = Vec::new();
        loop {
            let Arrival { from, end_of_start, .. } = self.arrivals[to as usize];
            let step = match path.len() == END_OF_PATH as usize {
                true if known(to) == FAR => Step::Untraced(to),
                true if ![0, from].contains(&end_of_start) => {
                    let steps = (known(to) & STEPS) - (known(end_of_start) & STEPS);
                    Step::Reference { from: end_of_start, link: Link::Run(steps), to }
                }
                _ => self.last_step(to),
            };
            path.push(step);
            let Step::Reference { from, .. } = step else { break };
            to = from;
        }
        path.reverse();
        path
    }
}
