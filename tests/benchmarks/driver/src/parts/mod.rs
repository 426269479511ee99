//! The parts of the benchmark. Each measures one subject and returns its table.

mod allocation;
mod calls;
mod commands;
mod comparison;
pub mod document;
mod fixed;
mod heap;
mod json;
mod latency;
mod page;
mod plain_build;
mod poll;
mod store;
mod top;
mod values;
mod wall;

use anyhow::Result;

use crate::{bench::Bench, table::Table};

pub struct Part {
    /// As typed on the command line.
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&mut Bench) -> Result<Table>,
}

pub const PARTS: &[Part] = &[
    calls::PART,
    allocation::PART,
    json::PART,
    poll::PART,
    latency::PART,
    wall::PART,
    heap::PART,
    commands::PART,
    store::PART,
    values::PART,
    page::PART,
    top::PART,
    fixed::PART,
    plain_build::PART,
];
