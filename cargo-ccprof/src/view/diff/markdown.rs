//! Sections as a pull-request comment.
//!
//! The user's text is only ever in labels, facts and notes. Those are set as code, where it is no
//! markup, no link and no mention.

use std::fmt::Write;

use crate::profile::printable;
use crate::view::document::{Block, Section, Table};
use crate::view::{MARKUP_MARK, text};

/// GitHub takes 65,536 characters.
const MOST_BYTES: usize = 60_000;
const MOST_ROWS: usize = 100;
const MOST_NOTES: usize = 10;
const LONGEST_PROSE: usize = 400;

/// The `folded` sections open at a click. Those that do not fit are named.
pub fn render(in_view: &[Section], folded: &[Section]) -> String {
    let in_view = in_view
        .iter()
        .map(|it| (it.title, format!("### {}\n\n{}", it.title, blocks(it))));
    let folded = folded.iter().map(|it| {
        (
            it.title,
            format!(
                "<details><summary>{}</summary>\n\n{}</details>\n\n",
                it.title,
                blocks(it)
            ),
        )
    });
    let mut comment = format!("{MARKUP_MARK}\n");
    let mut left_out = Vec::new();
    for (title, section) in in_view.chain(folded) {
        match comment.len() + section.len() <= MOST_BYTES {
            true => comment += &section,
            false => left_out.push(title),
        }
    }
    if !left_out.is_empty() {
        _ = writeln!(
            comment,
            "Too long for a comment, but in the text form: {}.",
            left_out.join("; ")
        );
    }
    comment
}

fn blocks(section: &Section) -> String {
    let prose = |text: &str| code(&text::keep_start(text, LONGEST_PROSE));
    let mut markdown = String::new();
    for block in &section.blocks {
        let lines: Vec<String> = match block {
            Block::Paragraph(paragraph) => vec![paragraph.clone()],
            Block::Facts(facts) => facts
                .iter()
                .map(|(name, it)| format!("- {name}: {}", prose(it)))
                .collect(),
            Block::Notes(notes) => at_most(
                MOST_NOTES,
                notes.iter().map(|it| format!("- Note: {}", prose(it))),
            ),
            Block::Table(it) => table(it),
        };
        if !lines.is_empty() {
            markdown += &(lines.join("\n") + "\n\n");
        }
    }
    markdown
}

fn table(table: &Table) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let titles = table
        .columns
        .iter()
        .map(|it| it.title)
        .chain([table.label_title]);
    let alignments = table.columns.iter().map(|_| "--:").chain([":--"]);
    let rows = table.rows.iter().map(|row| {
        let figures = row.figures.iter().map(|it| it.replace('<', "&lt;"));
        // A bar ends a cell even in code, and readers differ on how to escape one after a backslash.
        line(
            figures
                .chain([code(&row.label.replace('|', "¦"))])
                .collect(),
        )
    });
    let mut lines = vec![
        line(titles.map(String::from).collect()),
        line(alignments.map(String::from).collect()),
    ];
    lines.extend(at_most(MOST_ROWS, rows));
    lines
}

fn at_most(most: usize, lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let others = lines.len().saturating_sub(most);
    let ending = (others > 0).then(|| format!("\nThe text form has {others} more."));
    lines.take(most).chain(ending).collect()
}

/// A code span ends only at a run of backticks as long as the one that starts it.
fn code(text: &str) -> String {
    let text = printable(text.trim());
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}
