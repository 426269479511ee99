use super::{handing_over, here, starting};

pub fn check() {
    let starter = starting();
    let pool = rayon_core::ThreadPoolBuilder::new()
        .num_threads(2)
        .build()
        .unwrap();
    drop(starter);

    let _handing_over = handing_over();
    let expected = here();
    assert!(pool.install(here).is_within(expected));

    // The first half cannot end until a thief has run the second.
    let both = std::sync::Barrier::new(2);
    let half = || (both.wait(), here()).1;
    let (first, second) = pool.join(half, half);
    assert!(first.is_within(expected) && second.is_within(expected));

    let (sender, receiver) = std::sync::mpsc::channel();
    pool.spawn(move || sender.send(here()).unwrap());
    assert!(receiver.recv().unwrap().is_within(expected));
}
