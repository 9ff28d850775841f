//! Decides what each walk tags. That affects only the cost: any plan gives true paths and bounds.

use super::Request;
use super::budget::Budget;
use super::graph::{Distance, FAR, Id};
use super::progress::Progress;
use super::walk::{Census, Orders, Walker};

/// How many members of a crowd a walk tags in case they matter. Most classes have fewer instances.
const QUOTA: u64 = 2048;

/// Tagging this many objects is cheaper than one more walk, however small the heap.
const FEW: u64 = 50_000;

/// A tag takes about as long as walking past this many objects.
const OBJECTS_PER_TAG: u64 = 8;

const ALL: Orders = Orders { quota: u64::MAX, horizon: FAR, slack: 0, follows_runs: false };

fn quota(request: Request) -> u64 {
    QUOTA.max(request.limit as u64).min(u32::MAX.into())
}

/// Nothing is known yet, so it tags the first few objects of every class.
pub(super) fn first(walker: &mut Walker<'_>, request: Request) {
    for crowd in &mut walker.crowds {
        let quota = if crowd.is_wanted { quota(request) } else { QUOTA };
        crowd.orders = Orders { quota, ..ALL };
    }
    walker.allowance = walker.graph.budget.bytes / 4;
    walker.pull = 4;
}

/// Makes the next walk leave nothing out.
pub(super) fn everywhere(walker: &mut Walker<'_>) {
    walker.graph.nodes.iter_mut().for_each(|node| (node.least, node.useful) = (0, FAR));
    walker.allowance = walker.graph.budget.left() / 8;
}

/// The classes whose crowds are in doubt, the smallest crowd first.
fn in_doubt(walker: &Walker<'_>, useful: &[Distance]) -> Vec<usize> {
    let is_in_doubt = |&class: &usize| useful[walker.graph.crowd_of(class as i64) as usize] > 0;
    let mut classes: Vec<_> = (0..walker.crowds.len()).filter(is_in_doubt).collect();
    classes.sort_by_key(|&class| walker.crowds[class].census.members);
    classes
}

fn price_of(census: &Census) -> u64 {
    Budget::price(census.members, census.references)
}

/// The memory for tagging every object in doubt, which would end the search.
pub(super) fn price(walker: &Walker<'_>, useful: &[Distance]) -> u64 {
    in_doubt(walker, useful).iter().map(|&class| price_of(&walker.crowds[class].census)).sum()
}

/// The tags that a plan may give to whole crowds. Some are kept for referrers and for near members.
fn tags_for_crowds(walker: &Walker<'_>) -> u64 {
    walker.effort.tags_left() / 8 * 7
}

/// Whether there is time and memory to tag every object in doubt.
pub(super) fn can_finish(walker: &Walker<'_>, useful: &[Distance]) -> bool {
    let members = |&class: &usize| walker.crowds[class].census.members;
    in_doubt(walker, useful).iter().map(members).sum::<u64>() <= tags_for_crowds(walker)
        && price(walker, useful) <= walker.graph.budget.left()
}

/// `backwards` is the part of `useful` in which to tag referrers. If the walk `must_finish`, it tags
/// every object in doubt.
pub(super) fn next(
    walker: &mut Walker<'_>,
    useful: &[Distance],
    backwards: &[Distance],
    request: Request,
    so_far: &Progress,
    must_finish: bool,
) {
    let &Progress { walks, objects, .. } = so_far;
    let left = walker.graph.budget.left();
    let mut tags_left = tags_for_crowds(walker);
    let covers_all = price(walker, useful) <= left;

    // Crowds are tagged whole once the walks have taken as long as that would.
    let mut time = FEW + u64::from(walks) * objects / OBJECTS_PER_TAG;
    let mut memory = if covers_all { left } else { left / 4 };

    for class in in_doubt(walker, useful) {
        let id = walker.graph.crowd_of(class as i64) as usize;
        let crowd = &mut walker.crowds[class];
        let (members, price) = (crowd.census.members, price_of(&crowd.census));
        // A step for each walk would never get through a list or a tree.
        let is_chain = members > 16 * crowd.census.entrances || walks >= 8;
        let is_due = members <= time || is_chain || must_finish;
        walker.effort.is_spent |= is_due && members > tags_left;
        crowd.orders = if is_due && price <= memory && members <= tags_left {
            tags_left -= members;
            (time, memory) = (time.saturating_sub(members), memory.saturating_sub(price));
            ALL
        } else {
            // Taking the nearest members out of a crowd shows how far away the others are.
            let slack = match crowd.census.tagged {
                _ if walks == 1 => 3,
                tagged if tagged >= crowd.orders.quota => crowd.orders.slack / 2,
                tagged if tagged < QUOTA / 8 => crowd.orders.slack.saturating_mul(3).max(3),
                _ => crowd.orders.slack.saturating_add(1),
            };
            let horizon = walker.graph.nodes[id].least.saturating_add(slack).min(useful[id] - 1);
            Orders { quota: quota(request), horizon, slack, follows_runs: is_chain }
        };
    }

    // One referrer gives a path. All are needed only to prove it, and there may be millions.
    let pull = 4_u16.saturating_pow(walks + 1);
    walker.pull = 0;
    walker.allowance = left / 8;
    for (id, &useful) in useful.iter().enumerate() {
        let is_crowd = walker.graph.is_crowd(id as Id);
        let node = &mut walker.graph.nodes[id];
        // A crowd that the walk did not come to keeps its orders.
        if !is_crowd || node.is_reached {
            node.useful = useful;
        }
        node.pull = if backwards[id] > 0 && !is_crowd { pull } else { 0 };
        if node.least == FAR {
            node.least = 0;
        }
    }
}
