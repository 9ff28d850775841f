//! Medians, with an interval that assumes nothing about the shape of the noise.

/// The median of some samples, and how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The median.
    pub median: f64,
    /// The ends of a 95% confidence interval for the median. Fewer than six samples cannot give
    /// one, and then these are the least and the greatest.
    pub interval: (f64, f64),
}

impl Estimate {
    /// Summarises independent samples, of which there must be at least one.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
        let trimmed = trimmed(count);
        Self {
            median: (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0,
            interval: (sorted[trimmed], sorted[count - 1 - trimmed]),
        }
    }

    /// Writes `median (low to high)`.
    pub fn show(self, number: impl Fn(f64) -> String) -> String {
        let (low, high) = self.interval;
        format!("{} ({} to {})", number(self.median), number(low), number(high))
    }
}

/// How many samples the interval leaves out at each end. Each sample falls below the true median
/// as a fair coin falls heads, so this is the most heads whose lower tail stays within 2.5%.
fn trimmed(count: usize) -> usize {
    // In logarithms, because 2 to the power of `-count` can underflow.
    let mut chance = -(count as f64) * 2f64.ln();
    let mut tail = chance.exp();
    for heads in 1..=count {
        chance += ((count + 1 - heads) as f64 / heads as f64).ln();
        tail += chance.exp();
        if tail > 0.025 {
            return heads - 1;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_has_the_ranks_of_the_sign_test() {
        for (count, low, high) in [
            (1, 1, 1),
            (3, 1, 3),
            (6, 1, 6),
            (10, 2, 9),
            (20, 6, 15),
            (100, 40, 61),
            (2000, 956, 1045),
        ] {
            let estimate = Estimate::of((1..=count).rev().map(f64::from));
            assert_eq!(estimate.median, f64::from(count + 1) / 2.0);
            assert_eq!(estimate.interval, (low.into(), high.into()), "{count} samples");
        }
    }
}
