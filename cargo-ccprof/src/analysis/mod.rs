//! Pure functions from a profile to the figures that views and exports show.
//!
//! Nothing here formats, recurses on the depth of a stack, or depends on the order of a hash table.

mod latency;
mod metric;
mod threads;
mod tree;

pub use latency::*;
pub use metric::*;
pub use threads::*;
pub use tree::*;
