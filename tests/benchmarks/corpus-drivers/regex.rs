//! Compiles patterns of several kinds, and counts their matches in a file.

use regex::Regex;

const PATTERNS: [&str; 5] = [
    r"fn\s+(\w+)\s*[<(]",
    r"(?i)\b(error|warning|panic)\b",
    r"\p{Lu}\p{Ll}+(\p{Lu}\p{Ll}+)+",
    r#""([^"\\]|\\.)*""#,
    r"(\d+)\.(\d+)\.(\d+)",
];

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    for pattern in PATTERNS {
        let regex = Regex::new(pattern).unwrap();
        let groups = regex.captures_iter(&text).filter_map(|found| found.get(1));
        let length: usize = groups.map(|group| group.len()).sum();
        println!(
            "{pattern}: {} lines, {length} bytes",
            text.lines().filter(|line| regex.is_match(line)).count()
        );
    }
}
