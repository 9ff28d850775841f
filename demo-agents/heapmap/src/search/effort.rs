//! Counts how long a search stops the JVM, against the time that a histogram would.
//!
//! No histogram is taken, so a clock has nothing to compare with. The unit is the time that a histogram
//! takes for one reference, and the first walk shows how many references there are.

use super::{Goal, Request};

/// Tagging an object and recording its references. It takes half as long while there are [`FEW_TAGS`].
const TAG: u64 = 16;
const FEW_TAGS: u64 = 32_000;

/// Handing a tag on from one object to the next.
const STEP: u64 = 3;

/// Giving a tag that has no node, and removing it.
const MARK: u64 = 1;
const UNMARK: u64 = 5;

/// A smaller heap counts as having this many references. Else the smallest heaps would get the worst answers.
const SMALLEST_HEAP: u64 = 250_000;

pub(super) struct Effort {
    /// The time that the search may take, as a percentage of a histogram's.
    percent: u64,
    /// The references that a histogram would see, once the first walk has shown it.
    histogram: Option<u64>,
    /// On the walks that are over, and on all tags.
    spent: u64,
    /// The references that this walk has seen so far,
    pub(super) references: u64,
    /// and those that it is expected to see.
    expected: u64,
    tags: u64,
    /// What this walk must leave for a search by bundles.
    reserved: u64,
    /// The references that the walks before this one saw.
    earlier: u64,
    /// Whether something was left undone for lack of time.
    pub(super) is_spent: bool,
}

impl Effort {
    pub(super) fn new(request: Request) -> Self {
        let spent = match request.goal {
            Goal::Any { spent } => spent,
            _ => 0,
        };
        Self {
            percent: (100 * u64::from(request.effort)).saturating_sub(spent),
            histogram: None,
            spent: 0,
            references: 0,
            expected: 0,
            tags: 0,
            reserved: 0,
            earlier: 0,
            is_spent: false,
        }
    }

    /// The references that all walks have seen.
    pub(super) fn visited(&self) -> u64 {
        self.earlier + self.references
    }

    fn histogram(&self) -> u64 {
        self.histogram.unwrap_or(self.references).max(SMALLEST_HEAP)
    }

    /// A walk clears its marks from the whole heap, however little it saw.
    fn walk(&self, references: u64) -> u64 {
        references.max(self.histogram.unwrap_or(0) / 4)
    }

    fn allowed(&self) -> u64 {
        self.percent.saturating_mul(self.histogram()) / 100 - self.reserved
    }

    fn used(&self) -> u64 {
        self.spent + self.walk(self.references.max(self.expected))
    }

    /// How many more objects there is time to tag, besides finishing the walk.
    pub(super) fn tags_left(&self) -> u64 {
        let left = self.allowed().saturating_sub(self.used());
        let cheap = FEW_TAGS.saturating_sub(self.tags).min(left / (TAG / 2));
        cheap + (left - cheap * (TAG / 2)) / TAG
    }

    /// Whether to tag an object only in case it matters. The first walk leaves time for a second.
    pub(super) fn has_plenty(&self) -> bool {
        self.histogram.is_some() || self.tags * TAG < self.allowed() / 4
    }

    #[inline]
    pub(super) fn charge_tag(&mut self) {
        self.spent += if self.tags < FEW_TAGS { TAG / 2 } else { TAG };
        self.tags += 1;
    }

    /// Whether there is time for a tag that has no node. Without one a path may be wrong, so these may
    /// also use the time that each histogram takes for its census, and a search takes only once.
    #[inline]
    pub(super) fn allows_mark(&self) -> bool {
        self.used() < self.allowed() + self.histogram() / 2
    }

    pub(super) fn charge_mark(&mut self) {
        self.spent += MARK;
    }

    pub(super) fn charge_unmark(&mut self) {
        self.spent += UNMARK;
    }

    /// As a percentage of a histogram's time.
    pub(super) fn spent(&self) -> u64 {
        100 * self.spent / self.histogram()
    }

    /// Whether there is time for one more step down a list.
    #[inline]
    pub(super) fn take_step(&mut self) -> bool {
        let fits = self.used() + STEP <= self.allowed();
        if fits {
            self.spent += STEP;
        }
        self.is_spent |= !fits;
        fits
    }

    /// Call it after each walk. It returns whether there is time for another like it.
    pub(super) fn end_walk(&mut self) -> bool {
        self.spent += self.walk(self.references);
        self.reserved = 0;
        self.earlier += self.references;
        self.histogram.get_or_insert(self.references);
        self.expected = std::mem::take(&mut self.references);
        self.used() <= self.allowed()
    }

    /// Whether there is time for a search by bundles now.
    pub(super) fn allows_bundles(&self) -> bool {
        self.spent + self.bundles() <= self.allowed()
    }

    /// Sets the time for that search aside until the next walk ends, if there is time for both.
    pub(super) fn reserve_bundles(&mut self) -> bool {
        let fits = self.used() + self.bundles() <= self.allowed();
        self.reserved = if fits { self.bundles() } else { 0 };
        fits
    }

    fn bundles(&self) -> u64 {
        self.histogram.unwrap_or(0) * 5 / 4
    }

    /// Whether there is time for a walk that leaves nothing out.
    pub(super) fn expect_whole_walk(&mut self) -> bool {
        self.expected = self.histogram.unwrap_or(0);
        self.used() <= self.allowed()
    }
}
