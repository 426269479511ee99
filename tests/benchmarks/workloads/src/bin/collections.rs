//! `collections maps|sums THREADS`: each thread works on string maps, or sums vectors.

use std::collections::HashMap;
use std::{env, hint::black_box};

use workloads::{centre, profiled_main, sys};

profiled_main!(run);

centre! {
    fn maps() {
        let key = |number: u64| {
            let mut key = String::with_capacity(24);
            key.extend((0..12).map(|digit| char::from(b'a' + (number >> (2 * digit) & 3) as u8)));
            key
        };
        for _ in 0..4 {
            let mut map = HashMap::with_capacity(100_000);
            for number in 0..100_000 {
                map.insert(key(number), key(number * 7));
            }
            let found = (0..100_000).filter(|number| map.get(&key(number * 3)).is_some_and(|value| value.ends_with('a')));
            black_box(found.count());
        }
    }
}

centre! {
    fn sums() {
        let vectors = Vec::from_iter((0..100).map(|row| Vec::from_iter(row..row + 20_000u64)));
        for _ in 0..200 {
            black_box(black_box(&vectors).iter().map(|vector| vector.iter().sum::<u64>()).sum::<u64>());
        }
    }
}

fn run() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [kind, threads] = &arguments[..] else {
        panic!("expected maps|sums THREADS");
    };
    let work = if kind == "maps" { maps } else { sums };
    sys::on_pinned_threads(threads.parse().expect("THREADS is a number"), work);
}
