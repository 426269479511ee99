//! The terminal in raw mode, which is left as it was found however `top` ends.

use std::io::stdout;

use anyhow::{Context, Result};
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use ratatui::DefaultTerminal;
use ratatui::crossterm::{cursor, execute};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

pub struct Terminal(pub DefaultTerminal);

impl Terminal {
    /// ratatui sees to panics.
    pub fn open() -> Result<Self> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        // The main thread may be busy with a large recording, or stuck on a terminal that has gone.
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let _no_more_drawing = stdout().lock();
                restore();
                _ = low_level::emulate_default_handler(signal);
            }
        });
        let terminal = ratatui::try_init().inspect_err(|_| restore());
        Ok(Self(terminal.context("cannot use the terminal")?))
    }

    /// What Ctrl-Z does outside raw mode.
    pub fn suspend(&mut self) -> Result<()> {
        restore();
        low_level::raise(SIGTSTP)?;
        self.0 = ratatui::try_init()?;
        Ok(())
    }
}

fn restore() {
    _ = ratatui::try_restore();
    _ = execute!(stdout(), cursor::Show);
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}
