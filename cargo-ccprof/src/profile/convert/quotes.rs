//! Quotes source text, so that no view needs the sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Quoting;
use super::process::Process;
use crate::profile::Frame;

/// A longer line is cut.
const QUOTED_CHARACTERS: usize = 200;
/// So is a longer centre.
const QUOTED_LINES: usize = 400;
/// No one writes a larger source file.
const LARGEST_FILE: u64 = 64 << 20;

pub struct Quotes {
    quoting: Quoting,
    /// Each with the time at which it was saved.
    files: HashMap<PathBuf, Option<(SystemTime, Vec<String>)>>,
}

impl Quotes {
    pub fn new(quoting: Quoting) -> Self {
        Self {
            quoting,
            files: HashMap::new(),
        }
    }

    /// The lines from `first` on. A file that was saved after the program was `built` is no
    /// longer its source, and has none.
    pub fn lines(&mut self, file: &Path, first: u32, built: SystemTime) -> &[String] {
        if self.quoting != Quoting::Lines {
            return &[];
        }
        match self
            .files
            .entry(file.to_owned())
            .or_insert_with(|| read(file))
        {
            Some((saved, lines)) if *saved <= built && first > 0 => {
                lines.get(first as usize - 1..).unwrap_or_default()
            }
            _ => &[],
        }
    }
}

fn read(file: &Path) -> Option<(SystemTime, Vec<String>)> {
    let saved =
        modified(file).filter(|_| file.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE))?;
    let cut = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        String::from_iter(line.trim_end().chars().take(indent + QUOTED_CHARACTERS))
    };
    Some((
        saved,
        std::fs::read_to_string(file)
            .ok()?
            .lines()
            .map(cut)
            .collect(),
    ))
}

/// `None` for anything but a regular file.
pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata()
        .ok()
        .filter(|metadata| metadata.is_file())?
        .modified()
        .ok()
}

/// Where the centres' files are, and the oldest program that was built from each, by short path.
#[derive(Default)]
pub struct CentreFiles(HashMap<String, (PathBuf, SystemTime)>);

impl CentreFiles {
    pub fn add(&mut self, process: &Process) {
        // A library may hold centres too, so the newest file counts.
        let built = process
            .modules
            .iter()
            .filter_map(|module| Some(modified(&module.path)?.min(module.loaded)));
        let Some(built) = built.max() else { return };
        for source in process.frames.iter().flat_map(|frame| &frame.sources) {
            let mut short = source.file.clone();
            process.paths.shorten(&mut short);
            let place = || {
                (
                    process.paths.on_disk(&source.file).unwrap_or_default(),
                    built,
                )
            };
            let (_, oldest) = self.0.entry(short).or_insert_with(place);
            *oldest = built.min(*oldest);
        }
    }

    pub fn quote(&self, frames: &mut [Frame], quotes: &mut Quotes) {
        for source in frames.iter_mut().flat_map(|frame| &mut frame.source) {
            if let Some((path, built)) = self.0.get(&source.file) {
                let count = source.last_line.saturating_sub(source.first_line) as usize + 1;
                let lines = quotes.lines(path, source.first_line, *built).iter();
                source.lines = lines.take(count.min(QUOTED_LINES)).cloned().collect();
            }
        }
    }
}
