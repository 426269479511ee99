//! The line that says where the figures come from.

use std::{fs, process::Command, thread};

use anyhow::Result;

use crate::process;

pub fn describe() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "))
        .map_or("Unknown processor", |(_, model)| model);
    let count = thread::available_parallelism()?;
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let tools = ["rustc", "ghc", "heaptrack", "valgrind"].map(version);
    Ok(format!(
        "{model}, {count} CPUs, Linux {}; {}.",
        kernel.trim(),
        tools.join(", ")
    ))
}

fn version(tool: &str) -> String {
    let finished = process::run(Command::new(tool).arg("--version"));
    let text = finished.map(|it| it.stdout).unwrap_or_default();
    let mut words = text.split([' ', '-', '\n']);
    let number = words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    format!("{tool} {}", number.unwrap_or("missing"))
}
