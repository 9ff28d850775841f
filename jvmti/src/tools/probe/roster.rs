//! The methods that one probe has met, and what became of each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::shared::Shared;
use super::site::{Names, merged_names};
use super::table::Withdrawn;
use super::{Annotation, Site, Skipped, counts, table};
use crate::classfile::weave::Reason;

const UNCHANGED: &str = "the JVM did not change its class: ";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    /// No code calls the site.
    Unused,
    /// The JVM has been offered code that does.
    Offered,
    Woven,
}

struct Row {
    site: Site,
    number: i32,
    state: State,
    /// What its counters had at the last reset.
    baseline: u64,
    /// Whether a class has come for it since the latest sweep began.
    is_fresh: bool,
}

#[derive(Default)]
pub(super) struct Roster {
    counts: bool,
    is_closed: bool,
    rows: HashMap<Names, Row>,
    skipped: BTreeMap<Names, (String, bool)>,
    /// The site that stands for those which are gone, and their calls.
    merged: Option<(Site, u64)>,
    next_index: usize,
    free_indices: Vec<usize>,
}

impl Roster {
    pub(super) fn new(counts: bool) -> Self {
        Self { counts, ..Self::default() }
    }

    fn new_site(&mut self, names: Names, annotations: Vec<Annotation>) -> Site {
        let index = self.free_indices.pop();
        let index = index.unwrap_or_else(|| (self.next_index, self.next_index += 1).0);
        Site::new(index, names, annotations)
    }

    fn read(&self, number: i32) -> u64 {
        if self.counts { counts::read(number) } else { 0 }
    }

    /// The number that a method is to pass.
    pub(super) fn number(
        &mut self,
        probe: &Arc<Shared>,
        names: &Names,
        annotations: Vec<Annotation>,
    ) -> Result<i32, Reason> {
        if let Some(row) = self.rows.get_mut(names) {
            row.is_fresh = true;
            return Ok(row.number);
        } else if self.is_closed {
            return Err("the probe has been removed");
        }
        let site = self.new_site(names.clone(), annotations);
        let number = table::publish(probe, &site)?;
        if self.counts {
            counts::provide(number);
        }
        let row =
            Row { site, number, state: State::Unused, baseline: self.read(number), is_fresh: true };
        self.rows.insert(names.clone(), row);
        Ok(number)
    }

    pub(super) fn advance(&mut self, names: &Names, state: State) {
        self.rows.get_mut(names).into_iter().for_each(|row| row.state = row.state.max(state));
    }

    pub(super) fn skip(&mut self, names: Names, reason: String) {
        self.skipped.insert(names, (reason, true));
    }

    /// Follows the JVM's answer to a retransformation, for a method that was offered in it.
    pub(super) fn settle(&mut self, names: Names, failure: Option<&str>) {
        let state = self.rows.get(&names).map_or(State::Unused, |row| row.state);
        if let Some(row) = self.rows.get_mut(&names).filter(|_| state == State::Offered) {
            row.state = if failure.is_some() { State::Unused } else { State::Woven };
        }
        match (failure, self.skipped.get(&names)) {
            (Some(reason), None) if state != State::Woven => {
                self.skip(names, format!("{UNCHANGED}{reason}"))
            }
            (None, Some((reason, _)))
                if state == State::Offered && reason.starts_with(UNCHANGED) =>
            {
                self.skipped.remove(&names);
            }
            _ => {}
        }
    }

    /// Each site that is in use, in the order of the indices, with its calls if `reads`.
    pub(super) fn sites(&self, reads: bool) -> Vec<(Site, u64)> {
        let used = self.rows.values().filter(|row| row.state != State::Unused);
        let calls = |row: &Row| if reads { self.read(row.number) - row.baseline } else { 0 };
        let mut sites = Vec::from_iter(
            used.map(|row| (row.site.clone(), calls(row))).chain(self.merged.clone()),
        );
        sites.sort_by_key(|(site, _)| site.index());
        sites
    }

    pub(super) fn take_counts(&mut self) -> Vec<(Site, u64)> {
        let sites = self.sites(true);
        for (site, calls) in &sites {
            if let Some(row) = self.rows.get_mut(site.names()) {
                row.baseline += calls;
            }
        }
        if let Some((_, calls)) = &mut self.merged {
            *calls = 0;
        }
        sites
    }

    pub(super) fn skipped(&self) -> Vec<Skipped> {
        let all = self.skipped.clone().into_iter();
        all.map(|(names, (reason, _))| Skipped { names, reason }).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len() + self.skipped.len()
    }

    pub(super) fn begin_sweep(&mut self) {
        self.rows.values_mut().for_each(|row| row.is_fresh = false);
        self.skipped.values_mut().for_each(|(_, is_fresh)| *is_fresh = false);
    }

    /// The sites whose classes are gone, and the one that is to stand for them.
    pub(super) fn gone(&mut self, is_loaded: impl Fn(&str) -> bool) -> Option<(Vec<Site>, Site)> {
        let (mut merged, is_gone) =
            (None, |class: &str, is_fresh: bool| !is_fresh && !is_loaded(class));
        self.skipped.retain(|names, (reason, is_fresh)| {
            !is_gone(&names[0], *is_fresh) || (merged = Some(std::mem::take(reason)), false).1
        });
        merged.into_iter().for_each(|reason| self.skip(merged_names(), reason));
        let gone = self.rows.values().filter(|row| is_gone(row.site.class(), row.is_fresh));
        let gone =
            Some(Vec::from_iter(gone.map(|row| row.site.clone()))).filter(|it| !it.is_empty())?;
        let merged =
            self.merged.take().unwrap_or_else(|| (self.new_site(merged_names(), Vec::new()), 0));
        Some((gone, self.merged.insert(merged).0.clone()))
    }

    /// Merges a site that was gone, unless a class has come for it since.
    pub(super) fn merge(&mut self, site: &Site, frees_index: bool) -> Option<Withdrawn> {
        let is_stale = self.rows.get(site.names()).is_some_and(|row| !row.is_fresh);
        let row = is_stale.then(|| self.rows.remove(site.names()))??;
        let calls = self.read(row.number) - row.baseline;
        self.merged.iter_mut().for_each(|merged| merged.1 += calls);
        self.free_indices.extend(frees_index.then_some(site.index()));
        Some(table::withdraw(row.number, site))
    }

    /// Withdraws every site, unless that has been done.
    pub(super) fn close(&mut self) -> Option<Vec<Withdrawn>> {
        let rows = std::mem::take(&mut self.rows).into_values();
        let entries = rows.map(|row| table::withdraw(row.number, &row.site)).collect();
        (!std::mem::replace(&mut self.is_closed, true)).then_some(entries)
    }
}
