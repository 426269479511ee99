//! `cargo ccprof`.

mod analysis;
mod commands;
mod export;
mod output;
mod profile;
mod view;

#[derive(clap::Parser)]
enum Command {
    Report(commands::report::Args),
    Export(commands::export::Args),
}

fn main() -> anyhow::Result<()> {
    match clap::Parser::parse() {
        Command::Report(args) => commands::report::run(args),
        Command::Export(args) => commands::export::run(args),
    }
}
