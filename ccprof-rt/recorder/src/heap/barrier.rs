//! What code that LLVM's AddressSanitizer pass has instrumented calls, in the place of that
//! sanitizer's runtime, and the stand-ins for the C library's functions that read memory.

use core::ffi::{c_int, c_void};

use super::lives::on_read;
use super::shadow;

/// A range lies within one block, so its first byte stands for it.
#[inline(always)]
fn read(start: *const u8, len: usize, is_certain: bool) {
    if len > 0 && shadow::covers(start) && shadow::is_poisoned(start) {
        on_read(start, is_certain);
    }
}

/// Whether the barrier sees `reader` read its argument. It needs no recording.
pub fn sees(reader: fn(&[u8])) -> bool {
    #[repr(align(16))]
    struct Probe([u8; shadow::GRANULE]);

    shadow::map();
    let mut probe = Probe([b'a'; _]);
    shadow::poison(probe.0.as_mut_ptr(), probe.0.len());
    core::hint::black_box(reader)(&probe.0);
    let is_seen = !shadow::is_poisoned(probe.0.as_ptr());
    shadow::clear_one(probe.0.as_ptr());
    is_seen
}

#[unsafe(no_mangle)]
extern "C" fn __asan_init() {
    shadow::map();
}

#[unsafe(no_mangle)]
extern "C" fn __asan_version_mismatch_check_v8() {}

#[unsafe(no_mangle)]
extern "C" fn __asan_handle_no_return() {}

/// An atomic update is reported as a store, and reads too. Other stores are not instrumented.
/// Those without `report` are called, by a very long function, whether or not the address is poisoned.
macro_rules! accesses {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(address: *const u8) {
            read(address, 1, false);
        }
    )*};
}

accesses! {
    __asan_report_load1_noabort __asan_report_load2_noabort __asan_report_load4_noabort
    __asan_report_load8_noabort __asan_report_load16_noabort __asan_report_load_n_noabort
    __asan_report_store1_noabort __asan_report_store2_noabort __asan_report_store4_noabort
    __asan_report_store8_noabort __asan_report_store16_noabort __asan_report_store_n_noabort
    __asan_load1_noabort __asan_load2_noabort __asan_load4_noabort
    __asan_load8_noabort __asan_load16_noabort __asan_loadN_noabort
    __asan_store1_noabort __asan_store2_noabort __asan_store4_noabort
    __asan_store8_noabort __asan_store16_noabort __asan_storeN_noabort
}

/// Defines `$name`, which notes what its arguments say is read and then calls `$real`.
macro_rules! forward {
    ($($name:ident => $real:ident($($argument:ident: $type:ty),*) -> $result:ty $reads:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            unsafe extern "C" {
                fn $real($($argument: $type),*) -> $result;
            }
            // SAFETY: the caller keeps the contract of the real function, which reads as much.
            unsafe {
                $reads
                $real($($argument),*)
            }
        }
    )*};
}

type Bytes = *const u8;

#[repr(C)]
struct Piece {
    start: Bytes,
    len: usize,
}

/// The start of a `msghdr`.
#[repr(C)]
struct Message {
    name: [usize; 2],
    pieces: *const Piece,
    count: c_int,
}

/// # Safety
/// As for the arguments of `writev`.
unsafe fn read_pieces(pieces: *const Piece, count: c_int) {
    read(pieces.cast(), count.max(0) as usize, true);
    for at in 0..count as isize {
        // SAFETY: the caller's promise.
        let piece = unsafe { &*pieces.offset(at) };
        read(piece.start, piece.len, true);
    }
}

forward! {
    __asan_memset => memset(to: *mut c_void, value: c_int, len: usize) -> *mut c_void {}
    __asan_memcpy => memcpy(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void {}
    __asan_memmove => memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void {}
    __wrap_memcpy => __real_memcpy(to: Bytes, from: Bytes, len: usize) -> Bytes { read(from, len, false) }
    __wrap_memmove => __real_memmove(to: Bytes, from: Bytes, len: usize) -> Bytes { read(from, len, false) }
    __wrap_memcmp => __real_memcmp(a: Bytes, b: Bytes, len: usize) -> c_int { read(a, len, false); read(b, len, false) }
    __wrap_bcmp => __real_bcmp(a: Bytes, b: Bytes, len: usize) -> c_int { read(a, len, false); read(b, len, false) }
    __wrap_memchr => __real_memchr(text: Bytes, byte: c_int, len: usize) -> Bytes { read(text, len, false) }
    __wrap_memrchr => __real_memrchr(text: Bytes, byte: c_int, len: usize) -> Bytes { read(text, len, false) }
    __wrap_strlen => __real_strlen(text: Bytes) -> usize { read(text, 1, false) }

    __wrap_write => __real_write(file: c_int, data: Bytes, len: usize) -> isize { read(data, len, true) }
    __wrap_pwrite => __real_pwrite(file: c_int, data: Bytes, len: usize, at: i64) -> isize { read(data, len, true) }
    __wrap_pwrite64 => __real_pwrite64(file: c_int, data: Bytes, len: usize, at: i64) -> isize { read(data, len, true) }
    __wrap_writev => __real_writev(file: c_int, pieces: *const Piece, count: c_int) -> isize { read_pieces(pieces, count) }
    __wrap_pwritev => __real_pwritev(file: c_int, pieces: *const Piece, count: c_int, at: i64) -> isize { read_pieces(pieces, count) }
    __wrap_send => __real_send(socket: c_int, data: Bytes, len: usize, flags: c_int) -> isize { read(data, len, true) }
    __wrap_sendto => __real_sendto(socket: c_int, data: Bytes, len: usize, flags: c_int, to: Bytes, to_len: u32) -> isize { read(data, len, true) }
    __wrap_sendmsg => __real_sendmsg(socket: c_int, message: *const Message, flags: c_int) -> isize {
        message.as_ref().inspect(|message| read_pieces(message.pieces, message.count));
    }
    __wrap_poll => __real_poll(files: Bytes, count: usize, timeout: c_int) -> c_int { read(files, count, true) }
    __wrap_sched_setaffinity => __real_sched_setaffinity(thread: c_int, len: usize, mask: Bytes) -> c_int { read(mask, len, true) }
}
