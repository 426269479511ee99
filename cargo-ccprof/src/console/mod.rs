//! ccprof's own words on stderr, and the options that govern them. A stream that nobody reads is
//! never an error here.

pub mod progress;

use std::env;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::ColorChoice;
use anstyle::AnsiColor;

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Every subcommand takes these. One that runs cargo has options of the same names, which it
/// passes on, and clap gives both the value.
#[derive(clap::Args)]
#[command(next_help_heading = "Messages")]
pub struct Options {
    /// Print only results, warnings and errors
    #[arg(short, long, global = true)]
    quiet: bool,

    /// Colouring [default: auto, unless NO_COLOR or CARGO_TERM_COLOR says otherwise]
    #[arg(long, global = true, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    color: Option<String>,
}

impl Options {
    pub fn apply(&self) {
        IS_QUIET.store(self.quiet, Ordering::Relaxed);
        choose_colour(self.color.as_deref());
    }
}

/// As in cargo, `--color` outranks `CARGO_TERM_COLOR`, and `NO_COLOR` counts only under `auto`.
pub fn choose_colour(option: Option<&str>) {
    let variable = env::var("CARGO_TERM_COLOR").ok();
    let choice = match option.or(variable.as_deref()) {
        Some("always") => ColorChoice::Always,
        Some("never") => ColorChoice::Never,
        _ => ColorChoice::Auto,
    };
    choice.write_global();
}

/// Whether stdout is to have colour.
pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// Whether a stream is a terminal that can move its cursor.
pub fn can_draw_on(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

/// Text that `--quiet` leaves out.
pub fn print_status(text: &str) {
    if !is_quiet() {
        _ = writeln!(progress::clear_stderr(), "{text}");
    }
}

/// What the reader of some figures has to know, even under `--quiet`.
pub fn print_note(text: &str) {
    print_labelled("note", AnsiColor::Cyan, text);
}

pub fn print_warning(text: &str) {
    print_labelled("warning", AnsiColor::Yellow, text);
}

pub fn print_error(error: &anyhow::Error) {
    print_labelled("error", AnsiColor::Red, &format!("{error:#}"));
}

fn print_labelled(label: &str, colour: AnsiColor, text: &str) {
    let style = colour.on_default().bold();
    let mut stderr = anstream::AutoStream::auto(progress::clear_stderr());
    _ = writeln!(stderr, "{style}{label}:{style:#} {text}");
}
