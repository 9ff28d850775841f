//! The boxes of a flame graph.

use jvmti::output::one_line;
use jvmti::profile::{NamedFrame, WeightedStack};

use super::mix::{self, Mix, SORTS};

pub(super) struct Node<'s> {
    /// One of the frames that read alike.
    frame: &'s NamedFrame,
    pub(super) depth: usize,
    pub(super) weight: u64,
    by_sort: [u64; SORTS.len()],
}

impl Node<'_> {
    pub(super) fn name(&self) -> String {
        visible(&self.frame.to_string())
    }

    pub(super) fn mix(&self) -> Mix {
        Mix::new(self.frame.name(), &self.by_sort)
    }
}

/// Escapes only what cannot be seen, or what XML cannot hold.
pub(super) fn visible(text: &str) -> String {
    one_line(text).to_string().replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff")
}

pub(super) struct Graph<'s> {
    /// Each comes before its callees.
    pub(super) nodes: Vec<Node<'s>>,
    pub(super) total: u64,
    left_out: usize,
}

impl<'s> Graph<'s> {
    /// Keeps the `most` widest boxes. A snapshot is sorted, so stacks that begin alike are neighbours.
    pub(super) fn new(snapshot: &'s [WeightedStack], most: usize) -> Self {
        let (mut nodes, mut path, mut total) = (Vec::<Node<'s>>::new(), Vec::<usize>::new(), 0u64);
        let text = |frame: &'s NamedFrame| (frame.name(), frame.line());
        for stack in snapshot {
            total = total.saturating_add(stack.weight());
            for (depth, frame) in stack.frames().rev().enumerate() {
                if path.get(depth).is_none_or(|&known| text(nodes[known].frame) != text(frame)) {
                    path.truncate(depth);
                    path.push(nodes.len());
                    nodes.push(Node { frame, depth, weight: 0, by_sort: Default::default() });
                }
                let node = &mut nodes[path[depth]];
                for sum in [&mut node.weight, &mut node.by_sort[mix::sort(frame.kind())]] {
                    *sum = sum.saturating_add(stack.weight());
                }
            }
        }
        // Among equals the outer boxes win, so a box is never kept without its caller.
        let rank = |index: usize, node: &Node<'_>| (u64::MAX - node.weight, node.depth, index);
        let mut ranks =
            Vec::from_iter(nodes.iter().enumerate().map(|(index, node)| rank(index, node)));
        let first_out = (ranks.len() > most).then(|| *ranks.select_nth_unstable(most).1);
        let kept = nodes.into_iter().enumerate();
        let kept =
            kept.filter(|(index, node)| first_out.is_none_or(|out| rank(*index, node) < out));
        Self {
            nodes: kept.map(|(_, node)| node).collect(),
            total,
            left_out: ranks.len().saturating_sub(most),
        }
    }

    pub(super) fn remark(&self) -> Option<String> {
        (self.left_out > 0).then(|| format!("The {} narrowest frames are left out", self.left_out))
    }
}
