//! Finds where a call through a value would go.

use core::any::type_name;
use core::ptr::from_ref;

use super::observe;
use crate::format::class;
use crate::record::{Place, Site};

/// Records a function pointer, a trait object's vtable, or else the type that is called.
#[inline]
pub fn icall<T: ?Sized>(site: &'static Site, target: &T) {
    let (name, words) = (type_name::<T>(), size_of_val(target) / size_of::<u64>());
    // SAFETY: by its name and its size, what is read is a pointer, or a wide one's second word.
    let (class, of_type, address) = unsafe {
        if size_of::<&T>() > size_of::<usize>() && name.starts_with("dyn ") {
            (class::VTABLE, "", word(&target, 1))
        } else if words == 2 && is_pointer_to_object(name) {
            (class::VTABLE, "", word(target, 1))
        } else if words == 1 && is_function_pointer(name) {
            (class::FUNCTION, "", word(target, 0))
        } else {
            (class::CALLEE, name, 0)
        }
    };
    observe(Place::Annotated(site, class, of_type), [address]);
}

/// # Safety
/// That word of the value must be a pointer.
#[inline(always)]
unsafe fn word<T: ?Sized>(value: &T, index: usize) -> u64 {
    // SAFETY: the caller's promise.
    let pointer = unsafe { from_ref(value).cast::<*const ()>().add(index).read() };
    pointer.addr() as u64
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
