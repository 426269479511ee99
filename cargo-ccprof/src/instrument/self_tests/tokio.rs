use super::{handing_over, here, starting};

pub fn check() {
    let starter = starting();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(1)
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn_blocking(|| ())).unwrap();
    drop(starter);

    let handing_over = handing_over();
    let expected = here();
    let (task, blocking) = (
        runtime.spawn(async { here() }),
        runtime.spawn_blocking(here),
    );
    drop(handing_over);

    assert!(runtime.block_on(task).unwrap().is_within(expected));
    assert!(runtime.block_on(blocking).unwrap().is_within(expected));
}
