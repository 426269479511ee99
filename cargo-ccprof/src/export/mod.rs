//! Output for other tools, a file for each format. Each is streamed to its writer.

mod facts;
pub mod folded;
pub mod json;
mod json_heap;
pub mod pprof;

/// Near the start of a file, where its format has room for it.
const MARK: &str = "Written by ccprof.";

/// Whether these are the first bytes of an export.
pub fn starts_a_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let is_folded = text.strip_prefix("MAIN").is_some_and(|rest| {
        rest.starts_with(';')
            || rest
                .lines()
                .next()
                .is_some_and(|value| value.trim_start().parse::<u64>().is_ok())
    });
    is_folded
        || pprof::starts_a_file(bytes)
        || text.starts_with("{\"version\":") && text.contains(",\n\"run\":{\"command\":")
}

#[cfg(test)]
mod tests;
