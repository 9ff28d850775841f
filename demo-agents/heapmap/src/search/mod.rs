//! Finds paths from the roots to a class's instances, within bounds on time and memory.
//!
//! There are two searches, and each records a [`Graph`]: `nearest.rs` proves shortest paths to a few
//! instances, and `bundles.rs` finds some path to all of them.

mod budget;
mod bundles;
mod climb;
mod effort;
mod graph;
mod nearest;
mod plan;
mod progress;
mod routes;
mod walk;

use jvmti::heap::Heap;
use jvmti::prelude::*;

use budget::Budget;
pub(crate) use budget::{SMALLEST as SMALLEST_BUDGET, filled, no_memory};
pub(crate) use graph::{Graph, Id, Link};
pub(crate) use routes::{Paths, Step};

use crate::census::Count;
use crate::classes::Classes;

/// The JVM compares each tagged object with each tag that is asked for, so only so many are at once.
pub(crate) const FEW_TAGS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Shortest paths to the `limit` nearest instances.
    Nearest,
    /// Some path to each of `limit` instances, after so many percent of a histogram's time are `spent`.
    Any { spent: u64 },
    /// Some path to every instance.
    Groups,
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) goal: Goal,
    pub(crate) limit: usize,
    pub(crate) budget: u64,
    /// For how many histograms' time the JVM may be stopped.
    pub(crate) effort: u32,
}

impl Request {
    /// How many objects the budget could tag, leaving their references aside.
    pub(crate) fn objects(self) -> u64 {
        self.budget / Budget::price(1, 0)
    }
}

pub(crate) struct Outcome {
    pub(crate) graph: Graph,
    /// How many instances are reachable.
    pub(crate) instances: u64,
    /// The nodes of those that were traced: the nearest first, or for a group each with what it stands for.
    pub(crate) traced: Vec<(Id, Count)>,
    pub(crate) is_estimate: bool,
    /// What to ask for next, if it stopped short of some roots and left time for that.
    pub(crate) instead: Option<Goal>,
    pub(crate) walks: u32,
    /// The references that the walks saw.
    pub(crate) visited: u64,
    /// What the answer lacks, and how to get it.
    pub(crate) shortfall: Option<String>,
}

impl Outcome {
    pub(crate) fn paths(&mut self) -> Result<Paths<'_>> {
        Paths::new(&mut self.graph)
    }
}

/// `wanted` has the tags of the classes whose instances to find.
pub(crate) fn run(
    vm: &Live,
    heap: Heap<'_>,
    classes: &mut Classes,
    wanted: &[i64],
    request: Request,
) -> Result<Outcome> {
    match request.goal {
        Goal::Nearest => nearest::run(vm, heap, classes, wanted, request),
        Goal::Any { .. } | Goal::Groups => bundles::run(heap, classes, wanted, request),
    }
}
