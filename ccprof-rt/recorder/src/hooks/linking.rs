//! What the rustc wrapper adds to a program: its start-up, and its global allocator.

/// Makes [`start`](crate::start) run before `main`, and before the program's own constructors.
#[macro_export]
macro_rules! start_before_main {
    ($heap:ident, $($setting:tt)*) => {
        const _: () = {
            extern "C" fn start() {
                $crate::start(&$crate::Settings { heap: $crate::Following::$heap, $($setting)* });
            }

            #[used]
            #[unsafe(link_section = ".init_array.00101")]
            static START: extern "C" fn() = start;

            mod stand_ins {
                #[cfg(target_feature = "crt-static")]
                $crate::stand_in!("__wrap_pthread_create", pthread_create);
                #[cfg(not(target_feature = "crt-static"))]
                $crate::stand_in!("pthread_create", pthread_create);
                $crate::stand_in!("pthread_sigmask", pthread_sigmask);
                $crate::stand_in!("sigprocmask", sigprocmask);
                $crate::stand_in!("sigaction", sigaction);
                $crate::stand_in!("signal", signal);
            }
        };
    };
}

/// Defines a symbol of the C library as a jump to one of [`stand_ins`](crate::stand_ins).
///
/// It is in assembly because link-time optimisation would make a Rust function private to the
/// program, and a `cdylib` would export it. It is weak, and guarded, because a library that is
/// also an rlib brings it a second time.
#[macro_export]
macro_rules! stand_in {
    ($symbol:literal, $function:ident) => {
        $crate::global_asm!(
            $crate::concat!(".ifndef ", $symbol),
            ".pushsection .text.__ccprof_stand_ins, \"ax\"",
            $crate::concat!(".weak ", $symbol),
            $crate::concat!(".type ", $symbol, ", %function"),
            ".balign 4",
            $crate::concat!($symbol, ":"),
            #[cfg(target_arch = "x86_64")]
            "jmp {function}",
            #[cfg(target_arch = "aarch64")]
            "b {function}",
            ".popsection",
            ".endif",
            function = sym $crate::stand_ins::$function,
        );
    };
}

/// Makes a static the global allocator, behind a [`Counted`](crate::Counted). The static stays as it is, since the
/// program may use it by name.
#[macro_export]
macro_rules! count_allocator {
    ($(#[$attribute:meta])* $visibility:vis static mut $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])* $visibility static mut $name: $type = $value;
        $crate::count_allocator!($name: $type);
    };
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])* $visibility static $name: $type = $value;
        $crate::count_allocator!($name: $type);
    };
    ($name:ident: $type:ty) => {
        const _: () = {
            #[$crate::builtin_global_allocator]
            // SAFETY: the program made this static its global allocator.
            static __CCPROF_ALLOCATOR: $crate::Counted<$type> = unsafe { $crate::Counted::new(&raw const $name) };
        };
        $crate::note_counted_allocator!();
    };
}

/// Makes [`note_counted_allocator`](fn@crate::note_counted_allocator) run before `main`, and before the recorder starts.
#[macro_export]
macro_rules! note_counted_allocator {
    () => {
        const _: () = {
            #[used]
            #[unsafe(link_section = ".init_array.00100")]
            static NOTE: extern "C" fn() = $crate::note_counted_allocator;
        };
    };
}

/// Keeps a static that holds `std::alloc::System`, but lets the program have ccprof's default
/// allocator, which is the same. Counted here, the calls would be inlined beside their counts, and
/// allocations that the optimiser then removes would be counted all the same.
#[macro_export]
macro_rules! leave_to_default_allocator {
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])* $visibility static $name: $type = $value;
        const _: () = {
            extern crate std;
            let _: &std::alloc::System = &$name;
        };
    };
}
