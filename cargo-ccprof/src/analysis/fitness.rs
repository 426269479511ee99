//! Whether a gate can judge a run. Work that was not done, or not recorded, meets any limit.

use super::Metric;
use crate::profile::{Ending, Loss, Run};

/// Why a gate cannot.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Ending(Ending),
    Loss(Loss),
    Unmeasured(Metric),
    /// Only some of the merged runs measured it.
    PartlyMeasured(Metric),
}

/// `allowed` are the endings, besides success, with which the program has done its work.
pub fn obstacles(run: &Run, metrics: &[Metric], allowed: &[Ending]) -> Vec<Obstacle> {
    let endings = run.endings.iter();
    let endings = endings.filter(|it| !it.is_success() && !allowed.contains(it));
    let measured = || metrics.iter().filter(|it| it.is_measured(run));
    let losses = run.losses.iter().copied();
    let losses = losses.filter(|&loss| measured().any(|&metric| lowers(loss, metric)));
    let gaps = metrics.iter().filter_map(|&metric| {
        if !metric.is_measured(run) {
            return Some(Obstacle::Unmeasured(metric));
        }
        let mode = mode_of(metric)?.to_owned();
        let is_in_all = run.origins.iter().all(|it| it.build.modes.contains(&mode));
        (!is_in_all).then_some(Obstacle::PartlyMeasured(metric))
    });
    let obstacles = endings.cloned().map(Obstacle::Ending);
    Vec::from_iter(obstacles.chain(losses.map(Obstacle::Loss)).chain(gaps))
}

/// How many runs were summed, by `--repeat` and by merging. A folder of recordings does not tell.
pub fn run_count(run: &Run) -> Option<u64> {
    let counts = run.origins.iter().map(|it| it.repeats.map(u64::from));
    counts.sum::<Option<u64>>().filter(|&count| count > 0)
}

fn lowers(loss: Loss, metric: Metric) -> bool {
    match loss {
        Loss::Allocations => !matches!(metric, Metric::Entries | Metric::Cpu | Metric::Wall),
        Loss::Cpu => metric == Metric::Cpu,
        Loss::Wall => metric == Metric::Wall,
        Loss::Heap => metric.is_of_the_heap(),
        Loss::Peak => metric == Metric::Peak,
        _ => true,
    }
}

fn mode_of(metric: Metric) -> Option<&'static str> {
    match metric {
        Metric::Wall => Some("wall"),
        Metric::Peak | Metric::Live => Some("heap"),
        _ => metric.is_of_the_heap().then_some("ldv"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{Merge, Origin, fixtures};

    #[test]
    fn a_loss_stops_the_metrics_that_it_lowers() {
        let mut run = fixtures::interpreter().run;
        run.losses = [Loss::Allocations, Loss::Cpu].into();
        assert_eq!(obstacles(&run, &[Metric::Entries], &[]), []);
        assert_eq!(
            obstacles(&run, &[Metric::Bytes], &[]),
            [Obstacle::Loss(Loss::Allocations)]
        );
    }

    #[test]
    fn one_unfit_run_makes_a_merge_unfit() {
        let mut merge = Merge::default();
        for (ending, mode) in [(Ending::Status(0), "wall"), (Ending::Status(1), "auto")] {
            let (mut profile, mut origin) = (fixtures::interpreter(), Origin::default());
            origin.build.modes.push(mode.into());
            (profile.run.endings, profile.run.origins) = ([ending].into(), vec![origin]);
            profile.run.wall = mode == "wall";
            merge.add(profile);
        }
        let run = merge.finish().unwrap().run;
        assert_eq!(
            obstacles(&run, &[Metric::Allocs], &[]),
            [Obstacle::Ending(Ending::Status(1))]
        );
        assert_eq!(
            obstacles(&run, &[Metric::Wall], &[Ending::Status(1)]),
            [Obstacle::PartlyMeasured(Metric::Wall)]
        );
    }
}
