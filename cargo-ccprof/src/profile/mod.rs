//! The profile: what one or more recordings say, with names and symbols resolved.
//!
//! Every view and export reads this and nothing else.

mod model;

pub use model::*;
