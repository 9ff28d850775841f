//! Judges the answer after each walk: whether to go on, and what it lacks.

use super::Request;
use super::graph::{Distance, FAR, Graph, Id, Node};
use super::walk::Walker;

/// The answer as it stands after a walk.
pub(super) struct Standing {
    pub(super) traced: Vec<Id>,
    /// No instance at this distance or beyond can get among `traced`.
    pub(super) bound: Distance,
    /// The instances, and crowds of them, to which there may be a better path than is known.
    pub(super) goals: Vec<Id>,
}

impl Standing {
    pub(super) fn of(walker: &Walker<'_>, limit: usize) -> Self {
        let graph = &walker.graph;
        let node = |id: &Id| &graph.nodes[*id as usize];
        let is_found =
            |id: &Id| node(id).is_wanted && (node(id).least != FAR || node(id).is_reached);
        let mut traced: Vec<Id> = (0..graph.nodes.len() as Id).filter(is_found).collect();
        traced.sort_unstable_by_key(|id| (node(id).known, node(id).least < node(id).known, *id));
        let bound = match limit {
            0 => 0,
            _ => traced.get(limit - 1).map_or(FAR, |id| node(id).known),
        };
        let crowds = (0..).zip(&walker.crowds).filter(|(_, crowd)| crowd.is_wanted);
        let goals = (traced.iter().copied().chain(crowds.map(|(class, _)| graph.crowd_of(class))))
            .filter(|id| node(id).least < node(id).known.min(bound))
            .collect();
        traced.truncate(limit);
        Self { traced, bound, goals }
    }

    /// Whether instances without tags may belong in the answer.
    pub(super) fn has_crowd(&self, graph: &Graph) -> bool {
        self.goals.last().is_some_and(|&last| graph.is_crowd(last))
    }

    /// How many paths have no root.
    pub(super) fn untraced(&self, graph: &Graph) -> usize {
        self.nodes(graph).filter(|node| node.known == FAR).count()
    }

    fn nodes<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = &'g Node> {
        self.traced.iter().map(|&id| &graph.nodes[id as usize])
    }
}

#[derive(Default)]
pub(super) struct Progress {
    pub(super) walks: u32,
    /// The wanted instances, and all objects, in the last walk that left nothing out.
    pub(super) instances: u64,
    pub(super) objects: u64,
    /// The memory that would have tagged everything in doubt.
    pub(super) enough: u64,
    bound: Distance,
    /// For how many walks the paths have been shortest, and no nearer instance was found.
    stalls: u32,
    /// Whether instances have gone from the answer since a walk last left nothing out. What takes
    /// their place may lie in a part that was left out for their sake.
    is_stale: bool,
    has_receded: bool,
    has_looked_again: bool,
}

impl Progress {
    pub(super) fn record(&mut self, walker: &Walker<'_>, standing: &Standing, request: Request) {
        if !walker.has_skipped {
            (self.instances, self.objects) = (walker.instances, walker.objects);
        }
        let (found, due) = (standing.traced.len() as u64, self.instances.min(request.limit as u64));
        self.has_receded = walker.has_skipped && (self.has_receded || standing.bound > self.bound);
        self.is_stale = self.has_receded || (walker.has_skipped && found < due);
        let is_settled = standing.nodes(&walker.graph).all(|node| node.known == node.least);
        let is_stalled = is_settled && standing.bound == self.bound && self.bound != FAR;
        (self.stalls, self.bound) = (if is_stalled { self.stalls + 1 } else { 0 }, standing.bound);
    }

    pub(super) fn should_look_again(&mut self) -> bool {
        self.is_stale && !std::mem::replace(&mut self.has_looked_again, true)
    }

    /// Whether every path is found, and only a proof is missing that would take many more walks.
    pub(super) fn is_in_vain(&self, walker: &Walker<'_>, standing: &Standing) -> bool {
        let nodes = || standing.nodes(&walker.graph);
        // A walk closes such a gap by a step or two, but by many if it is near the start of a chain.
        let widest = if standing.has_crowd(&walker.graph) { 256 } else { 8 };
        self.stalls >= 2
            || (walker.has_followed_runs
                && nodes().all(|node| node.known != FAR)
                && nodes().any(|node| node.known - node.least > widest))
    }

    pub(super) fn shortfall(
        &self,
        walker: &Walker<'_>,
        standing: &Standing,
        request: Request,
        has_given_up: bool,
    ) -> Option<String> {
        let graph = &walker.graph;
        let effort = walker.effort.is_spent.then(|| request.effort.saturating_mul(4));
        if has_given_up {
            let lacks = "the paths may not be the shortest or strongest; other instances may be nearer to a root";
            return Some(graph.budget.explain(request, lacks, effort, self.enough));
        }
        let has_gaps = graph.budget.has_gaps;
        let count =
            |test: &dyn Fn(&Node) -> bool| standing.nodes(graph).filter(|it| test(it)).count();
        let (all, untraced) = (standing.traced.len(), standing.untraced(graph));
        let unproved = count(&|node| node.known != FAR && (has_gaps || node.least < node.known));
        let has_others = has_gaps || standing.goals.len() > untraced + unproved;
        let lacks = [
            (untraced > 0).then(|| format!("no root was found for {untraced} of {all} paths")),
            (unproved > 0)
                .then(|| format!("{unproved} of {all} paths may not be the shortest or strongest")),
            has_others.then(|| "other instances may be nearer to a root".to_owned()),
        ];
        let Some(lacks) = lacks.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
        else {
            let note = "partial answer: the heap changed during the search. Ask again";
            return self.is_stale.then(|| note.to_owned());
        };

        Some(graph.budget.explain(request, &lacks, effort, self.enough))
    }
}
