//! The costs between two moments of one run.
