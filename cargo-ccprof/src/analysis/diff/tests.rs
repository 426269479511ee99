use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;
use crate::analysis::filter::tests::{folded, random_profile};
use crate::profile::fixtures::{self, Builder, MS};
use crate::profile::{Line, Site, SiteKind, SiteValue};

fn paths(profile: &Profile) -> BTreeSet<Vec<String>> {
    let names = |stack| profile.path(stack).into_iter().map(String::from).collect();
    profile.stack_ids().map(names).collect()
}

fn path_of(comparison: &Comparison, stack: StackId) -> Vec<String> {
    let mut names = Vec::from_iter(comparison.callers(stack).map(String::from));
    names.reverse();
    names
}

#[test]
fn changes_and_the_gate_agree_with_a_model_over_folded_stacks() {
    let mut failures = 0;
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let (old, new) = (random_profile(rng), random_profile(rng));
        let metric = [Metric::Entries, Metric::Allocs, Metric::Peak][rng.usize(..3)];
        let (limit, negligible) = (rng.u64(..200), rng.u64(..60));

        let (before, after) = (folded(&old, metric), folded(&new, metric));
        let (old_paths, new_paths) = (paths(&old), paths(&new));
        let (old_total, new_total): (u64, u64) = (before.values().sum(), after.values().sum());
        let mut expected = BTreeMap::new();
        let mut fails = new_total * 100 > old_total * (100 + limit);
        for path in old_paths.union(&new_paths) {
            let [old, new] = [&before, &after].map(|it| it.get(path).copied().unwrap_or(0));
            fails |= new * 100 > old * (100 + limit) && new * 100 >= new_total * negligible;
            let verdict = match () {
                _ if old == new => continue,
                _ if !old_paths.contains(path) => Verdict::Appeared,
                _ if !new_paths.contains(path) => Verdict::Vanished,
                _ if new > old => Verdict::Grew,
                _ => Verdict::Shrank,
            };
            expected.insert(path.clone(), (Pair { old, new }, verdict));
        }

        let comparison = Comparison::new(&old, &new, DEFAULT_DRIFT_PERCENT);
        let difference = comparison.difference(metric);
        let changes = difference.stacks().into_iter();
        let found = changes.map(|it| (path_of(&comparison, it.id), (it.amounts, it.verdict)));
        assert_eq!(BTreeMap::from_iter(found), expected, "seed {seed}");
        let gate = Gate {
            limit_percent: limit as f64,
            negligible_percent: negligible as f64,
        };
        assert_eq!(gate.breach(&difference).is_some(), fails, "seed {seed}");
        failures += u32::from(fails);
    }
    assert!((100..500).contains(&failures), "{failures}");
}

#[test]
fn an_outline_holds_both_profiles_either_way_up() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (old, new) = (random_profile(rng), random_profile(rng));
        let (is_inverted, most) = (rng.bool(), rng.usize(1..60));
        let comparison = Comparison::new(&old, &new, 0.0);
        let difference = comparison.difference(Metric::Bytes);
        let nodes = outline(&difference, is_inverted, |widths| widths.len().min(most));

        let sides = [&old, &new].map(|it| folded(it, Metric::Bytes));
        let mut path = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let Some(frame) = node.frame else { continue };
            path.truncate(node.depth);
            path.push(frame.name.clone());
            let is_below = |other: &[String]| {
                let mut other = other.to_vec();
                if is_inverted {
                    other[1..].reverse();
                }
                other.starts_with(&path)
            };
            let [old, new] = sides.each_ref().map(|side| {
                side.iter()
                    .filter(|(other, _)| is_below(other))
                    .map(|(_, bytes)| bytes)
                    .sum()
            });
            assert_eq!(node.subtree.amounts, Pair { old, new }, "seed {seed}");
            let below = nodes[index + 1..]
                .iter()
                .take_while(|it| it.depth > node.depth);
            let children = below.filter(|it| it.depth == node.depth + 1);
            let covered: u64 = children.map(|it| it.subtree.width).sum();
            assert_eq!(
                node.subtree.width,
                covered + node.individual.larger(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn growth_of_exactly_the_limit_passes() {
    let [old, new] = [1000, 1007].map(|allocs| Builder::new().counts(&["a"], 1, allocs, 0).build());
    let comparison = Comparison::new(&old, &new, 0.0);
    let fails = |limit_percent| {
        let gate = Gate {
            limit_percent,
            negligible_percent: 0.0,
        };
        gate.breach(&comparison.difference(Metric::Allocs))
            .is_some()
    };
    assert_eq!([0.69, 0.7].map(fails), [true, false]);
}

/// Each tick falls on one of 1,000 stacks at random, and `extra` more fall on the first.
fn sampled(rng: &mut Rng, tick_ns: u64, extra: u64) -> Profile {
    let mut profile = fixtures::uniform_tree(1_000, 10);
    let at_random = (0..20_000 * MS / tick_ns).map(|_| rng.usize(..1_000));
    for record in at_random.chain((0..extra).map(|_| 0)) {
        profile.records[record].costs += Costs {
            ticks: 1,
            cpu_ns: tick_ns,
            ..Costs::default()
        };
    }
    profile
}

#[test]
fn among_many_sampled_stacks_only_the_one_that_changed_is_named() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        // Another machine may tick at another rate.
        let old = sampled(rng, [MS, 4 * MS][seed as usize % 2], 0);
        let new = sampled(rng, MS, 300);
        let comparison = Comparison::new(&old, &new, 0.0);
        let changes = comparison.difference(Metric::Cpu).stacks();
        let named = Vec::from_iter(
            changes
                .iter()
                .map(|it| path_of(&comparison, it.id).join(";")),
        );
        assert_eq!(named, ["MAIN;app::f1"], "seed {seed}");
    }
}

#[test]
fn a_share_moves_only_beyond_its_bounds() {
    let with_site = |executions, unlisted, top: &[(&str, u64, u64)]| {
        let top = top.iter().map(|&(value, count, error)| SiteValue {
            value: value.into(),
            count,
            error,
        });
        let site = Site {
            name: "len".into(),
            kind: SiteKind::Value,
            source: None,
            sampled: false,
            automatic: false,
            unobserved: 0,
            executions,
            repeats: 0,
            unlisted,
            top: top.collect(),
        };
        Profile {
            sites: vec![site],
            ..Profile::default()
        }
    };
    let old = with_site(1000, 50, &[("16", 600, 0), ("8", 300, 100)]);
    let new = with_site(2000, 0, &[("32", 1000, 0), ("16", 500, 0), ("8", 500, 0)]);
    let changes = site_changes(&old, &new);
    assert_eq!(
        changes[0].executions,
        Pair {
            old: 1000,
            new: 2000
        }
    );
    let share = |least, most| Share { least, most };
    // 8 had between 20% and 30%, and has 25%.
    assert_eq!(
        changes[0].moves,
        [
            ("32", share(0.0, 5.0), share(50.0, 50.0)),
            ("16", share(60.0, 60.0), share(25.0, 25.0))
        ]
    );
    assert!(site_changes(&old, &old).is_empty());

    let moved_down = [7, 9].map(|line| {
        let mut profile = old.clone();
        let site = &mut profile.sites[0];
        (site.automatic, site.name) = (true, format!("division at src/main.rs:{line}:5"));
        let (function, text) = ("app::hash".into(), Some("key % len".into()));
        site.source = Some(Line {
            function,
            file: None,
            line: Some(line),
            text,
        });
        profile
    });
    assert!(site_changes(&moved_down[0], &moved_down[1]).is_empty());
}
