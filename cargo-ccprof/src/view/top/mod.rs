//! The live view: what is on the screen, and what each key does. It reads nothing itself.

mod columns;
mod drawing;
mod rows;
mod table;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use self::rows::Row;
use crate::analysis::Metric;
use crate::analysis::interval::{Activity, Span};
use crate::profile::{Costs, FrameId, Run};

/// More intervals than any terminal has room to chart.
const HISTORY: usize = 200;

/// What is known of the program now.
#[derive(Default)]
pub struct Reading {
    /// Changes when another run is shown, whose ids are its own.
    pub run: u32,
    pub activity: Activity,
    /// The length of the latest one; `None` if there are no rates.
    pub interval: Option<Duration>,
    pub processes: usize,
    pub running: usize,
    pub ending: Option<String>,
    /// How to start a program, if none has recorded yet.
    pub awaited: Option<String>,
    /// What could not be recorded or read.
    pub problem: Option<String>,
}

impl Reading {
    /// The process that started first names the program.
    pub fn note_process(&mut self, run: &Run) {
        let started = |run: &Run| run.origins.first().map(|origin| origin.started_ns);
        let shown = &mut self.activity.outline.run;
        if shown.command.is_empty() || started(run) < started(shown) {
            shown.command.clone_from(&run.command);
            shown.origins.clone_from(&run.origins);
        }
        self.processes += 1;
    }

    pub fn note_losses(&mut self, run: &Run) {
        self.problem = self.problem.take().or_else(|| run.notes.first().cloned());
    }
}

/// What a key asks of the command.
#[derive(Debug, PartialEq)]
pub enum Request {
    Quit,
    Suspend,
    Redraw,
    Save,
}

/// The list of all centres, or one centre between its callers and its callees.
#[derive(Default)]
struct Page {
    centre: Option<FrameId>,
    /// The row that the user has moved to. It is kept while the order changes.
    chosen: Option<rows::Key>,
    filter: String,
    first_shown: usize,
}

pub struct Screen {
    has_colour: bool,
    run: u32,
    page: Page,
    /// The pages to go back to.
    trail: Vec<Page>,
    rows: Vec<Row>,
    order: Metric,
    span: Span,
    with_callees: bool,
    is_paused: bool,
    is_typing: bool,
    shows_help: bool,
    message: Option<String>,
    /// The whole program's costs in each interval, the newest first.
    history: VecDeque<(Costs, Duration)>,
    /// The rows that the last drawing had room for.
    page_rows: usize,
}

