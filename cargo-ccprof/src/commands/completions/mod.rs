//! `cargo ccprof completions`.
//!
//! The word being completed follows `cargo`, whose own completion must go on working. zsh's calls
//! the function `_cargo-ccprof`; fish adds up all the rules for a command; bash needs a hook.

use anyhow::Result;
use clap::Command;
use clap_complete::{generate, shells};

use super::{line, reading};

/// Print a script that lets a shell complete `cargo ccprof …`
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    #[arg(value_enum)]
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: Args) -> Result<()> {
    // The generators panic if they cannot write.
    let mut script = Vec::new();
    let mut ccprof = line::definition();
    match args.shell {
        Shell::Bash => {
            generate(shells::Bash, &mut ccprof, "cargo_ccprof", &mut script);
            script.extend(include_bytes!("hook.bash"));
        }
        Shell::Zsh => generate(shells::Zsh, &mut ccprof, "cargo-ccprof", &mut script),
        Shell::Fish => {
            let mut cargo = Command::new("cargo")
                .disable_help_flag(true)
                .disable_help_subcommand(true)
                .subcommand(ccprof.name("ccprof"));
            generate(shells::Fish, &mut cargo, "cargo", &mut script);
            // Cargo's own rules have helpers with the names that the generator gives to ours.
            let text = String::from_utf8(script)?;
            script = text.replace("__fish_cargo_", "__fish_cargo_ccprof_").into();
        }
    }
    reading::print(|out| out.write_all(&script))
}
