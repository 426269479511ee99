//! Findings, each with its evidence.
