//! What code that LLVM's SanitizerCoverage pass has instrumented calls, under `--values`.
//!
//! A site is known by its return address. Every indirect call and division is recorded. Loads are
//! recorded in bursts, since a stride needs neighbours: a thread counts its loads down to zero,
//! and the burst lasts while the count is below that.

use core::arch::{asm, naked_asm};

use super::{observe, table};
use crate::format::{LOAD_SAMPLING, class};
use crate::lifecycle::attach;
use crate::record::{Place, scatter};

const BURST: i64 = 1024;
const MEAN_GAP: i64 = BURST * (LOAD_SAMPLING as i64 - 1);
/// As if the thread had begun at no particular point of a gap.
const FIRST_GAP: i64 = MEAN_GAP / 2;
const NEWEST_FRAMES_BYTES: u64 = 16 << 10;

/// Defines `$name`, which passes its argument and its return address on to `$handler`.
macro_rules! callbacks {
    ($($name:ident => $handler:path,)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        extern "C" fn $name() {
            naked_asm!("mov rsi, [rsp]", "jmp {}", sym $handler)
        }
    )*};
}

callbacks! {
    __sanitizer_cov_trace_pc_indir => on_operand::<{ class::FUNCTION }>,
    __sanitizer_cov_trace_div4 => on_narrow_division,
    __sanitizer_cov_trace_div8 => on_operand::<{ class::DIVISOR_64 }>,
}

extern "C" fn on_operand<const CLASS: u32>(operand: u64, site: u64) {
    observe(Place::Found(site, CLASS), [operand]);
}

extern "C" fn on_narrow_division(divisor: u32, site: u64) {
    on_operand::<{ class::DIVISOR_32 }>(divisor.into(), site);
}

#[inline(always)]
fn load_in_burst(address: u64, site: u64) {
    let place = Place::Found(site, class::STRIDE);
    if !is_in_newest_frames(address)
        && let Some((ledger, table)) = table(place)
    {
        ledger.sites.step(place, table, address);
    }
    if countdown::get() <= -BURST {
        end_burst();
    }
}

/// Those are in the cache, though recursion gives their variables a stride: the size of a frame.
#[inline(always)]
fn is_in_newest_frames(address: u64) -> bool {
    let stack_pointer: u64;
    // SAFETY: it reads a register.
    unsafe {
        asm!("mov {}, rsp", out(reg) stack_pointer, options(nomem, nostack, preserves_flags))
    };
    address.wrapping_sub(stack_pointer) < NEWEST_FRAMES_BYTES
}

#[cold]
fn end_burst() {
    let walk = attach().map_or(0, |ledger| ledger.sites.begin_burst());
    // An even gap would fall into step with the program's loops.
    countdown::set((scatter(walk) % (2 * MEAN_GAP as usize + 1)) as i64);
}

/// Outside a burst, a load costs a call and three instructions.
#[cfg(ccprof_static_tls)]
mod countdown {
    use core::arch::{asm, global_asm, naked_asm};

    global_asm!(
        ".pushsection .tdata.__ccprof_countdown, \"awT\", @progbits",
        ".globl __ccprof_countdown",
        ".hidden __ccprof_countdown",
        ".balign 8",
        "__ccprof_countdown:",
        ".quad {}",
        ".size __ccprof_countdown, 8",
        ".popsection",
        const super::FIRST_GAP,
    );

    macro_rules! loads {
        ($($name:ident)*) => {$(
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            extern "C" fn $name() {
                naked_asm!(
                    "mov rax, [rip + __ccprof_countdown@GOTTPOFF]",
                    "sub qword ptr fs:[rax], 1",
                    "js 2f",
                    "ret",
                    "2: mov rsi, [rsp]",
                    "jmp {}",
                    ".balign 32",
                    sym on_load,
                )
            }
        )*};
    }

    loads! {
        __sanitizer_cov_load1 __sanitizer_cov_load2 __sanitizer_cov_load4
        __sanitizer_cov_load8 __sanitizer_cov_load16
    }

    extern "C" fn on_load(address: u64, site: u64) {
        super::load_in_burst(address, site);
    }

    #[inline(always)]
    pub fn get() -> i64 {
        let count;
        // SAFETY: it reads this thread's copy of the word above.
        unsafe {
            asm!(
                "mov {0}, [rip + __ccprof_countdown@GOTTPOFF]",
                "mov {0}, fs:[{0}]",
                out(reg) count,
                options(readonly, nostack, preserves_flags),
            );
        }
        count
    }

    pub fn set(count: i64) {
        // SAFETY: it writes this thread's copy of the word above.
        unsafe {
            asm!(
                "mov {0}, [rip + __ccprof_countdown@GOTTPOFF]",
                "mov fs:[{0}], {1}",
                out(reg) _,
                in(reg) count,
                options(nostack, preserves_flags),
            );
        }
    }
}

#[cfg(not(ccprof_static_tls))]
mod countdown {
    use core::arch::naked_asm;
    use core::cell::Cell;

    std::thread_local! {
        static COUNT: Cell<i64> = const { Cell::new(super::FIRST_GAP) };
    }

    callbacks! {
        __sanitizer_cov_load1 => on_load,
        __sanitizer_cov_load2 => on_load,
        __sanitizer_cov_load4 => on_load,
        __sanitizer_cov_load8 => on_load,
        __sanitizer_cov_load16 => on_load,
    }

    extern "C" fn on_load(address: u64, site: u64) {
        set(get() - 1);
        if get() < 0 {
            super::load_in_burst(address, site);
        }
    }

    #[inline(always)]
    pub fn get() -> i64 {
        COUNT.get()
    }

    #[inline(always)]
    pub fn set(count: i64) {
        COUNT.set(count);
    }
}
