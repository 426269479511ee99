use fastrand::Rng;

use super::*;
use crate::analysis::filter::tests::{
    ends_in, folded, passes_through, random_pattern, random_profile,
};
use crate::profile::fixtures;

#[test]
fn amounts_are_read_as_people_type_them() {
    for (metric, text, expected) in [
        (Metric::Allocs, "1_000", 1_000),
        (Metric::Allocs, "1,234,567", 1_234_567),
        (Metric::Allocs, "2.5M", 2_500_000),
        (Metric::Allocs, "1e6", 1_000_000),
        (Metric::Allocs, "12.0", 12),
        (Metric::Bytes, "10 MiB", 10_485_760),
        (Metric::Bytes, " 1.5\u{a0}kib ", 1_536),
        (Metric::Bytes, "4.35kB", 4_350),
        (Metric::Bytes, "18446744073709551615", u64::MAX),
        (Metric::Cpu, "5ms", 5_000_000),
        (Metric::Cpu, "0.25 s", 250_000_000),
        (Metric::Wall, "7 µs", 7_000),
        (Metric::Wall, "0", 0),
        (Metric::Drag, "2 KiB·s", 2_048_000),
        (Metric::Drag, "500 B * ms", 500),
    ] {
        assert_eq!(amount::parse(metric, text), Ok(expected), "{text}");
    }
    for (metric, text, reason) in [
        (Metric::Allocs, "-1", "negative"),
        (Metric::Allocs, "1.5", "whole"),
        (Metric::Allocs, "1.000", "whole"),
        (Metric::Allocs, "", "start with a number"),
        (Metric::Allocs, "nan", "a count"),
        (Metric::Allocs, "5 ms", "a count"),
        (Metric::Bytes, "1,500 MiB", "ambiguous"),
        (Metric::Bytes, "1,5", "ambiguous"),
        (Metric::Bytes, "10M", "a size"),
        (Metric::Bytes, "99999999 TiB", "too large"),
        (Metric::Bytes, "1e99", "too large"),
        (Metric::Cpu, "5", "a time"),
        (Metric::Void, "5 MiB", "a size times a time"),
    ] {
        assert!(
            amount::parse(metric, text).unwrap_err().contains(reason),
            "{text}"
        );
    }
}

#[test]
fn a_fault_has_its_line() {
    for (text, line, message) in [
        ("", 1, "no budgets"),
        ("# soon\n[budget]\n", 1, "no budgets"),
        ("[total]\nallocs = 1\nalocs = 2", 3, "unknown key \"alocs\""),
        (
            "[total]\nallocs = 1\n\n[budgets.a]\nallocs = 1",
            4,
            "unknown key \"budgets\"",
        ),
        (
            "[total]\nindividual.allocs = 1",
            2,
            "unknown key \"individual\"",
        ),
        ("[budget.a]\nallocs = 1\n[budget.b]\n", 3, "no limits"),
        ("\n[[budget]]\nallocs = 1", 2, "a budget starts with"),
        ("[budget.a]\nindividual.cpu = 5", 2, "write a time"),
        ("[budget.a]\nallocs = true", 2, "found: boolean"),
        ("[budget.a]\nallocs = 1\nallocs = 2", 3, "not valid TOML"),
        ("[total]\nbytes = 10 MiB", 2, "not valid TOML"),
    ] {
        let fault = parse(text).unwrap_err();
        assert!(
            fault.line == line && fault.message.contains(message),
            "{text}: {fault:?}"
        );
    }
}

#[test]
fn every_unusable_pattern_is_named() {
    let text =
        "[budget.prase]\nallocs = 1\n[budget.pars]\nallocs = 1\n[budget.'eval;parse']\nallocs = 1";
    let (profile, budgets) = (fixtures::interpreter(), parse(text).unwrap());
    let faults = check(&CallTree::new(&profile), &budgets).faults;
    let expected = [
        (1, "did you mean \"app::parse\""),
        (3, "part of a word"),
        (5, "in this order"),
    ];
    assert_eq!(faults.len(), expected.len());
    for (fault, (line, message)) in faults.iter().zip(expected) {
        assert!(
            fault.line == line && fault.message.contains(message),
            "{fault:?}"
        );
    }
}

#[test]
fn a_stale_pattern_hides_no_excess_and_a_cycle_is_marked() {
    let text =
        "[budget.gone]\nallocs = 1\n[total]\nallocs = 1\n[budget.apply]\nallocs = 1_000_000_000";
    let (profile, budgets) = (fixtures::interpreter(), parse(text).unwrap());
    let Checked { outcomes, faults } = check(&CallTree::new(&profile), &budgets);
    let outcomes = outcomes.iter().map(|it| (it.is_over(), it.is_lower_bound));
    assert_eq!(Vec::from_iter(outcomes), [(true, false), (false, true)]);
    assert_eq!(faults.len(), 1);
}

#[test]
fn spending_agrees_with_a_model_over_folded_stacks() {
    let mut checked = 0;
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (profile, pattern) = (random_profile(rng), random_pattern(rng));
        let text = format!(
            "[budget.'{pattern}']\nbytes = 0\nindividual.peak = 0\nentries = 0\ninherited.entries = 0"
        );
        let budgets = parse(&text).unwrap();
        let Checked { outcomes, faults } = check(&CallTree::new(&profile), &budgets);
        if !faults.is_empty() {
            continue;
        }
        checked += 1;
        let sum = |metric, is_counted: fn(&[String], &str) -> bool| -> u64 {
            let rows = folded(&profile, metric).into_iter();
            rows.filter(|(path, _)| is_counted(path, &pattern))
                .map(|(_, value)| value)
                .sum()
        };
        let expected = [
            sum(Metric::Bytes, passes_through),
            sum(Metric::Peak, ends_in),
            sum(Metric::Entries, ends_in),
            sum(Metric::Entries, passes_through),
        ];
        assert_eq!(
            Vec::from_iter(outcomes.iter().map(|it| it.spent)),
            expected,
            "seed {seed}"
        );
    }
    assert!(checked > 200, "{checked}");
}

#[test]
fn written_budgets_pass_their_run_and_fail_for_any_extra_allocation() {
    let random = (0..30).map(|seed| random_profile(&mut Rng::with_seed(seed)));
    for profile in random.chain([fixtures::awkward()]) {
        let written = from_run(&CallTree::new(&profile), &Metric::ALL, 0.0);
        let budgets = parse(&crate::view::budgets::file(&written)).unwrap();
        let fails = |profile: &Profile| {
            let Checked { outcomes, faults } = check(&CallTree::new(profile), &budgets);
            assert!(faults.is_empty(), "{faults:?}");
            outcomes.iter().any(Outcome::is_over)
        };
        assert!(!fails(&profile));
        for record in 0..profile.records.len() {
            let mut worse = profile.clone();
            worse.records[record].costs.allocs += 1;
            assert!(fails(&worse));
        }
    }
}
