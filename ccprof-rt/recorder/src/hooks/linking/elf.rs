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

/// Defines every stand-in that the platform needs.
#[macro_export]
macro_rules! stand_ins {
    () => {
        #[cfg(target_feature = "crt-static")]
        $crate::stand_in!("__wrap_pthread_create", pthread_create);
        #[cfg(not(target_feature = "crt-static"))]
        $crate::stand_in!("pthread_create", pthread_create);
        $crate::stand_in!("mlockall", mlockall);
        $crate::stand_in!("pthread_sigmask", pthread_sigmask);
        $crate::stand_in!("sigprocmask", sigprocmask);
        $crate::stand_in!("sigaction", sigaction);
        $crate::stand_in!("signal", signal);
    };
}

/// Assembly that pushes a section, and declares a weak function.
#[macro_export]
macro_rules! weak_function {
    ($symbol:literal) => {
        $crate::concat!(
            ".pushsection .text.__ccprof_stand_ins, \"ax\"\n",
            $crate::concat!(".weak ", $symbol, "\n"),
            $crate::concat!(".type ", $symbol, ", %function"),
        )
    };
}
