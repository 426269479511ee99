//! Finds where a call through a value would go.

use core::any::type_name;
use core::arch::asm;
use core::mem::MaybeUninit;
use core::ptr::from_ref;

use super::observe;
use crate::format::class;
use crate::record::{Place, Site};

/// Records a function pointer, a trait object's vtable, or else the type that is called.
#[inline]
pub fn icall<T: ?Sized>(site: &'static Site, target: &T) {
    let (name, words) = (type_name::<T>(), size_of_val(target) / size_of::<u64>());
    let (class, of_type, address) =
        if size_of::<&T>() > size_of::<usize>() && name.starts_with("dyn ") {
            (class::VTABLE, "", word(&target, 1))
        } else if words == 2 && is_pointer_to_object(name) {
            (class::VTABLE, "", word(target, 1))
        } else if words == 1 && is_function_pointer(name) {
            (class::FUNCTION, "", word(target, 0))
        } else {
            (class::CALLEE, name, 0)
        };
    observe(Place::Annotated(site, class, of_type), [address]);
}

/// The bits of a word of any value, or zero past its end. A type's name is no promise, so a wrong one
/// must give no more than a wrong figure.
#[inline(always)]
fn word<T: ?Sized>(value: &T, index: usize) -> u64 {
    if index >= size_of_val(value) / size_of::<u64>() {
        return 0;
    }
    let start = from_ref(value).cast::<MaybeUninit<u64>>();
    let bits: u64;
    // SAFETY: the word is within the value. It may be padding, which has settled bits once in a register.
    unsafe {
        asm!("/* {} */", inout(reg) start.add(index).read_unaligned() => bits, options(pure, nomem, nostack, preserves_flags));
    }
    bits
}

#[inline(always)]
fn is_function_pointer(name: &str) -> bool {
    name.starts_with("fn(")
        || name.starts_with("for<")
        || name.starts_with("unsafe ")
        || name.starts_with("extern ")
}

/// Those that were not peeled off: raw ones, and those behind a type parameter.
#[inline(always)]
fn is_pointer_to_object(name: &str) -> bool {
    name.starts_with("&dyn ")
        || name.starts_with("&mut dyn ")
        || name.starts_with("*const dyn ")
        || name.starts_with("*mut dyn ")
        || name.starts_with("alloc::boxed::Box<dyn ")
}
