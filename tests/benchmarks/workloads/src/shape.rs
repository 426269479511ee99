//! A loop to time, and the few instructions of work that its functions do.

/// A batch of operations: calls, allocations or polls.
#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    /// Runs one batch. The argument differs from batch to batch.
    pub batch: fn(u64) -> u64,
    /// What the time of a batch is divided by.
    pub operations: u64,
    /// The centres that one batch enters.
    pub entries: u64,
    /// The allocations that one batch makes inside centres.
    pub allocations: u64,
    /// How many batches it takes to enter every centre once.
    pub warm_up_batches: u64,
}

impl Shape {
    /// A shape whose every operation is a call of a centre, the call of `batch` included.
    pub const fn of_calls(name: &'static str, batch: fn(u64) -> u64, calls: u64) -> Shape {
        Shape {
            name,
            batch,
            operations: calls,
            entries: calls,
            allocations: 0,
            warm_up_batches: 1,
        }
    }
}

/// The body of a function. Each gives its own `salt`, or the optimiser would merge the baseline's
/// identical functions into one.
#[inline(always)]
pub fn work(x: u64, salt: u64) -> u64 {
    x.wrapping_mul(0x1e37_79b9) ^ salt
}

/// A salt for the module at `path`. All are of one width, so all compile to the same instruction.
pub const fn salt(path: &str) -> u64 {
    let mut hash = 0;
    let mut rest = path.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash * 31 + *byte as u64) % (1 << 29);
        rest = tail;
    }
    hash | 1 << 29
}
