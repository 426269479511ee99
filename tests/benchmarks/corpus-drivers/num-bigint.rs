//! Prints digits of pi from a spigot, and a large factorial.

use num_bigint::BigInt;

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let [mut q, mut r, mut t] = [1, 180, 60].map(BigInt::from);
    for i in 2..4000i64 {
        let u = 3 * (3 * i + 1) * (3 * i + 2);
        let digit = (&q * (27 * i - 12) + &r * 5) / (&t * 5);
        r = (&q * (5 * i - 2) + &r - &digit * &t) * (10 * u);
        q *= 10 * i * (2 * i - 1);
        t *= u;
        print!("{digit}");
    }
    let factorial: BigInt = (1..20_000).map(BigInt::from).product();
    println!("\n{factorial}");
}
