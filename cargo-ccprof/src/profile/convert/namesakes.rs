//! Functions of one name in several files. The recorder ends each function's name with a NUL and its
//! file, and a profile shows the file only where that tells two apart.

use foldhash::HashMap;

use crate::profile::Frame;

/// The name without that ending.
pub fn function<'n>(name: &'n str, file: &str) -> Option<&'n str> {
    name.strip_suffix(file)?.strip_suffix('\0')
}

/// For frames that differ in their names or their files.
pub fn settle(frames: &mut [Frame]) {
    let plain =
        |frame: &Frame| Some(function(&frame.name, &frame.source.as_ref()?.file)?.to_owned());
    let mut counts = HashMap::<String, usize>::default();
    for frame in &*frames {
        let name = plain(frame).unwrap_or_else(|| frame.name.clone());
        *counts.entry(name).or_default() += 1;
    }
    for frame in frames {
        if let Some(name) = plain(frame) {
            frame.name = name;
            if counts[&frame.name] > 1 {
                frame.name = frame.name_with_file();
            }
        }
    }
}

impl Frame {
    /// What a function is called once it has a namesake.
    pub fn name_with_file(&self) -> String {
        let file = self.source.as_ref().map_or("", |source| &source.file);
        format!("{} ({file})", self.name)
    }
}