impl Screen {
    pub fn new(has_colour: bool) -> Self {
        Self {
            has_colour,
            run: 0,
            page: Page::default(),
            trail: Vec::new(),
            rows: Vec::new(),
            order: Metric::Cpu,
            span: Span::Latest,
            with_callees: false,
            is_paused: false,
            is_typing: false,
            shows_help: false,
            message: None,
            history: VecDeque::new(),
            page_rows: 1,
        }
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Shows a line until the next key.
    pub fn say(&mut self, message: String) {
        self.message = Some(message);
    }

    /// Takes in a fresh reading.
    pub fn follow(&mut self, reading: &Reading) {
        if self.run != reading.run {
            self.run = reading.run;
            self.page = Page::default();
            self.trail.clear();
            self.history.clear();
        }
        if let Some(interval) = reading.interval {
            (self.history).push_front((reading.activity.sum(Span::Latest), interval));
            self.history.truncate(HISTORY);
        }
        self.list(reading);
    }

    /// The interval that the figures are rates of; `None` if they are totals.
    fn rated(&self, reading: &Reading) -> Option<Duration> {
        reading.interval.filter(|_| self.span == Span::Latest)
    }

    fn list(&mut self, reading: &Reading) {
        if !columns::metrics(reading).contains(&self.order) {
            self.order = Metric::Cpu;
        }
        self.rows = rows::of(self, reading);
    }

    pub fn press(&mut self, key: KeyEvent, reading: &Reading) -> Option<Request> {
        self.message = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c' | 'd') => Some(Request::Quit),
                KeyCode::Char('z') => Some(Request::Suspend),
                KeyCode::Char('l') => Some(Request::Redraw),
                _ => None,
            };
        }
        let was_help = std::mem::take(&mut self.shows_help);
        match key.code {
            code if self.is_typing => self.type_filter(code),
            KeyCode::Char('q') => return Some(Request::Quit),
            _ if was_help => return None,
            KeyCode::Char('s') => return Some(Request::Save),
            code => match self.step(code) {
                Some(step) => {
                    self.move_by(step);
                    return None;
                }
                None => self.change_view(code, reading),
            },
        }
        self.list(reading);
        None
    }

    fn type_filter(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char(letter) => self.page.filter.push(letter),
            KeyCode::Backspace => _ = self.page.filter.pop(),
            KeyCode::Esc => (self.page.filter, self.is_typing) = (String::new(), false),
            _ => self.is_typing = false,
        }
    }

    fn step(&self, code: KeyCode) -> Option<isize> {
        let page = self.page_rows.cast_signed();
        Some(match code {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -page,
            KeyCode::PageDown => page,
            KeyCode::Home | KeyCode::Char('g') => isize::MIN,
            KeyCode::End | KeyCode::Char('G') => isize::MAX,
            _ => return None,
        })
    }

    fn change_view(&mut self, code: KeyCode, reading: &Reading) {
        let metrics = columns::metrics(reading);
        let column = metrics.iter().position(|&it| it == self.order).unwrap_or(0);
        let mut sort_by = |column: usize| {
            self.order = metrics.get(column).copied().unwrap_or(self.order);
            self.page.chosen = None;
        };
        match code {
            KeyCode::Tab | KeyCode::Char('>') => sort_by((column + 1) % metrics.len()),
            KeyCode::BackTab | KeyCode::Char('<') => {
                sort_by((column + metrics.len() - 1) % metrics.len());
            }
            KeyCode::Char(digit @ '1'..='9') => sort_by(digit as usize - '1' as usize),
            KeyCode::Enter | KeyCode::Right | KeyCode::Char('l') => self.drill_down(),
            KeyCode::Esc | KeyCode::Left | KeyCode::Backspace => self.go_back(),
            KeyCode::Char('i') => self.with_callees = !self.with_callees,
            KeyCode::Char('t') if self.span == Span::Latest => self.span = Span::Total,
            KeyCode::Char('t') => self.span = Span::Latest,
            KeyCode::Char('p' | ' ') => self.is_paused = !self.is_paused,
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Char('?' | 'h') | KeyCode::F(1) => self.shows_help = true,
            _ => {}
        }
    }

    /// The index of the chosen row; until there is one, of the first that leads downwards.
    fn selected(&self) -> Option<usize> {
        let find = |is_wanted: &dyn Fn(rows::Key) -> bool| {
            (self.rows.iter()).position(|row| row.key().is_some_and(is_wanted))
        };
        find(&|key| Some(key) == self.page.chosen)
            .or_else(|| find(&|key| !key.is_caller))
            .or_else(|| find(&|_| true))
    }

    fn move_by(&mut self, step: isize) {
        let Some(selected) = self.selected() else {
            return;
        };
        let keys = Vec::from_iter(self.rows.iter().filter_map(Row::key));
        let from = self.rows[..selected].iter().filter_map(Row::key).count();
        self.page.chosen = Some(keys[from.saturating_add_signed(step).min(keys.len() - 1)]);
    }

    fn drill_down(&mut self) {
        if let Some(key) = self.selected().and_then(|row| self.rows[row].key()) {
            self.page.chosen = Some(key);
            let page = Page {
                centre: Some(key.frame),
                ..Page::default()
            };
            self.trail.push(std::mem::replace(&mut self.page, page));
        }
    }

    fn go_back(&mut self) {
        if std::mem::take(&mut self.page.filter).is_empty() {
            self.page = self.trail.pop().unwrap_or_default();
        }
    }
}
