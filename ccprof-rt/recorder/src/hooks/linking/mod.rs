//! What the rustc wrapper adds to a program: its start-up, and its global allocator.

#[cfg(target_os = "linux")]
mod elf;
#[cfg(target_os = "macos")]
mod mach_o;

/// Makes [`start`](crate::start) run before `main`, and before the program's own constructors.
#[macro_export]
macro_rules! start_before_main {
    ($heap:ident, $($setting:tt)*) => {
        const _: () = {
            extern "C" fn start() {
                $crate::start(&$crate::Settings { heap: $crate::Following::$heap, $($setting)* });
            }

            $crate::run_before_main!("00101", start);

            mod stand_ins {
                $crate::stand_ins!();
            }
        };
    };
}

/// Defines a symbol of the C library as a jump to one of [`stand_ins`](mod@crate::stand_ins).
///
/// It is in assembly because link-time optimisation would make a Rust function private to the
/// program, and a `cdylib` would export it. It is weak, and guarded, because a library that is
/// also an rlib brings it a second time.
#[macro_export]
macro_rules! stand_in {
    ($symbol:literal, $function:ident) => {
        $crate::global_asm!(
            $crate::concat!(".ifndef ", $symbol),
            $crate::weak_function!($symbol),
            ".balign 4",
            $crate::concat!($symbol, ":"),
            $crate::jump!("{function}"),
            ".popsection",
            ".endif",
            function = sym $crate::stand_ins::$function,
        );
    };
}

/// The instruction that goes to a symbol.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! jump {
    ($target:literal) => {
        $crate::concat!("jmp ", $target)
    };
}

/// The instruction that goes to a symbol.
#[cfg(target_arch = "aarch64")]
#[macro_export]
macro_rules! jump {
    ($target:literal) => {
        $crate::concat!("b ", $target)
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
        $crate::run_before_main!("00100", $crate::note_counted_allocator);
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
