//! Costs by caller and callee.
