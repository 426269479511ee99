//! Builds each program plainly, under the default rule and under `--auto=all`, and times that.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::checkout::Checkout;
use super::{Corpus, Stage};
use crate::process::{self, Time};
use crate::table::number;
use crate::target::{Target, outcome};

pub const STAGE: Stage = Stage {
    name: "builds",
    caption: "A clean release build, and a run with nothing changed, in wall-clock time.",
    header: &[
        "plain build, s",
        "ccprof (≤ 1.3×)",
        "in CPU time",
        "no change, added s (≤ 0.2)",
    ],
    run,
};

/// A short build is repeated, since noise is a large part of it.
const LEAST_TIME_OF_PLAIN_BUILDS_NS: f64 = 6e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    Plain,
    Default,
    All,
}

impl Variant {
    /// Cargo's, or ccprof's, subcommand of this name.
    pub fn command(self, corpus: &Corpus, checkout: &Checkout, name: &str) -> Command {
        let tool = match self {
            Self::Plain => Command::new(env!("CARGO")),
            _ => corpus.builder.cargo_ccprof(),
        };
        let mut command = checkout.inside(tool);
        command
            .arg(name)
            .args((self == Self::All).then_some("--auto=all"));
        let dependencies = checkout
            .case
            .own_dependencies
            .filter(|_| self != Self::Plain);
        command.args(dependencies.map(|names| format!("--auto-deps={names}")));
        command
    }

    /// Builds the program, and keeps a copy of it.
    pub fn build(self, corpus: &Corpus, checkout: &Checkout) -> Result<Time> {
        let mut command = self.command(corpus, checkout, "build");
        let finished = process::run(command.args(["--release", "--bin", checkout.binary()]))?;
        let built = match self {
            Self::Plain => checkout.outputs.join("release").join(checkout.binary()),
            _ => finished.stdout.trim().into(),
        };
        let copy = self.program(checkout);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(built, &copy)?;
        Ok(finished.time)
    }

    /// Where the last build left it.
    pub fn program(self, checkout: &Checkout) -> PathBuf {
        checkout
            .outputs
            .join(format!("{self:?}"))
            .join(checkout.binary())
    }
}

fn run(corpus: &Corpus, checkout: &Checkout) -> Result<Vec<String>> {
    let (mut least, mut spent_ns) = ([Time::LONGEST; 2], 0.0);
    while spent_ns < LEAST_TIME_OF_PLAIN_BUILDS_NS {
        for folder in ["release", "ccprof"] {
            _ = fs::remove_dir_all(checkout.outputs.join(folder));
        }
        for variant in [Variant::Plain, Variant::Default] {
            least[variant as usize].keep_least(variant.build(corpus, checkout)?);
        }
        spent_ns += least[0].wall_ns;
    }
    let [plain, profiled] = least;

    let idle = |variant: Variant| {
        let mut least = f64::MAX;
        for _ in 0..5 {
            let mut command = variant.command(corpus, checkout, "run");
            command.args(["--release", "--bin", checkout.binary(), "--", "--help"]);
            least = least.min(process::run(&mut command)?.time.wall_ns);
        }
        anyhow::Ok(least / 1e9)
    };
    let added = idle(Variant::Default)? - idle(Variant::Plain)?;
    Variant::All.build(corpus, checkout)?;
    Ok(vec![
        number(plain.wall_ns / 1e9),
        Target::Times(1.3).verdict(profiled.wall_ns, plain.wall_ns),
        format!("{:.2}×", profiled.cpu_ns / plain.cpu_ns),
        format!("{added:.2}, {}", outcome(added <= 0.2)),
    ])
}
