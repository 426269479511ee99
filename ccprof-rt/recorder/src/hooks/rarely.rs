//! A call that costs nothing where it is not made.
//!
//! An ordinary call, however rare, makes the function round it save its registers on every entry.
//! On x86-64 this one keeps the general registers, which halves the cost of entering a leaf.

use crate::format::Node;

type Rare<T> = extern "C" fn(&'static T) -> &'static Node;

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn rarely<T>(function: Rare<T>, argument: &'static T) -> &'static Node {
    crate::hint::cold_path();
    function(argument)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn rarely<T>(function: Rare<T>, argument: &'static T) -> &'static Node {
    crate::hint::cold_path();
    let node: *const Node;
    // SAFETY: the stub returns the function's result in `rax`, and all else that it may change is listed.
    unsafe {
        core::arch::asm!(
            "call [rip + {stub}@GOTPCREL]",
            stub = sym keeping_registers,
            inout("r11") function => _,
            inout("rax") core::ptr::from_ref(argument) => node,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            out("xmm16") _, out("xmm17") _, out("xmm18") _, out("xmm19") _,
            out("xmm20") _, out("xmm21") _, out("xmm22") _, out("xmm23") _,
            out("xmm24") _, out("xmm25") _, out("xmm26") _, out("xmm27") _,
            out("xmm28") _, out("xmm29") _, out("xmm30") _, out("xmm31") _,
            out("k0") _, out("k1") _, out("k2") _, out("k3") _,
            out("k4") _, out("k5") _, out("k6") _, out("k7") _,
        );
        &*node
    }
}

/// Calls `r11` with `rax`.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
extern "C" fn keeping_registers() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        // LLVM may put the caller's prologue after the call, so the stack is not aligned yet.
        "and rsp, -16",
        ".irp register, r11, rcx, rdx, rsi, rdi, r8, r9, r10",
        "push \\register",
        ".endr",
        "mov rdi, rax",
        "call r11",
        ".irp register, r10, r9, r8, rdi, rsi, rdx, rcx",
        "pop \\register",
        ".endr",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
