//! The result of `check`.
