//! A stacked area chart, with the resident set on a scale of its own below it.

use std::fmt::{self, Write};

use crate::profile::{Census, Mark, StackId};
use crate::view::text::{self, escape};
use crate::view::{MARKUP_MARK, units};

const WIDTH: f64 = 1200.0;
const LEFT: f64 = 84.0;
const RIGHT: f64 = WIDTH - 24.0;
const LINE: f64 = 19.0;
/// How many characters fit between the margins.
const CHARACTERS: usize = 150;

const STYLE: &str = "text{font:12px Verdana,'DejaVu Sans',sans-serif;fill:#1c1f24;white-space:pre}\
    .title{font-size:16px}.faint{fill:#565d69}.end{text-anchor:end}.middle{text-anchor:middle}\
    .grid{stroke:#e3e5e9}.line{fill:none;stroke:#1c1f24}.mark{stroke:#1c1f24;stroke-dasharray:4 3}";

pub struct Band {
    pub label: String,
    /// Shown on hover.
    pub detail: String,
    pub colour: &'static str,
    /// Whose memory it is, if it is one stack's.
    pub stack: Option<StackId>,
    /// For each census.
    pub bytes: Vec<u64>,
}

pub struct Drawing<'a> {
    pub title: String,
    pub subtitle: String,
    pub censuses: Vec<Census>,
    /// From the bottom.
    pub bands: Vec<Band>,
    pub marks: &'a [Mark],
    pub notes: Vec<String>,
}

/// A part of the picture in which bytes rise from `bottom` to `top`.
struct Panel {
    top: f64,
    bottom: f64,
    step: u64,
    steps: u64,
}

impl Panel {
    /// With at most `most_steps` grid lines, each a power of two apart.
    fn new(top: f64, bottom: f64, highest: u64, most_steps: u64) -> Self {
        let step = highest
            .div_ceil(most_steps)
            .clamp(1, 1 << 60)
            .next_power_of_two();
        Self {
            top,
            bottom,
            step,
            steps: highest.div_ceil(step).max(1),
        }
    }

    fn y(&self, bytes: u64) -> f64 {
        self.bottom - (self.bottom - self.top) * bytes as f64 / self.step as f64 / self.steps as f64
    }

    fn draw_grid(&self, svg: &mut String) -> fmt::Result {
        (0..=self.steps)
            .map(|line| line.saturating_mul(self.step))
            .try_for_each(|bytes| {
                let y = self.y(bytes);
                writeln!(svg, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
                label(svg, "faint end", LEFT - 8.0, y + 4.0, &units::bytes(bytes))
            })
    }
}

fn label(svg: &mut String, class: &str, x: f64, y: f64, text: &str) -> fmt::Result {
    let text = text::keep_start(text, CHARACTERS);
    writeln!(
        svg,
        r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{}</text>"#,
        escape(&text)
    )
}

impl Drawing<'_> {
    fn end_ns(&self) -> u64 {
        self.censuses.last().map_or(1, |last| last.time_ns.max(1))
    }

    fn x(&self, time_ns: u64) -> f64 {
        LEFT + (RIGHT - LEFT) * (time_ns as f64 / self.end_ns() as f64).min(1.0)
    }

    fn points(&self, panel: &Panel, bytes: impl IntoIterator<Item = u64>) -> String {
        let point = |(census, bytes): (&Census, u64)| {
            format!("{:.1},{:.1} ", self.x(census.time_ns), panel.y(bytes))
        };
        self.censuses.iter().zip(bytes).map(point).collect()
    }

