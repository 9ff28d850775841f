//! Stretches between class events, and totals by loader and by package.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use crate::timeline::{ClassRecord, Moment, Timeline};

/// The load or the preparation of a class.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) kind: &'static str,
    pub(super) class: &'a ClassRecord,
    pub(super) moment: Moment,
}

/// The time between two steps, in which no thread made another.
pub(super) struct Stretch<'a> {
    pub(super) after: Step<'a>,
    pub(super) before: Step<'a>,
}

impl Stretch<'_> {
    pub(super) fn length(&self) -> Duration {
        self.before.moment.at - self.after.moment.at
    }
}

/// What a loader's or a package's classes come to.
#[derive(Default)]
pub(super) struct Total {
    pub(super) classes: usize,
    /// The sum of the stretches that end in a step of one of them.
    pub(super) lead_up: Duration,
    pub(super) bytes: Option<usize>,
}

pub(super) struct Summary<'a> {
    timeline: &'a Timeline,
    /// In the order of time.
    pub(super) steps: Vec<Step<'a>>,
}

impl<'a> Summary<'a> {
    pub(super) fn of(timeline: &'a Timeline) -> Self {
        let mut steps = Vec::new();
        for class in timeline.classes.values() {
            for (kind, moment) in [("load", class.load), ("prepare", class.prepare)] {
                steps.extend(moment.map(|moment| Step { kind, class, moment }));
            }
        }
        steps.sort_by_key(|step| step.moment.at);
        Self { timeline, steps }
    }

    fn stretches(&self) -> impl Iterator<Item = Stretch<'a>> {
        self.steps.windows(2).map(|pair| Stretch { after: pair[0], before: pair[1] })
    }

    pub(super) fn slowest(&self, top: usize) -> Vec<Stretch<'a>> {
        let mut stretches: Vec<_> = self.stretches().collect();
        stretches.sort_by_key(|stretch| Reverse(stretch.length()));
        stretches.truncate(top);
        stretches
    }

    /// The classes' totals under each key, the longest lead-up first.
    pub(super) fn by<K: Ord>(&self, key: impl Fn(&'a ClassRecord) -> K) -> Vec<(K, Total)> {
        let mut totals = BTreeMap::<K, Total>::new();
        for class in self.timeline.classes.values() {
            let total = totals.entry(key(class)).or_default();
            total.classes += 1;
            if let Some(bytes) = class.bytes {
                *total.bytes.get_or_insert(0) += bytes;
            }
        }
        for stretch in self.stretches() {
            totals.entry(key(stretch.before.class)).or_default().lead_up += stretch.length();
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|(_, total)| Reverse((total.lead_up, total.classes)));
        totals
    }
}
