//! Starts the tool, or says that this platform lacks it.

fn main() {
    #[cfg(all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    cargo_ccprof::main();

    #[allow(unreachable_code)]
    {
        use std::env::consts::{ARCH, OS};

        eprintln!(
            "error: ccprof does not run on {OS} for {ARCH}. It needs Linux (WSL 2 on Windows) or macOS, on x86-64 or AArch64. Annotated code builds here as usual."
        );
        std::process::exit(1);
    }
}
