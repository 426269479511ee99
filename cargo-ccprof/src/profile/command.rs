//! How a run's command is shown.

use std::collections::BTreeSet;

use super::{Run, printable};

/// The program's file name, without its folder.
pub fn program(command: &[String]) -> Option<&str> {
    command.first()?.rsplit('/').next()
}

impl Run {
    /// The program's file name and its arguments, on one line.
    pub fn command_line(&self) -> String {
        let Some(mut line) = program(&self.command).map(str::to_owned) else {
            return "(unknown program)".into();
        };
        for argument in &self.command[1..] {
            let needs_quotes = argument.is_empty() || argument.contains(' ');
            let quote = if needs_quotes { "'" } else { "" };
            line.extend([" ", quote, argument, quote]);
        }
        let commands = BTreeSet::from_iter(self.origins.iter().map(|origin| &origin.command));
        match commands.len().saturating_sub(1) {
            0 => {}
            1 => line += " (and 1 other command)",
            others => line += &format!(" (and {others} other commands)"),
        }
        printable(&line).into_owned()
    }
}
