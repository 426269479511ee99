//! Output for other tools, a file for each format. Each is streamed to its writer.

pub mod folded;
pub mod json;

#[cfg(test)]
mod tests;
