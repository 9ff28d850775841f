//! Reading the table of stacks.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use super::counter::Counter;
use super::label::{self, NO_FRAMES, OVERFLOW, TRUNCATED, UNKNOWN};
use super::labelled::Labelled;
use super::table::Link;
use super::{FrameKind, NamedFrame, Stacks};

/// A frame with the text by which reports sort and merge it.
#[derive(PartialEq, Eq)]
struct Shown {
    text: String,
    frame: NamedFrame,
}

fn show(frame: NamedFrame) -> Arc<Shown> {
    Arc::new(Shown { text: frame.to_string(), frame })
}

impl fmt::Debug for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// A stack and its total weight. See [`Stacks::snapshot`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WeightedStack {
    /// Outermost first.
    frames: Vec<Arc<Shown>>,
    weight: u64,
}

impl WeightedStack {
    /// The frames, innermost first. There is at least one.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &NamedFrame> + ExactSizeIterator {
        self.frames.iter().rev().map(|shown| &shown.frame)
    }

    /// The sum of what was added.
    pub fn weight(&self) -> u64 {
        self.weight
    }

    fn cmp_text(&self, other: &Self) -> Ordering {
        // Most frames that two neighbours share are one allocation, and need not be read.
        let pairs = self.frames.iter().zip(&other.frames).filter(|(a, b)| !Arc::ptr_eq(a, b));
        let difference = pairs.map(|(a, b)| a.text.cmp(&b.text)).find(|order| order.is_ne());
        difference.unwrap_or(self.frames.len().cmp(&other.frames.len()))
    }

    /// What text does not show.
    fn details(&self) -> impl Iterator<Item = (u8, Option<&str>, Option<u32>)> {
        self.frames().map(|frame| (frame.kind() as u8, frame.file(), frame.line()))
    }
}

/// The weights other than zero that a stack has: by itself, and under labels, outermost first.
/// `labelled` is keyed by [`Labelled::inner`].
fn weights<'s>(
    counter: &Counter,
    labelled: &HashMap<usize, Vec<&'s Labelled>>,
) -> Vec<(Vec<&'s NamedFrame>, u64)> {
    let mut all = Vec::new();
    if let weight @ 1.. = counter.sum() {
        all.push((Vec::new(), weight));
    }
    for outer in labelled.get(&ptr::from_ref(counter).addr()).into_iter().flatten() {
        for (mut labels, weight) in weights(&outer.weight, labelled) {
            labels.extend(outer.label.get());
            all.push((labels, weight));
        }
    }
    all
}

impl Stacks {
    /// The stacks that have any weight, sorted by how they read from the root. Those that read alike
    /// but differ in a frame's [kind](FrameKind) or file stay apart, and are neighbours.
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
        let (mut methods, mut others) = (HashMap::new(), HashMap::new());
        let mut other = |frame: &NamedFrame| {
            Arc::clone(others.entry(ptr::from_ref(frame)).or_insert_with(|| show(frame.clone())))
        };
        let mut labelled = HashMap::<_, Vec<_>>::new();
        for stack in self.labelled.iter() {
            labelled.entry(stack.inner).or_default().push(stack);
        }
        let mut stacks = Vec::new();
        let mut push = |labels: Vec<Arc<Shown>>, frames: &[Arc<Shown>], weight| {
            let frames = if frames.is_empty() { slice::from_ref(&no_frames) } else { frames };
            stacks.push(WeightedStack { frames: [&labels, frames].concat(), weight });
        };

        let plain = self.sites.iter().map(|site| (site, None, &site.weight));
        let with_class = self.leaves.iter().filter_map(|leaf| {
            Some((leaf.site.get()?, Some(&leaf.kind.get()?.frame), &leaf.weight))
        });
        for (site, class, counter) in plain.chain(with_class) {
            for (labels, weight) in weights(counter, &labelled) {
                let mut frames = Vec::with_capacity(site.methods.len() + 2);
                frames.extend(site.truncated.then(|| Arc::clone(&truncated)));
                for &id in site.methods.iter().rev() {
                    let name =
                        || show(self.names.get(id).map_or_else(|| note(UNKNOWN), NamedFrame::from));
                    frames.push(Arc::clone(methods.entry(id).or_insert_with(name)));
                }
                frames.extend(class.map(&mut other));
                push(labels.into_iter().map(&mut other).collect(), &frames, weight);
            }
        }
        for site in self.named_sites.iter() {
            for (labels, weight) in weights(&site.weight, &labelled) {
                let frames = site.frames.iter().rev().filter_map(Link::get).map(&mut other);
                let frames = Vec::from_iter(frames);
                push(labels.into_iter().map(&mut other).collect(), &frames, weight);
            }
        }
        if let weight @ 1.. = self.overflow.sum() {
            push(Vec::new(), &[overflow], weight);
        }

        stacks.sort_unstable_by(|a, b| a.cmp_text(b).then_with(|| a.details().cmp(b.details())));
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
    /// `outer;inner weight` for each stack, with those that read alike merged.
    ///
    /// In names, white space, control characters, `;`, `#` and `\` are escaped as in Java source
    /// (`\u0020`), so each line has exactly one space.
    pub fn write_collapsed(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        for alike in self.snapshot().chunk_by(|a, b| a.cmp_text(b).is_eq()) {
            for (depth, frame) in alike[0].frames.iter().enumerate() {
                out.write_all(if depth == 0 { b"" } else { b";" })?;
                label::write_escaped(&mut out, &frame.text)?;
            }
            writeln!(out, " {}", alike.iter().fold(0, |sum, it| it.weight.saturating_add(sum)))?;
        }
        out.flush()
    }

    /// A new table with the stacks of the [`snapshot`](Self::snapshot) that `keep` accepts.
    pub fn filtered(&self, keep: impl FnMut(&WeightedStack) -> bool) -> Self {
        let mut kept = Self::with_limit(usize::MAX);
        kept.since = self.since;
        for stack in self.snapshot().into_iter().filter(keep) {
            let site = kept.named_site(None, &Vec::from_iter(stack.frames().cloned()));
            kept.tally(site.map(|site| &site.weight)).add(stack.weight);
        }
        kept
    }
}
