//! What the rustc wrapper adds to a program: its start-up, and its global allocator.

#[cfg(target_os = "linux")]
mod elf;
#[cfg(target_os = "macos")]
mod mach_o;

use core::ffi::{c_int, c_void};

use crate::lifecycle::stand_ins;
use crate::sys::thread::Routine;

/// Makes [`start`](crate::start) run before `main`, and before the program's own constructors.
#[macro_export]
macro_rules! start_before_main {
    ($heap:ident, $($setting:tt)*) => {
        const _: () = { mod start {
            struct Program;

            impl $crate::Start for Program {
                extern "C" fn start() {
                    $crate::start(&$crate::Settings { heap: $crate::Following::$heap, $($setting)* });
                }
            }

            $crate::run_before_main!("00101", <Program as $crate::Start>::start);
            $crate::stand_ins!(Program);
        } };
    };
}

/// Starts the recorder with one program's settings.
pub trait Start {
    /// Later calls do nothing.
    extern "C" fn start();
}

/// A shared library's constructor runs before the program's, and may start threads.
///
/// # Safety
/// As for `pthread_create`.
pub unsafe extern "C" fn start_and_create<P: Start>(
    handle: *mut usize,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    P::start();
    // SAFETY: the caller's promise.
    unsafe { stand_ins::pthread_create(handle, attributes, routine, argument) }
}

/// Calls a macro with the names of the stand-ins on Linux, but for `pthread_create`.
#[macro_export]
macro_rules! with_stand_in_names {
    ($macro:ident $(, $first:ident)?) => {
        $crate::$macro! { $($first)? mlockall pthread_sigmask sigaction sigaltstack signal sigprocmask }
    };
}

/// An array of these names.
#[macro_export]
macro_rules! name_list {
    ($($name:ident)*) => { [$($crate::stringify!($name)),*] };
}

/// The functions that the linker must `--wrap` in a static program.
pub const WRAPPED_FUNCTIONS: &[&str] = &with_stand_in_names!(name_list, pthread_create);

/// Defines a weak symbol as a jump to another, or to a function.
///
/// It is in assembly because link-time optimisation would make a Rust function private to the
/// program, and a `cdylib` would export it. It is weak, and guarded, because a library that is
/// also an rlib brings it a second time.
#[macro_export]
macro_rules! weak_jump {
    ($symbol:expr, $target:expr $(, $($operand:tt)*)?) => {
        $crate::global_asm!(
            $crate::concat!(".ifndef ", $symbol),
            $crate::weak_function!($symbol),
            ".balign 4",
            $crate::concat!($symbol, ":"),
            $crate::jump!($target),
            ".popsection",
            ".endif",
            $($($operand)*)?
        );
    };
}

/// The instruction that goes to a symbol.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! jump {
    ($target:expr) => {
        $crate::concat!("jmp ", $target)
    };
}

/// The instruction that goes to a symbol.
#[cfg(target_arch = "aarch64")]
#[macro_export]
macro_rules! jump {
    ($target:expr) => {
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
