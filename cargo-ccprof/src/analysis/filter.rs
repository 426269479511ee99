//! Parts of a profile, and its callers' view.
