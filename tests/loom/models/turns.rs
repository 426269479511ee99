//! The lock on the tables, and the gate between `--ldv`'s threads and its census.
//!
//! Loom fails a model in which two uses of a [`Count`] are not ordered. No model of the gate has two threads that
//! wait at once: loom would let them yield to each other for ever.

use loom::cell::Cell;
use loom::thread;

use crate::gate::{Gate, Pass};
use crate::lock::Lock;
use crate::model;

/// Plain memory, such as the tables, a ledger or a share.
#[derive(Default)]
struct Count(Cell<u32>);

// SAFETY: loom runs one thread at a time, and checks each use.
unsafe impl Sync for Count {}

impl Count {
    fn add_one(&self) {
        self.0.set(self.0.get() + 1);
    }
}

fn leaked<T: Default>() -> &'static T {
    Box::leak(Box::default())
}

#[test]
fn threads_that_make_stacks_take_turns() {
    model(|| {
        let tables: &Lock<Count> = leaked();
        let make_two = || (0..2).for_each(|_| tables.lock().add_one());
        let other = thread::spawn(make_two);
        make_two();
        other.join().unwrap();
        assert_eq!(tables.lock().0.get(), 4);
    });
}

/// Loom fails a model in which a thread sleeps for ever.
#[test]
fn every_thread_that_sleeps_on_the_lock_is_woken() {
    model(|| {
        let tables: &Lock<Count> = leaked();
        let held = tables.lock();
        let others = [(); 2].map(|()| thread::spawn(|| tables.lock().add_one()));
        drop(held);
        others.into_iter().for_each(|it| it.join().unwrap());
        assert_eq!(tables.lock().0.get(), 2);
    });
}

#[test]
fn a_tick_has_the_tables_to_itself_or_goes_without() {
    model(|| {
        let tables: &Lock<Count> = leaked();
        let tick = thread::spawn(|| tables.try_lock().map(|held| held.add_one()).is_some());
        tables.lock().add_one();
        let has_ticked = tick.join().unwrap();
        assert_eq!(tables.lock().0.get(), 1 + u32::from(has_ticked));
    });
}

#[test]
fn a_fork_finds_the_tables_whole() {
    model(|| {
        let tables: &Lock<(Count, Count)> = leaked();
        let other = thread::spawn(|| {
            let held = tables.lock();
            held.0.add_one();
            thread::yield_now();
            held.1.add_one();
        });
        std::mem::forget(tables.lock());
        // SAFETY: this thread has just taken the lock, and forgotten the hold.
        let held = unsafe { tables.assume_held() };
        assert_eq!(held.0.0.get(), held.1.0.get());
        drop(held);
        other.join().unwrap();
    });
}

/// A tenant counts with no lock, between taking its ledger and giving it back.
#[test]
fn a_ledger_passes_to_the_next_thread_with_all_its_counts() {
    model(|| {
        let (vacant, ledger): (&Lock<Option<&Count>>, &Count) = (leaked(), leaked());
        let next = thread::spawn(|| {
            let taken = vacant.lock().take();
            taken.inspect(|ledger| assert_eq!(ledger.0.get(), 1));
        });
        ledger.add_one();
        *vacant.lock() = Some(ledger);
        next.join().unwrap();
    });
}

fn work_on_blocks(gate: &Gate, pass: &Pass, share: &Count) {
    gate.enter(pass);
    share.add_one();
    pass.leave();
}

fn take_census(gate: &Gate, share: &Count) {
    gate.shut();
    share.add_one();
    gate.open();
}

#[test]
fn censuses_and_sections_take_turns() {
    model(|| {
        let (gate, pass, share): (&Gate, &Pass, &Count) = (leaked(), leaked(), leaked());
        gate.admit(pass);
        let worker = thread::spawn(|| (0..2).for_each(|_| work_on_blocks(gate, pass, share)));
        (0..2).for_each(|_| take_census(gate, share));
        worker.join().unwrap();
        assert_eq!(share.0.get(), 4);
    });
}

#[test]
fn a_census_holds_back_a_thread_that_comes_meanwhile() {
    model(|| {
        let (gate, pass, share): (&Gate, &Pass, &Count) = (leaked(), leaked(), leaked());
        let newcomer = thread::spawn(|| {
            gate.admit(pass);
            work_on_blocks(gate, pass, share);
        });
        take_census(gate, share);
        newcomer.join().unwrap();
        assert_eq!(share.0.get(), 2);
    });
}

#[test]
fn a_newcomer_does_not_hide_an_older_thread_from_a_census() {
    model(|| {
        let (gate, pass, share): (&Gate, &Pass, &Count) = (leaked(), leaked(), leaked());
        gate.admit(pass);
        let newer: &Pass = leaked();
        let worker = thread::spawn(|| {
            gate.admit(newer);
            work_on_blocks(gate, pass, share);
        });
        take_census(gate, share);
        worker.join().unwrap();
        assert_eq!(share.0.get(), 2);
    });
}
