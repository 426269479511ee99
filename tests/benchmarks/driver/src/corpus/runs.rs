//! Runs the programs that `builds` left: their output, their speed and their allocations.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::builds::Variant;
use super::checkout::Checkout;
use super::figures::{self, Allocated, Row};
use super::{Corpus, Stage};
use crate::process::{self, Finished};
use crate::rounds;
use crate::table::{MISSING, number};
use crate::target::{Target, outcome};

pub const SPEED: Stage = Stage {
    name: "speed",
    caption: "The least CPU time of each build, whose output is the plain one's. The median's target is 1.10×.",
    header: &[
        "plain, ms",
        "default rule (≤ 1.25×)",
        "entries, millions",
        "bytes in place (≥ 90%)",
        "`--auto=all`",
        "entries, millions",
    ],
    run: speed,
};

pub const DHAT: Stage = Stage {
    name: "dhat",
    caption: "Blocks and bytes in one run of the profiled build under valgrind's DHAT.",
    header: &[
        "ccprof",
        "DHAT, from Rust",
        "DHAT, from other callers of `malloc`",
    ],
    run: dhat,
};

const ROUNDS: usize = 15;

/// Gives the rows of its profile too, unless it is the plain build.
fn run_once(
    corpus: &Corpus,
    checkout: &Checkout,
    variant: Variant,
    under: &[&str],
) -> Result<(Finished, Vec<Row>)> {
    let (program, recordings) = (
        variant.program(checkout),
        checkout.outputs.join("recordings"),
    );
    ensure!(program.exists(), "the stage `builds` has not been run");
    _ = fs::remove_dir_all(&recordings);
    let mut command = Command::new(
        under
            .first()
            .map_or(program.as_os_str(), |tool| tool.as_ref()),
    );
    command
        .args(under.iter().skip(1))
        .args((!under.is_empty()).then_some(&program));
    command
        .args(checkout.case.arguments)
        .current_dir(&corpus.inputs)
        .env("CCPROF_DIR", &recordings);
    let finished = process::run(&mut command)?;
    if variant == Variant::Plain {
        return Ok((finished, Vec::new()));
    }
    let export = process::run(
        corpus
            .builder
            .cargo_ccprof()
            .args(["export", "--format=json"])
            .arg(recordings),
    )?;
    Ok((finished, figures::rows(&export.stdout)?))
}

fn speed(corpus: &Corpus, checkout: &Checkout) -> Result<Vec<String>> {
    // fd prints in the order in which its threads find things.
    let sorted = |text: &str| {
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        lines.sort();
        lines
    };
    let expected = run_once(corpus, checkout, Variant::Plain, &[])?.0.stdout;
    ensure!(!expected.is_empty(), "it printed nothing");
    let (mut least, mut rows) = ([f64::MAX; 3], [const { Vec::new() }; 3]);
    rounds::interleave(
        ROUNDS,
        &[Variant::Plain, Variant::Default, Variant::All],
        |round, &variant| {
            if variant == Variant::All && round % 5 != 0 {
                return Ok(());
            }
            let (finished, profile) = run_once(corpus, checkout, variant, &[])?;
            let is_same = finished.stdout == expected
                || checkout.case.package == "fd-find"
                    && sorted(&finished.stdout) == sorted(&expected);
            ensure!(
                is_same,
                "the output of the build {variant:?} differs from the plain one's"
            );
            least[variant as usize] = least[variant as usize].min(finished.time.cpu_ns);
            rows[variant as usize] = profile;
            Ok(())
        },
    )?;
    let ([plain, default, all], [_, default_rows, all_rows]) = (least, rows);
    corpus.slowdowns.borrow_mut().push(default / plain);
    let entries =
        |rows: &[Row]| number(rows.iter().map(|row| row.entries as f64).sum::<f64>() / 1e6);
    let share = figures::share_in_place(&all_rows, &default_rows);
    Ok(vec![
        number(plain / 1e6),
        Target::Times(1.25).verdict(default, plain),
        entries(&default_rows),
        format!("{:.1}%, {}", share * 100.0, outcome(share >= 0.9)),
        format!("{:.2}×", all / plain),
        entries(&all_rows),
    ])
}

fn dhat(corpus: &Corpus, checkout: &Checkout) -> Result<Vec<String>> {
    if !process::is_installed("valgrind") {
        return Ok(vec![MISSING.to_owned(); DHAT.header.len()]);
    }
    let file = checkout.outputs.join("dhat.json");
    let valgrind = [
        "valgrind",
        "--quiet",
        "--tool=dhat",
        "--num-callers=3",
        &format!("--dhat-out-file={}", file.display()),
    ];
    let ours = figures::total(&run_once(corpus, checkout, Variant::Default, &valgrind)?.1);
    let theirs = figures::dhat(&fs::read_to_string(file)?)?;
    let shown = |allocated: Allocated| format!("{}; {}", allocated.blocks, allocated.bytes);
    let from_rust = match checkout.case.has_own_allocator {
        true => "none: its allocator does not call `malloc`".to_owned(),
        false => "the same".to_owned(),
    };
    let expected = if checkout.case.has_own_allocator {
        Allocated::default()
    } else {
        ours
    };
    ensure!(
        theirs.rust == expected,
        "ccprof counted {ours:?}, and DHAT {:?} besides {:?}",
        theirs.rust,
        theirs.others
    );
    let mut others = Vec::from_iter(theirs.others);
    others.sort_by_key(|(_, allocated)| std::cmp::Reverse(allocated.blocks));
    let mut total = Allocated::default();
    others
        .iter()
        .for_each(|(_, allocated)| total.add(*allocated));
    let callers = Vec::from_iter(others.iter().take(3).map(|(name, _)| format!("`{name}`")));
    Ok(vec![
        shown(ours),
        from_rust,
        format!("{}, most from {}", shown(total), callers.join(", ")),
    ])
}
