//! One parent calls eight leaves in turn.

use seq_macro::seq;
use workloads::centre;
use workloads::shape::{Shape, salt, work};

const SALT: u64 = salt(module_path!());
const TURNS: u64 = 128;

pub const SHAPE: Shape = Shape::of_calls("siblings", parent, 1 + TURNS * 8);

seq!(N in 1..=8 {
    centre! {
        fn parent(x: u64) -> u64 {
            let mut sum = x;
            for turn in x..x + TURNS {
                #(sum ^= leaf~N(turn);)*
            }
            sum
        }
    }

    #(centre! {
        fn leaf~N(x: u64) -> u64 {
            work(x, SALT + N)
        }
    })*
});
