use super::*;
use crate::profile::fixtures::{self, APPLY, Builder, EVAL, LAYOUT, MS, PARSE, stack_named};
use crate::profile::{Category, Profile, StackId, ThreadId};

fn tree_and_centres(profile: &Profile) -> (CallTree<'_>, Vec<Centre<'_>>) {
    let tree = CallTree::new(profile);
    let centres = centres(&tree, &Recursion::new(profile));
    (tree, centres)
}

#[test]
fn inherited_costs_add_the_descendants() {
    let profile = fixtures::interpreter();
    let tree = CallTree::new(&profile);
    let parse = stack_named(&profile, PARSE);
    assert_eq!(tree.individual(parse).ticks, 60);
    assert_eq!(tree.inherited(parse).ticks, 100);
    assert_eq!((tree.total().ticks, tree.total().bytes), (200, 1 << 20));
}

#[test]
fn suspended_time_is_not_inherited() {
    let profile = fixtures::server();
    let tree = CallTree::new(&profile);
    let handle = tree.inherited(stack_named(&profile, &["app::handle"]));
    assert_eq!((handle.wall_ns, handle.suspended_ns), (40 * MS, 900 * MS));
}

#[test]
fn a_centre_sums_all_the_paths_to_it() {
    let profile = fixtures::interpreter();
    let (_, centres) = tree_and_centres(&profile);
    let figures: Vec<_> = (centres.iter().take(3))
        .map(|c| {
            (
                c.frame.name.as_str(),
                c.individual.entries,
                c.inherited.ticks,
            )
        })
        .collect();
    assert_eq!(
        figures,
        [
            ("app::parse", 3, 100),
            ("app::eval", 6, 76),
            ("lexer::Lexer::next", 20_000_010, 40)
        ]
    );
}

#[test]
fn only_stacks_below_the_head_of_a_cycle_are_inside_it() {
    let profile = fixtures::interpreter();
    let recursion = Recursion::new(&profile);
    let (eval, apply) = (stack_named(&profile, EVAL), stack_named(&profile, APPLY));
    let inside: Vec<StackId> = profile
        .stack_ids()
        .filter(|&s| recursion.is_inside_cycle(s))
        .collect();
    assert_eq!(inside, [apply]);
    assert_eq!(recursion.re_entries(eval), 5);
    assert_eq!(recursion.edges_from(apply).collect::<Vec<_>>(), [(eval, 3)]);
}

#[test]
fn an_outline_accounts_for_everything_at_any_cutoff() {
    let profile = fixtures::interpreter();
    let tree = CallTree::new(&profile);
    let by_percent = [0.0, 13.0, 40.0, 100.0].map(Cutoff::Percent);
    for cutoff in (0..10).map(Cutoff::Rows).chain(by_percent) {
        let sum = outline(&tree, &Metric::RANKING, cutoff, Siblings::DearestFirst)
            .into_iter()
            .map(|(branch, _)| match branch {
                Branch::Stack(stack) => *tree.individual(stack),
                Branch::Hidden { costs, .. } => costs,
            })
            .sum();
        assert_eq!(*tree.total(), sum, "{cutoff:?}");
    }
}

#[test]
fn a_row_limit_prefers_the_earlier_of_equal_rows() {
    assert_eq!(
        Cutoff::Rows(2).keep(&[5.0, 9.0, 5.0, 1.0]),
        [true, true, false, false]
    );
}

#[test]
fn every_tick_has_one_category() {
    let profile = fixtures::interpreter();
    let (tree, centres) = tree_and_centres(&profile);
    let expected = Ticks {
        own: 162,
        callee: 20,
        allocator: 10,
        blocked: 0,
        profiler: 4,
        unknown: 4,
    };
    assert_eq!(tick_table(&tree, &centres).total, expected);
}

#[test]
fn blocked_time_is_counted_in_cpu_ticks() {
    let mut profile = fixtures::server();
    profile.records.iter_mut().for_each(|r| r.costs.cpu_ns *= 4);
    let (tree, centres) = tree_and_centres(&profile);
    let table = tick_table(&tree, &centres);
    assert_eq!((table.tick_ns, table.total.blocked), (4 * MS, 80 / 4));
}

