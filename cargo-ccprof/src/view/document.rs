//! Sections of tables and prose, and their plain-text form. The page renders the same sections.

use std::fmt::{self, Display, Formatter};

use unicode_width::UnicodeWidthStr;

use super::text::{self, LINE_WIDTH};
use crate::profile::printable;

pub struct Section {
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Paragraph(String),
    /// Each item is a name and its value.
    Facts(Vec<(&'static str, String)>),
    Notes(Vec<String>),
    Table(Table),
}

/// Figures on the left, then the label, so that a long name pushes nothing out of line.
pub struct Table {
    pub columns: Vec<Column>,
    pub label_title: &'static str,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// A heading shared with neighbouring columns, or nothing.
    pub group: &'static str,
    pub title: &'static str,
}

pub struct Row {
    /// One for each column.
    pub figures: Vec<String>,
    pub label: String,
}

const GAP: usize = 2;

impl Table {
    pub fn new(titles: &[&'static str], label_title: &'static str, rows: Vec<Row>) -> Table {
        let columns = titles
            .iter()
            .map(|&title| Column { group: "", title })
            .collect();
        Table {
            columns,
            label_title,
            rows,
        }
    }

    /// Each group's heading and number of columns; empty if no column has a group.
    pub fn groups(&self) -> Vec<(&'static str, usize)> {
        if self.columns.iter().all(|column| column.group.is_empty()) {
            return Vec::new();
        }
        let groups = self.columns.chunk_by(|a, b| a.group == b.group);
        groups.map(|group| (group[0].group, group.len())).collect()
    }

    /// Cuts the labels so that no line is wider than `columns`.
    pub fn fit(&mut self, columns: usize) {
        let figures: usize = self.widths().iter().map(|width| width + GAP).sum();
        for row in &mut self.rows {
            row.label = text::shorten_path(&printable(&row.label), columns.saturating_sub(figures));
        }
    }

    fn widths(&self) -> Vec<usize> {
        let mut widths: Vec<usize> = self.columns.iter().map(|c| c.title.width()).collect();
        for row in &self.rows {
            for (width, figure) in widths.iter_mut().zip(&row.figures) {
                *width = figure.width().max(*width);
            }
        }
        // A group is at least as wide as its heading.
        let mut start = 0;
        for (heading, columns) in self.groups() {
            widths[start] += heading
                .width()
                .saturating_sub(span(&widths[start..][..columns]));
            start += columns;
        }
        widths
    }
}

fn span(widths: &[usize]) -> usize {
    widths.iter().map(|width| width + GAP).sum::<usize>() - GAP
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let widths = self.widths();
        let mut headings = String::new();
        let mut start = 0;
        for (heading, columns) in self.groups() {
            let width = span(&widths[start..][..columns]);
            headings += &match heading {
                "" => " ".repeat(width),
                _ if width < heading.width() + 4 => format!("{heading:>width$}"),
                _ => format!("{:-^width$}", format!(" {heading} ")),
            };
            headings += &" ".repeat(GAP);
            start += columns;
        }
        if !headings.is_empty() {
            writeln!(f, "{}", headings.trim_end())?;
        }

        let mut line = |figures: &mut dyn Iterator<Item = &str>, label: &str| {
            for (figure, width) in figures.zip(&widths) {
                write!(f, "{figure:>width$}{:GAP$}", "")?;
            }
            writeln!(f, "{}", printable(label))
        };
        line(&mut self.columns.iter().map(|c| c.title), self.label_title)?;
        (self.rows.iter())
            .try_for_each(|row| line(&mut row.figures.iter().map(String::as_str), &row.label))
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Block::Paragraph(prose) => hanging(f, "", prose),
            Block::Facts(facts) => {
                let width = facts
                    .iter()
                    .map(|(name, _)| name.width() + GAP)
                    .max()
                    .unwrap_or(0);
                (facts.iter())
                    .try_for_each(|(name, value)| hanging(f, &format!("{name:width$}"), value))
            }
            Block::Notes(notes) => notes.iter().try_for_each(|note| hanging(f, "note: ", note)),
            Block::Table(table) => table.fmt(f),
        }
    }
}

/// Wraps prose to the right of a lead-in.
fn hanging(f: &mut Formatter, lead_in: &str, prose: &str) -> fmt::Result {
    let indent = lead_in.width();
    for (index, line) in text::wrap(prose, LINE_WIDTH - indent).iter().enumerate() {
        writeln!(f, "{:indent$}{line}", if index == 0 { lead_in } else { "" })?;
    }
    Ok(())
}

impl Display for Section {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}\n{}", self.title, "=".repeat(self.title.width()))?;
        f.write_str(&spaced(&self.blocks))
    }
}

/// The parts as text, with an empty line between each two.
pub fn spaced(parts: &[impl Display]) -> String {
    let parts = parts.iter().map(ToString::to_string);
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
