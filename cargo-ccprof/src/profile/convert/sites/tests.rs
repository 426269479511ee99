//! The recorder's summaries and their sums, against exact counts.

use std::collections::HashMap;

use ccprof_recorder::format::{Plain, Summary};
use fastrand::Rng;

use super::counts;
use crate::profile::Site;

fn summarise(stream: &[u64]) -> Site {
    let summary = Summary::read(&[0; size_of::<Summary>()]).unwrap();
    stream.iter().for_each(|&value| summary.observe([value]));
    counts(&summary, |key| key[0].to_string())
}

fn uniform(rng: &mut Rng, len: usize) -> Vec<u64> {
    let values = *rng.choice(&[2, 9, 11, 17, 40, 1000, u64::MAX]).unwrap();
    (0..len).map(|_| rng.u64(..values)).collect()
}

fn zipf(rng: &mut Rng, len: usize) -> Vec<u64> {
    let (exponent, factor) = (0.5 + 1.5 * rng.f64(), rng.u64(..) | 1);
    let mut sum = 0.0;
    let sums = Vec::from_iter((1..=500).map(|rank| {
        sum += f64::from(rank).powf(-exponent);
        sum
    }));
    let rank = |_| {
        let point = rng.f64() * sum;
        sums.partition_point(|&below| below < point) as u64
    };
    (0..len)
        .map(rank)
        .map(|rank| rank.wrapping_mul(factor))
        .collect()
}

fn phased(rng: &mut Rng, len: usize) -> Vec<u64> {
    let mut stream = Vec::new();
    while stream.len() < len {
        let (first, width) = (rng.u64(..60), rng.u64(1..20));
        let phase = (0..rng.usize(1..=len / 3 + 1)).map(|_| first + rng.u64(..width).pow(2));
        stream.extend(Vec::from_iter(phase));
    }
    stream
}

/// Values that the filter cannot tell apart. The factor is the inverse of its hash's.
fn colliding(index: u64) -> u64 {
    index.wrapping_mul(0xf1de_83e1_9937_733d)
}

fn adversarial(rng: &mut Rng, len: usize) -> Vec<u64> {
    let (shape, width, fresh) = (rng.u8(..4), rng.u64(9..20), rng.u64(100..1 << 40));
    let (len, collides) = (len as u64, rng.bool());
    let value = |at: u64| match shape {
        // Open64's table loses the value that makes up half of this one.
        0 if at > 6 && at.is_multiple_of(2) => 0,
        // Just above a tenth, and only at the end or only at the start.
        1 if at >= len - len / 10 - 1 => 0,
        2 if at <= len / 10 => 0,
        // A round of about as many values as there are slots.
        1..=3 if width > 10 || shape == 3 => 1 + at % width,
        _ => fresh + at,
    };
    let values = (0..len).map(value);
    values
        .map(|it| if collides { colliding(it) } else { it })
        .collect()
}

#[track_caller]
fn check(site: &Site, stream: &[u64], case: &str) {
    let mut exact = HashMap::<u64, u64>::new();
    stream
        .iter()
        .for_each(|&value| *exact.entry(value).or_default() += 1);
    let all = stream.len() as u64;
    assert_eq!(site.executions, all, "{case}");

    let (top, unlisted) = site.shown();
    assert!(top.len() <= 10 && unlisted * 10 <= all, "{case}: {site:?}");
    let is_exact = exact.len() <= 16;
    for listed in &site.top {
        let count = exact[&listed.value.parse().unwrap()];
        assert!(
            (listed.least()..=listed.count).contains(&count),
            "{case}: {listed:?} was seen {count} times"
        );
        assert!(
            listed.error * 10 <= all && (listed.error == 0 || !is_exact),
            "{case}: {listed:?}"
        );
    }
    for listed in top {
        exact.remove(&listed.value.parse().unwrap());
    }
    // With the bound on `unlisted`, every value above a tenth is shown.
    let missed = exact.iter().find(|&(_, &count)| count > unlisted);
    assert_eq!(missed, None, "{case}: {site:?}");
}

fn sum<'a>(sites: impl Iterator<Item = &'a Site>) -> Site {
    let absorbed = |mut sum: Site, site| {
        sum.absorb(site);
        sum
    };
    sites.cloned().reduce(absorbed).unwrap()
}

#[test]
fn bounds_hold_and_values_above_a_tenth_are_shown_before_and_after_merging() {
    let shapes = [uniform, zipf, phased, adversarial];
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let streams = Vec::from_iter((0..rng.usize(2..6)).map(|_| {
            // Each shape alone, and then all of them mixed.
            let shape = (shapes.get(seed as usize % 5)).or_else(|| rng.choice(&shapes));
            let len = 10f64.powf(3.4 * rng.f64()) as usize;
            shape.unwrap()(&mut rng, len)
        }));
        let sites = Vec::from_iter(streams.iter().map(|stream| summarise(stream)));
        for (site, stream) in sites.iter().zip(&streams) {
            check(site, stream, &format!("seed {seed}"));
        }
        let whole = sum(sites.iter());
        check(&whole, &streams.concat(), &format!("seed {seed}, merged"));

        let (left, right) = sites.split_at(rng.usize(1..sites.len()));
        let regrouped = sum([sum(right.iter().rev()), sum(left.iter())].iter());
        assert_eq!(regrouped, whole, "seed {seed}");
    }
}

#[test]
fn the_adversary_does_defeat_the_filter() {
    let unlisted =
        |value: fn(u64) -> u64| summarise(&Vec::from_iter((0..10_000).map(value))).unlisted;
    assert!(unlisted(|index| index) < 100 && unlisted(colliding) > 600);
}
