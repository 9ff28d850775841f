//! The checks and the table of the timers test's `Analyze`.

use std::io::{self, Write};
use std::time::Duration;

use jvmti::output::{Format, millis, one_line};
use serde::Serialize;

/// A gap between the two clocks that always passes. Windows counts CPU time in ticks.
const TICK: Duration = Duration::from_millis(if cfg!(windows) { 15 } else { 0 });

/// A worker's CPU time, as it read it itself and as read later from outside.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) number: i32,
    pub(super) name: String,
    pub(super) iterations: u64,
    pub(super) own: Duration,
    pub(super) outside: Duration,
}

impl Reading {
    fn fault(&self, tick: Duration) -> Option<String> {
        let relation = match self.outside.checked_sub(self.own) {
            None => "more than",
            Some(gap) if gap > tick && gap * 10 > self.outside => "less than 90% of",
            Some(_) => return None,
        };
        let (own, outside) = (millis(self.own), millis(self.outside));
        Some(format!("its own {own:.3} ms is {relation} the {outside:.3} ms read from outside"))
    }
}

pub(super) struct Analysis {
    workers: Vec<Reading>,
    total: Reading,
    elapsed: Duration,
    processors: usize,
}

impl Analysis {
    pub(super) fn new(workers: Vec<Reading>, elapsed: Duration, processors: usize) -> Self {
        let mut total = Reading { name: "total".to_owned(), ..Reading::default() };
        for worker in &workers {
            total.iterations += worker.iterations;
            total.own += worker.own;
            total.outside += worker.outside;
        }
        Self { workers, total, elapsed, processors }
    }

    /// A message for each check that does not hold.
    pub(super) fn failures(&self) -> Vec<String> {
        let of_worker = |it: &Reading| Some(format!("worker {}: {}", it.number, it.fault(TICK)?));
        let mut failures: Vec<_> = self.workers.iter().filter_map(of_worker).collect();
        failures.extend(self.total.fault(TICK).map(|fault| format!("total: {fault}")));
        let used = self.total.own.max(self.total.outside);
        let possible = self.elapsed * self.processors as u32;
        if used > possible {
            let (used, possible) = (millis(used), millis(possible));
            failures.push(format!(
                "total: {used:.3} ms is more than elapsed time x processors, {possible:.3} ms"
            ));
        }
        failures
    }

    /// The part of the total that this worker's iterations would explain.
    fn expected(&self, worker: &Reading) -> Duration {
        let share = self.total.own.as_nanos() * u128::from(worker.iterations);
        Duration::from_nanos(share.checked_div(self.total.iterations.into()).unwrap_or(0) as u64)
    }

    pub(super) fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        match format {
            Format::Json => writeln!(out, "{}", serde_json::to_string(&self.json())?),
            _ => self.write_text(out),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (elapsed, processors) = (millis(self.elapsed), self.processors);
        writeln!(out, "Timers test: elapsed {elapsed:.3} ms, processors {processors}")?;
        writeln!(out, "worker  iterations      own ms  outside ms  expected ms  difference  name")?;
        let numbered = self.workers.iter().map(|worker| (worker.number.to_string(), worker));
        for (number, row) in numbered.chain([(String::new(), &self.total)]) {
            let [own, outside, expected] = [row.own, row.outside, self.expected(row)].map(millis);
            let (iterations, difference, name) =
                (row.iterations, own - expected, one_line(&row.name));
            write!(out, "{number:>6} {iterations:11} {own:11.3} {outside:11.3} ")?;
            writeln!(out, "{expected:12.3} {difference:+11.3}  {name}")?;
        }
        Ok(())
    }

    fn json(&self) -> JsonAnalysis<'_> {
        let workers = self.workers.iter().map(|worker| {
            let (own_ns, expected_ns) = (worker.own.as_nanos(), self.expected(worker).as_nanos());
            JsonWorker {
                number: worker.number,
                name: &worker.name,
                iterations: worker.iterations,
                own_ns,
                outside_ns: worker.outside.as_nanos(),
                expected_ns,
                difference_ns: own_ns as i128 - expected_ns as i128,
            }
        });
        let (elapsed_ns, processors) = (self.elapsed.as_nanos(), self.processors);
        JsonAnalysis { elapsed_ns, processors, workers: workers.collect() }
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "analysis")]
struct JsonAnalysis<'a> {
    elapsed_ns: u128,
    processors: usize,
    workers: Vec<JsonWorker<'a>>,
}

#[derive(Serialize)]
struct JsonWorker<'a> {
    number: i32,
    name: &'a str,
    iterations: u64,
    own_ns: u128,
    outside_ns: u128,
    expected_ns: u128,
    difference_ns: i128,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(own: u64, outside: u64) -> Reading {
        let (own, outside) = (Duration::from_millis(own), Duration::from_millis(outside));
        Reading { own, outside, ..Reading::default() }
    }

    #[test]
    fn own_time_must_be_from_90_to_100_percent_or_within_a_tick() {
        let passes =
            |own, outside, tick| reading(own, outside).fault(Duration::from_millis(tick)).is_none();
        assert!(passes(1000, 1000, 0) && passes(900, 1000, 0) && passes(0, 0, 0));
        assert!(!passes(899, 1000, 0) && !passes(1001, 1000, 0));
        assert!(passes(15, 30, 15) && !passes(15, 31, 15) && !passes(31, 30, 15));
    }

    #[test]
    fn the_total_must_fit_the_processors() {
        let failures = |processors| {
            let workers = vec![reading(800, 800), reading(800, 800)];
            Analysis::new(workers, Duration::from_secs(1), processors).failures()
        };
        assert!(failures(2).is_empty());
        assert_eq!(
            failures(1),
            ["total: 1600.000 ms is more than elapsed time x processors, 1000.000 ms"]
        );
    }
}
