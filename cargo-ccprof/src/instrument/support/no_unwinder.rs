//! What the recorder's code refers to for unwinding, for a program without `std`. Nothing unwinds
//! there, so neither is ever called. They are weak because such a program may define one itself.

#![no_std]

core::arch::global_asm!(
    ".weak _Unwind_Resume, rust_eh_personality",
    "_Unwind_Resume:",
    "rust_eh_personality:",
    "ret",
);
