//! Where ticks fell. Only whoever charges the ticks of a ledger's tenant uses its table.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

use super::index::scatter;
use super::log::tail;
use super::{Ledger, Tables};
use crate::format::{Header, Sample, Samples};

impl Ledger {
    fn sample_slots(&self) -> &'static [Sample] {
        self.samples.get().map_or(&[], tail)
    }

    pub fn needs_sample_room(&self) -> bool {
        self.sample_count.get() * 2 >= self.sample_slots().len()
    }

    /// If the table is full, the ticks stay in their node without a place.
    pub fn add_sample(
        &self,
        header: &Header,
        stack_id: u32,
        activity: u32,
        address: u64,
        ticks: u64,
    ) {
        let slots = self.sample_slots();
        let home = scatter(address ^ u64::from(stack_id) << 32)
            .checked_rem(slots.len())
            .unwrap_or(0);
        let (before, from_home) = slots.split_at(home);
        let place = (address, stack_id, activity);
        let Some(sample) = from_home.iter().chain(before).find(|sample| {
            sample.ticks.get() == 0
                || (
                    sample.address.get(),
                    sample.stack_id.load(Relaxed),
                    sample.activity.load(Relaxed),
                ) == place
        }) else {
            return;
        };
        if sample.ticks.get() == 0 {
            self.sample_count.set(self.sample_count.get() + 1);
            sample.address.set(address);
            sample.stack_id.store(stack_id, Relaxed);
            sample.activity.store(activity, Relaxed);
            compiler_fence(SeqCst);
        }
        sample.ticks.add(ticks);
        if let Some(is_stale) = header.flat_tally_is_stale(&sample.flat_generation) {
            if is_stale {
                sample.flat_ticks.store(0, Relaxed);
            }
            sample.flat_ticks.fetch_add(ticks as u32, Relaxed);
        }
    }
}

impl Tables {
    /// Starts a larger, empty table. The old one keeps its ticks.
    pub fn make_sample_room(&mut self, ledger: &Ledger) {
        let slots = (ledger.sample_slots().len() * 2).max(63);
        if let Some(table) = self.log.append(slots, |table: &mut Samples, _| {
            table.thread_id = ledger.record.id
        }) {
            ledger.samples.set(Some(table));
            ledger.sample_count.set(0);
        }
    }
}
