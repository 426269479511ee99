//! One stack's record, in postcard's encoding: integers are LEB128, a list is its length and its
//! items, and an option is 0, or 1 and its value.
//!
//! The order of the fields of [`Held`], [`Churn`] and [`Category`] is thus part of the format.

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::profile::*;

type Counters = [u64; Costs::COUNTERS];

/// The rows of each table that belong to one stack.
pub struct Parts<'p> {
    pub stack: StackId,
    pub records: &'p [Record],
    pub back_edges: &'p [BackEdge],
    pub samples: &'p [Sample],
    pub heap: Option<&'p HeapStack>,
    /// `None` for a stack without children.
    pub inherited: Option<&'p Costs>,
    pub is_inside_cycle: bool,
}

fn put(out: &mut Vec<u8>, value: impl Serialize) {
    *out = postcard::to_extend(&value, std::mem::take(out)).expect("numbers always serialise");
}

fn put_list<T, S: Serialize>(out: &mut Vec<u8>, rows: &[T], fields: impl Fn(&T) -> S) {
    put(out, rows.len());
    rows.iter().for_each(|row| put(out, fields(row)));
}

/// Appends the record, after its length.
pub fn write(parts: &Parts, scratch: &mut Vec<u8>, out: &mut Vec<u8>) {
    scratch.clear();
    put(scratch, parts.stack);
    put_list(scratch, parts.records, |record| {
        (record.thread, record.costs.to_array())
    });
    put_list(scratch, parts.back_edges, |edge| {
        (edge.to, edge.thread, edge.count)
    });
    put_list(scratch, parts.samples, |sample| {
        (
            sample.thread,
            sample.category,
            sample.location,
            sample.ticks,
        )
    });
    put(scratch, parts.heap.map(|row| (&row.held, &row.churn)));
    put(
        scratch,
        parts.inherited.map(|costs| (costs.to_array(), costs.held)),
    );
    put(scratch, parts.is_inside_cycle);
    put(out, scratch.len());
    out.extend_from_slice(scratch);
}

pub struct Reader<'b>(pub &'b [u8]);

impl<'b> Reader<'b> {
    /// The most bytes that a record's length takes.
    pub const LONGEST_LENGTH: usize = 10;

    fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (value, rest) = postcard::take_from_bytes(self.0).context("a record is malformed")?;
        self.0 = rest;
        Ok(value)
    }

    fn take_list<T: DeserializeOwned, R>(
        &mut self,
        rows: &mut Vec<R>,
        row: impl Fn(T) -> R,
    ) -> Result<()> {
        for _ in 0..self.take::<usize>()? {
            rows.push(row(self.take()?));
        }
        Ok(())
    }

    /// The size of the next record, with its length, of which only the start need be here.
    pub fn next_size(&self) -> Result<usize> {
        let mut rest = Reader(self.0);
        let length: usize = rest.take()?;
        Ok(length.saturating_add(self.0.len() - rest.0.len()))
    }

    /// Steps over the next record, and gives its content.
    pub fn next_record(&mut self) -> Result<Reader<'b>> {
        let length = self.take()?;
        self.0
            .split_off(..length)
            .map(Reader)
            .context("a record is longer than its section")
    }

    /// Appends the rows of a record's content to the tables, and gives its stack.
    pub fn read_rows(&mut self, into: &mut Profile) -> Result<StackId> {
        let stack = self.take()?;
        self.take_list(&mut into.records, |(thread, counters)| Record {
            stack,
            thread,
            costs: Costs::from_array(counters),
        })?;
        self.take_list(&mut into.back_edges, |(to, thread, count)| BackEdge {
            from: stack,
            to,
            thread,
            count,
        })?;
        self.take_list(&mut into.samples, |(thread, category, location, ticks)| {
            Sample {
                stack,
                thread,
                category,
                location,
                ticks,
            }
        })?;
        if let Some((held, churn)) = self.take()? {
            into.heap.stacks.push(HeapStack { stack, held, churn });
        }
        Ok(stack)
    }

    /// What follows the rows: the inherited costs, and whether they are a lower bound.
    pub fn read_inherited(&mut self) -> Result<(Option<Costs>, bool)> {
        let costs = |(counters, held): (Counters, Held)| Costs {
            held,
            ..Costs::from_array(counters)
        };
        Ok((self.take::<Option<_>>()?.map(costs), self.take()?))
    }
}
