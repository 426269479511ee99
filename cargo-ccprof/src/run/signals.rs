//! `cargo run` becomes the program, so signals reach it once and its death is cargo's. The driver
//! has to outlive the program to write the reports, and here gives the same effect.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
use signal_hook::iterator::Signals;

/// The hidden command that waits to be killed, or for its input to close.
pub const WITNESS_COMMAND: &str = "__witness";

const RELAYED: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

pub struct Relay {
    signals: Signals,
    /// An idle process in our group. If a signal kills it too, that was sent to the whole group,
    /// as Ctrl-C is, and the program must not get it a second time.
    witness: Child,
    was_interrupted: bool,
}

impl Relay {
    /// From now on the relayed signals no longer end this process.
    pub fn start() -> io::Result<Self> {
        // One that is ignored, as under `nohup`, stays so for the program.
        let caught = RELAYED.into_iter().filter(|&signal| !is_ignored(signal));
        Ok(Self {
            signals: Signals::new(caught.chain([SIGCHLD]))?,
            witness: witness()?,
            was_interrupted: false,
        })
    }

    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted
    }

    pub fn supervise(&mut self, mut command: Command) -> io::Result<ExitStatus> {
        super::os::tie_to_this_process(&mut command);
        let mut program = command.spawn()?;
        loop {
            if let Some(status) = program.try_wait()? {
                self.was_interrupted |= self.signals.pending().any(asks_to_stop);
                return Ok(status);
            }
            for signal in self.signals.wait().filter(|&signal| signal != SIGCHLD) {
                self.was_interrupted |= asks_to_stop(signal);
                if !self.reached_the_group()? {
                    // SAFETY: it takes integers, and the id is still the program's until it is reaped.
                    unsafe { libc::kill(program.id() as libc::pid_t, signal) };
                }
            }
        }
    }

    fn reached_the_group(&mut self) -> io::Result<bool> {
        for _ in 0..50 {
            if self.witness.try_wait()?.is_some() {
                self.witness = witness()?;
                return Ok(true);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(false)
    }
}

fn asks_to_stop(signal: c_int) -> bool {
    matches!(signal, SIGINT | SIGQUIT | SIGTERM)
}

fn witness() -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            forbid_core_dump();
            Ok(())
        })
    };
    command
        .arg(WITNESS_COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

pub fn be_witness() -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A dump of the tool could take the place of the program's.
fn forbid_core_dump() {
    // SAFETY: it reads the limit, which is a live temporary.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        )
    };
}

/// Ends this process as another ended: with its status, or by its signal.
pub fn exit_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        forbid_core_dump();
        // SAFETY: both take integers, and no handler is installed.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(
        status
            .code()
            .unwrap_or(128 + status.signal().unwrap_or_default()),
    )
}
