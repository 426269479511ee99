//! One parent calls one leaf: the best case for most profilers.

use workloads::centre;
use workloads::shape::{Shape, salt, work};

const SALT: u64 = salt(module_path!());
const TURNS: u64 = 1024;

pub const SHAPE: Shape = Shape::of_calls("one-leaf", parent, 1 + TURNS);

centre! {
    fn parent(x: u64) -> u64 {
        (x..x + TURNS).fold(x, |sum, turn| sum ^ leaf(turn))
    }
}

centre! {
    fn leaf(x: u64) -> u64 {
        work(x, SALT)
    }
}
