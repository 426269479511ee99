//! What to type instead of a word that other profilers have, or another subcommand has.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// A subcommand, or none for the line's first word; words that it refuses; and the tip.
const TIPS: &[(Option<&str>, &[&str], &str)] = &[
    (
        None,
        &["flamegraph", "flame", "profile", "record"],
        "`cargo ccprof run` profiles the program, and writes its flamegraphs",
    ),
    (
        None,
        &["open", "view", "show", "html"],
        "`cargo ccprof report --open` opens the latest run's page",
    ),
    (
        None,
        &[
            "--heap",
            "--ldv",
            "--wall",
            "--auto",
            "--open",
            "--release",
            "--bin",
            "--example",
        ],
        "options follow the subcommand, as in `cargo ccprof run --heap`",
    ),
    (
        Some("run"),
        &["--debug", "--dev"],
        "`--profile dev` builds without optimisation",
    ),
    (
        Some("run"),
        &["--lib", "--test", "--tests", "--bench", "--benches"],
        "`cargo ccprof test` and `cargo ccprof bench` profile a library's tests and benchmarks",
    ),
    (
        Some("report"),
        &["--json", "--format", "--metric", "--svg"],
        "`cargo ccprof export --format FORMAT [--metric METRIC]` writes JSON, flamegraphs and other formats",
    ),
    (
        Some("report"),
        &["--wall"],
        "`report --tree` has the wall time of a `cargo ccprof run --wall`",
    ),
];

/// Replaces clap's guesses, which go by spelling, where there is a tip.
pub fn improved(mut error: clap::Error, words: &[OsString]) -> clap::Error {
    let refused = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => None,
    };
    let (Some(ContextValue::String(refused)), Some(first)) = (refused, words.get(1)) else {
        return error;
    };
    let tip = TIPS.iter().find(|(subcommand, words, _)| {
        first == subcommand.unwrap_or(refused) && words.contains(&refused.as_str())
    });
    if let Some(&(_, _, tip)) = tip {
        for guess in [
            ContextKind::SuggestedArg,
            ContextKind::SuggestedSubcommand,
            ContextKind::Usage,
        ] {
            error.remove(guess);
        }
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::line::definition;

    #[test]
    fn each_word_is_refused_with_its_tip() {
        for (subcommand, refused, tip) in TIPS {
            for word in *refused {
                let words = [Some("cargo-ccprof"), *subcommand, Some(*word)];
                let words = Vec::from_iter(words.into_iter().flatten().map(OsString::from));
                let error = definition().try_get_matches_from(&words).unwrap_err();
                let message = improved(error, &words).to_string();
                assert!(message.contains(tip), "{message}");
            }
        }
    }
}
