//! What sampling wall-clock time adds to a whole program.

use anyhow::Result;

use super::{Part, document};
use crate::profiler::Profiler::*;
use crate::table::{Table, number};
use crate::whole_process::{self, CLOCKS};
use crate::{bench::Bench, loops::THREADS, target::Target};

pub const PART: Part = Part {
    name: "wall",
    title: "Parsing 10 MB of JSON under `--wall`",
    run,
};

const ROUNDS: usize = 40;
const TARGET: Target = Target::Times(1.02);

fn run(bench: &mut Bench) -> Result<Table> {
    let programs = document::parsers(bench)?;
    let results = whole_process::measure(bench, &programs, &[Ccprof, CcprofWall], ROUNDS)?;

    let mut table = Table::new(
        "Milliseconds for the whole process.",
        [
            "threads",
            "clock",
            Plain.name(),
            Ccprof.name(),
            CcprofWall.name(),
            &format!("÷ ccprof ({TARGET})"),
            &format!("÷ plain ({TARGET})"),
        ],
    );
    for (threads, times) in THREADS.iter().zip(&results) {
        for (clock, ns) in CLOCKS {
            let [plain, without, with] = [Plain, Ccprof, CcprofWall].map(|it| ns(times[&it]) / 1e6);
            table.push(vec![
                threads.to_string(),
                clock.to_owned(),
                number(plain),
                number(without),
                number(with),
                TARGET.verdict(with, without),
                TARGET.verdict(with, plain),
            ]);
        }
    }
    Ok(table)
}
