//! Limits on costs, and whether a profile keeps them.
