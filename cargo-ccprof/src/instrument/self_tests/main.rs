//! The program that checks a hooked pool, whose own test becomes the module `pool`.

use __ccprof::{Guard, Stack};

__ccprof::start_before_main!(wall: false, thread_roots: false, notes: &[], workspace: "", tool: b"\0");

fn here() -> u32 {
    Stack::current().id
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
