//! Draws the screen, at any size. Every name passes through `printable`.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, RenderDirection, Sparkline, Wrap};
use unicode_width::UnicodeWidthStr;

use super::table::Table;
use super::{Reading, Screen, columns};
use crate::analysis::Metric;
use crate::profile::printable;
use crate::view::{text, units};

const HELP: [(&str, &str); 12] = [
    ("↑ ↓ j k", "Choose a row; also PgUp, PgDn, Home and End"),
    ("Enter →", "Open the centre, with its callers and callees"),
    ("Esc ←", "Go back"),
    ("Tab < >", "Sort by another column; or type its number"),
    ("i", "Own costs, or with those of callees"),
    ("t", "Rates, or totals since the start"),
    ("/", "Show only the names that hold a text"),
    ("p Space", "Pause the display; the program runs on"),
    ("s", "Save the costs so far as snapshot-N.ccprof"),
    ("q", "Quit; the program runs on"),
    ("", ""),
    ("", "CPU is sampled; 100% is one core. Counts are exact."),
];

impl Screen {
    pub fn draw(&mut self, frame: &mut Frame, reading: &Reading) {
        let area = frame.area();
        let has_charts = !self.history.is_empty() && !self.shows_help;
        let with_room = |rows, least_height| if area.height >= least_height { rows } else { 0 };
        let heights = [
            Constraint::Length(with_room(1, 3)),
            Constraint::Length(match has_charts {
                true => with_room(1, 10) + with_room(3, 20),
                false => 0,
            }),
            Constraint::Fill(1),
            Constraint::Length(with_room(1, 5)),
        ];
        let [title, charts, body, footer] = Layout::vertical(heights).areas(area);
        frame.render_widget(self.title(reading, area.width.into()), title);
        self.draw_charts(frame, reading, charts);
        if self.shows_help {
            frame.render_widget(self.help(), body);
        } else if let Some(awaited) = &reading.awaited {
            let advice = Line::from(printable(awaited));
            let lines = vec!["".into(), "Waiting for a program.".bold().into(), advice];
            frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }), body);
        } else {
            frame.render_widget(Paragraph::new(self.table(reading, body)), body);
        }
        frame.render_widget(self.footer(reading, area.width.into()), footer);
    }

    pub(super) fn tinted(&self, colour: Color) -> Style {
        match self.has_colour {
            true => Style::new().fg(colour),
            false => Style::new(),
        }
    }

    fn title(&self, reading: &Reading, width: usize) -> Line<'static> {
        let mut state = match (reading.running, &reading.ending) {
            _ if reading.awaited.is_some() => "waiting".to_owned(),
            _ if self.is_paused => "paused".to_owned(),
            (0, Some(ending)) => format!("ended: it {}", printable(ending)),
            (0, None) => "ended".to_owned(),
            (1, _) => "running".to_owned(),
            (running, _) => format!("{running} processes running"),
        };
        if let Some(interval) = reading.interval.filter(|_| width >= 60 && !self.is_paused) {
            state += &format!(", last {:.1} s", interval.as_secs_f64());
        }
        let mut program = "ccprof top".to_owned();
        if reading.awaited.is_none() {
            program += &format!(": {}", reading.activity.outline.run.command_line());
        }
        let room = width.saturating_sub(state.width() + 4);
        let program = text::keep_start(&program, room);
        let gap = " ".repeat(room.saturating_sub(program.width()));
        Line::from(format!(" {program}{gap}  {state} "))
            .reversed()
            .bold()
    }

    /// The whole program's figures, each above its recent past.
    fn draw_charts(&self, frame: &mut Frame, reading: &Reading, area: Rect) {
        let Some((latest, interval)) = self.history.front() else {
            return;
        };
        let mut metrics = columns::metrics(reading);
        metrics.retain(|&metric| metric != Metric::Wall);
        // The live heap, which comes last, says more than the two before it.
        while metrics.len() > (usize::from(area.width) / 16).max(1) {
            metrics.remove(metrics.len().min(3) - 1);
        }
        let tiles = Layout::horizontal(metrics.iter().map(|_| Constraint::Fill(1)));
        let tiles = tiles.horizontal_margin(1).spacing(2).split(area);
        for (&metric, &tile) in metrics.iter().zip(tiles.iter()) {
            let heights = [Constraint::Length(1), Constraint::Length(2)];
            let [label, chart] = Layout::vertical(heights).areas(tile);
            let now = match reading.running {
                0 => "ended".to_owned(),
                _ => columns::figure(metric, latest, Some(*interval)),
            };
            let name = columns::title(metric, true) + " ";
            frame.render_widget(Line::from(vec![name.into(), now.bold()]), label);

            let past = self.history.iter().take(chart.width.into());
            let past = past.map(|(costs, interval)| columns::rate(metric, costs, *interval).ceil());
            let sparkline = Sparkline::default()
                .data(past.map(|rate| rate as u64))
                .direction(RenderDirection::RightToLeft);
            frame.render_widget(sparkline.style(self.tinted(Color::Cyan)), chart);
        }
    }

    fn table(&mut self, reading: &Reading, area: Rect) -> Vec<Line<'static>> {
        let table = Table::new(self, reading, area.width.into());
        let mut lines = Vec::new();
        if area.height >= 5 {
            lines.push(self.caption(reading, area.width.into()));
        }
        if area.height >= 2 {
            lines.push(table.titles());
        }
        let (room, selected) = (usize::from(area.height) - lines.len(), self.selected());
        // The row above stays in sight, since it may be a heading.
        let first = (self.page.first_shown)
            .min(selected.unwrap_or(0).saturating_sub(1))
            .min(self.rows.len().saturating_sub(room))
            .max((selected.unwrap_or(0) + 1).saturating_sub(room));
        let shown = self.rows.iter().enumerate().skip(first).take(room);
        lines.extend(shown.map(|(index, row)| table.line(row, Some(index) == selected)));
        (self.page.first_shown, self.page_rows) = (first, room.max(1));
        lines
    }

    fn caption(&self, reading: &Reading, width: usize) -> Line<'static> {
        let span = (self.rated(reading)).map_or("totals", |_| "rates");
        let (subject, mut detail) = match self.page.centre {
            Some(centre) => {
                let frame = &reading.activity.outline.frames[centre.index()];
                let place = (frame.source.as_ref())
                    .map(|source| format!("{}:{}, ", source.file, source.first_line));
                (frame.name.clone(), place.unwrap_or_default() + span)
            }
            None => {
                let whose = if self.with_callees {
                    "with callees"
                } else {
                    "own costs"
                };
                let count = units::counted(self.rows.len() as u64, "centre", "centres");
                (count, format!("{whose}, {span}"))
            }
        };
        if !self.page.filter.is_empty() {
            detail = format!("names with \"{}\", {detail}", self.page.filter);
        }
        let subject = text::shorten_path(&printable(&subject), width.saturating_sub(1));
        let detail = format!("  {}", printable(&detail));
        Line::from(vec![format!(" {subject}").bold(), detail.into()])
    }

    fn help(&self) -> Paragraph<'static> {
        let line = |(keys, effect): (&str, &'static str)| {
            let keys = Span::styled(format!(" {keys:10}"), self.tinted(Color::Cyan).bold());
            Line::from(vec![keys, effect.into()])
        };
        Paragraph::new(Vec::from(HELP.map(line)))
    }

    /// What each key would do now. The last give way first.
    fn hints(&self, reading: &Reading) -> Vec<(&'static str, &'static str)> {
        let is_list = self.page.centre.is_none();
        let span = self.rated(reading).map_or("rates", |_| "totals");
        let whose = if self.with_callees { "own" } else { "callees" };
        let hints = [
            ("?", "help", true),
            ("q", "quit", true),
            ("p", "resume", self.is_paused),
            ("Enter", "open", true),
            ("Esc", "back", !is_list || !self.page.filter.is_empty()),
            ("Tab", "sort", true),
            ("s", "save", true),
            ("t", span, reading.interval.is_some()),
            ("i", whose, is_list),
            ("/", "filter", true),
        ];
        let useful = hints.into_iter().filter(|&(.., applies)| applies);
        useful.map(|(key, effect, _)| (key, effect)).collect()
    }

    fn footer(&self, reading: &Reading, width: usize) -> Line<'static> {
        if self.is_typing {
            return Line::from(format!(" /{}▏", printable(&self.page.filter)));
        }
        let closing = self.shows_help.then_some("Any key closes this help.");
        if let Some(said) = closing
            .or(self.message.as_deref())
            .or(reading.problem.as_deref())
        {
            let said = text::keep_start(&format!(" {}", printable(said)), width);
            return Line::styled(said, self.tinted(Color::Yellow).bold());
        }
        let mut line = Line::default();
        for (key, effect) in self.hints(reading) {
            if line.width() + key.len() + effect.len() + 2 <= width {
                line.push_span(Span::styled(
                    format!(" {key}"),
                    self.tinted(Color::Cyan).bold(),
                ));
                line.push_span(format!(" {effect} "));
            }
        }
        line
    }
}
