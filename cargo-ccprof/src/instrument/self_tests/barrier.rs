//! Fails unless the barrier sees a read in the code that its argument names.

use std::hint::black_box;

fn main() {
    let reader: fn(&[u8]) = match std::env::args().nth(1).as_deref() {
        Some("a program") => |bytes| _ = black_box(bytes[0]),
        _ => |bytes| _ = black_box(str::from_utf8(bytes).is_ok()),
    };
    assert!(__ccprof::barrier_sees(reader) && !__ccprof::barrier_sees(|_| {}));
}
