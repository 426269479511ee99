//! The code that `--auto` left without centres.

use crate::profile::Run;
use crate::view::document::{Block, Row, Section, Table};

pub fn section(run: &Run) -> Option<Section> {
    let row = |line: &String| Row {
        figures: Vec::new(),
        label: line.clone(),
    };
    let rows = Vec::from_iter(run.uninstrumented.iter().map(row));
    (!rows.is_empty()).then(|| Section {
        title: "Not instrumented",
        blocks: vec![
            Block::Paragraph("This code was built as it is. Its costs are charged to the centres that called it.".into()),
            Block::Table(Table::new(&[], "file, lines and cause", rows)),
        ],
    })
}
