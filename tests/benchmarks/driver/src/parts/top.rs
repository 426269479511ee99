//! The live view.

use anyhow::{Result, bail};

use super::Part;
use crate::bench::Bench;
use crate::table::Table;

pub const PART: Part = Part {
    name: "top",
    title: "The live view",
    run,
};

fn run(_: &mut Bench) -> Result<Table> {
    bail!("this part is not built yet")
}
