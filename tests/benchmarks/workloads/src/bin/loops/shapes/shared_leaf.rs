//! Sixty-four parents in turn call one leaf, so it never has the same caller twice running.

use seq_macro::seq;
use workloads::centre;
use workloads::shape::{Shape, salt, work};

const SALT: u64 = salt(module_path!());
const TURNS: u64 = 8;

pub const SHAPE: Shape = Shape::of_calls("shared-leaf", root, 1 + TURNS * 64 * 2);

seq!(N in 1..=64 {
    centre! {
        fn root(x: u64) -> u64 {
            let mut sum = x;
            for turn in x..x + TURNS {
                #(sum ^= parent~N(turn);)*
            }
            sum
        }
    }

    #(centre! {
        fn parent~N(x: u64) -> u64 {
            work(leaf(x), SALT + N)
        }
    })*
});

centre! {
    fn leaf(x: u64) -> u64 {
        work(x, SALT)
    }
}
