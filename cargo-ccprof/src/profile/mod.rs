//! The profile: what one or more recordings say, with names and symbols resolved.
//!
//! Every view and export reads this and nothing else.

mod command;
mod convert;
mod costs;
#[cfg(test)]
pub mod fixtures;
mod hash;
mod heap;
mod lookup;
mod merge;
mod model;
mod order;
mod outcome;
mod printable;
mod prune;
#[cfg(test)]
pub mod random;
mod sites;
mod store;
mod table;
mod validate;

pub use command::program;
pub use convert::{Follower, Quoting};
pub use costs::portion;
pub use hash::ContentId;
pub use heap::*;
pub use merge::Merge;
pub use model::*;
pub use outcome::{Ending, Loss};
pub use printable::printable;
pub use sites::*;
#[cfg(test)]
pub use store::mutation::mutated;
pub use store::{Store, StoredStack, starts_a_file};
