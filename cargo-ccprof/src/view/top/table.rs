//! The table's lines: the figures that there is room for, a bar, and the name.

use std::time::Duration;

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::rows::Row;
use super::{Reading, Screen, columns};
use crate::analysis::Metric;
use crate::profile::{Costs, Frame, printable};
use crate::view::text;

const FIGURE_WIDTH: usize = 10;
const BAR_WIDTH: usize = 8;
/// Figures give way to a name that would have less, and the bar to one with less than twice this.
const LEAST_NAME_WIDTH: usize = 18;

pub struct Table<'r> {
    frames: &'r [Frame],
    metrics: Vec<Metric>,
    order: Metric,
    interval: Option<Duration>,
    /// The figure that fills a bar; `None` if there is no room for bars.
    largest: Option<u64>,
    name_width: usize,
    accent: Style,
}

impl<'r> Table<'r> {
    pub fn new(screen: &Screen, reading: &'r Reading, width: usize) -> Self {
        let mut metrics = columns::metrics(reading);
        let room = |metrics: &[Metric]| width.saturating_sub(metrics.len() * FIGURE_WIDTH + 2);
        while room(&metrics) < LEAST_NAME_WIDTH
            && let Some(last) = metrics.iter().rposition(|&metric| metric != screen.order)
        {
            metrics.remove(last);
        }
        let has_bars = room(&metrics) > 2 * LEAST_NAME_WIDTH + BAR_WIDTH;
        let figures = (screen.rows.iter().filter_map(Row::costs)).map(|it| screen.order.of(it));
        Self {
            frames: &reading.activity.outline.frames,
            order: screen.order,
            interval: screen.rated(reading),
            largest: figures.max().filter(|_| has_bars),
            name_width: room(&metrics) - if has_bars { BAR_WIDTH + 1 } else { 0 },
            accent: screen.tinted(Color::Cyan),
            metrics,
        }
    }

    pub fn titles(&self) -> Line<'static> {
        let mut line = Line::default().underlined();
        for &metric in &self.metrics {
            let title = columns::title(metric, self.interval.is_some());
            line.push_span(match metric == self.order {
                true => Span::styled(cell(&format!("▼{title}")), self.accent.bold()),
                false => cell(&title).into(),
            });
        }
        line.push_span(self.bar(0) + &self.name("centre"));
        line
    }

    pub fn line(&self, row: &Row, is_selected: bool) -> Line<'static> {
        let (frame, costs) = match row {
            Row::Heading(heading) => {
                return Line::styled(format!(" {heading}"), self.accent.bold());
            }
            Row::Centre(key, costs) => (key.frame, costs),
            Row::Own(frame, costs) => (*frame, costs),
        };
        let mut line = Line::from_iter(self.metrics.iter().map(|&it| self.figure(it, costs)));
        let bar_style = if is_selected {
            Style::new()
        } else {
            self.accent
        };
        line.push_span(Span::styled(self.bar(self.order.of(costs)), bar_style));
        line.push_span(self.name(&self.frames[frame.index()].name));
        match row {
            _ if is_selected => line.reversed(),
            Row::Own(..) => line.bold(),
            _ if costs.is_zero() => line.dim(),
            _ => line,
        }
    }

    fn figure(&self, metric: Metric, costs: &Costs) -> String {
        match metric.of(costs) {
            0 => cell("·"),
            _ => cell(&columns::figure(metric, costs, self.interval)),
        }
    }

    /// With the space around it.
    fn bar(&self, figure: u64) -> String {
        const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

        let Some(largest) = self.largest else {
            return "  ".into();
        };
        let eighths = (figure as f64 / largest.max(1) as f64 * (8 * BAR_WIDTH) as f64) as usize;
        let bar = "█".repeat(eighths / 8) + PARTS[eighths % 8];
        format!("  {bar:BAR_WIDTH$} ")
    }

    /// To the screen's edge.
    fn name(&self, name: &str) -> String {
        let name = text::shorten_path(&printable(name), self.name_width);
        let padding = " ".repeat(self.name_width.saturating_sub(name.width()));
        name + &padding
    }
}

fn cell(text: &str) -> String {
    format!("{text:>FIGURE_WIDTH$}")
}
