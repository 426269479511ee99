//! What the value sites advise.
