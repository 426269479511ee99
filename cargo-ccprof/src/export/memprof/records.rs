//! MemProf's records: for each function, the contexts in which it allocated, and whether it leads to any.

use anyhow::{Result, ensure};
use md5::{Digest, Md5};

use super::bytes::Bytes;
use crate::analysis::CallTree;
use crate::export::facts::Blocks;
use crate::profile::{FrameId, StackId};

const ALLOC_COUNT: u64 = 1;
const TOTAL_SIZE: u64 = 5;
const TOTAL_LIFETIME: u64 = 10;

/// A count has 32 bits, so a larger one takes several sites. No run makes this many allocations.
const MOST_ALLOCS: u64 = 1 << 52;

/// LLVM calls a context cold if its blocks live for 200 s on average and are seldom accessed, and it
/// takes a missing count of accesses for zero. This is a little less, since LLVM divides in `f32`.
const COLD_LIFETIME_MS: u64 = 199_000;

pub struct Records {
    /// By frame.
    pub functions: Vec<Function>,
    has_lifetimes: bool,
    /// If so, lifetimes are left out.
    pub would_look_cold: bool,
}

pub struct Function {
    pub frame: FrameId,
    pub guid: u64,
    pub sites: Vec<Site>,
    /// Whether something allocated below it.
    pub is_caller: bool,
}

pub struct Site {
    pub stack: StackId,
    allocs: u32,
    pub bytes: u64,
    lifetime_ms: u64,
}

impl Records {
    pub fn new(tree: &CallTree) -> Result<Self> {
        let profile = tree.profile;
        ensure!(
            tree.total().allocs <= MOST_ALLOCS,
            "cannot export memprof: it has no room for {} allocations. Try --format dhat or pprof.",
            tree.total().allocs
        );
        let function = |(frame, name)| Function {
            frame: FrameId(frame),
            guid: guid(name),
            sites: Vec::new(),
            is_caller: false,
        };
        let names = profile.frames.iter().map(|frame| frame.name.as_str());
        let mut functions = Vec::from_iter((0..).zip(names).map(function));
        let blocks = Blocks::new(profile);
        for (stack, _) in tree.walk() {
            let function = &mut functions[profile.stacks[stack.index()].frame.index()];
            function.is_caller |= tree.inherited(stack).allocs > tree.individual(stack).allocs;
            function.sites.extend(sites(tree, &blocks, stack));
        }
        let mut sites = functions.iter().flat_map(|function| &function.sites);
        let would_look_cold =
            sites.any(|site| site.lifetime_ms / u64::from(site.allocs) >= COLD_LIFETIME_MS);
        Ok(Records {
            functions,
            has_lifetimes: profile.run.heap.is_some() && !would_look_cold,
            would_look_cold,
        })
    }

    /// The functions that have a record, by their keys.
    pub fn keyed(&self) -> Vec<(u64, &Function)> {
        let functions = self.functions.iter();
        let recorded =
            functions.filter(|function| function.is_caller || !function.sites.is_empty());
        recorded.map(|function| (function.guid, function)).collect()
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.functions.iter().flat_map(|function| &function.sites)
    }

    /// Only what was measured is in the schema. Accesses never are.
    pub fn write_schema(&self, out: &mut Bytes) {
        let fields: &[u64] = match self.has_lifetimes {
            true => &[ALLOC_COUNT, TOTAL_SIZE, TOTAL_LIFETIME],
            false => &[ALLOC_COUNT, TOTAL_SIZE],
        };
        out.u64(fields.len() as u64);
        out.u64s(fields);
    }

    /// The fields of the schema.
    pub fn write_figures(&self, site: &Site, out: &mut Bytes) {
        out.u32(site.allocs);
        out.u64(site.bytes);
        if self.has_lifetimes {
            out.u64(site.lifetime_ms);
        }
    }
}

impl Function {
    /// Where in the function a call or an allocation was made is unknown, so it has one frame: at its
    /// first line, in no column, and not inlined.
    pub fn write_frame(&self, out: &mut Bytes) {
        out.u64(self.guid);
        out.0.extend([0; 9]);
    }
}

fn guid(name: &str) -> u64 {
    u128::from_le_bytes(Md5::digest(name).into()) as u64
}

/// The stack's figures in as few equal parts as their counts fit in.
fn sites(tree: &CallTree, blocks: &Blocks, stack: StackId) -> impl Iterator<Item = Site> {
    let costs = *tree.individual(stack);
    let lifetime_ms = u64::try_from(blocks.lifetime_ns(stack) / 1_000_000).unwrap_or(u64::MAX);
    let parts = costs.allocs.div_ceil(u32::MAX.into());
    (0..parts).map(move |part| {
        let share = |whole: u64| whole / parts + u64::from(part < whole % parts);
        Site {
            stack,
            allocs: share(costs.allocs) as u32,
            bytes: share(costs.bytes),
            lifetime_ms: share(lifetime_ms),
        }
    })
}
