//! Decides whether and how code is wrapped in a cost centre.
//!
//! Every transform edits a `syn` tree in place and, but for renaming `self`, only adds to it:
//! the statements and expressions of a body keep their spans and their order. A macro prints the
//! tree as tokens; a source rewriter can print each token on the line that its span names, and so
//! keep line numbers. Added names start with `__ccprof`, so they need no hygiene either.
//!
//! | module | job |
//! |---|---|
//! | `attribute` | `#[cost_centre]`: parses the item and prints the result |
//! | `annotation` | the attribute's arguments, and finding it on nested items |
//! | `items` | walks an item and picks what to wrap |
//! | `imports` | excuses the imports of annotations that the walk removed |
//! | `function` | whether a function can be wrapped, and which transform suits it |
//! | `async_fn`, `parameters`, `receiver` | the transform of an `async fn` |
//! | `returned_future`, `exits` | the transform of a function that returns a future |
//! | `values` | the arguments that `values(…)` makes value sites |
//! | `recursion` | keeps tail recursion a loop |
//! | `lazy` | initialisers of lazy statics |
//! | `scc`, `suspension` | `scc!`, and finding an `.await` in it |
//! | `deferred` | `closure!` and `thunk!` |
//! | `guard` | naming a centre, and putting a guard in front of code |
//! | `fragments` | keeps the precedence of `macro_rules!` fragments |
//! | `syntax` | small questions about syntax, and error output |

mod annotation;
mod async_fn;
mod attribute;
mod deferred;
mod exits;
mod fragments;
mod function;
mod guard;
mod imports;
mod items;
mod lazy;
mod parameters;
mod receiver;
mod recursion;
mod returned_future;
mod scc;
mod suspension;
mod syntax;
mod values;

pub use annotation::is_annotation;
pub use attribute::cost_centre;
pub use deferred::{Deferred, deferred};
pub use exits::for_each_tail;
pub use function::{Function, Obstacle};
pub use items::{charge_lazy_statics, is_global_allocator};
pub use scc::scc;

/// Which build the code is expanded for. Both report the same errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// Annotations vanish.
    Plain,
    /// Annotations call the recorder, which is in the extern prelude as `__ccprof`.
    Profiled,
}
