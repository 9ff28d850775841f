//! Finds shortest paths from the roots to the nearest instances, and tags few objects to do it.
//!
//! A tag costs more memory than most objects take, and a walk cannot tell untagged objects apart. So
//! each walk records a [`Graph`] in which the untagged objects of a class are one node, a *crowd*.
//! A path through tagged objects alone is a true one. A path through crowds may not be, but none is
//! shorter. Where the two are of one length, the true path is a shortest.
//!
//! Where they are not, the next walk tags more (`plan.rs`): above all the referrers of the objects
//! in doubt, so that the search goes backwards from the instances, a step with each walk.

use jvmti::heap::Heap;
use jvmti::prelude::*;

use super::budget::Budget;
use super::effort::Effort;
use super::graph::FAR;
use super::progress::{Progress, Standing};
use super::walk::Walker;
use super::{Goal, Outcome, Request, climb, plan, routes};
use crate::census::Count;
use crate::classes::{ATTEMPTS, Classes};

/// `wanted` has the tags of the classes whose instances to find.
pub(super) fn run(
    vm: &Live,
    heap: Heap<'_>,
    classes: &mut Classes,
    wanted: &[i64],
    request: Request,
) -> Result<Outcome> {
    let mut walker = Walker::new(classes, Budget::new(request.budget)?, Effort::new(request));
    for &class in wanted {
        walker.crowds[class as usize].is_wanted = true;
    }
    plan::first(&mut walker, request);

    let mut progress = Progress::default();
    let standing = loop {
        walker.walk(heap)?;
        progress.walks += 1;
        // A histogram would repeat its walk too, so these count as one.
        if progress.walks < ATTEMPTS && walker.classes.unwalked.has_missed_some() {
            continue;
        }
        let has_time = walker.effort.end_walk();
        routes::measure(&mut walker.graph)?;
        let standing = Standing::of(&walker, request.limit);
        progress.record(&walker, &standing, request);
        let is_last = !has_time || walker.graph.budget.is_spent;

        if standing.goals.is_empty() {
            if is_last || !progress.should_look_again() || !walker.effort.expect_whole_walk() {
                break standing;
            }
            plan::everywhere(&mut walker);
            continue;
        }

        walker.effort.is_spent |= !has_time;
        let useful = routes::useful(&mut walker.graph, &standing.goals, standing.bound)?;
        let (price, budget) = (plan::price(&walker, &useful), &walker.graph.budget);
        progress.enough = progress.enough.max(budget.used() + price);
        if is_last || (price > budget.left() && progress.is_in_vain(&walker, &standing)) {
            break standing;
        }
        // Any path to a root is worth more than a step towards the shortest.
        let must_finish = standing.untraced(&walker.graph) > 0
            && walker.effort.allows_bundles()
            && !walker.effort.reserve_bundles();
        if must_finish && !plan::can_finish(&walker, &useful) {
            walker.effort.is_spent = true;
            break standing;
        }
        // While there are instances without tags, following every tagged one would be a waste.
        let backwards = match standing.has_crowd(&walker.graph) {
            true => &routes::useful(&mut walker.graph, &standing.traced, FAR)?,
            false => &useful,
        };
        plan::next(&mut walker, &useful, backwards, request, &progress, must_finish);
        climb::climb(vm, heap, &mut walker)?;
    };

    let has_given_up = standing.untraced(&walker.graph) > 0 && walker.effort.allows_bundles();
    Ok(Outcome {
        instead: has_given_up.then_some(Goal::Any { spent: walker.effort.spent() }),
        // The count is older than the paths, and the application has run since.
        instances: progress.instances.max(standing.traced.len() as u64),
        is_estimate: false,
        walks: progress.walks,
        visited: walker.effort.visited(),
        shortfall: progress.shortfall(&walker, &standing, request, has_given_up),
        traced: standing.traced.iter().map(|&id| (id, Count::default())).collect(),
        graph: walker.graph,
    })
}
