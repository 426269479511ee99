//! The examples at the end of each `--help`.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

/// What it does, and the words after `cargo ccprof`. The first for each subcommand is its plainest.
const EXAMPLES: &[(&str, &str)] = &[
    ("Profile the project's program", "run -- input.txt"),
    (
        "Find who holds memory, and open the report",
        "run --heap --open",
    ),
    (
        "Look into a dependency too",
        "run --bin server --auto-deps serde_json",
    ),
    (
        "Profile a minute of a server's life",
        "run --after 10s --duration 60s",
    ),
    (
        "Profile the tests whose names hold \"parser\"",
        "test parser",
    ),
    ("Run them with nextest", "test --nextest --workspace"),
    ("Profile the benchmarks", "bench"),
    (
        "Profile one file of them, and keep the results",
        "bench --bench parse -o before",
    ),
    (
        "Build a program to start yourself, as `CCPROF_DIR=recordings PROGRAM`",
        "build",
    ),
    (
        "Build one that also follows the heap",
        "build --bin server --heap",
    ),
    ("Print the latest run's call tree", "report --tree"),
    ("Ask what to change", "report --advice"),
    (
        "See who calls one function, in a kept profile",
        "report old.ccprof --focus parse --invert",
    ),
    (
        "Draw a flamegraph of the bytes allocated",
        "export --format svg --metric bytes -o bytes.svg",
    ),
    (
        "Write a kept profile for `go tool pprof`",
        "export old.ccprof --format pprof -o old.pb.gz",
    ),
    (
        "Look up a function of the latest run, and its stacks",
        "query parse",
    ),
    (
        "Count it only where `load` is among its callers",
        "query 'load;**;parse'",
    ),
    (
        "Give a script one stack",
        "query old.ccprof 'MAIN;app::main;app::parse' --json",
    ),
    (
        "Add two profiles up",
        "merge monday.ccprof tuesday.ccprof -o week.ccprof",
    ),
    (
        "Make a profile from a folder of recordings",
        "merge recordings -o service.ccprof",
    ),
    (
        "Compare two runs, made with `-o before` and `-o after`",
        "diff before after",
    ),
    (
        "Fail if allocations grew by more than 5%",
        "diff before after --metric allocs --fail-above 5",
    ),
    ("Hold the latest run against ccprof-budgets.toml", "check"),
    (
        "Write that file from the latest run, with 10% to spare",
        "check --write --slack 10",
    ),
    ("Watch the run that is going on in this project", "top"),
    (
        "Watch a program that has CCPROF_DIR=recordings",
        "top recordings --interval 2s",
    ),
    (
        "Print bash's; `source <(cargo ccprof completions bash)` switches it on",
        "completions bash",
    ),
    (
        "Install zsh's, in a folder of $fpath",
        "completions zsh > ~/.zfunc/_cargo-ccprof",
    ),
    (
        "Install fish's",
        "completions fish > ~/.config/fish/conf.d/cargo-ccprof.fish",
    ),
];

/// The subcommands that a newcomer needs first.
const FIRST_STEPS: [&str; 4] = ["run", "test", "report", "export"];

pub fn attach(command: Command) -> Command {
    let first_steps = FIRST_STEPS.iter().flat_map(|name| of(name).take(1));
    command
        .after_help(section(first_steps))
        .mut_subcommands(|subcommand| {
            let text = section(of(subcommand.get_name()));
            subcommand.after_help(text)
        })
}

fn of(subcommand: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let examples = EXAMPLES.iter().copied();
    examples.filter(move |(_, words)| words.split(' ').next() == Some(subcommand))
}

fn section<'a>(examples: impl Iterator<Item = (&'a str, &'a str)>) -> StyledStr {
    let styles = clap::builder::Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut text = StyledStr::new();
    _ = write!(text, "{header}Examples:{header:#}");
    for (purpose, words) in examples {
        _ = write!(
            text,
            "\n  {purpose}:\n    {literal}cargo ccprof {words}{literal:#}"
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_a_valid_command() {
        for (_, line) in EXAMPLES {
            let words = line.split(' ').take_while(|word| *word != ">");
            let words = ["cargo-ccprof"].into_iter().chain(words);
            if let Err(error) = crate::commands::line::definition().try_get_matches_from(words) {
                panic!("{line}: {error}");
            }
        }
    }
}
