//! What the user asked for, for one package.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which functions get a centre where no pattern says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Level {
    /// Tests and benchmarks alone, so that each has its name.
    Off,
    /// Those of the default rule.
    Default,
    All,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// For a member of the workspace, which a dependency may share its name with.
    pub folder: Option<PathBuf>,
    pub level: Level,
    pub patterns: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pattern {
    pub text: String,
    pub includes: bool,
}

impl Selection {
    /// The longest of the patterns decides, and of two alike the one that excludes.
    pub fn verdict<'p>(matching: impl Iterator<Item = &'p Pattern>) -> Option<bool> {
        let decisive = matching.max_by_key(|pattern| (pattern.text.len(), !pattern.includes));
        decisive.map(|pattern| pattern.includes)
    }
}

impl Pattern {
    /// A pattern stands for any run of whole segments, of a function's name or of its file's path.
    pub fn matches(&self, crate_name: &str, names: &[String], file: &str) -> bool {
        let text = self.text.trim();
        let within = |text: &str, separator: &str, whole: &str| {
            let pattern = format!(
                "*{separator}{}{separator}*",
                text.trim_end_matches(separator)
            );
            wildcard_matches(&pattern, &format!("{separator}{whole}{separator}"))
        };
        if text.contains('/') || text.ends_with(".rs") {
            // `**/` stands for no folder as well as for many.
            let pieces = text.trim_start_matches("./").split("**/");
            let spellings = pieces
                .map(|piece| vec![piece.to_owned()])
                .reduce(|starts, rest| {
                    let both =
                        |start: &String| ["", "*/"].map(|it| format!("{start}{it}{}", rest[0]));
                    starts.iter().flat_map(both).collect()
                });
            return spellings.iter().flatten().any(|it| within(it, "/", file));
        }
        let text = as_written(text);
        let text = match text.split_once("crate::") {
            Some((start @ ("" | "<"), rest)) => format!("{start}{crate_name}::{rest}"),
            _ => text,
        };
        names.iter().any(|name| within(&text, "::", name))
    }
}

/// A name from a report, in the form that syntax can tell: `<&a::T as b::Trait>::f` → `<a::T as Trait>::f`,
/// and `<dyn a::Trait>::f` → `a::Trait::f`. A package's `-` is its crate's `_`.
fn as_written(name: &str) -> String {
    let plain = |ty: &str| {
        ["&mut ", "&", "dyn ", " "]
            .iter()
            .fold(ty.to_owned(), |ty, noise| ty.replace(noise, ""))
    };
    let written = name
        .strip_prefix('<')
        .and_then(|inside| inside.rsplit_once('>'))
        .map(|(inside, rest)| match inside.split_once(" as ") {
            Some((ty, path)) => format!(
                "<{} as {}>{rest}",
                plain(ty),
                path.rsplit("::").next().unwrap_or(path)
            ),
            None => plain(inside) + rest,
        });
    written.unwrap_or_else(|| name.replace('-', "_"))
}

/// `*` stands for any text, and `?` for any character.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str, includes: bool) -> Pattern {
        let text = text.to_owned();
        Pattern { text, includes }
    }

    #[test]
    fn a_pattern_stands_for_whole_segments() {
        let names = [
            "app::lex::Lexer::next",
            "<app::lex::Lexer as Iterator>::next",
        ]
        .map(String::from);
        let matches = |text| pattern(text, true).matches("app", &names, "src/lex/mod.rs");
        for text in [
            "*",
            "app",
            "lex::",
            "Lexer::next",
            "app::*::next",
            "Lex*",
            "<app::lex::Lexer as core::iter::Iterator>::next",
            "<* as Iterator>",
            "<&mut app::lex::Lexer as Iterator>::next",
            "<dyn app::lex::Lexer>::next",
            "src/lex/",
            "./src/*.rs",
            "mod.rs",
            "src/**/*.rs",
            "**/lex/**/mod.rs",
            "crate::lex",
            "<crate::lex::Lexer as Iterator>",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "",
            "Lex",
            "ext",
            "app::next",
            "<* as Debug>",
            "lex.rs",
            "rc/lex",
            "src/**/od.rs",
            "crate::Lexer",
        ] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn the_longest_pattern_decides() {
        let all = [
            pattern("*", false),
            pattern("lex", true),
            pattern("lex::peek", false),
        ];
        let verdicts = [0, 1, 2, 3].map(|count| Selection::verdict(all[..count].iter()));
        assert_eq!(verdicts, [None, Some(false), Some(true), Some(false)]);
    }
}
