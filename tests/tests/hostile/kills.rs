//! A recording is right at every moment: it agrees with the program's own count of its operations.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ccprof_tests::Export;

use crate::support::*;

/// In all modes together.
const KILLS: usize = 1000;
/// What one operation of the fixture's `make_progress` is.
const ENTRIES: u64 = 3;
const BYTES: u64 = 4096;

/// Many runs that record into one folder. Their threads' names tell them apart.
struct Runs<'a> {
    program: &'a Program,
    recordings: tempfile::TempDir,
    counters: tempfile::NamedTempFile,
    /// The operations that each thread had finished.
    done: BTreeMap<String, u64>,
}

fn progress(counters: &Path) -> [u64; 3] {
    let bytes = fs::read(counters).unwrap();
    std::array::from_fn(|nth| u64::from_ne_bytes(bytes.as_chunks().0[nth]))
}

/// The fixture and its child work until they are killed, and must not do so for ever if the test dies first.
#[allow(unsafe_code)]
fn with_little_time(command: &mut Command) -> &mut Command {
    let seconds = libc::rlimit {
        rlim_cur: 30,
        rlim_max: 30,
    };
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_CPU, &seconds))) }
}

impl<'a> Runs<'a> {
    fn new(program: &'a Program) -> Self {
        Self {
            program,
            recordings: scratch(),
            counters: tempfile::NamedTempFile::new().unwrap(),
            done: BTreeMap::new(),
        }
    }

    /// `interfere` is given the program, and the file of its counters.
    fn add(&mut self, how: &str, interfere: impl FnOnce(&Running, &Path)) {
        let (name, counters) = (self.done.len().to_string(), self.counters.path());
        fs::write(counters, [0; 24]).unwrap();
        let mut running = Running::start(
            with_little_time(&mut Command::new(&self.program.path))
                .args(["progress", counters.to_str().unwrap(), &name, how])
                .env("CCPROF_DIR", self.recordings.path())
                .process_group(0),
        );
        interfere(&running, counters);
        assert_eq!(running.outlast().success(), how == "exit");
        for (nth, done) in progress(counters).into_iter().enumerate() {
            self.done.insert(format!("{name}-{nth}"), done);
        }
    }

    fn check(self) {
        let export = Export::of(self.recordings.path());
        let mut losses = losses(&export);
        losses.retain(|note| !note.contains("was killed as it started"));
        assert_eq!(losses, [""; 0]);
        for (metric, each) in [("entries", ENTRIES), ("allocs", 1), ("bytes", BYTES)] {
            let mut counted = below_main_by_thread(&export, metric);
            for (thread, &done) in &self.done {
                let found = counted.remove(thread.as_str()).unwrap_or_default();
                let allowed = done * each..=(done + 1) * each;
                assert!(allowed.contains(&found), "{thread}: {found}, {allowed:?}");
            }
            assert!(counted.values().all(|&rest| rest == 0), "{counted:?}");
        }
        if self.program.follows_blocks() {
            let in_flight = self.done.len() as u64;
            assert!(below_main(&export, "live") <= in_flight * BYTES);
        }
    }
}

#[test]
fn a_thousand_kills_at_random_moments_lose_only_the_operation_in_flight() {
    let mut random = fastrand::Rng::with_seed(9);
    let kills = KILLS.div_ceil(every_mode().count());
    for program in every_mode() {
        let mut runs = Runs::new(program);
        for _ in 0..kills {
            runs.add("wait", |running, counters| {
                // A busy machine would otherwise be killing programs that have not begun.
                match random.u8(..4) {
                    0 => {}
                    1 => wait_until(|| progress(counters) != [0; 3]),
                    2 => wait_until(|| progress(counters)[1] > 0),
                    _ => wait_until(|| progress(counters)[2] > 0),
                }
                std::thread::sleep(Duration::from_micros(random.u64(..1500)));
                send(libc::SIGKILL, -running.id());
            });
        }
        runs.check();
    }
}

#[test]
fn threads_that_are_busy_at_exit_keep_their_counts() {
    for program in every_mode() {
        let mut runs = Runs::new(program);
        (0..10).for_each(|_| runs.add("exit", |_, _| {}));
        runs.check();
    }
}
