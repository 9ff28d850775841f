//! The stacks that have a label at the root.

use std::ptr;

use super::counter::Counter;
use super::entry::MAX_LABELS;
use super::named::hash_of;
use super::table::{BLOCK_OVERHEAD, Link};
use super::{FrameKind, NamedFrame, Stacks};
use crate::Result;
use crate::error::fail;
use crate::tools::hash::hash_all;

/// Any other stack of the table, with a label outside it. So labels share their stack's frames.
pub(super) struct Labelled {
    /// The address of that stack's weight.
    pub(super) inner: usize,
    /// Always set.
    pub(super) label: Link<NamedFrame>,
    pub(super) weight: Counter,
}

impl Stacks {
    /// The weight of the stack whose own is `inner`, under the first `count` of `labels`. `None`,
    /// here and below, if there is no room.
    #[inline(never)]
    pub(super) fn under_labels(
        &self,
        inner: &Counter,
        labels: [(&str, &str); MAX_LABELS],
        count: usize,
    ) -> Result<Option<&Counter>> {
        let Some([(key, value), outer @ ..]) = labels.get(..count) else {
            fail!(InvalidInput, "a stack takes up to {MAX_LABELS} labels, and this has {count}");
        };
        let first = self.under_label(inner, key, value);
        Ok(outer.iter().fold(first, |inner, (key, value)| self.under_label(inner?, key, value)))
    }

    fn under_label(&self, inner: &Counter, key: &str, value: &str) -> Option<&Counter> {
        let (inner, label) = (ptr::from_ref(inner).addr(), self.label(key, value)?);
        let hash = hash_all(inner as u64, [ptr::from_ref(label).addr() as u64].into_iter());
        let is_it = |known: &Labelled| {
            known.inner == inner && known.label.get().is_some_and(|it| ptr::eq(it, label))
        };
        let labelled = self.labelled.find(hash, is_it).or_else(|| {
            let new = Labelled { inner, label: Link::new(), weight: Counter::default() };
            // SAFETY: the label and the stack are both in tables of `self`.
            unsafe { new.label.set(Some(label)) };
            self.labelled.insert(hash, new, 0, &self.names.budget, |known, _| is_it(known))
        });
        Some(&labelled?.weight)
    }

    fn label(&self, key: &str, value: &str) -> Option<&NamedFrame> {
        let hash = hash_of((key, value));
        let is_it = |known: &NamedFrame| {
            let rest = known.unbracketed().strip_prefix(key).and_then(|it| it.strip_prefix('='));
            known.kind() == FrameKind::Label && rest == Some(value)
        };
        let known = self.frames.find(hash, is_it);
        if known.is_some() || self.names.budget.is_spent() {
            return known;
        }
        let label = NamedFrame::label(key, value);
        let owned = label.name().len() + BLOCK_OVERHEAD;
        self.frames.insert(hash, label, owned, &self.names.budget, NamedFrame::eq)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Entry;
    use super::*;

    #[test]
    fn labels_keep_stacks_apart_and_nest_outwards() {
        let (stacks, frames) = (Stacks::new(), [NamedFrame::new(FrameKind::Java, "A.f")]);
        let entry = Entry::from(&frames);
        for value in ["a", "b=c", "a", ""] {
            stacks.add(entry.with_label("k", value), 1).unwrap();
        }
        stacks.add(entry.with_label("k", "a").with_label("outer", "x"), 4).unwrap();
        stacks.add(&[frames[0].clone(), NamedFrame::label("k", "a")], 8).unwrap();
        stacks.add(Entry::from(&[]).with_label("k", "a"), 16).unwrap();
        let mut text = Vec::new();
        stacks.write_collapsed(&mut text).unwrap();
        let expected = "[k=];A.f 1\n[k=a];A.f 10\n[k=a];[no_frames] 16\n[k=b=c];A.f 1\n\
                        [outer=x];[k=a];A.f 4\n";
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }

    #[test]
    fn a_fifth_label_is_refused() {
        let (stacks, keys) = (Stacks::new(), ["a", "b", "c", "d"]);
        let four = keys.iter().fold(Entry::from(&[]), |entry, key| entry.with_label(key, ""));
        stacks.add(four, 1).unwrap();
        let error = stacks.add(four.with_label("e", ""), 1).unwrap_err();
        assert!(error.to_string().contains("up to 4 labels, and this has 5"), "{error}");
    }

    #[test]
    fn endless_values_end_in_the_overflow() {
        let stacks = Stacks::with_limit(8_000);
        for value in 0..1_000 {
            stacks.add(Entry::from(&[]).with_label("id", &value.to_string()), 1).unwrap();
        }
        let all = stacks.snapshot();
        assert!((3..100).contains(&all.len()), "{}", all.len());
        assert_eq!(all.iter().map(|stack| stack.weight()).sum::<u64>(), 1_000);
    }
}
