//! Limits as people type them: `1_000`, `1,000`, `2.5M`, `10 MiB`, `5ms`, `3 MiB·s`.

use crate::analysis::Metric;

type Units = &'static [(&'static str, u64)];

const COUNTS: Units = &[
    ("", 1),
    ("k", 1_000),
    ("m", 1_000_000),
    ("g", 1_000_000_000),
];
const SIZES: Units = &[
    ("", 1),
    ("b", 1),
    ("byte", 1),
    ("bytes", 1),
    ("kb", 1_000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("tb", 1_000_000_000_000),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("tib", 1 << 40),
];
const MS: u64 = 1_000_000;
const TIMES: Units = &[
    ("ns", 1),
    ("us", 1_000),
    // The micro sign, and the Greek letter.
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", MS),
    ("s", 1_000 * MS),
    ("sec", 1_000 * MS),
    ("min", 60_000 * MS),
    ("h", 3_600_000 * MS),
];

/// The limit in the metric's own unit, or why the text is none.
pub fn parse(metric: Metric, text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    if text.starts_with('-') {
        return Err("it is negative");
    }
    let is_in_number = |it: char| it.is_ascii_digit() || "_,.e+-".contains(it);
    let (number, unit) = text.split_at(text.find(|it| !is_in_number(it)).unwrap_or(text.len()));
    let number = number.replace('_', "");
    let scale = match scale(metric, unit.trim()) {
        // Nothing is nothing in any unit.
        Err(_) if unit.is_empty() && number == "0" => 1,
        scale => scale?,
    };
    let number = without_commas(&number, scale)?;
    if let Ok(whole) = number.parse::<u64>() {
        return whole.checked_mul(scale).ok_or(TOO_LARGE);
    }
    let value: f64 = number.parse().map_err(|_| "it must start with a number")?;
    // In much of the world, 1.000 is a thousand.
    let may_be_grouped = number
        .split_once('.')
        .is_some_and(|(_, it)| it.len() == 3 && !it.contains('e'));
    if scale == 1 && (value.fract() != 0.0 || may_be_grouped) {
        return Err("write a whole number, such as 1000 or 1_000");
    }
    let scaled = (value * scale as f64).round();
    if scaled < u64::MAX as f64 {
        Ok(scaled as u64)
    } else {
        Err(TOO_LARGE)
    }
}

const TOO_LARGE: &str = "it is too large";

fn scale(metric: Metric, unit: &str) -> Result<u64, &'static str> {
    let find = |units: Units, unit: &str| units.iter().find(|it| it.0 == unit).map(|it| it.1);
    match metric {
        Metric::Entries | Metric::Allocs | Metric::Words => {
            find(COUNTS, unit).ok_or("write a count, such as 1_000 or \"2.5M\"")
        }
        Metric::Bytes | Metric::Peak | Metric::Live => find(SIZES, unit).ok_or(
            "write a size, such as 4_096 or \"10 MiB\", in B, kB, MB, GB, TB, KiB, MiB, GiB or TiB",
        ),
        Metric::Cpu | Metric::Wall => {
            find(TIMES, unit).ok_or("write a time, such as \"5 ms\", in ns, us, ms, s, min or h")
        }
        Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => {
            let product = unit
                .split_once(['·', '*', '-', ' '])
                .and_then(|(size, time)| {
                    let ms = find(TIMES, time.trim_start_matches(['·', '*', ' ']))? / MS;
                    (ms > 0).then_some(find(SIZES, size)? * ms)
                });
            product.ok_or("write a size times a time, such as \"3 MiB*s\" or \"500 B*ms\"")
        }
    }
}

/// A comma is taken to part thousands only where it cannot be a decimal comma.
fn without_commas(number: &str, scale: u64) -> Result<String, &'static str> {
    let mut groups = number.split(',').skip(1);
    if groups
        .all(|it| scale == 1 && it.len() == 3 && it.bytes().all(|digit| digit.is_ascii_digit()))
    {
        return Ok(number.replace(',', ""));
    }
    Err("its comma is ambiguous; write 1.5 for a fraction, and 1_500 for thousands")
}
