use ccprof_rt::cost_centre;

#[cost_centre]
const fn constant() {}

#[cost_centre]
struct NotAFunction;

#[cost_centre]
static NOT_LAZY: u8 = 1;

trait Bodiless {
    #[cost_centre]
    fn method(&self);
}

impl Bodiless for NotAFunction {
    fn method(&self) {}
}

#[cost_centre]
mod container {
    #[cost_centre]
    pub const fn constant() {}
}

fn main() {
    constant();
    container::constant();
    NotAFunction.method();
    let _ = NOT_LAZY;
}
