//! `cargo corpus`: profiles published programs and libraries that have no annotations.
//!
//! | module | job |
//! |---|---|
//! | `cases`, `checkout`, `inputs` | the packages, and what they work on |
//! | `builds`, `runs`, `own_tests` | the stages, each of which makes a table |
//! | `figures` | reads ccprof's and DHAT's files |

mod builds;
mod cases;
mod checkout;
mod figures;
mod inputs;
mod own_tests;
mod runs;

use std::cell::RefCell;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use self::cases::CASES;
use self::checkout::Checkout;
use crate::builder::Builder;
use crate::machine;
use crate::table::Table;
use crate::target::Target;

const STAGES: [Stage; 4] = [builds::STAGE, runs::SPEED, runs::DHAT, own_tests::STAGE];

struct Stage {
    name: &'static str,
    caption: &'static str,
    header: &'static [&'static str],
    /// Gives a cell for each heading.
    run: fn(&Corpus, &Checkout) -> Result<Vec<String>>,
}

struct Corpus {
    builder: Builder,
    inputs: PathBuf,
    slowdowns: RefCell<Vec<f64>>,
}

/// `names` are stages and packages. Without one of a kind, all of that kind run.
pub fn run(names: &[String]) -> Result<()> {
    let (stages, packages) = (
        STAGES.map(|stage| stage.name),
        Vec::from_iter(CASES.iter().map(|case| case.package)),
    );
    ensure!(
        names
            .iter()
            .all(|name| stages.contains(&&**name) || packages.contains(&&**name)),
        "usage: cargo corpus [STAGE…] [PACKAGE…]\n\nstages: {}\npackages: {}",
        stages.join(", "),
        packages.join(", ")
    );
    let is_chosen = |name: &str, kind: &[&str]| {
        names.iter().any(|it| it == name) || !names.iter().any(|it| kind.contains(&&**it))
    };

    let folder = folder()?;
    let mut checkouts = CASES
        .iter()
        .map(|case| Checkout::of(case, &folder))
        .collect::<Result<Vec<_>>>()?;
    checkouts.retain(|checkout| is_chosen(checkout.case.package, &packages));
    let corpus = Corpus {
        inputs: folder.join("inputs"),
        builder: Builder::new(folder.clone())?,
        slowdowns: RefCell::default(),
    };
    inputs::write(&corpus.inputs, &folder.join("sources"))?;

    println!("{}\n", machine::describe()?);
    let mut failures = 0;
    for stage in STAGES.iter().filter(|stage| is_chosen(stage.name, &stages)) {
        let mut table = Table::new(
            stage.caption,
            ["package"].iter().chain(stage.header).copied(),
        );
        for checkout in &checkouts {
            let name = format!(
                "{} {}{}",
                checkout.case.package,
                checkout.case.version,
                if checkout.case.is_tuned_on {
                    ""
                } else {
                    " (not tuned on)"
                }
            );
            let cells = with_tree_unchanged(checkout, || (stage.run)(&corpus, checkout))
                .unwrap_or_else(|error| {
                    eprintln!("error: {name}: {error:#}");
                    failures += 1;
                    vec!["**failed**".to_owned(); stage.header.len()]
                });
            eprintln!("{}: {name}: {}", stage.name, cells.join(" | "));
            table.push([vec![name], cells].concat());
        }
        println!("{table}");
        let mut slowdowns = corpus.slowdowns.take();
        slowdowns.sort_by(f64::total_cmp);
        if let Some(median) = slowdowns.get(slowdowns.len() / 2) {
            println!("Median: {}.\n", Target::Times(1.10).verdict(*median, 1.0));
        }
    }
    ensure!(failures == 0, "{failures} checks failed");
    Ok(())
}

/// One of the packages, for a part of the benchmark.
pub fn checkout(package: &str) -> Result<Checkout> {
    let case = CASES.iter().find(|case| case.package == package);
    Checkout::of(case.context("the corpus has no such package")?, &folder()?)
}

/// Outside the checkout, whose workspace, configuration and ignore files would apply.
fn folder() -> Result<PathBuf> {
    let folder = env::temp_dir().join("ccprof-corpus");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn with_tree_unchanged<T>(checkout: &Checkout, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = checkout.fingerprint()?;
    let result = work()?;
    ensure!(checkout.fingerprint()? == before, "its tree has changed");
    Ok(result)
}
