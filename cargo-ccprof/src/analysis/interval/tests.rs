use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::analysis::{CallTree, Metric};
use crate::profile::fixtures::{Builder, MS, stack_named};

fn checked(earlier: &Profile, later: Profile) -> Profile {
    let interval = since(earlier, later, 0);
    interval.validate().unwrap();
    interval
}

/// Every count that adds up, by path and thread.
fn counts(profile: &Profile) -> BTreeMap<String, Vec<u64>> {
    let key = |stack, thread: ThreadId| {
        let thread = &profile.threads[thread.index()];
        format!("{:?} in {thread}", profile.path(stack))
    };
    let records = profile.records.iter().map(|it| {
        let Costs {
            entries,
            allocs,
            bytes,
            words,
            ticks,
            wall_ns,
            blocked_ns,
            ..
        } = it.costs;
        let counts = vec![entries, allocs, bytes, words, ticks, wall_ns, blocked_ns];
        (key(it.stack, it.thread), counts)
    });
    let edges = (profile.back_edges.iter()).map(|it| {
        (
            format!("back from {}", key(it.from, it.thread)),
            vec![it.count],
        )
    });
    let latencies = profile.latencies.iter().map(|it| {
        let name = &profile.frames[it.frame.index()].name;
        let buckets = it.buckets.iter().flat_map(|&(ns, calls)| [ns, calls]);
        let key = format!("{name} in {}", profile.threads[it.thread.index()]);
        (key, buckets.chain([it.total_ns]).collect())
    });
    records.chain(edges).chain(latencies).collect()
}

#[test]
fn what_was_added_comes_back_whatever_the_ids() {
    for seed in 0..200 {
        let [earlier, added] = [seed, seed + 1000].map(random::profile);
        let mut later = Merge::default();
        later.add(added.clone());
        later.add(earlier.clone());
        let interval = checked(&earlier, later.finish().unwrap());
        assert_eq!(counts(&interval), counts(&added), "seed {seed}");
        assert_eq!(interval.run.cpu_ns, added.run.cpu_ns);
    }
}

#[test]
fn time_goes_only_to_the_stacks_that_had_ticks_in_the_interval() {
    let mut builder = Builder::new();
    let earlier = builder.ticks(&["warm"], Category::Own, 10, &[]).build();
    let mut later = builder.ticks(&["serve"], Category::Own, 10, &[]).build();
    // The clock has reached 30 ms, which the later profile shares out by all its ticks.
    (later.records.iter_mut()).for_each(|record| record.costs.cpu_ns = 15 * MS);
    let interval = checked(&earlier, later);
    let times = interval.records.iter();
    let times = times.map(|it| (interval.leaf(it.stack).name.as_str(), it.costs.cpu_ns));
    assert_eq!(Vec::from_iter(times), [("serve", 20 * MS)]);
}

#[test]
fn a_longest_call_from_before_is_not_the_intervals() {
    let with = |buckets| Builder::new().latency("f", buckets).build();
    let longest = |later| checked(&with(&[(10, 1), (900, 1)]), later).latencies[0].max_ns;
    assert_eq!(longest(with(&[(10, 5), (40, 1), (900, 1)])), 40);
    assert_eq!(longest(with(&[(10, 1), (900, 1), (950, 1)])), 950);
}

/// A table with true bounds that are as loose as `rng` makes them.
fn table_of(values: &[u8], rng: &mut Rng) -> Profile {
    let mut site = Site {
        name: "n".into(),
        kind: SiteKind::Value,
        source: None,
        automatic: false,
        sampled: false,
        executions: values.len() as u64,
        unobserved: 0,
        repeats: 0,
        unlisted: 0,
        top: Vec::new(),
    };
    for value in 0..6 {
        let (truth, above) = (occurrences(values, value), rng.u64(..4));
        match rng.u8(..3) {
            0 => site.unlisted = site.unlisted.max(truth),
            _ => site.top.push(SiteValue {
                value: value.to_string(),
                count: truth + above,
                error: above + rng.u64(..4).min(truth),
            }),
        }
    }
    Profile {
        sites: vec![site],
        ..Builder::new().build()
    }
}

fn occurrences(values: &[u8], value: u8) -> u64 {
    values.iter().filter(|&&it| it == value).count() as u64
}

