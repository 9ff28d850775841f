//! Numbers with units: sizes and durations.

use std::time::Duration;

use super::OptionValue;
use super::spelling::invalid;
use crate::Result;

/// A number of bytes, written as `4096`, `512k`, `1M` or `1.5 GiB`.
///
/// As in the JVM's own options, each unit is 1024 times the one before, in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Size(u64);

impl Size {
    /// The size in bytes.
    pub const fn bytes(self) -> u64 {
        self.0
    }
}

impl OptionValue for Size {
    const FORM: &'static str = "SIZE";

    fn parse(text: &str) -> Result<Self> {
        let malformed = || invalid("expected a size, such as 4096, 512k, 1M or 2G");
        let text = text.to_lowercase();
        let Some((amount, unit, "")) = take_quantity(&text) else {
            return Err(malformed());
        };
        let shift = match unit {
            "" | "b" | "byte" | "bytes" => 0,
            "k" | "kb" | "ki" | "kib" => 10,
            "m" | "mb" | "mi" | "mib" => 20,
            "g" | "gb" | "gi" | "gib" => 30,
            "t" | "tb" | "ti" | "tib" => 40,
            _ => return Err(malformed()),
        };
        // `1.000` may have been meant as a thousand.
        if shift == 0 && !amount.fraction.is_empty() {
            return Err(invalid("expected a whole number of bytes, or a unit, as in 1.5k"));
        }
        amount.times(1 << shift, "bytes").map(Self)
    }
}

const SECOND: u64 = 1_000_000_000;

fn nanoseconds_in(unit: &str) -> Option<u64> {
    Some(match unit {
        "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => 1,
        // The micro sign and the Greek letter look alike.
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "micros" | "microsecond" | "microseconds" => 1_000,
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => 1_000_000,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3_600 * SECOND,
        "d" | "day" | "days" => 86_400 * SECOND,
        _ => return None,
    })
}

/// Written as `10ms`, `1.5 s` or `1h30m`. Only `0` needs no unit.
impl OptionValue for Duration {
    const FORM: &'static str = "DURATION";

    fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            invalid("expected a duration with its unit (ns, us, ms, s, m, h or d), such as 10ms")
        };
        let text = text.trim().to_lowercase();
        if text == "0" {
            return Ok(Self::ZERO);
        }
        if is_number(&text) {
            return Err(invalid(format!("it needs a unit: {text}ms, or {text}s?")));
        }
        let (mut rest, mut total) = (text.as_str(), 0_u64);
        loop {
            let (amount, unit, after) = take_quantity(rest).ok_or_else(malformed)?;
            let part = amount.times(nanoseconds_in(unit).ok_or_else(malformed)?, "ns")?;
            total = total.checked_add(part).ok_or_else(|| too_large("ns"))?;
            if after.is_empty() {
                return Ok(Self::from_nanos(total));
            }
            rest = after;
        }
    }
}

fn is_number(text: &str) -> bool {
    matches!(take_quantity(text), Some((_, "", "")))
}

/// The length of a run or a period, where a bare number counts seconds.
pub struct Seconds(pub Duration);

impl OptionValue for Seconds {
    const FORM: &'static str = "DURATION";

    fn parse(text: &str) -> Result<Self> {
        match Duration::parse(&if is_number(text) { format!("{text}s") } else { text.into() })? {
            Duration::ZERO => Err(invalid("it must be more than 0")),
            length => Ok(Self(length)),
        }
    }
}

/// The digits of a decimal number, kept apart so that scaling it is exact.
struct Amount<'a> {
    whole: &'a str,
    fraction: &'a str,
}

impl Amount<'_> {
    /// Multiplies by a unit of `scale` times `base`, rounding down.
    fn times(&self, scale: u64, base: &str) -> Result<u64> {
        let digits =
            |text| str::bytes(text).filter_map(|byte| char::from(byte).to_digit(10).map(u64::from));
        let fraction = digits(self.fraction).rfold(0, |carry, digit| (digit * scale + carry) / 10);
        let total = digits(self.whole)
            .try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add(digit))
            .and_then(|whole| whole.checked_mul(scale)?.checked_add(fraction))
            .ok_or_else(|| too_large(base))?;
        if total == 0 && digits(self.fraction).any(|digit| digit != 0) {
            return Err(invalid(format!("too small: it would round to 0 {base}")));
        }
        Ok(total)
    }
}

fn too_large(base: &str) -> crate::Error {
    invalid(format!("too large: the most is {} {base}", u64::MAX))
}

/// Takes a number and the word after it, which may be empty, and gives them with the remainder.
fn take_quantity(text: &str) -> Option<(Amount<'_>, &str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let text = text.trim_start();
    let (whole, rest) = take_while(text, |c| is_digit(c) || c == '_');
    let (fraction, rest) = match rest.strip_prefix('.') {
        Some(rest) => take_while(rest, is_digit),
        None => ("", rest),
    };
    let (unit, rest) = take_while(rest.trim_start(), char::is_alphabetic);
    let has_digits = whole.contains(is_digit) || !fraction.is_empty();
    has_digits.then_some((Amount { whole, fraction }, unit, rest.trim_start()))
}

fn take_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}
