//! Fills in the `%` placeholders of a path.

use std::time::SystemTime;

use crate::Result;
use crate::error::fail;

/// Whether the path depends on the time.
pub(super) fn has_time(template: &str) -> bool {
    template.replace("%%", "").contains("%t")
}

pub(super) fn expand(template: &str) -> Result<String> {
    let mut path = String::new();
    let mut chars = template.chars();
    while let Some(c) = chars.next() {
        if c != '%' {
            path.push(c);
            continue;
        }
        match chars.next() {
            Some('%') => path.push('%'),
            Some('p') => path.push_str(&std::process::id().to_string()),
            // It sorts, and is legal in a file's name everywhere.
            Some('t') => path.push_str(&timestamp(SystemTime::now(), '_', '-')),
            _ => fail!(
                InvalidInput,
                "a `%` in a path must be `%p` (process id), `%t` (time) or `%%` (percent sign)"
            ),
        }
    }
    Ok(path)
}

/// A time in UTC, with `middle` after the date and `colon` within the time of day.
pub(crate) fn timestamp(time: SystemTime, middle: char, colon: char) -> String {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    let (mut year, mut month, mut day) = (1970, 1, seconds / 86_400);
    while day >= days_in(year, month) {
        day -= days_in(year, month);
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
    let (hour, minute, second) = (seconds / 3_600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{:02}{middle}{hour:02}{colon}{minute:02}{colon}{second:02}", day + 1)
}

fn days_in(year: u32, month: u32) -> u64 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    fn timestamp(seconds: u64) -> String {
        super::timestamp(UNIX_EPOCH + Duration::from_secs(seconds), '_', '-')
    }

    #[test]
    fn timestamps_follow_the_calendar() {
        assert_eq!(timestamp(0), "1970-01-01_00-00-00");
        assert_eq!(timestamp(951_868_799), "2000-02-29_23-59-59");
        assert_eq!(timestamp(1_234_567_890), "2009-02-13_23-31-30");
        assert_eq!(timestamp(4_107_542_400), "2100-03-01_00-00-00");
    }
}