#[test]
fn the_bounds_of_values_stay_true() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let values = Vec::from_iter((0..80).map(|_| rng.u8(..6).min(rng.u8(..6))));
        let (before, within) = values.split_at(rng.usize(..80));
        let interval = checked(&table_of(before, rng), table_of(&values, rng));
        let site = &interval.sites[0];
        assert_eq!(site.executions, within.len() as u64);
        for value in 0..6 {
            let listed = site.top.iter().find(|it| it.value == value.to_string());
            let bounds = listed.map_or(0..=site.unlisted, |it| it.least()..=it.count);
            assert!(bounds.contains(&occurrences(within, value)), "seed {seed}");
        }
    }
}

/// One stack has `held`, and these live bytes at each second but for 5 that no census names.
fn heap_of(held: Held, live: &[u64]) -> Profile {
    let mut profile = Builder::new().counts(&["f"], 1, 1, 1).build();
    let stack = stack_named(&profile, &["f"]);
    let census = |(second, &live): (usize, &u64)| Census {
        time_ns: second as u64 * 1000 * MS,
        live,
        highest: live,
        stacks: vec![(stack, live - 5)],
        ..Census::default()
    };
    profile.heap.timeline.censuses = live.iter().enumerate().map(census).collect();
    profile.heap.stacks = vec![HeapStack {
        stack,
        held,
        churn: Churn::default(),
    }];
    profile
}

#[test]
fn an_earlier_peak_gives_way_to_the_highest_census_and_bounds_it() {
    let held = |peak, live| Held {
        peak,
        live,
        ..Held::default()
    };
    let earlier = heap_of(held(1000, 20), &[900, 20]);
    let summary = |later| {
        let heap = checked(&earlier, later).heap;
        let first = heap.timeline.censuses[0].live;
        (heap.peak(), heap.timeline.peak_error, first)
    };
    assert_eq!(
        summary(heap_of(held(1000, 30), &[900, 20, 70, 30])),
        (70, 930, 20)
    );
    assert_eq!(
        summary(heap_of(held(1000, 80), &[900, 20, 70, 80])),
        (80, 920, 20)
    );
    assert_eq!(
        summary(heap_of(held(1200, 30), &[900, 20, 70, 30])),
        (1200, 0, 20)
    );
}

#[test]
fn a_read_that_corrects_the_past_does_not_charge_it_to_the_interval() {
    let with = |states| {
        let states = States::from_array(states);
        heap_of(
            Held {
                states,
                ..Held::default()
            },
            &[10],
        )
    };
    let states = |earlier, later| {
        let interval = checked(&with(earlier), with(later));
        interval.heap.stacks.last().unwrap().held.states.to_array()
    };
    // Unread for 100 before and 20 within, then in use for 5, then kept for 3.
    assert_eq!(states([0, 0, 0, 100], [120, 5, 3, 0]), [20, 5, 3, 0]);
    // Read once before, and again after 20 within.
    assert_eq!(states([0, 1, 100, 0], [0, 121, 0, 0]), [0, 20, 0, 0]);
    assert_eq!(states([0, 1, 100, 0], [0, 1, 130, 0]), [0, 0, 30, 0]);
}

#[test]
fn activity_adds_up_intervals_as_the_call_tree_does_the_whole() {
    let parts = [1, 2, 3].map(random::profile);
    let (mut activity, mut whole) = (Activity::default(), Merge::default());
    for part in &parts {
        activity.begin_interval();
        activity.add(part, part.individual_costs(), true, true);
        whole.add(part.clone());
    }
    let whole = whole.finish().unwrap();
    for (span, profile) in [(Span::Total, &whole), (Span::Latest, &parts[2])] {
        let tree = CallTree::new(profile);
        let centres = crate::analysis::centres(&tree, &crate::analysis::Recursion::new(profile));
        for share in activity.centres(span, true) {
            let name = &activity.outline.frames[share.frame.index()].name;
            let centre = centres.iter().find(|centre| centre.frame.name == *name);
            let bytes = centre.map_or(0, |centre| Metric::Bytes.of(&centre.inherited));
            assert_eq!(share.costs.bytes, bytes, "{name}");

            let neighbours = activity.neighbours(span, share.frame);
            let below: u64 = neighbours.callees.iter().map(|it| it.costs.bytes).sum();
            assert_eq!(neighbours.own.bytes + below, bytes, "{name}");
        }
    }
}
