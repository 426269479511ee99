//! What generated code, hooked pools and `ccprof-rt` call.

mod allocator;
mod arguments;
mod enter;
pub mod flat;
mod future;
mod in_stack;
mod linking;
mod measure;
mod rarely;
mod recursion;
mod sites;
mod stopwatch;
mod switch;

pub use allocator::{Counted, CountedSystem};
pub use arguments::Arguments;
pub use enter::{Guard, enter, enter_untimed};
pub use future::{call_async, continue_async, enter_at_first_poll};
pub use in_stack::InStack;
pub use linking::{Start, WRAPPED_FUNCTIONS, start_and_create};
pub use measure::{Costs, measure};
pub use recursion::{Entry, body, enter_recursive, never_taken, opaque};
pub use sites::{Peel, icall, stride, value};
pub use switch::{Switched, caf, enter_benchmark, enter_caf, enter_harness, enter_pool};

// For the macros, which may be expanded where there is no prelude or where its names are taken.
#[doc(hidden)]
pub use core::prelude::v1::{global_allocator as builtin_global_allocator, test as builtin_test};
#[doc(hidden)]
pub use core::{
    any::type_name_of_val,
    arch::global_asm,
    concat, file, line, module_path,
    option::Option::{None, Some},
    primitive::str as Str,
    stringify,
};
