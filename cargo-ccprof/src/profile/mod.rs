//! The profile: what one or more recordings say, with names and symbols resolved.
//!
//! Every view and export reads this and nothing else.

mod convert;
mod costs;
mod file;
#[cfg(test)]
pub mod fixtures;
mod heap;
mod lookup;
mod model;
mod payload;
mod printable;
mod prune;
mod sites;
mod validate;

pub use convert::Quoting;
pub use file::starts_a_file;
pub use heap::*;
pub use model::*;
pub use printable::printable;
pub use sites::*;
