//! Exact costs, for assertions in tests.

/// What a call cost, with all that it called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Costs {
    /// The times that a cost centre was entered.
    pub entries: u64,
    /// Calls of `alloc`, `alloc_zeroed` and `realloc`.
    pub allocs: u64,
    /// The sizes that they asked for.
    pub bytes: u64,
    /// The same, each rounded up to whole machine words.
    pub words: u64,
}

/// Runs `work`, and gives its result and its costs.
///
/// The costs cover all that this thread does meanwhile, and what other threads do, by the time
/// that `work` returns, for work that it handed to them. They are `None` in a plain build, and
/// whenever they would not be exact.
///
/// ```
/// let (sum, costs) = ccprof_rt::measure(|| (1..=10).sum::<u32>());
/// assert_eq!(sum, 55);
/// if let Some(costs) = costs {
///     assert_eq!(costs.allocs, 0);
/// }
/// ```
#[inline(always)]
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Option<Costs>) {
    #[cfg(ccprof)]
    {
        let (result, costs) = __ccprof::measure(work);
        (
            result,
            costs.map(
                |__ccprof::Costs {
                     entries,
                     allocs,
                     bytes,
                     words,
                 }| Costs {
                    entries,
                    allocs,
                    bytes,
                    words,
                },
            ),
        )
    }
    #[cfg(not(ccprof))]
    (work(), None)
}
