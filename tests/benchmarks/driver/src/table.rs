//! A Markdown table that also lines up in a terminal, and the wording of its figures.

use std::fmt;

/// In place of the figure of a peer whose tool is not installed.
pub const MISSING: &str = "missing";

/// Follows a figure for two threads that never ran side by side.
pub const UNCONTENDED: &str = "†";

const FOOTNOTES: [(&str, &str); 2] = [
    (MISSING, "the peer's tool is not installed."),
    (
        UNCONTENDED,
        "the two threads were never both running for 90% of a slice.",
    ),
];

pub struct Table {
    caption: &'static str,
    /// The first is the header.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(caption: &'static str, header: impl IntoIterator<Item: Into<String>>) -> Table {
        let rows = vec![header.into_iter().map(Into::into).collect()];
        Table { caption, rows }
    }

    pub fn push(&mut self, row: Vec<String>) {
        assert_eq!(row.len(), self.rows[0].len(), "a cell for each column");
        self.rows.push(row);
    }

    fn column_width(&self, column: usize) -> usize {
        let widths = self.rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let columns = 0..self.rows[0].len();
        let widths: Vec<usize> = columns.map(|it| self.column_width(it)).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();

        writeln!(out, "{}\n", self.caption)?;
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            for (cell, &width) in row.iter().zip(&widths) {
                write!(out, "| {cell:width$} ")?;
            }
            writeln!(out, "|")?;
        }
        for (mark, meaning) in FOOTNOTES {
            if self.rows.iter().flatten().any(|cell| cell.contains(mark)) {
                writeln!(out, "\n{mark}: {meaning}")?;
            }
        }
        Ok(())
    }
}

/// To about three significant figures.
pub fn number(value: f64) -> String {
    match value.abs() {
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// A [`number`] with its sign.
pub fn increase(value: f64) -> String {
    let plus = if value < 0.0 { "" } else { "+" };
    format!("{plus}{}", number(value))
}

pub fn or_missing(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| MISSING.to_owned())
}
