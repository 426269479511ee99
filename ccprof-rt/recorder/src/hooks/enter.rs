//! Entering and leaving a cost centre: the hot path.

use super::Switched;
#[cfg(ccprof_latency)]
use super::stopwatch::Stopwatch;
use crate::format::{Edge, Node, Stack};
use crate::lifecycle::local::{current, set_current};
use crate::lifecycle::{attach, count_lost, with_process};
use crate::record::{Centre, Tables, address};

/// Leaves a centre when dropped.
#[must_use]
pub struct Guard {
    _restore: Switched,
    #[cfg(ccprof_latency)]
    timing: (&'static Node, Stopwatch),
}

#[cfg(ccprof_latency)]
impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        let (entered, stopwatch) = &self.timing;
        stopwatch.stop(entered);
    }
}

/// Enters `centre`: counts one entry and makes the stack reached current.
#[inline(always)]
pub fn enter(centre: &'static Centre) -> Guard {
    let (from, to) = count_entry(centre);
    // In direct recursion, skipping the store also frees each call from waiting for the loads of
    // the one before, which halves its cost.
    if !core::ptr::eq(from, to) {
        set_current(to);
    }
    Guard {
        _restore: Switched::back_to(from),
        #[cfg(ccprof_latency)]
        timing: (to, Stopwatch::start()),
    }
}

/// Counts an entry, and gives the current node and the one reached.
#[inline(always)]
pub(super) fn count_entry(centre: &'static Centre) -> (&'static Node, &'static Node) {
    let from = current();
    let edge = from.home(address(centre));
    if edge.key.get() == address(centre) {
        edge.count.add(1);
        (from, edge.target())
    } else {
        core::hint::cold_path();
        let to = miss::count_entry(centre);
        // The thread may have attached meanwhile.
        (current(), to)
    }
}

/// An ordinary call, however rare, makes the function round it save its registers on every entry.
/// This one keeps the general registers, which halves the cost of entering a leaf.
#[cfg(target_arch = "x86_64")]
mod miss {
    use super::{Centre, Node};

    #[inline(always)]
    pub fn count_entry(centre: &'static Centre) -> &'static Node {
        let to: *const Node;
        // SAFETY: the stub returns a node in `rax`, and all else that it may change is listed.
        unsafe {
            core::arch::asm!(
                "call [rip + {stub}@GOTPCREL]",
                stub = sym keeping_registers,
                inout("rax") core::ptr::from_ref(centre) => to,
                out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _,
                out("xmm6") _, out("xmm7") _, out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
                out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _, out("xmm16") _, out("xmm17") _,
                out("xmm18") _, out("xmm19") _, out("xmm20") _, out("xmm21") _, out("xmm22") _, out("xmm23") _,
                out("xmm24") _, out("xmm25") _, out("xmm26") _, out("xmm27") _, out("xmm28") _, out("xmm29") _,
                out("xmm30") _, out("xmm31") _, out("k0") _, out("k1") _, out("k2") _, out("k3") _,
                out("k4") _, out("k5") _, out("k6") _, out("k7") _,
            );
            &*to
        }
    }

    #[unsafe(naked)]
    extern "C" fn keeping_registers() {
        core::arch::naked_asm!(
            ".cfi_startproc",
            // Nine words and the return address keep the stack aligned.
            ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
            "push \\register",
            ".cfi_adjust_cfa_offset 8",
            ".endr",
            "mov rdi, rax",
            "call {count}",
            ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx",
            "pop \\register",
            ".cfi_adjust_cfa_offset -8",
            ".endr",
            "add rsp, 8",
            ".cfi_adjust_cfa_offset -8",
            "ret",
            ".cfi_endproc",
            count = sym super::count_entry_away_from_home,
        )
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod miss {
    pub(super) use super::count_entry_away_from_home as count_entry;
}

#[inline(never)]
extern "C" fn count_entry_away_from_home(centre: &'static Centre) -> &'static Node {
    match follow(address(centre), |tables, stack| {
        tables.push_centre(stack, centre)
    }) {
        Step::Through(edge) => {
            edge.count.add(1);
            if current().is_cramped(edge) {
                widen();
            }
            edge.target()
        }
        Step::To(node) => {
            node.entries.add(1);
            node
        }
        Step::Nowhere => {
            count_lost();
            current()
        }
    }
}

#[cold]
fn widen() {
    with_process(|process| process.tables.widen_edges(current()));
}

pub(super) enum Step {
    Through(&'static Edge),
    /// There was no room for an edge.
    To(&'static Node),
    Nowhere,
}

impl Step {
    #[inline]
    pub fn target(&self) -> &'static Node {
        match self {
            Self::Through(edge) => edge.target(),
            Self::To(node) => node,
            Self::Nowhere => current(),
        }
    }
}

/// The way out of the current node for `key`. The first time, `find` says where it leads.
#[inline]
pub(super) fn follow(
    key: u64,
    find: impl Fn(&mut Tables, &'static Stack) -> &'static Stack,
) -> Step {
    match current().edge(key) {
        Some(edge) => Step::Through(edge),
        None => add_edge(key, find).unwrap_or(Step::Nowhere),
    }
}

#[cold]
#[inline(never)]
fn add_edge(
    key: u64,
    find: impl Fn(&mut Tables, &'static Stack) -> &'static Stack,
) -> Option<Step> {
    let ledger = attach()?;
    with_process(|process| {
        let (tables, from) = (&mut process.tables, current());
        // A ledger that was just taken over has the edges of earlier threads.
        if let Some(edge) = from.edge(key) {
            return Some(Step::Through(edge));
        }
        let stack = find(tables, from.stack()?);
        let to = tables.node(ledger, stack);
        Some(
            tables
                .add_edge(from, key, to)
                .map_or(Step::To(to), Step::Through),
        )
    })?
}
