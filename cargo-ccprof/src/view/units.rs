//! Numbers as people read them.

use crate::analysis::{self, Metric};

/// `1,234,567`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 entry`, `1,234 entries`
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

/// `1 tick`, `300 ticks`
pub fn ticks(number: u64) -> String {
    counted(number, "tick", "ticks")
}

/// `512 B`, `1.50 MiB`
pub fn bytes(bytes: u64) -> String {
    scaled(
        bytes,
        1024.0,
        &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"],
    )
}

/// `512 B·ms`, `1.50 MiB·s`
pub fn byte_time(byte_ms: u64) -> String {
    match byte_ms {
        0 => "0".into(),
        1..1000 => format!("{byte_ms} B·ms"),
        _ => bytes(byte_ms / 1000) + "·s",
    }
}

/// `80 ns`, `12.0 ms`
pub fn time(ns: u64) -> String {
    match ns {
        0 => "0 s".into(),
        _ => scaled(ns, 1000.0, &["ns", "µs", "ms", "s"]),
    }
}

/// `41.2%`; a share that is not nothing never reads as nothing.
pub fn share(part: u64, whole: u64) -> String {
    match analysis::percent(part, whole) {
        percent if part > 0 && percent < 0.05 => "<0.1%".into(),
        percent => format!("{percent:.1}%"),
    }
}

/// `±5.6`, in percentage points.
pub fn margin(ticks: u64, total: u64) -> String {
    format!("±{:.1}", analysis::margin(ticks, total).max(0.1))
}

/// A value of the metric, with its unit.
pub fn amount(metric: Metric, value: u64) -> String {
    match metric {
        Metric::Entries => counted(value, "entry", "entries"),
        Metric::Allocs => counted(value, "allocation", "allocations"),
        Metric::Bytes | Metric::Peak | Metric::Live => bytes(value),
        Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => byte_time(value),
        Metric::Words => counted(value, "word", "words"),
        Metric::Cpu | Metric::Wall => time(value),
    }
}

/// What the metric is called in a heading.
pub fn heading(metric: Metric) -> &'static str {
    match metric {
        Metric::Entries => "Entries",
        Metric::Allocs => "Allocations",
        Metric::Bytes => "Bytes allocated",
        Metric::Words => "Words allocated",
        Metric::Cpu => "CPU time",
        Metric::Wall => "Wall time",
        Metric::Peak => "Heap at the peak",
        Metric::Live => "Heap at exit",
        Metric::Lag => "Lag",
        Metric::Use => "Use",
        Metric::Drag => "Drag",
        Metric::Void => "Void",
    }
}

/// Three significant digits in the largest unit that fits; whole numbers in the smallest.
pub fn scaled(number: u64, step: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (number as f64, 0);
    while value.round() >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_in_threes() {
        assert_eq!(
            [0, 999, 1000, 1_234_567].map(count),
            ["0", "999", "1,000", "1,234,567"]
        );
    }

    #[test]
    fn rounding_up_moves_to_the_next_unit() {
        assert_eq!(
            [1023, 1024, 1536, 1_048_575, u64::MAX].map(bytes),
            ["1023 B", "1.00 KiB", "1.50 KiB", "1.00 MiB", "16.0 EiB"]
        );
        assert_eq!(
            [999, 9_996, 99_960, 999_600, 7_200_000_000_000].map(time),
            ["999 ns", "10.0 µs", "100 µs", "1.00 ms", "7200 s"]
        );
    }

    #[test]
    fn a_tiny_share_is_not_shown_as_zero() {
        assert_eq!(
            [share(0, 0), share(1, 10_000), share(1, 8)],
            ["0.0%", "<0.1%", "12.5%"]
        );
    }
}
