//! `cargo benchmarks`: measures what ccprof costs, beside its peers, and prints Markdown tables.
//! docs/performance.md gives the method.
//!
//! | module | job |
//! |---|---|
//! | `parts` | a file for each subject: its lines, peers and targets |
//! | `corpus` | `cargo corpus`, over published programs |
//! | `loops`, `whole_process` | the two kinds of measurement |
//! | `rounds` | the order in which runs are interleaved |
//! | `bench` | runs a workload under a profiler |
//! | `profiler` | how each profiler is built and started |
//! | `builder`, `ghc` | build the tool and the workloads |
//! | `counts` | checks that ccprof recorded what the workload made |
//! | `process` | runs a command and times it |
//! | `table`, `target`, `machine` | what is printed |

mod bench;
mod builder;
mod corpus;
mod counts;
mod ghc;
mod loops;
mod machine;
mod parts;
mod process;
mod profiler;
mod rounds;
mod table;
mod target;
mod whole_process;

use std::{env, process::ExitCode};

use anyhow::{Context, Result, ensure};

use bench::Bench;
use parts::{PARTS, Part};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    if env::args().nth(1).is_some_and(|first| first == "--corpus") {
        return corpus::run(&Vec::from_iter(env::args().skip(2)));
    }
    let mut quick = false;
    let mut chosen = Vec::new();
    for argument in env::args().skip(1) {
        match argument.as_str() {
            "--help" | "-h" => {
                println!("{}", usage());
                return Ok(());
            }
            "--quick" => quick = true,
            name => chosen.push(find_part(name)?),
        }
    }
    if chosen.is_empty() {
        chosen.extend(PARTS);
    }

    let mut bench = Bench::new(quick)?;
    println!("{}\n", machine::describe()?);
    if quick {
        println!("A quick run of one round: the figures are rough.\n");
    }
    let mut failed = Vec::new();
    for part in chosen {
        println!("### {}\n", part.title);
        match (part.run)(&mut bench) {
            Ok(table) => println!("{table}"),
            Err(error) => {
                eprintln!("error: {error:#}");
                println!("This part failed.\n");
                failed.push(part.name);
            }
        }
    }
    ensure!(failed.is_empty(), "parts failed: {}", failed.join(", "));
    Ok(())
}

fn find_part(name: &str) -> Result<&'static Part> {
    let part = PARTS.iter().find(|part| part.name == name);
    part.with_context(|| format!("there is no part called `{name}`\n\n{}", usage()))
}

fn usage() -> String {
    let parts = PARTS
        .iter()
        .map(|part| format!("\n  {:<12}{}", part.name, part.title));
    format!(
        "usage: cargo benchmarks [--quick] [PART…]\n\n\
         --quick runs one round only. The parts, all of which run by default:{}",
        parts.collect::<String>()
    )
}
