//! Direct, tree-shaped and mutual recursion.
//!
//! Each function works on the result of its call, so the optimiser cannot make a loop of it.

use std::hint::black_box;

use workloads::centre;
use workloads::shape::{Shape, salt, work};

const SALT: u64 = salt(module_path!());
const TURNS: u64 = 64;
const DEPTH: u64 = 16;
const TREE_DEPTH: u64 = 10;

pub const DIRECT: Shape = Shape::of_calls("direct-recursion", direct, 1 + TURNS * DEPTH);
pub const TREE: Shape = Shape::of_calls("tree-recursion", tree, 1 << TREE_DEPTH);
pub const MUTUAL: Shape = Shape::of_calls("mutual-recursion", mutual, 1 + TURNS * DEPTH);

centre! {
    fn direct(x: u64) -> u64 {
        let depth = black_box(DEPTH);
        (x..x + TURNS).fold(x, |sum, turn| sum ^ descend(depth, turn))
    }
}

centre! {
    fn descend(depth: u64, x: u64) -> u64 {
        if depth == 1 { x } else { work(descend(depth - 1, x), SALT) }
    }
}

centre! {
    fn tree(x: u64) -> u64 {
        work(branch(black_box(TREE_DEPTH), x), SALT)
    }
}

centre! {
    fn branch(depth: u64, x: u64) -> u64 {
        if depth == 1 { x } else { work(branch(depth - 1, x) ^ branch(depth - 1, !x), SALT) }
    }
}

centre! {
    fn mutual(x: u64) -> u64 {
        let depth = black_box(DEPTH);
        (x..x + TURNS).fold(x, |sum, turn| sum ^ ping(depth, turn))
    }
}

centre! {
    fn ping(depth: u64, x: u64) -> u64 {
        if depth == 1 { x } else { work(pong(depth - 1, x), SALT + 1) }
    }
}

centre! {
    fn pong(depth: u64, x: u64) -> u64 {
        if depth == 1 { x } else { work(ping(depth - 1, x), SALT + 2) }
    }
}