    pub fn svg(&self) -> Result<String, fmt::Error> {
        let most = |figure: fn(&Census) -> u64| self.censuses.iter().map(figure).max().unwrap_or(0);
        let heap = Panel::new(96.0, 430.0, most(|census| census.highest), 8);
        let resident = Panel::new(468.0, 538.0, most(|census| census.resident), 3);

        let mut body = String::new();
        label(&mut body, "title middle", WIDTH / 2.0, 26.0, &self.title)?;
        label(&mut body, "faint middle", WIDTH / 2.0, 46.0, &self.subtitle)?;
        heap.draw_grid(&mut body)?;
        self.draw_bands(&mut body, &heap)?;
        label(
            &mut body,
            "faint",
            LEFT,
            resident.top - 8.0,
            "Resident set, with code, stacks and the profiler's own memory",
        )?;
        resident.draw_grid(&mut body)?;
        writeln!(
            body,
            r#"<polyline class="line" points="{}"/>"#,
            self.points(
                &resident,
                self.censuses.iter().map(|census| census.resident)
            )
        )?;
        self.draw_times(&mut body, resident.bottom)?;
        self.draw_marks(&mut body, &heap)?;
        let height = self.draw_legend(&mut body, resident.bottom + 48.0)?;
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\">\n\
             {MARKUP_MARK}\n<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
        ))
    }

    /// Each band is drawn down to the axis, the top one first, so that no seam shows between two.
    fn draw_bands(&self, svg: &mut String, panel: &Panel) -> fmt::Result {
        let mut tops = vec![vec![0u64; self.censuses.len()]];
        for band in &self.bands {
            let below = tops[tops.len() - 1].iter().zip(&band.bytes);
            tops.push(
                below
                    .map(|(below, own)| below.saturating_add(*own))
                    .collect(),
            );
        }
        let (start, bottom) = (
            self.x(self.censuses.first().map_or(0, |first| first.time_ns)),
            panel.bottom,
        );
        for (band, top) in self.bands.iter().zip(tops.split_off(1)).rev() {
            let (points, detail) = (
                self.points(panel, top),
                Vec::from_iter(band.detail.lines().map(escape)).join("\n"),
            );
            writeln!(
                svg,
                r#"<polygon fill="{}" points="{start:.1},{bottom} {points}{RIGHT},{bottom}"><title>{detail}</title></polygon>"#,
                band.colour
            )?;
        }
        // A spike that no census met.
        let is_spike = |(before, census): &(&Census, &Census)| {
            panel.y(before.live.max(census.live)) - panel.y(census.highest) > 8.0
        };
        let neighbours = self.censuses.iter().zip(self.censuses.iter().skip(1));
        for (_, census) in neighbours.filter(is_spike) {
            let (x, low, high) = (
                self.x(census.time_ns),
                panel.y(census.live),
                panel.y(census.highest),
            );
            let title = format!("{} since the census before", units::bytes(census.highest));
            writeln!(
                svg,
                r##"<path stroke="#9aa0aa" d="M{x:.1} {low:.1}V{high:.1}"><title>{title}</title></path>"##
            )?;
        }
        Ok(())
    }

    fn draw_times(&self, svg: &mut String, y: f64) -> fmt::Result {
        let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = steps
            .find(|step| self.end_ns() / step < 12)
            .unwrap_or(u64::MAX);
        (0..=self.end_ns() / step)
            .map(|tick| tick * step)
            .try_for_each(|time_ns| {
                let x = self.x(time_ns);
                writeln!(svg, r#"<path class="line" d="M{x:.1} {y}v4"/>"#)?;
                label(svg, "faint middle", x, y + 18.0, &units::time(time_ns))
            })
    }

    /// Labels take turns on two rows. One that fits on neither gets a tick, and is shown on hover.
    fn draw_marks(&self, svg: &mut String, panel: &Panel) -> fmt::Result {
        let mut free_from = [0.0; 2];
        for mark in self.marks {
            let (x, text) = (self.x(mark.time_ns), text::keep_start(&mark.text, 32));
            let width = 7.5 * text.chars().count() as f64;
            let start = (x - width / 2.0).clamp(4.0, WIDTH - 4.0 - width);
            let row = free_from.iter().position(|&free| free <= start);
            let top = panel.top - 4.0 - 15.0 * row.unwrap_or(0) as f64;
            let bottom = if row.is_some() && !text.is_empty() {
                panel.bottom
            } else {
                panel.top
            };
            writeln!(
                svg,
                r#"<path class="mark" d="M{x:.1} {top}V{bottom}"><title>{}</title></path>"#,
                escape(&mark.text)
            )?;
            if let Some(row) = row {
                free_from[row] = start + width + 8.0;
                label(svg, "middle", start + width / 2.0, top - 4.0, &text)?;
            }
        }
        Ok(())
    }

    /// In the order in which the bands lie. Gives the height of the picture.
    fn draw_legend(&self, svg: &mut String, mut y: f64) -> Result<f64, fmt::Error> {
        for band in self.bands.iter().rev() {
            writeln!(
                svg,
                r#"<rect x="{LEFT}" y="{}" width="13" height="13" fill="{}"/>"#,
                y - 11.0,
                band.colour
            )?;
            label(svg, "", LEFT + 20.0, y, &band.label)?;
            y += LINE;
        }
        for line in self
            .notes
            .iter()
            .flat_map(|note| text::wrap(note, CHARACTERS))
        {
            label(svg, "faint", LEFT, y + 4.0, &line)?;
            y += LINE;
        }
        Ok(y)
    }
}
