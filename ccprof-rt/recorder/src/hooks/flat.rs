//! The flat profiler: a second tally of the ticks, which the program switches on and off.

use core::fmt::Write;
use core::sync::atomic::Ordering::Relaxed;

use crate::format::{Flag, TICK_TABLE_COMMAND};
use crate::lifecycle::{header, note_code, with_process};
use crate::sys::{KeptErrno, Text, file, process};

/// Starts counting ticks into the table.
pub fn engage() {
    header().inspect(|header| header.raise(Flag::FlatEngaged));
}

/// Stops counting, and keeps the table.
pub fn disengage() {
    header().inspect(|header| header.lower(Flag::FlatEngaged));
}

/// Empties the table.
pub fn reset() {
    header().inspect(|header| _ = header.flat_generation.fetch_add(1, Relaxed));
}

/// Whether ticks are being counted.
pub fn is_active() -> bool {
    header().is_some_and(|header| header.has(Flag::FlatEngaged))
}

/// Prints the table to stderr. The tool does it, since telling a centre's own code from its
/// callees' takes the debug information.
pub fn print(cutoff_percent: f64) {
    let _errno = KeptErrno::keep();
    note_code();
    let Some((Some(recording), tool)) =
        with_process(|process| (process.tables.log.file().cloned(), process.tool))
    else {
        return file::write_to_stderr(
            "ccprof: no tick table, since this process is not recording; set CCPROF_DIR\n",
        );
    };
    let mut cutoff = Text::<32>::new();
    _ = write!(cutoff, "{}", cutoff_percent.to_bits());
    let arguments = [TICK_TABLE_COMMAND, recording.as_c_str(), cutoff.as_c_str()];
    if ![tool, c"cargo-ccprof"]
        .iter()
        .any(|tool| process::run(tool, arguments))
    {
        file::write_to_stderr("ccprof: no tick table, since cargo-ccprof is not installed here\n");
    }
}
