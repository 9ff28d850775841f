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
        let samples = Vec::from_iter(samples);
        let trimmed = trimmed(samples.len());
        Self::trimming(samples, trimmed)
    }

    /// The same for samples whose noise is as likely up as down, which gives a narrower interval:
    /// the median of the means of all pairs (Hodges and Lehmann), with Wilcoxon's interval.
    pub fn of_symmetric(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples = Vec::from_iter(samples);
        let mut means = Vec::new();
        for (index, first) in samples.iter().enumerate() {
            means.extend(samples[index..].iter().map(|second| (first + second) / 2.0));
        }
        Self::trimming(means, trimmed_pairs(samples.len()))
    }

    fn trimming(mut sorted: Vec<f64>, trimmed: usize) -> Self {
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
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

/// The same for the means of pairs. As many of them fall below the true median as the sum of the
/// ranks whose coins fall heads.
fn trimmed_pairs(count: usize) -> usize {
    let mut chances = vec![0.0; count * (count + 1) / 2 + 1];
    chances[0] = 1.0;
    for rank in 1..=count {
        for sum in (0..chances.len()).rev() {
            let heads = sum.checked_sub(rank).map_or(0.0, |rest| chances[rest]);
            chances[sum] = (chances[sum] + heads) / 2.0;
        }
    }
    let mut tail = 0.0;
    let within = chances.iter().take_while(|&chance| {
        tail += chance;
        tail <= 0.025
    });
    within.count().saturating_sub(1)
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

    #[test]
    fn the_interval_of_pairs_has_the_critical_values_of_the_signed_rank_test() {
        assert_eq!([1, 6, 10, 13, 20, 30].map(trimmed_pairs), [0, 0, 8, 17, 52, 137]);
        let estimate = Estimate::of_symmetric([1.0, 2.0, 9.0]);
        assert_eq!(estimate, Estimate { median: 3.5, interval: (1.0, 9.0) });
    }
}
