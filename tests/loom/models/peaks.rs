//! The heap's peak, as a profile would show it: the sum of the holdings' figures. Where operations
//! overlap, it must be the peak of one of their orders. Every block is larger than the slack.

use loom::thread;

use crate::format::{Heap, Holding};
use crate::model;
use crate::peak::Part;

fn zeroed<T>() -> &'static T {
    // SAFETY: it is used for records, which start as zeros.
    Box::leak(Box::new(unsafe { std::mem::zeroed() }))
}

struct User {
    part: Part,
    holding: &'static Holding,
}

impl User {
    fn join(heap: &'static Heap, owner: u64) -> Self {
        let (part, holding) = (Part::join(heap, owner), zeroed());
        Self { part, holding }
    }

    fn allocate(&self, kilobytes: i64) {
        let bytes = kilobytes * 1000;
        (self.part).grow(bytes as usize, |peak| self.holding.change(peak, bytes, 1));
    }

    fn free(&self, kilobytes: i64) {
        let bytes = kilobytes * 1000;
        (self.part).shrink(bytes as usize, |peak| self.holding.change(peak, -bytes, -1));
    }
}

#[derive(Clone, Copy)]
enum Second {
    HasJoined,
    JoinsMeanwhile,
}

/// The first thread holds 50 kB when both set to work.
fn check(second: Second, work: [fn(&User); 2], right_peaks: &'static [u64]) {
    model(move || {
        let heap = zeroed();
        let first = User::join(heap, 1);
        first.allocate(50);
        let joined = matches!(second, Second::HasJoined).then(|| User::join(heap, 2));
        let other = thread::spawn(move || {
            let second = joined.unwrap_or_else(|| User::join(heap, 2));
            work[1](&second);
            second.holding
        });
        work[0](&first);
        let holdings = [first.holding, other.join().unwrap()];
        let parts = holdings.map(|holding| holding.at_peak(heap)[0]);
        let peak = parts[0].wrapping_add(parts[1]) / 1000;
        assert!(right_peaks.contains(&peak), "the peak is {peak} kB");
    });
}

const EITHER: [Second; 2] = [Second::HasJoined, Second::JoinsMeanwhile];

#[test]
fn a_free_by_a_later_thread_does_not_erase_a_new_peak() {
    for second in EITHER {
        check(second, [|it| it.allocate(10), |it| it.free(50)], &[50, 60]);
    }
}

#[test]
fn a_free_by_the_first_thread_does_not_erase_a_new_peak() {
    for second in EITHER {
        check(second, [|it| it.free(50), |it| it.allocate(10)], &[50, 60]);
    }
}

#[test]
fn blocks_that_are_made_at_once_are_both_in_the_peak() {
    for second in EITHER {
        check(second, [|it| it.allocate(10), |it| it.allocate(20)], &[80]);
    }
}

#[test]
fn a_short_peak_is_kept_while_another_thread_has_its_own() {
    fn spike<const KILOBYTES: i64>(user: &User) {
        user.allocate(KILOBYTES);
        user.free(KILOBYTES);
    }
    for second in EITHER {
        check(second, [spike::<10>, spike::<20>], &[70, 80]);
    }
}
