//! The first files of version 2, and those of version 1, tell of endings and losses only in sentences.
//! The wording here is theirs, and does not follow that of today's notes.

use crate::profile::{Ending, Loss, Run};

const LOSSES: [(&str, Loss); 15] = [
    ("are in MAIN;OVERFLOW.", Loss::Overflow),
    ("entries and allocations are missing", Loss::Counts),
    ("processes are missing: ", Loss::Process),
    ("could not record (a full disk", Loss::Process),
    ("could not be instrumented (", Loss::Centres),
    ("did not compile with automatic centres", Loss::Centres),
    ("These are the costs of the whole run: ", Loss::Extent),
    ("its time is charged to MAIN", Loss::Cpu),
    ("Wall-clock time was not sampled: ", Loss::Wall),
    ("The main thread called `pthread_exit`", Loss::Wall),
    ("The main thread called `pthread_exit`", Loss::Heap),
    ("The heap was not followed, ", Loss::Heap),
    ("The heap's figures miss ", Loss::Heap),
    ("The heap's true peak came before the window", Loss::Peak),
    ("Not every run had --heap", Loss::Heap),
];

impl Run {
    /// Gives such a run its `endings` and `losses`. Every later file has an ending.
    pub fn infer_outcome(&mut self) {
        if !self.endings.is_empty() {
            return;
        }
        let has_note = |part: &str| self.notes.iter().any(|note| note.contains(part));
        let losses = LOSSES.iter().filter(|(part, _)| has_note(part));
        self.losses.extend(losses.map(|&(_, loss)| loss));

        let sentences = match self.origins.is_empty() {
            true => vec![&self.ending],
            false => Vec::from_iter(self.origins.iter().map(|origin| &origin.ending)),
        };
        let endings = sentences
            .into_iter()
            .map(|it| it.as_deref().and_then(ending));
        self.endings
            .extend(endings.map(|it| it.unwrap_or(Ending::Unknown)));
        self.endings
            .extend(has_note("started was still running").then_some(Ending::Running));
        if !self.allocations_seen {
            self.losses.insert(Loss::Allocations);
            let note = "The allocations of a run are missing, because a global allocator was out of ccprof's reach.";
            self.notes.push(note.into());
        }
    }
}

fn ending(sentence: &str) -> Option<Ending> {
    if sentence.ends_with(" after the window") {
        return Some(Ending::Stopped);
    }
    if sentence.starts_with("was still running") {
        return Some(Ending::Running);
    }
    let word = sentence.strip_prefix("exited with status ");
    word.or(sentence.strip_prefix("was killed by "))?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Origin;

    #[test]
    fn each_merged_run_keeps_its_ending() {
        let origin = |ending: &str| Origin {
            ending: Some(ending.into()),
            ..Origin::default()
        };
        let mut run = Run {
            allocations_seen: true,
            notes: vec!["The costs of 1 of 2 processes are missing: it is cut short.".into()],
            origins: Vec::from(
                [
                    "exited with status 101",
                    "was killed by SIGSEGV",
                    "was stopped by SIGTERM after the window",
                    "ended in several ways (1 exited; 1 exited with status 0)",
                ]
                .map(origin),
            ),
            ..Run::default()
        };
        run.infer_outcome();
        let words = Vec::from_iter(run.endings.iter().map(Ending::word));
        assert_eq!(words, ["101", "SIGSEGV", "stopped", "unknown"]);
        assert_eq!(run.losses, [Loss::Process].into());
    }
}
