//! The stacks that come with their names.

use std::hash::{BuildHasher, BuildHasherDefault, Hash};

use super::counter::Counter;
use super::table::{BLOCK_OVERHEAD, Link};
use super::{NamedFrame, Stacks};
use crate::Result;
use crate::java::Class;
use crate::tools::hash::Mixer;

pub(super) struct NamedSite {
    /// Innermost first. Every link is set.
    pub(super) frames: Box<[Link<NamedFrame>]>,
    pub(super) weight: Counter,
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<Mixer>::new().hash_one(value)
}

impl Stacks {
    /// `None`, here and below, if there is no room.
    pub(super) fn weight_of_named(
        &self,
        frames: &[NamedFrame],
        class: Option<&Class<'_>>,
    ) -> Result<Option<&Counter>> {
        let top = match class.map(|class| self.kind(class)).transpose()? {
            Some(None) => return Ok(None),
            kind => kind.flatten().map(|kind| &kind.frame),
        };
        Ok(self.named_site(top, frames).map(|site| &site.weight))
    }

    pub(super) fn named_site(
        &self,
        top: Option<&NamedFrame>,
        rest: &[NamedFrame],
    ) -> Option<&NamedSite> {
        let (hash, frames) = (hash_of((top, rest)), || top.into_iter().chain(rest));
        let is_it = |site: &NamedSite| site.frames.iter().filter_map(Link::get).eq(frames());
        self.named_sites.find(hash, is_it).or_else(|| {
            let links: Box<[_]> = frames().map(|_| Link::new()).collect();
            for (link, frame) in links.iter().zip(frames()) {
                let kept = self.frame(frame)?;
                // SAFETY: the frame and the site are both in tables of `self`.
                unsafe { link.set(Some(kept)) };
            }
            let owned = size_of_val(&*links) + BLOCK_OVERHEAD;
            let site = NamedSite { frames: links, weight: Counter::default() };
            self.named_sites.insert(hash, site, owned, &self.names.budget, |known, _| is_it(known))
        })
    }

    fn frame(&self, frame: &NamedFrame) -> Option<&NamedFrame> {
        let file = frame.file().map_or(0, |file| file.len() + 2 * BLOCK_OVERHEAD);
        let (hash, owned) = (hash_of(frame), frame.name().len() + 2 * BLOCK_OVERHEAD + file);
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
            stacks.add(&[NamedFrame::new(kind, "A.f"), root.clone()], 2).unwrap();
        }
        stacks.add(&[root], 1).unwrap();
        stacks.add(&[], 7).unwrap();
        assert_eq!(report(&stacks), "[a\\u003bb] 1\n[a\\u003bb];A.f 6\n[no_frames] 7\n");
        // Only text merges the kinds.
        let copy = stacks.filtered(|stack| stack.frames().len() == 2).snapshot();
        let tops = copy.iter().map(|it| (it.frames().next().unwrap().kind(), it.weight()));
        assert_eq!(Vec::from_iter(tops), [(FrameKind::Interpreted, 2), (FrameKind::Inlined, 4)]);
        stacks.clear();
        assert_eq!(report(&stacks), "");
    }

    #[test]
    fn past_the_limit_the_total_stays_right_and_clearing_makes_room() {
        let mut stacks = Stacks::with_limit(4_000);
        (0..1_000).for_each(|it| stacks.add(&[NamedFrame::thread(&it.to_string())], 1).unwrap());
        let all = stacks.snapshot();
        assert!((3..100).contains(&all.len()) && report(&stacks).contains("[overflow] "));
        assert_eq!(all.iter().map(|stack| stack.weight()).sum::<u64>(), 1_000);
        stacks.clear();
        stacks.add(&[NamedFrame::thread("new")], 1).unwrap();
        assert_eq!(report(&stacks), "[new] 1\n");
    }
}
