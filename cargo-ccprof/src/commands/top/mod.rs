//! `cargo ccprof top`.

mod terminal;
mod watch;

use std::io::{ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ratatui::crossterm::event::{self, Event};

use self::terminal::Terminal;
use self::watch::Watch;
use super::SourceOption;
use super::profiling::duration;
use crate::output;
use crate::view::top::{Request, Screen};

const USUAL_PERIOD: Duration = Duration::from_secs(1);
/// While no program runs.
const WAITING_PERIOD: Duration = Duration::from_millis(250);
/// Refreshing takes at most one part in so many of the machine's time.
const REST: u32 = 200;

/// Watch a running program: its rates of calls, allocation and CPU time, and its live bytes
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The program's CCPROF_DIR, or a run's folder [default: the run that is going on in this project]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,

    /// The time between refreshes [default: 1s, or longer if that would slow the program]
    #[arg(long, value_name = "TIME", value_parser = duration::positive)]
    interval: Option<Duration>,

    #[command(flatten)]
    source: SourceOption,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    ensure!(
        crate::console::can_draw_on(&stdout()),
        "`top` needs a terminal that it can draw on; `cargo ccprof report` prints a running program's costs so far"
    );
    let mut watch = Watch::new(args.folder.clone())?;
    let mut saved = Vec::new();
    let result =
        Terminal::open().and_then(|terminal| show(terminal, &args, &mut watch, &mut saved));
    for file in saved {
        _ = writeln!(stdout(), "Saved {}", file.display());
    }
    result.map(|()| ExitStatus::default())
}

fn show(
    mut terminal: Terminal,
    args: &Args,
    watch: &mut Watch,
    saved: &mut Vec<PathBuf>,
) -> Result<()> {
    let mut screen = Screen::new(crate::console::has_colour());
    let (mut refreshed, mut period) = (Instant::now(), Duration::ZERO);
    loop {
        if !screen.is_paused() && refreshed.elapsed() >= period {
            let before = own_cpu_time();
            watch.refresh();
            screen.follow(&watch.reading);
            refreshed = Instant::now();
            period = args.period(watch, own_cpu_time().saturating_sub(before));
        }
        terminal
            .0
            .draw(|frame| screen.draw(frame, &watch.reading))?;

        let wait = period.saturating_sub(refreshed.elapsed());
        if !screen.is_paused() && !event::poll(wait.min(60 * USUAL_PERIOD))? {
            continue;
        }
        // Anything else, such as a new size, only needs drawing.
        let Event::Key(key) = event::read()? else {
            continue;
        };
        match screen.press(key, &watch.reading) {
            Some(Request::Quit) => return Ok(()),
            Some(Request::Suspend) => terminal.suspend()?,
            Some(Request::Redraw) => terminal.0.clear()?,
            Some(Request::Save) => {
                // Naming the addresses of a large program takes seconds.
                screen.say("Saving…".into());
                terminal
                    .0
                    .draw(|frame| screen.draw(frame, &watch.reading))?;
                screen.say(match save(watch.folder(), &args.source) {
                    Ok(file) => {
                        saved.push(file.clone());
                        format!("Saved {}", file.display())
                    }
                    Err(error) => format!("Not saved: {error:#}"),
                });
            }
            None => {}
        }
    }
}

impl Args {
    /// How long to wait after a refresh that took `cost`.
    fn period(&self, watch: &Watch, cost: Duration) -> Duration {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let rest = cost * REST / cores;
        if watch.reading.running == 0 {
            return WAITING_PERIOD.max(rest).min(5 * USUAL_PERIOD);
        }
        match watch.reading.interval {
            // The first rates should not be long in coming.
            None => WAITING_PERIOD,
            Some(_) => self.interval.unwrap_or(USUAL_PERIOD.max(rest)),
        }
    }
}

/// Not the time that passes, which on a busy machine is mostly a wait for a core.
#[allow(unsafe_code)]
fn own_cpu_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: it fills in `time`, which outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Writes the costs so far as a profile in the working directory, under a name that is free.
fn save(folder: Option<&Path>, source: &SourceOption) -> Result<PathBuf> {
    let folder = folder.context("no program has recorded yet")?;
    let bytes = output::load_profile(Some(folder), source.quoting())?.to_bytes();
    let mut number = 1;
    loop {
        let path = PathBuf::from(format!("snapshot-{number}.ccprof"));
        match fs_err::File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            file => {
                let written = file?.write_all(&bytes);
                written.inspect_err(|_| _ = fs_err::remove_file(&path))?;
                return Ok(path);
            }
        }
    }
}
