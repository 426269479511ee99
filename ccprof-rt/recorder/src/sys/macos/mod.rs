//! What is particular to macOS.

pub mod clock;
pub mod libc;
pub mod main_stack;
pub mod mask;
pub mod memory;
pub mod process;
pub mod thread;
pub mod timer;
