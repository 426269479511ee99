use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::analysis::{CallTree, Metric, Recursion};
use crate::profile::fixtures::{self, AWKWARD_NAMES, Builder, stack_named};
use crate::profile::{Census, Churn, HeapStack, Held, LastUse, Merge, Reads, random};

/// One metric of each stack that has any, by its names from `MAIN` on.
pub type Folded = BTreeMap<Vec<String>, u64>;

pub const LETTERS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

pub fn folded(profile: &Profile, metric: Metric) -> Folded {
    let tree = CallTree::new(profile);
    let names = |stack| profile.path(stack).into_iter().map(String::from).collect();
    let rows = profile
        .stack_ids()
        .map(|it| (names(it), metric.of(tree.individual(it))));
    summed(rows)
}

fn summed(rows: impl Iterator<Item = (Vec<String>, u64)>) -> Folded {
    let mut sums = Folded::new();
    for (path, value) in rows.filter(|&(_, value)| value > 0) {
        *sums.entry(path).or_default() += value;
    }
    sums
}

/// Has rows in every table that names stacks.
pub fn random_profile(rng: &mut Rng) -> Profile {
    let mut builder = Builder::new();
    for _ in 0..rng.usize(1..25) {
        let mut path = LETTERS.to_vec();
        rng.shuffle(&mut path);
        path.truncate(rng.usize(..5));
        builder
            .on(["main", "worker"][rng.usize(..2)])
            .counts(&path, rng.u64(..5), rng.u64(..20), rng.u64(..1000))
            .ticks(&path, Category::Own, rng.u64(1..9), &[]);
        if !path.is_empty() && rng.bool() {
            let head = &path[..rng.usize(1..=path.len())];
            builder.counts(head, 2, 0, 0).back_edge(&path, head, 2);
        }
    }
    let mut profile = builder.build();
    profile.run.heap = Some(Reads::All);
    let mut census = Census::default();
    for stack in profile.stack_ids() {
        let held = Held {
            peak: rng.u64(..100),
            ..Held::default()
        };
        profile.heap.stacks.push(HeapStack {
            stack,
            held,
            churn: Churn::default(),
        });
        let reader = StackId(rng.u32(..profile.stacks.len() as u32));
        profile.heap.last_uses.push(LastUse {
            stack,
            reader,
            location: None,
            drag: held.peak,
        });
        census.stacks.push((stack, held.peak));
        census.live += held.peak;
    }
    profile.heap.timeline.censuses.push(census);
    profile
}

pub fn random_pattern(rng: &mut Rng) -> String {
    const STEPS: [&str; 10] = ["a", "b", "c", "d", "e", "f", "*", "**", "**", "MAIN"];
    Vec::from_iter((0..rng.usize(1..4)).map(|_| STEPS[rng.usize(..STEPS.len())])).join(";")
}

/// The naive reading of a pattern: whether the path ends in it.
pub fn ends_in(path: &[String], pattern: &str) -> bool {
    fn ends(path: &[String], steps: &[&str]) -> bool {
        match (steps.split_last(), path.split_last()) {
            (None, _) => true,
            (Some((&"**", steps)), _) => (0..=path.len()).any(|end| ends(&path[..end], steps)),
            (Some((step, steps)), Some((name, path))) => {
                (*step == "*" || step == name) && ends(path, steps)
            }
            (Some(_), None) => false,
        }
    }
    ends(path, &Vec::from_iter(pattern.split(';')))
}

pub fn passes_through(path: &[String], pattern: &str) -> bool {
    (1..=path.len()).any(|end| ends_in(&path[..end], pattern))
}

fn filtered(profile: &Profile, focus: &[&str], hide: &[&str]) -> Result<Profile> {
    let [focus, hide] =
        [focus, hide].map(|all| Vec::from_iter(all.iter().map(|it| it.to_string())));
    let [profile] = Filter {
        focus: &focus,
        hide: &hide,
    }
    .apply([profile.clone()])?;
    profile.validate().unwrap();
    Ok(profile)
}

const METRICS: [Metric; 5] = [
    Metric::Entries,
    Metric::Allocs,
    Metric::Bytes,
    Metric::Cpu,
    Metric::Peak,
];

