//! Functions of one name: in a library and its program, in two versions of a crate, or in two impls
//! of a generic trait. The recorder gives each a full name, and a profile shows no more of that than
//! tells them apart.

use foldhash::HashMap;

use crate::profile::{Frame, Profile};

/// A function's name, its file and its path as the compiler has it. `None` for a chosen name.
pub fn parts<'n>(full_name: &'n str, file: &str) -> Option<[&'n str; 3]> {
    let mut parts = full_name.splitn(3, '\0');
    Some([
        parts.next()?,
        parts.next().filter(|it| *it == file)?,
        parts.next()?,
    ])
}

impl Profile {
    pub fn with_short_names(mut self) -> Self {
        shorten(&mut self.frames);
        self.in_canonical_order()
    }
}

pub fn shorten(frames: &mut [Frame]) {
    let choices = Vec::from_iter(frames.iter().map(names_for));
    let mut counts = HashMap::<&str, usize>::default();
    for name in choices.iter().flatten() {
        *counts.entry(name).or_default() += 1;
    }
    for (frame, names) in frames.iter_mut().zip(&choices) {
        if let Some(name) = names.iter().find(|name| counts[name.as_str()] == 1) {
            frame.name.clone_from(name);
        }
    }
}

/// The shortest first.
fn names_for(frame: &Frame) -> Vec<String> {
    let source = frame.source.as_ref();
    match source.and_then(|source| parts(&frame.name, &source.file)) {
        None => vec![frame.name.clone()],
        Some([name, file, ""]) => vec![
            name.into(),
            format!("{name} ({file})"),
            format!("{name} ({name}, {file})"),
        ],
        Some([name, file, path]) => vec![
            name.into(),
            format!("{name} ({path})"),
            format!("{name} ({file})"),
            format!("{name} ({path}, {file})"),
        ],
    }
}
