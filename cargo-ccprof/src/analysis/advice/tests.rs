use super::*;
use crate::analysis::{self, Recursion};
use crate::profile::fixtures::{Builder, MS, stack_named};
use crate::profile::{Category, Census, Churn, HeapStack, Held, Profile, Reads, States};

const MIB: u64 = 1 << 20;

/// Each finding's centre, and its cost.
fn found(profile: &Profile) -> Vec<(&str, Measure, u64)> {
    let tree = CallTree::new(profile);
    let centres = analysis::centres(&tree, &Recursion::new(profile));
    let findings = findings(&tree, &centres).into_iter();
    findings
        .map(|it| (&*it.centre.unwrap().name, it.cost.measure, it.cost.amount))
        .collect()
}

fn hold(profile: &mut Profile, name: &str, held: Held, churn: Churn) {
    let stack = stack_named(profile, &[name]);
    profile.heap.stacks.push(HeapStack { stack, held, churn });
    profile.run.heap = Some(Reads::All);
}

/// A second in which `name` holds `bytes_at` each hundredth.
fn chart(profile: &mut Profile, name: &str, bytes_at: impl Fn(u64) -> u64) {
    let stack = stack_named(profile, &[name]);
    let census = |step| Census {
        time_ns: step * 10 * MS,
        live: bytes_at(step),
        stacks: vec![(stack, bytes_at(step))],
        ..Census::default()
    };
    profile.heap.timeline.censuses = (0..=100).map(census).collect();
    profile.heap.timeline.censuses_taken = 101;
}

#[test]
fn time_and_memory_are_ranked_together_by_share() {
    let ranked = |heap_bytes| {
        let mut profile = Builder::new()
            .counts(&["churn"], 1, 4_000_000, 4_000_000)
            .ticks(&["churn"], Category::Allocator, 400, &[])
            .ticks(&["table"], Category::Own, 600, &[])
            .build();
        let churn = Churn {
            temporaries: 3_000_000,
            growths: 1_000_000,
            ..Churn::default()
        };
        hold(&mut profile, "churn", Held::default(), churn);
        let states = States::from_array([0, 800, 0, 200]);
        hold(
            &mut profile,
            "table",
            Held {
                states,
                ..Held::default()
            },
            Churn::default(),
        );
        chart(&mut profile, "table", |_| heap_bytes);
        Vec::from_iter(
            found(&profile)
                .into_iter()
                .map(|(_, measure, amount)| (measure, amount)),
        )
    };
    let (temporaries, growths) = (
        (Measure::SampledCpu, 300 * MS),
        (Measure::SampledCpu, 100 * MS),
    );
    assert_eq!(
        ranked(100 * MIB),
        [temporaries, (Measure::MeanHeap, 20 * MIB), growths]
    );
    // A fifth of a small heap is nothing.
    assert_eq!(ranked(MIB / 2), [temporaries, growths]);
}

#[test]
fn a_centre_is_not_blamed_for_freeing_what_others_made() {
    let profile = Builder::new()
        .counts(&["drop_tree"], 1, 100, 1000)
        .ticks(&["drop_tree"], Category::Allocator, 500, &[])
        .build();
    assert_eq!(found(&profile), []);
}

#[test]
fn an_estimate_stands_in_for_ticks_but_cannot_contradict_them() {
    let mut builder = Builder::new();
    let mut brief = builder.counts(&["f"], 1, 100_000, 100_000).build();
    brief.run.cpu_ns = 3 * MS;
    assert_eq!(found(&brief), [("f", Measure::EstimatedCpu, 1_500_000)]);

    builder.counts(&["f"], 0, 10_000_000, 10_000_000);
    assert_eq!(
        found(&builder.ticks(&["f"], Category::Own, 500, &[]).build()),
        []
    );
}

#[test]
fn a_centre_pays_for_the_blocks_that_its_caller_frees() {
    let profile = Builder::new()
        .counts(&["count", "normalise"], 1, 4_000_000, 4_000_000)
        .ticks(&["count", "normalise"], Category::Allocator, 5, &[])
        .ticks(&["count"], Category::Allocator, 95, &[])
        .ticks(&["count"], Category::Own, 900, &[])
        .build();
    let expected = ("normalise", Measure::EstimatedCpu, 60 * MS);
    assert_eq!(found(&profile), [expected]);
}

#[test]
fn only_growth_that_never_levels_off_is_a_finding() {
    type Shape = fn(u64) -> u64;
    let shapes: [(&str, Shape, bool); 10] = [
        ("steady", |t| t, true),
        ("steady from a level", |t| 200 + t, true),
        ("with blocks that come and go", |t| t + t % 2 * 5, true),
        ("freed on the way out", |t| if t < 95 { t } else { 0 }, true),
        ("doubling", u64::next_power_of_two, true),
        ("level", |_| 100, false),
        ("a cache that fills", |t| t.min(70), false),
        ("emptied now and then", |t| t % 34 + t / 2, false),
        ("freed halfway", |t| if t < 55 { t } else { 0 }, false),
        ("the output, at the end", |t| t.saturating_sub(80), false),
    ];
    for (name, shape, is_finding) in shapes {
        let mut profile = Builder::new().counts(&["f"], 1, 1, 1).build();
        let peak = (0..=100).map(shape).max().unwrap() * MIB;
        hold(
            &mut profile,
            "f",
            Held {
                peak,
                ..Held::default()
            },
            Churn::default(),
        );
        chart(&mut profile, "f", |step| shape(step) * MIB);
        assert_eq!(!found(&profile).is_empty(), is_finding, "{name}");
    }
}

#[test]
fn any_valid_profile_gives_costs_within_the_whole() {
    for seed in 0..200 {
        let profile = crate::profile::random::profile(seed);
        let tree = CallTree::new(&profile);
        let centres = analysis::centres(&tree, &Recursion::new(&profile));
        for finding in findings(&tree, &centres) {
            assert!(finding.cost.amount <= finding.cost.whole, "seed {seed}");
        }
    }
}