#[test]
fn a_hot_line_is_the_innermost_outside_the_standard_library() {
    let profile = fixtures::interpreter();
    let parse = profile.stacks[stack_named(&profile, PARSE).index()].frame;
    let spots = hot_spots(&profile, &[parse]).remove(0);
    let lines: Vec<(Vec<u32>, u64)> = (spots.lines.iter())
        .map(|(inlined, ticks)| (inlined.iter().map(|l| l.line).collect(), *ticks))
        .collect();
    assert_eq!(lines, [(vec![7, 21], 30), (vec![1700], 5)]);
    assert_eq!(
        spots.functions,
        [("[libc.so.6]", 15), ("core::ptr::read", 5)]
    );
}

#[test]
fn lines_inside_the_allocator_and_libc_are_not_hot_spots() {
    let profile = Builder::new()
        .ticks(
            &["f"],
            Category::Allocator,
            3,
            &[("alloc", "src/arena.rs", 5)],
        )
        .ticks(
            &["f"],
            Category::Callee,
            2,
            &[("memcmp", "./string/memcmp.S", 416)],
        )
        .build();
    let spots = hot_spots(&profile, &[profile.stacks[1].frame]).remove(0);
    assert_eq!(
        (spots.functions, spots.lines),
        (vec![("memcmp", 2)], vec![])
    );
}

#[test]
fn percentiles_merge_the_threads() {
    let handle = durations(&fixtures::server()).remove(0);
    assert_eq!((handle.count, handle.mean_ns), (100, 9_900_000));
    assert_eq!(
        [handle.p50_ns, handle.p95_ns, handle.p99_ns, handle.max_ns],
        [1, 10, 50, 290].map(|ms| ms * MS)
    );
}

#[test]
fn no_percentile_exceeds_the_maximum() {
    let mut profile = Builder::new().latency("f", &[(100, 1)]).build();
    profile.latencies[0].max_ns = 99;
    assert_eq!(durations(&profile)[0].p50_ns, 99);
}

#[test]
fn one_thread_keeps_only_the_stacks_it_reached() {
    let worker = only_thread(&fixtures::interpreter(), ThreadId(1));
    worker.validate().unwrap();
    assert_eq!((worker.stacks.len(), worker.run.cpu_ns), (4, 20 * MS));
    assert!(worker.back_edges.is_empty());
    let layout = stack_named(&worker, LAYOUT);
    assert_eq!(CallTree::new(&worker).individual(layout).entries, 2);
}

#[test]
fn margins_match_wilsons_intervals() {
    // 50 of 100 gives 40.4% to 59.6%, and 0 of 10 gives 0% to 27.8%.
    let rounded = |ticks, total| format!("{:.1}", margin(ticks, total));
    assert_eq!(
        [rounded(50, 100), rounded(0, 10), rounded(10, 10)],
        ["9.6", "27.8", "27.8"]
    );
}

fn is_flagged(profile: &Profile) -> bool {
    let (tree, centres) = tree_and_centres(profile);
    !distorted(&tree, &centres).is_empty()
}

#[test]
fn a_centre_is_flagged_only_when_the_ticks_prove_it_small() {
    let leaf = |entries, ticks| {
        let mut builder = Builder::new();
        builder.ticks(&[], Category::Unknown, 5, &[]);
        builder
            .counts(&["f"], entries, 0, 0)
            .ticks(&["f"], Category::Own, ticks, &[]);
        builder
    };
    assert!(is_flagged(&leaf(100_000_000, 300).build()), "3 ns a call");
    assert!(!is_flagged(&leaf(3_000_000, 300).build()), "100 ns a call");
    // No tick allows for 3.8 ms, which is 19 ns a call.
    assert!(!is_flagged(&leaf(200_000, 0).build()));
    assert!(
        is_flagged(&leaf(3_000_000, 300).latency("f", &[(100, 1)]).build()),
        "timing costs 25 ns"
    );
}

#[test]
fn without_ticks_the_clocks_bound_a_call() {
    let mut profile = Builder::new().counts(&["f"], 1_000_000, 0, 0).build();
    assert!(!is_flagged(&profile));
    profile.run.cpu_ns = 3 * MS;
    assert!(is_flagged(&profile));
}
