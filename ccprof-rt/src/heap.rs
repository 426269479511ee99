//! What a program can tell `--heap` and `--ldv`.

/// Labels this moment on the heap's chart, and takes a census there. Without `--heap` or `--ldv` it
/// does nothing.
///
/// ```
/// ccprof_rt::mark("parsed");
/// ```
#[inline(always)]
pub fn mark(text: &str) {
    #[cfg(ccprof)]
    __ccprof::mark(text);
    #[cfg(not(ccprof))]
    let _ = text;
}

/// Declares a use that `--ldv` cannot see, such as a read by C code. In other builds it does nothing.
///
/// It covers the heap block that `value` is in. If `value` is a `Vec`, a `String`, a `Box`, a pointer
/// or another value of at most six words, it also covers the blocks that it points into.
///
/// ```
/// let pixels = vec![0u8; 4096];
/// // C code reads them through `pixels.as_ptr()`.
/// ccprof_rt::used(&pixels);
/// ```
#[inline(always)]
pub fn used<T: ?Sized>(value: &T) {
    #[cfg(ccprof)]
    __ccprof::used(core::ptr::from_ref(value).cast(), size_of_val(value));
    #[cfg(not(ccprof))]
    let _ = value;
}
