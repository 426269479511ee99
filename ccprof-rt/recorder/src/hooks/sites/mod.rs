//! What value sites call.
//!
//! Stable Rust cannot ask whether a type is a function pointer or a trait object, and a generic
//! argument has no bound to ask by. So these go by the type's name, which the optimiser folds away.

#[cfg(ccprof_values)]
mod found;
mod peel;
mod targets;
mod values;

use core::sync::atomic::Ordering::Relaxed;

use crate::format::{ValueTable, class};
use crate::lifecycle::local::ledger_address;
use crate::lifecycle::{attach, header, with_process};
use crate::record::{Ledger, Place, Site};

pub use peel::Peel;
pub use targets::icall;
pub use values::value;

/// Records the step from the address that the site saw last in this thread.
#[inline]
pub fn stride(site: &'static Site, address: usize) {
    let place = Place::Annotated(site, class::STRIDE, "");
    if let Some((ledger, table)) = table(place)
        && !ledger.sites.step(place, table, address as u64)
    {
        table.summary.observe_nothing();
    }
}

#[inline(always)]
fn observe<const WORDS: usize>(place: Place, key: [u64; WORDS]) {
    if let Some((_, table)) = table(place) {
        table.summary.observe(key);
    }
}

/// The calling thread's table. Without one, the execution is counted as lost.
#[inline(always)]
fn table(place: Place) -> Option<(&'static Ledger, &'static ValueTable)> {
    let ledger = core::ptr::with_exposed_provenance::<Ledger>(ledger_address() as usize);
    // SAFETY: it is null or the address of a ledger, and those are never freed.
    let ledger = unsafe { ledger.as_ref() };
    match (
        ledger.and_then(|ledger| Some((ledger, ledger.sites.get(place)?))),
        place,
    ) {
        (Some(found), _) => Some(found),
        // Taken apart, so that the hot path need not put `place` in memory.
        (None, Place::Annotated(site, class, of_type)) => seek_annotated(site, class, of_type),
        #[cfg(ccprof_values)]
        (None, Place::Found(address, class)) => seek_found(address, class),
    }
}

#[cold]
#[inline(never)]
fn seek_annotated(
    site: &'static Site,
    class: u32,
    of_type: &'static str,
) -> Option<(&'static Ledger, &'static ValueTable)> {
    seek_table(Place::Annotated(site, class, of_type))
}

#[cfg(ccprof_values)]
#[cold]
#[inline(never)]
fn seek_found(address: u64, class: u32) -> Option<(&'static Ledger, &'static ValueTable)> {
    seek_table(Place::Found(address, class))
}

/// Finds it, or else makes it.
fn seek_table(place: Place) -> Option<(&'static Ledger, &'static ValueTable)> {
    let made = attach().and_then(|ledger| {
        let table = ledger.sites.find(place).or_else(|| {
            let make = || with_process(|process| process.tables.value_table(ledger, place))?;
            ledger.sites.has_room_for(place).then(make)?
        });
        Some((ledger, table?))
    });
    if made.is_none() {
        header()?.lost_values.0.fetch_add(1, Relaxed);
    }
    made
}
