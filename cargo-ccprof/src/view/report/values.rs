//! The table of each value site.

use crate::analysis::Cutoff;
use crate::view::Subject;
use crate::view::document::Section;

pub fn section(_: &Subject, _: Cutoff) -> Section {
    Section {
        title: "Values",
        blocks: Vec::new(),
    }
}
