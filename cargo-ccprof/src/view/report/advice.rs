//! What to change, the dearest first.

use crate::analysis::Cutoff;
use crate::view::Subject;
use crate::view::document::Section;

pub fn section(_: &Subject, _: Cutoff) -> Section {
    Section {
        title: "Advice",
        blocks: Vec::new(),
    }
}