/// In a random profile, the drag and the census repeat each stack's peak.
fn assert_heap_tables_agree(profile: &Profile) {
    let names = |stack| profile.path(stack).into_iter().map(String::from).collect();
    let (heap, peaks) = (&profile.heap, folded(profile, Metric::Peak));
    let census = &heap.timeline.censuses[0];
    assert_eq!(
        summed(heap.last_uses.iter().map(|it| (names(it.stack), it.drag))),
        peaks
    );
    assert_eq!(
        summed(census.stacks.iter().map(|&(it, bytes)| (names(it), bytes))),
        peaks
    );
    assert_eq!(census.live, heap.peak());
}

#[test]
fn focus_and_hide_agree_with_a_model_over_folded_stacks() {
    let mut applied = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let profile = random_profile(rng);
        let (focus, hide) = (random_pattern(rng), random_pattern(rng));
        let paths = profile.stack_ids().map(|it| profile.path(it));
        let paths =
            Vec::from_iter(paths.map(|path| Vec::from_iter(path.into_iter().map(String::from))));
        let is_usable = paths.iter().any(|path| ends_in(path, &focus))
            && paths[1..].iter().any(|path| ends_in(path, &hide));
        let result = filtered(&profile, &[&focus], &[&hide]);
        assert_eq!(result.is_ok(), is_usable, "seed {seed}");
        let Ok(result) = result else { continue };
        applied += 1;

        for metric in METRICS {
            let is_hidden = |path: &[String]| path.len() > 1 && ends_in(path, &hide);
            let expected = (folded(&profile, metric).into_iter())
                .filter(|(path, _)| passes_through(path, &focus))
                .filter(|(path, _)| metric != Metric::Entries || !is_hidden(path))
                .map(|(path, value)| {
                    let shown = (0..path.len()).filter(|&at| !is_hidden(&path[..=at]));
                    (shown.map(|at| path[at].clone()).collect(), value)
                });
            assert_eq!(folded(&result, metric), summed(expected), "seed {seed}");
        }
        assert_heap_tables_agree(&result);
        let (tree, recursion) = (CallTree::new(&result), Recursion::new(&result));
        assert!(
            result
                .stack_ids()
                .all(|it| recursion.re_entries(it) <= tree.individual(it).entries)
        );
    }
    assert!(applied > 200, "{applied}");
}

#[test]
fn inverting_reverses_every_stack_and_keeps_its_costs() {
    for seed in 0..200 {
        let profile = random_profile(&mut Rng::with_seed(seed));
        for detail in [Detail::Full, Detail::Visible] {
            let result = inverted(profile.clone(), detail);
            result.validate().unwrap();
            assert!(is_inverted(&result.run) && !is_inverted(&profile.run));
            for metric in METRICS {
                let expected = folded(&profile, metric)
                    .into_iter()
                    .map(|(mut path, value)| {
                        path[1..].reverse();
                        (path, value)
                    });
                assert_eq!(folded(&result, metric), summed(expected), "seed {seed}");
            }
            assert_heap_tables_agree(&result);
        }
    }
}

#[test]
fn filters_keep_every_table_of_a_merged_profile_valid() {
    for seed in 0..100 {
        let mut merge = Merge::default();
        (0..3).for_each(|run| merge.add(random::profile(3 * seed + run)));
        let profile = merge.finish().unwrap();
        let name = |index: usize| profile.frames[index % profile.frames.len()].name.as_str();
        let (focus, hide) = (name(seed as usize), name(seed as usize / 2));
        let focused = filtered(&profile, &[focus], &[]);
        for result in focused.into_iter().chain(filtered(&profile, &[], &[hide])) {
            inverted(result, Detail::Full).validate().unwrap();
        }
        let upside_down = inverted(profile.clone(), Detail::Full);
        upside_down.validate().unwrap();
        assert_eq!(
            CallTree::new(&upside_down).total().held,
            CallTree::new(&profile).total().held
        );
    }
}

#[test]
fn a_visible_inversion_is_bounded_and_keeps_the_dearest_stack_whole() {
    // In full, a chain of 2,000 would make two million stacks.
    let mut profile = fixtures::uniform_tree(2_000, 1);
    profile.records[1_499].costs.bytes = 64;
    let result = inverted(profile, Detail::Visible);
    result.validate().unwrap();
    assert!(result.stacks.len() < 210_000);
    assert!(
        result
            .frames
            .iter()
            .any(|it| it.name == invert::MORE_CALLERS)
    );
    let tree = CallTree::new(&result);
    assert_eq!(tree.total().entries, 2_000);
    let dearest = result
        .stack_ids()
        .find(|&it| tree.individual(it).bytes == 64);
    assert_eq!(result.path(dearest.unwrap()).len(), 1 + 1_500);
}

