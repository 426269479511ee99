//! Lengths of time, as people type them.

use std::time::Duration;

use jiff::SignedDuration;

/// A bare number is in seconds.
pub fn any(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => (text.parse::<SignedDuration>().ok()).and_then(|it| it.try_into().ok()),
    };
    duration.ok_or("expected a length of time, such as 500ms, 10s, 1.5m or 1h30m")
}

pub fn positive(text: &str) -> Result<Duration, &'static str> {
    let duration = Some(any(text)?).filter(|duration| !duration.is_zero());
    duration.ok_or("expected a time longer than zero")
}

/// `1.5 s`, to a hundredth of a second or, if it is shorter than one, a thousandth.
pub fn show(duration: Duration) -> String {
    let steps = if duration.as_secs() > 0 { 1e2 } else { 1e3 };
    format!("{} s", (duration.as_secs_f64() * steps).round() / steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        for (text, ms) in [
            ("10s", 10_000),
            ("10", 10_000),
            ("0.25", 250),
            ("500ms", 500),
            ("1.5m", 90_000),
            ("2 min", 120_000),
            ("1h30m", 5_400_000),
            ("0:01:30", 90_000),
        ] {
            assert_eq!(any(text), Ok(Duration::from_millis(ms)), "{text}");
        }
        for bad in ["", "soon", "-1", "-1s", "NaN", "inf", "1e30", "3 parsecs"] {
            assert!(any(bad).is_err(), "{bad}");
        }
        assert!(positive("0s").is_err());
    }
}
