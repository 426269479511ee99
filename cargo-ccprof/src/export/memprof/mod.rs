//! An indexed LLVM profile that has only a MemProf section. Offsets count from the start of the file,
//! and stacks are written leaf first.

mod bytes;
mod records;

use anyhow::Result;

use self::bytes::{Bytes, KeyLength};
use self::records::{Function, Records};
use crate::analysis::CallTree;
use crate::profile::{FrameId, Profile, StackId};

const MAGIC: u64 = 0x8169_666f_7270_6cff;
/// Version 13 of the indexed format, with the flag for a MemProf section.
const FILE_VERSION: u64 = 13 | 1 << 62;
/// In a word of the header that LLVM skips.
const MARK: u64 = u64::from_le_bytes(*b"ccprof\0\0");

/// That of the MemProf section.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Version {
    /// Frames and stacks in hash tables
    #[value(name = "2")]
    Two,
    /// Frames and stacks in arrays, which is smaller
    #[default]
    #[value(name = "4")]
    Four,
}

pub struct File {
    pub bytes: Vec<u8>,
    /// What was measured but left out, and why.
    pub note: Option<&'static str>,
}

/// The header points into the rest, so the file is made in memory.
pub fn encode(tree: &CallTree, version: Version) -> Result<File> {
    const MD5: u64 = 0;

    let records = Records::new(tree)?;
    let mut out = Bytes::default();
    out.u64s(&[MAGIC, FILE_VERSION, MARK, MD5]);
    let [counters, section, binary_ids, _traces, vtable_names] = [(); 5].map(|()| out.blank());
    // The summary of the execution counters, of which there are none: six fields and no cutoffs.
    out.u64s(&[6, 0]);
    out.u64s(&[0; 6]);
    out.hash_table(counters, KeyLength::Stated, Vec::new(), |_, ()| {});

    out.point_here(section);
    match version {
        Version::Two => write_version_2(tree.profile, &records, &mut out),
        Version::Four => write_version_4(tree.profile, &records, &mut out),
    }
    for empty_list in [binary_ids, vtable_names] {
        out.point_here(empty_list);
        out.u64(0);
    }
    let note = "Lifetimes are left out: with accesses unknown, LLVM would call the blocks that lived for 200 s cold.";
    Ok(File {
        bytes: out.0,
        note: records.would_look_cold.then_some(note),
    })
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(
        [MAGIC, FILE_VERSION, MARK]
            .map(u64::to_le_bytes)
            .as_flattened(),
    )
}

/// Readers never recompute the ids of frames and stacks, so these are only numbered.
fn write_version_2(profile: &Profile, records: &Records, out: &mut Bytes) {
    let frame_id = |frame: FrameId| u64::from(frame.0) + 1;
    let call_site_id = frame_id;
    let stack_id = |stack: StackId| u64::from(stack.0) + 1 + profile.frames.len() as u64;

    out.u64(2);
    let [
        record_table,
        frame_payload,
        frame_table,
        stack_payload,
        stack_table,
    ] = [(); 5].map(|()| out.blank());
    records.write_schema(out);
    out.hash_table(
        record_table,
        KeyLength::Stated,
        records.keyed(),
        |out, function| {
            out.u64(function.sites.len() as u64);
            for site in &function.sites {
                out.u64(stack_id(site.stack));
                records.write_figures(site, out);
            }
            out.u64(function.is_caller.into());
            if function.is_caller {
                out.u64(call_site_id(function.frame));
            }
        },
    );

    out.point_here(frame_payload);
    let frames = records
        .functions
        .iter()
        .map(|function| (frame_id(function.frame), function));
    out.hash_table(
        frame_table,
        KeyLength::Stated,
        frames.collect(),
        |out, function| function.write_frame(out),
    );

    // Each is a leaf and the stack of its callers. A call site has none.
    let callers = records
        .functions
        .iter()
        .filter(|function| function.is_caller);
    let call_sites = callers.map(|function| (call_site_id(function.frame), (function.frame, None)));
    let contexts = records.sites().map(|site| {
        let stack = profile.stacks[site.stack.index()];
        (stack_id(site.stack), (stack.frame, stack.parent))
    });
    let mut stacks = Vec::from_iter(call_sites.chain(contexts));
    stacks.dedup();
    out.point_here(stack_payload);
    out.hash_table(
        stack_table,
        KeyLength::Implied,
        stacks,
        |out, &(leaf, parent)| {
            out.u64(frame_id(leaf));
            for caller in std::iter::successors(parent, |&stack| profile.parent(stack)) {
                out.u64(frame_id(profile.stacks[caller.index()].frame));
            }
        },
    );
}

fn write_version_4(profile: &Profile, records: &Records, out: &mut Bytes) {
    out.u64(4);
    let [stack_array, record_payload, record_table, _data_accesses] = [(); 4].map(|()| out.blank());
    // The counts of all, cold and hot contexts, and the largest cold, warm and hot sizes. Without
    // accesses, none is known to be cold or hot.
    let largest = records.sites().map(|site| site.bytes).max().unwrap_or(0);
    out.u32(6);
    out.u64s(&[records.sites().count() as u64, 0, 0, 0, largest, 0]);
    records.write_schema(out);
    records
        .functions
        .iter()
        .for_each(|function| function.write_frame(out));

    out.point_here(stack_array);
    let array = StackArray(profile);
    array.write(out);

    out.point_here(record_payload);
    out.hash_table(
        record_table,
        KeyLength::Stated,
        records.keyed(),
        |out, function| {
            out.u64(function.sites.len() as u64);
            for site in &function.sites {
                out.u32(array.stack_at(site.stack));
                records.write_figures(site, out);
            }
            out.u64(function.is_caller.into());
            if function.is_caller {
                const CALLEES_NAMED: u64 = 0;
                out.u32(array.call_site_at(function));
                out.u64(CALLEES_NAMED);
            }
        },
    );
}

/// Version 4's stacks, as `u32`s. A stack is its length, its leaf, and a jump to its parent's leaf.
/// Jumps lead only forwards, so the root comes last. After it, a call site is a 1 and its frame.
struct StackArray<'p>(&'p Profile);

impl StackArray<'_> {
    const STACK_WORDS: u32 = 3;
    const CALL_SITE_WORDS: u32 = 2;

    fn stack_at(&self, stack: StackId) -> u32 {
        Self::STACK_WORDS * (self.0.stacks.len() as u32 - 1 - stack.0)
    }

    fn call_site_at(&self, function: &Function) -> u32 {
        Self::STACK_WORDS * self.0.stacks.len() as u32 + Self::CALL_SITE_WORDS * function.frame.0
    }

    fn write(&self, out: &mut Bytes) {
        let profile = self.0;
        let mut lengths: Vec<u32> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            lengths.push(stack.parent.map_or(0, |parent| lengths[parent.index()]) + 1);
        }
        for id in profile.stack_ids().rev() {
            let stack = profile.stacks[id.index()];
            let distance = |parent| (self.stack_at(parent) + 1) - (self.stack_at(id) + 2);
            out.u32(lengths[id.index()]);
            out.u32(stack.frame.0);
            out.u32(stack.parent.map_or(0, distance).wrapping_neg());
        }
        for frame in 0..profile.frames.len() as u32 {
            out.u32(1);
            out.u32(frame);
        }
    }
}
