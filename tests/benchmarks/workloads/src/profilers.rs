//! Applies the profiler that the build selects, as its users would.
//!
//! ccprof's attribute is always there, since it vanishes unless `cargo ccprof` builds it.

/// Defines a function that the profiler measures.
///
/// It is never inlined, so that the baseline makes the same calls as the profiled builds.
#[macro_export]
macro_rules! centre {
    (fn $name:ident($($parameters:tt)*) $(-> $output:ty)? { $($body:tt)* }) => {
        #[ccprof_rt::cost_centre]
        #[cfg_attr(feature = "hotpath", hotpath::measure)]
        #[cfg_attr(feature = "tracing", tracing::instrument(skip_all))]
        #[inline(never)]
        fn $name($($parameters)*) $(-> $output)? {
            #[cfg(feature = "firestorm")]
            firestorm::profile_fn!($name);
            $($body)*
        }
    };
    (async fn $name:ident($($parameters:tt)*) $(-> $output:ty)? { $($body:tt)* }) => {
        #[ccprof_rt::cost_centre]
        #[cfg_attr(all(feature = "hotpath", not(feature = "hotpath-future")), hotpath::measure)]
        #[cfg_attr(feature = "hotpath-future", hotpath::measure(future = true))]
        #[cfg_attr(feature = "tracing", tracing::instrument(skip_all))]
        async fn $name($($parameters)*) $(-> $output)? {
            $($body)*
        }
    };
}

/// Defines a `main` that sets up the peer, if there is one, and calls `$run`.
#[macro_export]
macro_rules! profiled_main {
    ($run:ident) => {
        #[cfg(feature = "dhat")]
        #[global_allocator]
        static ALLOCATOR: dhat::Alloc = dhat::Alloc;

        #[cfg_attr(feature = "hotpath", hotpath::main)]
        fn main() {
            #[cfg(feature = "dhat")]
            let _profiler = dhat::Profiler::new_heap();
            // The cheapest subscriber that follows the current span. Its layer does nothing, but
            // a registry without one never frees a span.
            #[cfg(feature = "tracing")]
            {
                use tracing_subscriber::{layer::Identity, prelude::*};
                tracing_subscriber::registry().with(Identity::new()).init();
            }
            $run();
        }
    };
}

/// Empties firestorm's event log, so that it stays in the cache: firestorm's best case.
pub(crate) fn after_batch() {
    #[cfg(feature = "firestorm")]
    firestorm::clear();
}
