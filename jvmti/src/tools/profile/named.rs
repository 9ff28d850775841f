//! The stacks that come with their names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr;

use super::counter::Counter;
use super::table::{BLOCK_OVERHEAD, Link};
use super::{NamedFrame, Stacks, Tally};
use crate::tools::hash::hash_all;

pub(super) struct NamedSite {
    /// Innermost first. Every link is set.
    pub(super) frames: Box<[Link<NamedFrame>]>,
    pub(super) weight: Counter,
}

impl Stacks {
    /// Adds `weight` to a stack of frames that have their names, innermost first. A CPU sample
    /// gives them so, as does [`WeightedStack::innermost_first`](super::WeightedStack::innermost_first).
    ///
    /// It reads every name and allocates, so it is slower than [`add`](Self::add).
    pub fn add_named(&self, frames: &[NamedFrame], weight: u64) {
        self.intern_named(frames).add(weight);
    }

    /// Enters such a stack without any weight, and gives its place.
    pub fn intern_named(&self, frames: &[NamedFrame]) -> Tally<'_> {
        self.tally(self.named_site(frames).map(|site| &site.weight))
    }

    /// `None`, here and below, if there is no room.
    fn named_site(&self, frames: &[NamedFrame]) -> Option<&NamedSite> {
        let frames: Vec<_> = frames.iter().map(|frame| self.frame(frame)).collect::<Option<_>>()?;
        let addresses = || frames.iter().map(|&frame| ptr::from_ref(frame));
        let hash = hash_all(0, addresses().map(|frame| frame.addr() as u64));
        let is_it = |site: &NamedSite| {
            site.frames.iter().filter_map(Link::get).map(ptr::from_ref).eq(addresses())
        };
        self.named_sites.find(hash, is_it).or_else(|| {
            let links: Box<[_]> = frames.iter().map(|_| Link::new()).collect();
            // SAFETY: the frames and the site are all in tables of `self`.
            links.iter().zip(&frames).for_each(|(link, &frame)| unsafe { link.set(Some(frame)) });
            let owned = size_of_val(&*links) + BLOCK_OVERHEAD;
            let site = NamedSite { frames: links, weight: Counter::default() };
            self.named_sites.insert(hash, site, owned, &self.names.budget, |known, _| is_it(known))
        })
    }

    fn frame(&self, frame: &NamedFrame) -> Option<&NamedFrame> {
        let mut hasher = DefaultHasher::new();
        frame.hash(&mut hasher);
        let (hash, owned) = (hasher.finish(), frame.name().len() + 2 * BLOCK_OVERHEAD);
        self.frames.find(hash, |known| known == frame).or_else(|| {
            self.frames.insert(hash, frame.clone(), owned, &self.names.budget, NamedFrame::eq)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::FrameKind;
    use super::*;

    fn report(stacks: &Stacks) -> String {
        let mut text = Vec::new();
        stacks.write_collapsed(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn stacks_that_read_alike_are_merged_and_can_be_cleared() {
        let (mut stacks, root) = (Stacks::new(), NamedFrame::thread("a;b"));
        for kind in [FrameKind::Interpreted, FrameKind::Inlined, FrameKind::Inlined] {
            stacks.add_named(&[NamedFrame::new(kind, "A.f"), root.clone()], 2);
        }
        stacks.add_named(&[root], 1);
        stacks.add_named(&[], 7);
        assert_eq!(report(&stacks), "[a\\u003bb] 1\n[a\\u003bb];A.f 6\n[no_frames] 7\n");
        stacks.clear();
        assert_eq!(report(&stacks), "");
    }

    #[test]
    fn past_the_limit_the_total_stays_right_and_clearing_makes_room() {
        let mut stacks = Stacks::with_limit(4_000);
        (0..1_000).for_each(|it| stacks.add_named(&[NamedFrame::thread(&it.to_string())], 1));
        let all = stacks.snapshot();
        assert!((3..100).contains(&all.len()) && report(&stacks).contains("[overflow] "));
        assert_eq!(all.iter().map(|stack| stack.weight()).sum::<u64>(), 1_000);
        stacks.clear();
        stacks.add_named(&[NamedFrame::thread("new")], 1);
        assert_eq!(report(&stacks), "[new] 1\n");
    }
}
