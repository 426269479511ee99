//! Value sites: `value!`, `stride!` and `icall!`.
//!
//! Each is a call of a function that returns its argument, in both builds. So the same programs
//! compile in both, and the argument's temporaries last as long as they would without the macro.

use core::ops::Deref;
use core::ptr::NonNull;

#[cfg(ccprof)]
pub use __ccprof as recorder;

#[cfg(ccprof)]
type Site = &'static recorder::Site;
#[cfg(not(ccprof))]
type Site = ();

/// `value!("name", x)` returns `x`, and counts it among the usual values of the site of that name.
///
/// It takes any [`Value`]. Like a function, it moves an argument that is not `Copy`.
///
/// ```
/// let words = ["a", "few", "words"];
/// let letters: usize = words.iter().map(|word| ccprof_rt::value!("length", word.len())).sum();
/// assert_eq!(letters, 9);
/// ```
#[macro_export]
macro_rules! value {
    // With the borrow outside, `let text = value!("name", &make());` keeps the temporary alive.
    ($name:expr, &$($path:ident)::+ ! $arguments:tt $(,)?) => {
        &$crate::value!($name, $($path)::+ ! $arguments)
    };
    ($name:expr, &$($path:ident)::+ $(.$member:ident)* ($($arguments:tt)*) $(,)?) => {
        &$crate::value!($name, $($path)::+ $(.$member)* ($($arguments)*))
    };
    ($name:expr, $value:expr $(,)?) => {
        $crate::__private::value($crate::__site!($name), $value)
    };
}

/// `stride!("name", pointer)` returns the reference or pointer, and counts the step in bytes from
/// the address that this site saw last in this thread.
///
/// ```
/// let table = [[1, 2], [3, 4]];
/// let column: i32 = table.iter().map(|row| ccprof_rt::stride!("column", &row[0])).sum();
/// assert_eq!(column, 4);
/// ```
#[macro_export]
macro_rules! stride {
    ($name:expr, $pointer:expr $(,)?) => {
        $crate::__private::stride($crate::__site!($name), $pointer)
    };
}

/// `icall!("name", target)` returns its argument, and counts where a call through it goes.
///
/// It takes a function pointer, a function, a closure or a trait object, behind any references and
/// smart pointers.
///
/// ```
/// let steps: [fn(u32) -> u32; 2] = [u32::count_ones, u32::isqrt];
/// let result = steps.iter().fold(15, |n, step| ccprof_rt::icall!("step", step)(n));
/// assert_eq!(result, 2);
/// ```
#[macro_export]
macro_rules! icall {
    ($name:expr, $target:expr $(,)?) => {
        $crate::__icall!($crate::__site!($name), $target)
    };
}

#[cfg(ccprof)]
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($name:expr) => {
        $crate::__private::recorder::site!(
            $name,
            false,
            $crate::__private::recorder::file!(),
            $crate::__private::recorder::line!()
        )
    };
}

#[cfg(not(ccprof))]
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($name:expr) => {{
        const _: &$crate::__private::Str = $name;
    }};
}

/// Only where the macro is written is the type known well enough to follow its pointers.
#[cfg(ccprof)]
#[doc(hidden)]
#[macro_export]
macro_rules! __icall {
    ($site:expr, $target:expr) => {
        $crate::__private::icall($site, $target, |site, target| {
            $crate::__private::recorder::icall(site, $crate::__private::recorder::peeled!(target))
        })
    };
}

#[cfg(not(ccprof))]
#[doc(hidden)]
#[macro_export]
macro_rules! __icall {
    ($site:expr, $target:expr) => {
        $crate::__private::icall($site, $target)
    };
}

/// What [`value!`] takes: an integer, a float, a `bool`, a `char` or a string, or a reference or
/// smart pointer to one. `Via` counts those pointers, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`value!` cannot record a `{Self}`",
    label = "expected an integer, a float, a `bool`, a `char` or a string",
    note = "record something about it, such as its length; a type parameter needs the bound `ccprof_rt::Value`"
)]
pub trait Value<Via = ()> {
    #[doc(hidden)]
    #[inline(always)]
    fn __record(&self, _site: Site) {
        #[cfg(ccprof)]
        recorder::value(_site, self);
    }
}

macro_rules! values {
    ($($type:ty),*) => { $(#[diagnostic::do_not_recommend] impl Value for $type {})* };
}

values!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);
values!(f32, f64, bool, char, str);

#[diagnostic::do_not_recommend]
impl<P: Deref<Target: Value<Via>>, Via> Value<(Via,)> for P {
    #[cfg(ccprof)]
    #[inline(always)]
    fn __record(&self, site: Site) {
        (**self).__record(site);
    }
}

/// What [`stride!`] takes.
#[diagnostic::on_unimplemented(
    message = "`stride!` needs an address, and a `{Self}` is none",
    label = "expected a reference or a pointer"
)]
pub trait Pointer {
    /// Of its first byte.
    fn address(&self) -> usize;
}

macro_rules! pointers {
    ($($type:ty => |$it:ident| $raw:expr,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ?Sized> Pointer for $type {
            #[inline(always)]
            fn address(&self) -> usize {
                let $it = self;
                $raw.addr()
            }
        }
    )*};
}

pointers! {
    &T => |it| core::ptr::from_ref::<T>(it),
    &mut T => |it| core::ptr::from_ref::<T>(it),
    *const T => |it| it,
    *mut T => |it| it,
    NonNull<T> => |it| it.as_ptr(),
}

/// See [`value!`].
#[inline(always)]
pub fn value<T: Value<Via>, Via>(_site: Site, value: T) -> T {
    #[cfg(ccprof)]
    value.__record(_site);
    value
}

/// See [`stride!`].
#[inline(always)]
pub fn stride<P: Pointer>(_site: Site, pointer: P) -> P {
    #[cfg(ccprof)]
    recorder::stride(_site, pointer.address());
    pointer
}

/// See [`icall!`].
#[inline(always)]
pub fn icall<T>(_site: Site, target: T, #[cfg(ccprof)] record: impl FnOnce(Site, &T)) -> T {
    #[cfg(ccprof)]
    record(_site, &target);
    target
}
