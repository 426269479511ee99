//! The result of `query`.
