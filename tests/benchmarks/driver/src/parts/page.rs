//! The page.

use anyhow::{Result, bail};

use super::Part;
use crate::bench::Bench;
use crate::table::Table;

pub const PART: Part = Part {
    name: "page",
    title: "The page",
    run,
};

fn run(_: &mut Bench) -> Result<Table> {
    bail!("this part is not built yet")
}
