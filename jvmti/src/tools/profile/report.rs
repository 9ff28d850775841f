//! Reading the table of stacks.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use super::label::{self, NO_FRAMES, OVERFLOW, TRUNCATED, UNKNOWN};
use super::table::Link;
use super::{FrameKind, NamedFrame, Stacks};

/// A frame with the text by which reports sort and merge it.
struct Shown {
    text: String,
    frame: NamedFrame,
}

fn show(frame: NamedFrame) -> Arc<Shown> {
    Arc::new(Shown { text: frame.to_string(), frame })
}

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Shown {}

impl fmt::Debug for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// A stack of names and its total weight. See [`Stacks::snapshot`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WeightedStack {
    frames: Vec<Arc<Shown>>,
    weight: u64,
}

impl WeightedStack {
    /// The names of the frames, outermost first. There is at least one.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        self.frames.iter().map(|shown| &*shown.text)
    }

    /// The frames in the opposite order, which is the one that [`Stacks::add_named`] takes, and with
    /// name and line apart. Where frames of several kinds read alike, the kind is any of them.
    pub fn innermost_first(
        &self,
    ) -> impl DoubleEndedIterator<Item = &NamedFrame> + ExactSizeIterator {
        self.frames.iter().rev().map(|shown| &shown.frame)
    }

    /// The sum of what was added.
    pub fn weight(&self) -> u64 {
        self.weight
    }
}

impl Stacks {
    /// The stacks that have any weight, sorted by their names, with those that read alike merged.
    /// It does not call the JVM, and does not hold up threads that are adding.
    ///
    /// A frame reads `pkg.Class.method`. A hidden class loses its address and a lambda its number,
    /// as in `pkg.Class$$Lambda.run`, so that runs can be compared. Other frames are:
    ///
    /// | Frame | Stands for |
    /// |---|---|
    /// | `[truncated]` | the outer frames of a stack that was cut short |
    /// | `[overflow]` | the stacks for which there was no room |
    /// | `[unknown]` | a method that the JVM could not name |
    /// | `[no_frames]` | a stack with neither frames nor a class |
    pub fn snapshot(&self) -> Vec<WeightedStack> {
        let note = |name| NamedFrame::new(FrameKind::Note, name);
        let [truncated, no_frames, overflow] =
            [TRUNCATED, NO_FRAMES, OVERFLOW].map(|name| show(note(name)));
        let mut stacks = Vec::new();
        let mut push = |mut frames: Vec<_>, weight| {
            frames.extend(frames.is_empty().then(|| Arc::clone(&no_frames)));
            stacks.push(WeightedStack { frames, weight });
        };
        let (mut methods, mut others) = (HashMap::new(), HashMap::new());
        let mut other = |frame: &NamedFrame| {
            Arc::clone(
                others.entry(std::ptr::from_ref(frame)).or_insert_with(|| show(frame.clone())),
            )
        };

        let plain = self.sites.iter().map(|site| (site, None, site.weight.sum()));
        let with_class = self.leaves.iter().filter_map(|leaf| {
            Some((leaf.site.get()?, Some(&leaf.kind.get()?.frame), leaf.weight.sum()))
        });
        for (site, class, weight) in plain.chain(with_class).filter(|(.., weight)| *weight > 0) {
            let mut frames = Vec::with_capacity(site.methods.len() + 2);
            frames.extend(site.truncated.then(|| Arc::clone(&truncated)));
            for &id in site.methods.iter().rev() {
                let name =
                    || show(self.names.get(id).map_or_else(|| note(UNKNOWN), NamedFrame::from));
                frames.push(Arc::clone(methods.entry(id).or_insert_with(name)));
            }
            frames.extend(class.map(&mut other));
            push(frames, weight);
        }
        let named = self.named_sites.iter().map(|site| (site, site.weight.sum()));
        for (site, weight) in named.filter(|(_, weight)| *weight > 0) {
            push(site.frames.iter().rev().filter_map(Link::get).map(&mut other).collect(), weight);
        }
        if let weight @ 1.. = self.overflow.sum() {
            push(vec![overflow], weight);
        }

        stacks.sort_unstable_by(|a, b| {
            // Most frames that two neighbours share are one allocation, and need not be read.
            let shared = a.frames.iter().zip(&b.frames).take_while(|(a, b)| Arc::ptr_eq(a, b));
            let shared = shared.count();
            let [a, b] = [a, b].map(|stack| stack.frames[shared..].iter().map(|it| &it.text));
            a.cmp(b)
        });
        stacks.dedup_by(|next, kept| {
            let same = next.frames == kept.frames;
            if same {
                kept.weight = kept.weight.saturating_add(next.weight);
            }
            same
        });
        stacks
    }

    /// Writes the [`snapshot`](Self::snapshot) as flame graph tools read it: a line
    /// `outer;inner weight` for each stack.
    ///
    /// In names, white space, control characters, `;`, `#` and `\` are escaped as in Java source
    /// (`\u0020`), so each line has exactly one space.
    pub fn write_collapsed(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        for stack in self.snapshot() {
            for (depth, frame) in stack.frames().enumerate() {
                out.write_all(if depth == 0 { b"" } else { b";" })?;
                label::write_escaped(&mut out, frame)?;
            }
            writeln!(out, " {}", stack.weight)?;
        }
        out.flush()
    }

    /// A new table with the stacks of the [`snapshot`](Self::snapshot) that `keep` accepts.
    pub fn filtered(&self, keep: impl FnMut(&WeightedStack) -> bool) -> Self {
        let kept = Self::with_limit(usize::MAX);
        for stack in self.snapshot().into_iter().filter(keep) {
            kept.add_named(&Vec::from_iter(stack.innermost_first().cloned()), stack.weight);
        }
        kept
    }
}
