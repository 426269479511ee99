//! The exact counts of a recording, which lie in its nodes and on its edges.

use anyhow::Result;
use ccprof_recorder::format as raw;

use super::process::Process;
use crate::profile::table::Table;
use crate::profile::{Costs, Record, StackId, ThreadId};
use crate::recording::Recording;

/// A part of one thread's costs in one stack.
pub struct Count {
    pub stack: u32,
    pub thread: u32,
    /// The stack from which the entries came, if they were counted on an edge.
    pub caller: Option<u32>,
    pub costs: Costs,
}

/// Every id that `add` is given is one of `outline`'s.
pub fn for_each(
    recording: &Recording,
    outline: &Process,
    mut add: impl FnMut(Count),
) -> Result<()> {
    for record in recording.records::<raw::Node>() {
        let (node, _) = record?;
        outline.check_owner(node.stack_id, node.thread_id)?;
        add(Count {
            stack: node.stack_id,
            thread: node.thread_id,
            caller: None,
            costs: Costs {
                entries: node.entries.get(),
                allocs: node.allocs.get(),
                bytes: node.bytes.get(),
                words: node.words.get(),
                ticks: node.ticks.get(),
                ..Costs::default()
            },
        });
    }
    for record in recording.records::<raw::Edges>() {
        let (table, tail) = record?;
        outline.check_owner(table.stack_id, table.thread_id)?;
        for edge in tail.items::<raw::Edge>() {
            let (entries, target) = (edge.count.get(), edge.target_id.get());
            // A running program may have made the stack after the header was read.
            if entries > 0 && target < outline.stacks.len() as u64 {
                add(Count {
                    stack: target as u32,
                    thread: table.thread_id,
                    caller: Some(table.stack_id),
                    costs: Costs {
                        entries,
                        ..Costs::default()
                    },
                });
            }
        }
    }
    Ok(())
}

/// By stack and thread.
#[derive(Default)]
pub struct Records(pub Table<(u32, u32), Record>);

impl Records {
    pub fn of(&mut self, stack: u32, thread: u32) -> &mut Costs {
        let new = || Record {
            stack: StackId(stack),
            thread: ThreadId(thread),
            costs: Costs::default(),
        };
        &mut self.0.entry((stack, thread), new).costs
    }
}
