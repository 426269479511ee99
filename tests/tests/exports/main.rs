//! Each export is read by the tool that it is for, whose figures must be those of the JSON export.

mod callgrind;
mod cases;
mod command;
mod dhat;
mod ghc;
mod memprof;
mod pprof;
mod speedscope;
