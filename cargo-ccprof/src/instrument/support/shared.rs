//! The recorder as a Rust `dylib`. A crate may be linked into only one of a program's `dylib`s.

extern crate __ccprof;
