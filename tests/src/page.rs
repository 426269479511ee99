//! The pages of the manual, as Markdown's own parser reads them.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::root;

/// A Markdown file of the checkout.
#[derive(Default)]
pub struct Page {
    /// Where it is.
    pub path: PathBuf,
    /// Its headings' text.
    pub headings: Vec<String>,
    /// The targets of its links and pictures.
    pub links: Vec<String>,
    /// Its fenced code.
    pub blocks: Vec<CodeBlock>,
}

/// Fenced code.
pub struct CodeBlock {
    /// The heading that it is under.
    pub heading: String,
    /// The word after the fence.
    pub language: String,
    /// The code.
    pub text: String,
}

impl Page {
    /// The README, the changelog, the tool's README and every page of `docs`.
    pub fn all() -> Vec<Self> {
        let docs = fs::read_dir(root().join("docs")).unwrap();
        let mut paths = Vec::from_iter(docs.map(|entry| entry.unwrap().path()));
        paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
        paths.sort();
        paths.extend(["README.md", "CHANGELOG.md", "cargo-ccprof/README.md"].map(PathBuf::from));
        paths.iter().map(Self::read).collect()
    }

    /// `path` may be relative to the checkout.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let mut page = Self {
            path: root().join(path),
            ..Self::default()
        };
        let text = fs::read_to_string(&page.path).unwrap();
        let mut events = Parser::new_ext(&text, Options::ENABLE_TABLES);
        while let Some(event) = events.next() {
            match event {
                Event::Start(Tag::Heading { .. }) => page.headings.push(content(&mut events)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    page.blocks.push(CodeBlock {
                        heading: page.headings.last().cloned().unwrap_or_default(),
                        language: language.into_string(),
                        text: content(&mut events),
                    });
                }
                _ => {}
            }
        }
        page
    }

    /// The first block in that language under that heading.
    #[track_caller]
    pub fn block(&self, heading: &str, language: &str) -> &str {
        let is_meant = |block: &&CodeBlock| block.heading == heading && block.language == language;
        &self.blocks.iter().find(is_meant).expect(heading).text
    }
}

/// The text up to the end of the element that has just started.
fn content(events: &mut Parser) -> String {
    let text = events.map_while(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    text.collect()
}
