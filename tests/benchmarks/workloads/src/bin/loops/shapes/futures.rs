//! An async function that is polled many times, and one that is ready at once.

use workloads::centre;
use workloads::shape::{Shape, salt, work};

use crate::executor::{PendingTimes, block_on};

const SALT: u64 = salt(module_path!());

/// So many that the call itself is lost among them, for the peers too.
const POLLS: u64 = 4096;
const CALLS: u64 = 1024;

pub const POLL: Shape = Shape {
    name: "poll",
    batch: |x| block_on(wait(x)),
    operations: POLLS,
    entries: 1,
    allocations: 0,
    warm_up_batches: 1,
};

pub const READY: Shape = Shape::of_calls("ready", call_ready, CALLS);

centre! {
    async fn wait(x: u64) -> u64 {
        PendingTimes(POLLS - 1).await;
        work(x, SALT)
    }
}

fn call_ready(x: u64) -> u64 {
    (x..x + CALLS).fold(x, |sum, call| sum ^ block_on(ready(call)))
}

centre! {
    async fn ready(x: u64) -> u64 {
        work(x, SALT)
    }
}
