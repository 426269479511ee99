//! Output for other tools, a file or folder for each format. All but MemProf are streamed to their writer.

pub mod callgrind;
pub mod dhat;
mod facts;
pub mod folded;
pub mod ghc;
pub mod json;
mod json_heap;
pub mod memprof;
mod paths;
pub mod pprof;
pub mod speedscope;

/// Near the start of a file, where its format has room for it.
const MARK: &str = "Written by ccprof.";

/// Whether these are the first bytes of an export. Another tool's file of the same format is not one.
pub fn starts_a_file(bytes: &[u8]) -> bool {
    let formats: [fn(&[u8]) -> bool; 8] = [
        callgrind::starts_a_file,
        dhat::starts_a_file,
        folded::starts_a_file,
        ghc::starts_a_file,
        memprof::starts_a_file,
        pprof::starts_a_file,
        speedscope::starts_a_file,
        starts_json,
    ];
    formats.iter().any(|starts_a_file| starts_a_file(bytes))
}

fn starts_json(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.starts_with("{\"version\":") && text.contains(",\n\"run\":{\"command\":")
}

#[cfg(test)]
mod format_tests;
#[cfg(test)]
mod tests;
