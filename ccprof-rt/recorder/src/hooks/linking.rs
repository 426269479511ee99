//! What the rustc wrapper adds to a program: its start-up, and its global allocator.

/// Makes [`start`](crate::start) run before `main`, and before the program's own constructors.
#[macro_export]
macro_rules! start_before_main {
    ($($setting:tt)*) => {
        const _: () = {
            extern "C" fn start() {
                $crate::start(&$crate::Settings { $($setting)* });
            }

            #[used]
            #[unsafe(link_section = ".init_array.00101")]
            static START: extern "C" fn() = start;
        };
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

/// Makes [`note_counted_allocator`](fn@crate::note_counted_allocator) run before `main`, and after the recorder has started.
#[macro_export]
macro_rules! note_counted_allocator {
    () => {
        const _: () = {
            #[used]
            #[unsafe(link_section = ".init_array.00102")]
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
