//! The SVG: inferno's document, filled with boxes in the form that its script expects.

use std::fmt::Write;

use anyhow::{Context, Result};
use inferno::flamegraph::color::{BackgroundColor, Color};
use inferno::flamegraph::{self, Options};

use super::boxes::FlameBox;
use crate::profile::printable;
use crate::view::MARKUP_MARK;
use crate::view::text::{self, escape};

// In pixels. The first four are inferno's; its script then follows the width of the window.
const WIDTH: usize = 1200;
const SIDE_MARGIN: usize = 10;
const BOTTOM_MARGIN: usize = 34;
const LABEL_INSET: f64 = 3.0;
const ROW_HEIGHT: usize = 18;
const CHARACTER_WIDTH: f64 = 7.25;
const BOXES_WIDTH: f64 = (WIDTH - 2 * SIDE_MARGIN) as f64;

/// The characters in a line of prose, which leaves room for windows narrower than [`WIDTH`].
const PROSE_COLUMNS: usize = 140;

pub struct Canvas {
    pub title: String,
    pub subtitle: String,
    pub notes: Vec<String>,
    /// Whether a box lies on its callee, and not on its caller.
    pub is_inverted: bool,
    /// The width of the root, in the metric's unit.
    pub total: u64,
}

impl Canvas {
    pub fn draw(&self, boxes: &[FlameBox]) -> Result<String> {
        let notes: Vec<String> = self
            .notes
            .iter()
            .flat_map(|note| text::wrap(note, PROSE_COLUMNS))
            .collect();
        let rows = notes.len() + boxes.iter().map(|b| b.depth + 1).max().unwrap_or(0);
        let (mut svg, height) = self.blank(rows)?;
        let row_top = |row: usize| height - BOTTOM_MARGIN - (row + 1) * ROW_HEIGHT;

        write!(svg, "\n<style>{}</style>", include_str!("additions.css"))?;
        writeln!(
            svg,
            "<script><![CDATA[{}]]></script>",
            include_str!("additions.js")
        )?;
        for (index, line) in notes.iter().enumerate() {
            let y = row_top(rows - 1 - index) + ROW_HEIGHT / 2;
            writeln!(
                svg,
                r#"<text class="note" x="{SIDE_MARGIN}" y="{y}">{}</text>"#,
                escape(line)
            )?;
        }
        writeln!(
            svg,
            r#"<svg id="frames" x="{SIDE_MARGIN}" width="{BOXES_WIDTH}" total_samples="{}" data-inverted="{}">"#,
            self.total, self.is_inverted
        )?;
        for flame_box in boxes {
            self.draw_box(&mut svg, flame_box, row_top(flame_box.depth))?;
        }
        svg.push_str("</svg></svg>\n");
        Ok(svg)
    }

    /// inferno's document with room for `rows`, up to where its boxes would start, and its height.
    fn blank(&self, rows: usize) -> Result<(String, usize)> {
        let mut options = Options::default();
        options.title = match self.is_inverted {
            true => format!("{}, by callers", self.title),
            false => self.title.clone(),
        };
        options.subtitle = Some(text::keep_start(&self.subtitle, PROSE_COLUMNS));
        options.name_type = String::new();
        options.search_color = "#ff6ee6".parse().map_err(anyhow::Error::msg)?;
        options.bgcolors = Some(BackgroundColor::Flat(Color::new(255, 255, 255)));
        // One placeholder makes two rows, with the root that inferno adds.
        options.frame_height = rows * ROW_HEIGHT / 2;
        let mut document = Vec::new();
        flamegraph::from_lines(&mut options, ["placeholder 1"], &mut document)?;

        let document = String::from_utf8(document)?;
        let parse = || {
            let (svg, _) = document.split_once(r#"<svg id="frames""#)?;
            let height = svg
                .split_once(r#" height=""#)?
                .1
                .split_once('"')?
                .0
                .parse()
                .ok()?;
            Some((svg.replacen("?>", &format!("?>{MARKUP_MARK}"), 1), height))
        };
        parse().context("this version of inferno lays out its SVG in an unknown way")
    }

    fn draw_box(&self, svg: &mut String, flame_box: &FlameBox, y: usize) -> std::fmt::Result {
        let FlameBox {
            start,
            width,
            colour,
            figures,
            ..
        } = flame_box;
        let [x_percent, width_percent] =
            [start, width].map(|&n| 100.0 * n as f64 / self.total as f64);
        let label = printable(&flame_box.label);
        let columns =
            ((width_percent / 100.0 * BOXES_WIDTH - LABEL_INSET) / CHARACTER_WIDTH) as usize;
        let cut_label = if columns < 4 {
            String::new()
        } else {
            text::shorten_path(&label, columns)
        };

        match flame_box.source {
            Some(source) => write!(
                svg,
                r#"<g data-source="{}:{}">"#,
                escape(&source.file),
                source.first_line
            )?,
            None => svg.push_str("<g>"),
        }
        write!(
            svg,
            "<title>{} ({})</title>",
            escape(&label),
            escape(figures)
        )?;
        write!(
            svg,
            r#"<rect x="{x_percent:.4}%" y="{y}" width="{width_percent:.4}%" height="{}" fill="{colour}" fg:x="{start}" fg:w="{width}"/>"#,
            ROW_HEIGHT - 1
        )?;
        writeln!(
            svg,
            r#"<text x="{:.4}%" y="{}">{}</text></g>"#,
            x_percent + 100.0 * LABEL_INSET / BOXES_WIDTH,
            y + ROW_HEIGHT - 5,
            escape(&cut_label)
        )
    }
}
