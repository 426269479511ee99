//! One line on a terminal's stderr while work takes long, such as `Merging, input 3 of 40 (2 s)`.
//!
//! Messages appear above it. Results on stdout [`end`] it, since a pager may be showing them.

use std::collections::BTreeMap;
use std::io::{StderrLock, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Shorter work shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const PERIOD: Duration = Duration::from_millis(100);
const WIPE: &[u8] = b"\r\x1b[K";

/// The thread that draws, until the sender is dropped.
static DRAWER: Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>> = Mutex::new(None);
/// Changes only under the lock of stderr.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);
/// By noun, the number of the item in hand and of all.
static COUNTS: Mutex<BTreeMap<&str, (usize, usize)>> = Mutex::new(BTreeMap::new());

/// Shows the line while `work` runs.
pub fn during<R>(title: &'static str, work: impl FnOnce() -> R) -> R {
    if !super::is_quiet() && super::can_draw_on(&stderr()) {
        let (sender, ended) = mpsc::channel();
        let drawer = thread::Builder::new().spawn(move || draw(title, &ended));
        *locked(&DRAWER) = drawer.ok().map(|drawer| (sender, drawer));
    }
    let result = work();
    end();
    result
}

/// Wipes the line for good.
pub fn end() {
    if let Some((sender, drawer)) = locked(&DRAWER).take() {
        drop(sender);
        _ = drawer.join();
        drop(clear_stderr());
    }
}

/// The items, which the line counts as they are taken, on any thread.
pub fn counting<'a, T>(noun: &'static str, items: &'a [T]) -> impl Iterator<Item = &'a T> {
    let mut rest = items.iter();
    std::iter::from_fn(move || {
        let item = rest.next();
        match item {
            Some(_) => locked(&COUNTS).insert(noun, (items.len() - rest.len(), items.len())),
            None => locked(&COUNTS).remove(noun),
        };
        item
    })
}

/// Stderr without the line, which stays away while the lock is held.
pub(super) fn clear_stderr() -> StderrLock<'static> {
    let mut stderr = stderr().lock();
    if IS_SHOWN.swap(false, Ordering::Relaxed) {
        _ = stderr.write_all(WIPE);
    }
    stderr
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn draw(title: &str, ended: &mpsc::Receiver<()>) {
    let start = Instant::now();
    let mut wait = DELAY;
    while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        wait = PERIOD;
        let mut line = title.to_owned();
        for (noun, (number, all)) in locked(&COUNTS).iter().filter(|(_, (_, all))| *all > 1) {
            line += &format!(", {noun} {number} of {all}");
        }
        line += &format!(" ({} s)", start.elapsed().as_secs());
        // A line that wraps could not be wiped.
        let size = ratatui::crossterm::terminal::window_size().ok();
        let columns = size.and_then(|size| size.columns.checked_sub(1));
        line.truncate(columns.map_or(usize::MAX, usize::from));
        let mut stderr = clear_stderr();
        _ = stderr.write_all(line.as_bytes());
        IS_SHOWN.store(true, Ordering::Relaxed);
    }
}
