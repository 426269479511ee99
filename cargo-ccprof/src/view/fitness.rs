//! Why a gate cannot judge a run.

use super::notes;
use crate::analysis::CallTree;
use crate::analysis::fitness::Obstacle;
use crate::profile::Loss;

/// `subject` names the run, as in "The old run".
pub fn reason(subject: &str, tree: &CallTree, obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Ending(ending) => format!(
            "{subject} {ending}, so it may not have done all its work. If that is as it should be, pass `--allow-ending {}`.",
            ending.word()
        ),
        Obstacle::Loss(loss) => format!("{subject} {}.", describe(*loss)),
        Obstacle::Unmeasured(metric) => {
            let remedy = notes::no_data(tree, *metric).unwrap_or_default();
            format!("{subject} did not measure {}. {remedy}", metric.name())
        }
        Obstacle::PartlyMeasured(metric) => format!(
            "{subject} is a sum of several, and not all of them measured {}.",
            metric.name()
        ),
    }
}

fn describe(loss: Loss) -> &'static str {
    match loss {
        Loss::Overflow => "overflowed, so some costs are not in their own stacks",
        Loss::Stacks => "recursed so deeply that some costs may not be in their own stacks",
        Loss::Counts => "lost entries or allocations",
        Loss::Process => "lacks the recording of a process",
        Loss::Centres => "has a crate that could not be instrumented",
        Loss::Extent => "is not the window, or the number of repeats, that was asked for",
        Loss::Allocations => "has a program or library whose allocations were not counted",
        Loss::Cpu => "has CPU time that is missing, or not in its own stacks",
        Loss::Wall => "lost wall-clock samples",
        Loss::Heap => "lost some of the heap's figures",
        Loss::Peak => "is a window whose own peak is not known exactly",
        Loss::Other => "has a loss that only a later ccprof knows",
    }
}
