use ccprof_rt::cost_centre;

#[cost_centre(label = "x")]
fn unknown() {}

#[cost_centre(name = x)]
fn not_a_string() {}

#[cost_centre(name = "")]
fn empty() {}

#[cost_centre(skip, name = "x")]
fn both() {}

#[cost_centre(name = "x")]
mod named {
    #[cost_centre(skipped)]
    pub fn nested() {}
}

fn main() {
    unknown();
    not_a_string();
    empty();
    both();
    named::nested();
}
