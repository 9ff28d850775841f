//! The time of ended threads by name, in bounded memory.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::report::{Row, State};

/// How many names have a row of their own. Twice as many are held between trims.
const NAMES: usize = 4096;
/// A longer name is cut.
const NAME_BYTES: usize = 1024;

#[derive(Clone, Default)]
pub(super) struct Ended {
    by_name: HashMap<String, Sum>,
    rest: Sum,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    count: u64,
    cpu: Duration,
}

impl Sum {
    fn add(&mut self, other: Sum) {
        self.count += other.count;
        self.cpu += other.cpu;
    }

    fn row(self, name: String, state: State) -> Row {
        Row { name, cpu: self.cpu, count: self.count, state }
    }
}

impl Ended {
    pub(super) fn add(&mut self, mut name: String, cpu: Duration) {
        if name.len() > NAME_BYTES {
            let end = (0..=NAME_BYTES).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
            name = format!("{}...", &name[..end]);
        }
        self.by_name.entry(name).or_default().add(Sum { count: 1, cpu });
        if self.by_name.len() >= 2 * NAMES {
            self.trim();
        }
    }

    /// Keeps the heaviest names, and moves the others' time to the rest.
    fn trim(&mut self) {
        if self.by_name.len() > NAMES {
            let mut all: Vec<_> = self.by_name.drain().collect();
            all.select_nth_unstable_by_key(NAMES, |(_, sum)| Reverse(sum.cpu));
            all.drain(NAMES..).for_each(|(_, sum)| self.rest.add(sum));
            self.by_name.extend(all);
        }
    }

    pub(super) fn into_rows(mut self) -> Vec<Row> {
        self.trim();
        let rest = (self.rest.count > 0)
            .then(|| self.rest.row("(other ended threads)".to_owned(), State::Other));
        let named = self.by_name.into_iter().map(|(name, sum)| sum.row(name, State::Ended));
        named.chain(rest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_names_keep_the_heaviest_and_the_totals() {
        let mut ended = Ended::default();
        for n in 0..1_000_000 {
            let micros = if n % 100_000 == 7 { 1_001 } else { 1 };
            ended.add(n.to_string(), Duration::from_micros(micros));
            assert!(ended.by_name.len() < 2 * NAMES);
        }
        let rows = ended.into_rows();
        assert_eq!(rows.len(), NAMES + 1);
        assert_eq!(rows.iter().map(|row| row.count).sum::<u64>(), 1_000_000);
        assert_eq!(rows.iter().map(|row| row.cpu).sum::<Duration>().as_micros(), 1_010_000);
        assert_eq!(rows.iter().filter(|row| row.cpu.as_micros() == 1_001).count(), 10);
    }

    #[test]
    fn a_huge_name_is_cut_between_characters() {
        let mut ended = Ended::default();
        ended.add("€".repeat(100_000), Duration::ZERO);
        assert_eq!(ended.into_rows()[0].name, "€".repeat(341) + "...");
    }
}
