//! What goes into the table of stacks.

use super::{NamedFrame, Stack};
use crate::java::Class;

pub(super) const MAX_LABELS: usize = 4;

/// A stack for [`Stacks::add`](super::Stacks::add), perhaps with a class on top and labels at the
/// root. It is made from a [`Stack`], or from [`NamedFrame`]s, innermost first. Those are slower,
/// since every name is read.
///
/// ```
/// use jvmti::profile::{Entry, FrameKind, NamedFrame, Stacks};
///
/// let (stacks, frames) = (Stacks::new(), [NamedFrame::new(FrameKind::Java, "shop.Cart.load")]);
/// stacks.add(&frames, 2)?;
/// stacks.add(Entry::from(&frames).with_label("route", "/cart"), 5)?;
///
/// let mut text = Vec::new();
/// stacks.write_collapsed(&mut text)?;
/// assert_eq!(text, b"[route=/cart];shop.Cart.load 5\nshop.Cart.load 2\n");
/// # Ok::<(), jvmti::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Entry<'a> {
    pub(super) frames: Source<'a>,
    pub(super) class: Option<&'a Class<'a>>,
    pub(super) labels: [(&'a str, &'a str); MAX_LABELS],
    /// How many were given, which may be too many.
    pub(super) label_count: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source<'a> {
    Stack(&'a Stack<'a>),
    Named(&'a [NamedFrame]),
}

impl<'a> Entry<'a> {
    #[inline]
    fn new(frames: Source<'a>) -> Self {
        Self { frames, class: None, labels: [("", ""); MAX_LABELS], label_count: 0 }
    }

    /// Puts the name of `class` on top, as the innermost frame: the type that was allocated, thrown
    /// or locked.
    #[inline]
    pub fn with_class(self, class: &'a Class<'_>) -> Self {
        Self { class: Some(class), ..self }
    }

    /// Puts a [label](NamedFrame::label) at the root, outside any earlier one. An entry with more
    /// than four is refused when it is added.
    ///
    /// Each value makes stacks of its own, so use a route's name and not a request's number.
    #[inline]
    pub fn with_label(mut self, key: &'a str, value: &'a str) -> Self {
        if let Some(place) = self.labels.get_mut(self.label_count) {
            *place = (key, value);
        }
        self.label_count += 1;
        self
    }
}

impl<'a, 'frames: 'a> From<&'a Stack<'frames>> for Entry<'a> {
    #[inline]
    fn from(stack: &'a Stack<'frames>) -> Self {
        Self::new(Source::Stack(stack))
    }
}

impl<'a> From<&'a [NamedFrame]> for Entry<'a> {
    #[inline]
    fn from(frames: &'a [NamedFrame]) -> Self {
        Self::new(Source::Named(frames))
    }
}

impl<'a> From<&'a Vec<NamedFrame>> for Entry<'a> {
    #[inline]
    fn from(frames: &'a Vec<NamedFrame>) -> Self {
        Self::new(Source::Named(frames))
    }
}

impl<'a, const N: usize> From<&'a [NamedFrame; N]> for Entry<'a> {
    #[inline]
    fn from(frames: &'a [NamedFrame; N]) -> Self {
        Self::new(Source::Named(frames))
    }
}
