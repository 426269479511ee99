//! The calls to the operating system. Linux only.

use std::{io, mem, time::Duration};

/// The CPU time that this thread has used.
pub fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    assert_eq!(status, 0, "clock_gettime: {}", io::Error::last_os_error());
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Keeps this thread on the `index`th CPU that it may use, wrapping round if there are too few.
///
/// Left alone, the scheduler may put two threads on one CPU, which hides their contention.
pub fn pin_to_cpu(index: usize) {
    let allowed = allowed_cpus();
    let mut set = no_cpus();
    // SAFETY: the CPU's number came from a set of the same type, and the size is that of `set`.
    let status = unsafe {
        libc::CPU_SET(allowed[index % allowed.len()], &mut set);
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    assert_eq!(status, 0, "pinning: {}", io::Error::last_os_error());
}

fn allowed_cpus() -> Vec<usize> {
    let mut set = no_cpus();
    // SAFETY: the size is that of `set`.
    let status = unsafe { libc::sched_getaffinity(0, size_of_val(&set), &mut set) };
    assert_eq!(status, 0, "listing CPUs: {}", io::Error::last_os_error());
    (0..libc::CPU_SETSIZE as usize)
        // SAFETY: `cpu` is below `CPU_SETSIZE`.
        .filter(|&cpu| unsafe { libc::CPU_ISSET(cpu, &set) })
        .collect()
}

fn no_cpus() -> libc::cpu_set_t {
    // SAFETY: a `cpu_set_t` is an array of integers, and all zeros is the empty set.
    unsafe { mem::zeroed() }
}

/// Does the work once on each of the first CPUs, at the same time.
pub fn on_pinned_threads(threads: usize, work: impl Fn() + Sync) {
    let work_on = |cpu| {
        pin_to_cpu(cpu);
        work();
    };
    std::thread::scope(|scope| {
        for cpu in 1..threads {
            scope.spawn(move || work_on(cpu));
        }
        // Last, because a new thread inherits its spawner's pinning.
        work_on(0);
    });
}
