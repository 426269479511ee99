//! Decides whether and how code is wrapped in a cost centre. `ccprof-macros` has already refused every
//! misuse, and a plain build never comes here. The recorder is in the extern prelude as `__ccprof`.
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
//! | `facts` | what the rustc wrapper has found out about the crate |
//! | `items` | walks an item and picks what to wrap |
//! | `function` | whether a function can be wrapped, and which transform suits it |
//! | `async_fn`, `parameters`, `receiver` | the transform of an `async fn` |
//! | `returned_future`, `exits` | the transform of a function that returns a future |
//! | `values` | the arguments that `values(…)` makes value sites |
//! | `recursion` | the transform of a function whose recursion may be a loop |
//! | `lazy` | initialisers of lazy statics |
//! | `scc` | `scc!` |
//! | `deferred` | `closure!` and `thunk!` |
//! | `guard` | naming a centre, and putting a guard in front of code |
//! | `fragments` | keeps the precedence of `macro_rules!` fragments |
//! | `syntax` | small questions about syntax, and error output |

mod annotation;
mod async_fn;
mod attribute;
mod deferred;
mod exits;
mod facts;
mod fragments;
mod function;
mod guard;
mod items;
mod lazy;
mod parameters;
mod receiver;
mod recursion;
mod returned_future;
mod scc;
mod syntax;
mod values;

pub use annotation::{SPELLINGS, is_annotation};
pub use attribute::cost_centre;
pub use deferred::{closure, thunk};
pub use facts::{FACTS_VARIABLE, Facts};
pub use function::Function;
pub use items::{charge_lazy_statics, is_global_allocator};
pub use recursion::Recursion;
pub use scc::scc;