#[test]
fn a_step_means_a_name_then_words_then_any_part() {
    let names = Names::new([
        "parse",
        "app::parse",
        "app::parse_all",
        "app::parse::item",
        "<app::Ast as fmt::Debug>::fmt",
    ]);
    let meant = |text| names.read(text).unwrap().runs[0][0].join(" | ");
    assert_eq!(meant("parse"), "parse");
    assert_eq!(meant(" app::parse "), "app::parse");
    assert_eq!(meant("parse::item"), "app::parse::item");
    assert_eq!(meant("::parse"), "app::parse | app::parse::item");
    assert_eq!(
        meant("app::parse*"),
        "app::parse | app::parse::item | app::parse_all"
    );
    for text in ["Debug", "Ast::fmt", "<* as *Debug>"] {
        assert_eq!(meant(text), "<app::Ast as fmt::Debug>::fmt");
        assert_eq!(names.read(text).unwrap().loose_match, None);
    }
    assert_eq!(
        names.read("se_al").unwrap().loose_match,
        Some("app::parse_all")
    );
}

#[test]
fn any_name_is_a_pattern_for_itself() {
    let profile = fixtures::awkward();
    for name in AWKWARD_NAMES {
        let as_folded = format!("MAIN;{}", printable(name).replace(';', "\u{37e}"));
        for text in [name, &as_folded] {
            let result = filtered(&profile, &[text], &[]).unwrap();
            assert_eq!(result.path(StackId(1)), ["MAIN", name]);
            assert_eq!(result.stacks.len(), 2);
        }
    }
    filtered(&profile, &["MAIN;<[u8; 4] as Read>::read"], &[]).unwrap();
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    let error = |focus, hide| {
        format!(
            "{:#}",
            filtered(&fixtures::interpreter(), focus, hide).unwrap_err()
        )
    };
    assert_eq!(
        error(&["prase"], &[]),
        r#"cannot use --focus "prase": no centre matches "prase"; did you mean "app::parse"?"#
    );
    assert!(error(&[], &["zzz"]).contains("--cutoff 0"));
    assert!(error(&["parse;eval"], &[]).contains("no stack has them in this order"));
    assert!(error(&["parse;"], &[]).contains("a name is missing"));
    assert!(error(&[], &["MAIN"]).contains("MAIN cannot be hidden"));
}

#[test]
fn two_profiles_read_a_pattern_alike() {
    let old = Builder::new().counts(&["sort"], 1, 0, 0).build();
    let new = Builder::new().counts(&["sort twice"], 1, 0, 0).build();
    let filter = Filter {
        focus: &["sort".into()],
        hide: &[],
    };
    let stacks = filter.apply([old, new]).unwrap().map(|it| it.stacks.len());
    assert_eq!(stacks, [2, 1]);
}

#[test]
fn recursion_is_kept_or_noted() {
    let profile = fixtures::interpreter();
    let is_noted = |it: &Profile| {
        it.run
            .notes
            .iter()
            .any(|note| note.contains("lower bounds"))
    };

    let without_apply = filtered(&profile, &[], &["apply"]).unwrap();
    let eval = stack_named(&without_apply, fixtures::EVAL);
    assert_eq!(
        Vec::from_iter(Recursion::new(&without_apply).edges_from(eval)),
        [(eval, 5)]
    );
    assert!(!is_noted(&without_apply));
    assert!(!is_noted(&filtered(&profile, &["eval"], &[]).unwrap()));
    assert!(is_noted(&filtered(&profile, &["apply"], &[]).unwrap()));
    assert!(is_noted(&filtered(&profile, &[], &["eval"]).unwrap()));
}

#[test]
fn what_describes_a_hidden_centre_is_not_given_to_its_caller() {
    let result = filtered(&fixtures::server(), &[], &["handle"]).unwrap();
    let root = *CallTree::new(&result).individual(StackId::ROOT);
    assert_eq!((root.entries, root.suspended_ns, root.allocs), (0, 0, 100));
    let mut at_root = result.samples.iter().filter(|it| it.stack == StackId::ROOT);
    assert_eq!(at_root.next().unwrap().category, Category::Unknown);
    let timed = result
        .latencies
        .iter()
        .map(|it| &result.frames[it.frame.index()].name);
    assert_eq!(Vec::from_iter(timed), ["db::query"]);
}
