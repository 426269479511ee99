//! Sections and symbols on Linux.

/// Runs a function before `main`, the lower priorities first.
#[macro_export]
macro_rules! run_before_main {
    ($priority:literal, $function:expr) => {
        const _: () = {
            #[used]
            #[unsafe(link_section = $crate::concat!(".init_array.", $priority))]
            static RUN: extern "C" fn() = $function;
        };
    };
}

/// Defines every stand-in, under a name of the recorder's.
#[macro_export]
macro_rules! stand_ins {
    ($program:ty) => {
        $crate::weak_jump!(
            $crate::stand_in_name!(pthread_create),
            "{}",
            sym $crate::start_and_create::<$program>
        );
        $crate::with_stand_in_names!(plain_stand_ins);
        #[cfg(not(target_feature = "crt-static"))]
        $crate::global_asm!(".globl __ccprof_c_names");
    };
}

/// The part of [`stand_ins!`] that is the same for every program.
#[macro_export]
macro_rules! plain_stand_ins {
    ($($name:ident)*) => {$(
        $crate::weak_jump!($crate::stand_in_name!($name), "{}", sym $crate::stand_ins::$name);
    )*};
}

/// The symbol of a stand-in.
#[cfg(not(target_feature = "crt-static"))]
#[macro_export]
macro_rules! stand_in_name {
    ($name:ident) => {
        $crate::concat!("__ccprof_", $crate::stringify!($name))
    };
}

/// The symbol of a stand-in, to which the linker's `--wrap` leads.
#[cfg(target_feature = "crt-static")]
#[macro_export]
macro_rules! stand_in_name {
    ($name:ident) => {
        $crate::concat!("__wrap_", $crate::stringify!($name))
    };
}

/// Gives the stand-ins the C library's names. It makes an archive that is linked last, so that a function
/// of the same name in the program, or in one of its static libraries, is chosen as in a plain build.
/// The linker takes it for the sake of `__ccprof_c_names`.
#[cfg(not(target_feature = "crt-static"))]
#[macro_export]
macro_rules! c_names {
    ($($name:ident)*) => {
        $crate::weak_jump!("__ccprof_c_names", "__ccprof_c_names");
        $($crate::weak_jump!($crate::stringify!($name), $crate::stand_in_name!($name));)*
    };
}

/// In a static program, the archive undoes `--wrap` for a crate that has no stand-ins.
#[cfg(target_feature = "crt-static")]
#[macro_export]
macro_rules! c_names {
    ($($name:ident)*) => {$(
        $crate::weak_jump!($crate::stand_in_name!($name), $crate::concat!("__real_", $crate::stringify!($name)));
    )*};
}

/// Assembly that pushes a section, and declares a weak function.
#[macro_export]
macro_rules! weak_function {
    ($symbol:expr) => {
        $crate::concat!(
            ".pushsection .text.__ccprof_stand_ins, \"ax\"\n",
            $crate::concat!(".weak ", $symbol, "\n"),
            $crate::concat!(".type ", $symbol, ", %function"),
        )
    };
}
