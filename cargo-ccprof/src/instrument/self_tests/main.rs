//! The program that checks a hooked pool, whose own test becomes the module `pool`. Under
//! `--auto-deps` the pool has centres of its own, so a job may be further down the stack.

use __ccprof::{Guard, Stack};

__ccprof::start_before_main!(Nothing, wall: false, keep_args: false, thread_roots: false, notes: &[], gaps: "", workspace: "", build: r#"[{"toolchain":"","modes":[]},[],[]]"#, tool: b"\0");

fn here() -> &'static Stack {
    Stack::current()
}

fn starting() -> Guard {
    __ccprof::enter(__ccprof::centre!(file!(), 0, 0))
}

fn handing_over() -> Guard {
    __ccprof::enter(__ccprof::centre!(file!(), 0, 0))
}

fn main() {
    pool::check();
}
