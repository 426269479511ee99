//! Knows glibc's allocator by its addresses, since the recorder does not mark small allocations.
//!
//! A stripped library names only its exported functions. The allocator is one object file, in which
//! the private functions come before the exported ones that use them.

use std::ops::Range;

const EXPORTED: [&str; 13] = [
    "__default_morecore",
    "aligned_alloc",
    "brk",
    "calloc",
    "free",
    "malloc",
    "malloc_trim",
    "memalign",
    "posix_memalign",
    "pvalloc",
    "realloc",
    "sbrk",
    "valloc",
];

/// `exported` is a library's exported functions, by address. Each of the allocator's is taken with
/// the unnamed code before it.
pub fn addresses(exported: &[(Range<u64>, String)]) -> Vec<Range<u64>> {
    let own = exported
        .iter()
        .filter(|(_, name)| EXPORTED.contains(&name.as_str()));
    let with_code_before = |function: &Range<u64>| {
        let earlier = exported.partition_point(|(other, _)| other.start < function.start);
        exported[..earlier]
            .last()
            .map_or(function.start, |(before, _)| before.end)..function.end
    };
    own.map(|(function, _)| with_code_before(function))
        .collect()
}
