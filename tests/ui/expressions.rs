use ccprof_rt::{closure, scc, thunk};

async fn suspends() -> u8 {
    scc!("wait", std::future::ready(1).await)
}

fn main() {
    let _ = suspends();
    let _: u8 = scc!(1 + 1);
    let _: u8 = scc!("no value");
    let _: u8 = scc!("two values", 1, 2);
    let _ = closure!(main);
    let _ = closure!(async || 1);
    let _ = thunk!();
}
