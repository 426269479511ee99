use std::collections::BTreeSet;

use super::*;
use crate::profile::random;

fn merged(profiles: &[Profile]) -> Profile {
    let mut merge = Merge::default();
    profiles
        .iter()
        .for_each(|profile| merge.add(profile.clone()));
    merge.finish().unwrap()
}

/// Merges random parts first.
fn merged_in_groups(profiles: &[Profile], rng: &mut fastrand::Rng) -> Profile {
    if profiles.len() < 3 {
        return merged(profiles);
    }
    let (left, right) = profiles.split_at(rng.usize(1..profiles.len()));
    merged(&[merged_in_groups(left, rng), merged_in_groups(right, rng)])
}

fn inputs(seed: u64) -> Vec<Profile> {
    // The first comes twice.
    [0, 1, 2, 3, 4, 0]
        .map(|index| random::profile(seed * 10 + index))
        .into()
}

/// Every figure that is summed, under a key of names alone.
fn figures(profiles: &[Profile]) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::<_, u64>::new();
    let mut add = |key: String, values: &[u64]| {
        for (index, value) in values.iter().enumerate() {
            *sums.entry(format!("{key} {index}")).or_default() += value;
        }
    };
    for profile in profiles {
        let thread = |id: ThreadId| &profile.threads[id.index()];
        let place = |id: Option<LocationId>| id.map(|id| &profile.locations[id.index()]);
        let path = |stack| profile.path(stack);
        add(
            "run".into(),
            &[profile.run.cpu_ns, profile.run.processes.into()],
        );
        for it in &profile.records {
            add(
                format!("record {:?}", (path(it.stack), thread(it.thread))),
                &it.costs.to_array(),
            );
        }
        for it in &profile.back_edges {
            add(
                format!("edge {:?}", (path(it.from), path(it.to), thread(it.thread))),
                &[it.count],
            );
        }
        for it in &profile.samples {
            add(
                format!(
                    "sample {:?}",
                    (
                        path(it.stack),
                        thread(it.thread),
                        it.category,
                        place(it.location)
                    )
                ),
                &[it.ticks],
            );
        }
        for it in &profile.latencies {
            for &(middle, calls) in &it.buckets {
                add(
                    format!(
                        "calls {:?}",
                        (
                            &profile.frames[it.frame.index()].name,
                            thread(it.thread),
                            middle
                        )
                    ),
                    &[calls],
                );
            }
        }
        for it in &profile.heap.stacks {
            add(
                format!("held {:?}", path(it.stack)),
                &[it.held.live, it.held.states.void, it.churn.growths],
            );
            add(format!("sizes {:?}", path(it.stack)), &it.churn.sizes);
        }
        for it in &profile.heap.last_uses {
            add(
                format!("use {:?}", (path(it.stack), place(it.location))),
                &[it.drag],
            );
        }
        for it in &profile.sites {
            add(format!("site {}", it.name), &[it.executions]);
        }
    }
    sums
}

#[test]
fn figures_are_summed_by_name() {
    for seed in 0..10 {
        let inputs = inputs(seed);
        assert_eq!(figures(&[merged(&inputs)]), figures(&inputs), "seed {seed}");
    }
}

#[test]
fn neither_order_nor_grouping_changes_a_byte() {
    for seed in 0..60 {
        let (mut inputs, rng) = (inputs(seed), &mut fastrand::Rng::with_seed(seed));
        let expected = merged(&inputs);
        rng.shuffle(&mut inputs);
        let regrouped = merged_in_groups(&inputs, rng);
        assert_eq!(regrouped, expected, "seed {seed}");
        assert!(regrouped.to_bytes() == expected.to_bytes(), "seed {seed}");
    }
}

/// The peak by stack, and the censuses.
fn shown_series(profile: &Profile) -> String {
    let held = profile.heap.stacks.iter().filter(|row| row.held.peak > 0);
    let peaks = BTreeSet::from_iter(held.map(|row| {
        (
            profile.path(row.stack),
            row.held.peak,
            row.churn.peak_blocks,
        )
    }));
    let censuses = profile.heap.timeline.censuses.iter();
    let bands =
        Vec::from_iter(censuses.map(|census| (census.time_ns, profile.path(census.stacks[0].0))));
    format!("{} {peaks:?} {bands:?}", profile.heap.timeline.started_ns)
}

#[test]
fn each_run_keeps_its_series_and_the_highest_peak_is_shown() {
    for seed in 0..20 {
        let inputs = inputs(seed);
        let sum = merged(&inputs);
        let with_heap = Vec::from_iter(inputs.iter().filter(|input| input.run.heap.is_some()));
        assert_eq!(
            sum.heap.peak(),
            inputs.iter().map(|input| input.heap.peak()).max().unwrap()
        );

        let mut expected = Vec::from_iter(with_heap.iter().map(|input| shown_series(input)));
        let of_run = |number| shown_series(&sum.clone().with_timeline_of_run(number).unwrap());
        let mut found = Vec::from_iter((1..=with_heap.len()).map(of_run));
        assert!(
            found.is_sorted_by_key(|series| series.chars().next()),
            "by start: {found:?}"
        );
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "seed {seed}");
        assert!(sum.with_timeline_of_run(with_heap.len() + 1).is_err());
    }
}

#[test]
fn a_site_keeps_every_input_s_values() {
    let inputs = Vec::from_iter((0..20).map(random::profile));
    let values = |profiles: &[Profile]| {
        let tops = profiles
            .iter()
            .flat_map(|profile| &profile.sites)
            .flat_map(|site| &site.top);
        BTreeSet::from_iter(tops.map(|top| top.value.clone()))
    };
    assert_eq!(values(&inputs).len(), 4);
    assert_eq!(values(&[merged(&inputs)]), values(&inputs));
}

#[test]
fn a_mode_that_only_some_runs_had_is_noted() {
    let of_kind = |has_heap| {
        (0..)
            .map(random::profile)
            .find(|it| it.run.heap.is_some() == has_heap)
            .unwrap()
    };
    let notes = merged(&[of_kind(true), of_kind(false), of_kind(false)])
        .run
        .notes;
    assert!(
        notes.contains(&"Not every run had --heap: what it adds comes from 1 of the 3.".to_owned()),
        "{notes:?}"
    );
}

#[test]
fn a_sum_that_overflows_is_an_error() {
    let mut profile = crate::profile::fixtures::interpreter();
    profile.records[0].costs.bytes = u64::MAX / 3 * 2;
    let mut merge = Merge::default();
    merge.add(profile.clone());
    merge.add(profile);
    assert!(merge.finish().unwrap_err().to_string().contains("overflow"));
}
