//! Sections and symbols on macOS.

/// Runs a function before `main`. The linker takes no priorities.
#[macro_export]
macro_rules! run_before_main {
    ($priority:literal, $function:expr) => {
        const _: () = {
            #[used]
            #[unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")]
            static RUN: extern "C" fn() = $function;
        };
    };
}

/// Defines every stand-in that the platform needs. It serves only the code that is linked with it.
#[macro_export]
macro_rules! stand_ins {
    ($program:ty) => {
        $crate::weak_jump!("_pthread_create", "{}", sym $crate::start_and_create::<$program>);
        // Objective-C's runtime aborts the fork of a process that has had a second thread, such as the
        // sampler, unless the program has this section. It looks only at images that have the other.
        $crate::global_asm!(
            ".pushsection __DATA,__objc_fork_ok,regular,no_dead_strip",
            ".byte 0",
            ".popsection",
            ".ifndef L_ccprof_image_info",
            ".pushsection __DATA,__objc_imageinfo,regular,no_dead_strip",
            "L_ccprof_image_info:",
            ".long 0, 64",
            ".popsection",
            ".endif",
        );
    };
}

/// Assembly that pushes a section, and declares a weak function. It is private, or the loader would
/// merge it with the C library's.
#[macro_export]
macro_rules! weak_function {
    ($symbol:expr) => {
        $crate::concat!(
            ".pushsection __TEXT,__text,regular,pure_instructions\n",
            $crate::concat!(".private_extern ", $symbol, "\n"),
            $crate::concat!(".weak_definition ", $symbol),
        )
    };
}
