//! Pure functions from a profile to the figures that views and exports show.
//!
//! Nothing here formats, recurses on the depth of a stack, or depends on the order of a hash table.

pub mod advice;
pub mod budgets;
pub mod call_graph;
mod centres;
mod cutoff;
pub mod diff;
pub mod filter;
pub mod fitness;
mod heap;
mod hot_spots;
pub mod interval;
mod latency;
mod metric;
mod outline;
pub mod query;
mod recursion;
pub mod sites;
mod threads;
mod ticks;
mod tree;
mod trust;

pub use centres::*;
pub use cutoff::*;
pub use heap::*;
pub use hot_spots::*;
pub use latency::*;
pub use metric::*;
pub use outline::*;
pub use recursion::*;
pub use threads::*;
pub use ticks::*;
pub use tree::*;
pub use trust::*;

#[cfg(test)]
mod tests;
