//! `report.html`: one file that needs no other.
//!
//! The overview and the fixed tables are written here, and can be read without a script. The views
//! that follow the reader's choices are in `script/`, and work on what `data` embeds.

mod advice;
mod changes;
mod data;
mod joined;
mod markup;
mod metrics;
mod overview;
mod script;
mod sites;
mod spots;

use std::fmt::{self, Write};

use anyhow::Result;

use self::data::Data;
use self::markup::write_sections;
use self::metrics::MetricData;
use super::diff::Report;
use super::document::Section;
use super::report::{heap, latency, ldv, threads, ticks, uninstrumented, wall};
use super::text::{self, escape};
use super::{MARKUP_MARK, Subject};
use crate::analysis::diff::Noise;
use crate::analysis::{Cutoff, Metric};

/// Nothing can be fetched or sent, and no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
    img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

const STYLES: [&str; 3] = [
    include_str!("style/frame.css"),
    include_str!("style/documents.css"),
    include_str!("style/explorers.css"),
];

/// In the bar at the top, so that whoever passes the file on has seen it.
const SOURCE_NOTICE: &str =
    "<small class=\"tag\" title=\"--no-source leaves it out\">contains source text</small>";

const OF_THE_NEW: &str = "<p class=\"note\">What follows is of the new profile alone.</p>\n";

const ROWS: Cutoff = Cutoff::Rows(50);

pub fn render(subject: &Subject) -> Result<String> {
    let describe = |metric| MetricData::new(&subject.tree, metric, Noise::default());
    let metrics = subject.metrics_with_data().map(describe).collect();
    let data = Data::new(subject, None, metrics);
    let mut views = Views::default();
    overview::write(&mut views.overview, subject, &data.spots)?;
    views.write_tables(subject)?;
    assemble(subject, views, &data)
}

/// The same page, whose figures are changes.
pub fn render_diff(report: &Report) -> Result<String> {
    let subject = &Subject::new(report.comparison.new);
    let differences = report.differences.iter();
    let metrics = (differences.filter(|it| it.total.larger() > 0))
        .map(|it| MetricData::new(&subject.tree, it.metric, it.noise));
    let data = Data::new(subject, Some(report.comparison.old), metrics.collect());

    let mut views = Views::default();
    views.write_tables(subject)?;
    for view in [&mut views.heap, &mut views.values, &mut views.details] {
        if !view.is_empty() {
            view.insert_str(0, OF_THE_NEW);
        }
    }
    let layout = report.layout(10, 140);
    changes::write(&mut views.overview, report, report.leading_sections(layout))?;
    write_sections(&mut views.stacks, report.stack_sections(layout))?;
    let mut changed_sites = String::new();
    write_sections(&mut changed_sites, report.site_section(layout))?;
    views.values.insert_str(0, &changed_sites);
    assemble(subject, views, &data)
}

/// The markup of the views that need no script. One that is empty is left out.
#[derive(Default)]
struct Views {
    overview: String,
    stacks: String,
    heap: String,
    values: String,
    details: String,
}

impl Views {
    fn write_tables(&mut self, subject: &Subject) -> fmt::Result {
        write_sections(&mut self.heap, heap_sections(subject))?;
        sites::write(&mut self.values, subject)?;
        write_sections(&mut self.details, detail_sections(subject))
    }

    fn write_to(self, html: &mut String) -> fmt::Result {
        let views = [
            ("Overview", self.overview, ""),
            ("Stacks", self.stacks, " hidden"),
            ("Heap", self.heap, " hidden"),
            ("Values", self.values, " hidden"),
            ("Details", self.details, " hidden"),
        ];
        for (name, content, hidden) in views.iter().filter(|view| !view.1.is_empty()) {
            let id = name.to_lowercase();
            writeln!(
                html,
                "<section id=\"{id}\" class=\"view document\" tabindex=\"-1\" aria-label=\"{name}\"{hidden}>\n\
                 {content}</section>"
            )?;
        }
        Ok(())
    }
}

fn assemble(subject: &Subject, views: Views, data: &Data) -> Result<String> {
    let command = subject.tree.profile.run.command_line();
    let (title, command) = (text::keep_start(&command, 80), escape(&command));
    let notice = if data.has_source_text {
        SOURCE_NOTICE
    } else {
        ""
    };
    let mut html = format!(
        "<!doctype html>\n{MARKUP_MARK}\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{} – ccprof</title>\n\
         <style>\n{}</style>\n</head>\n<body>\n\
         <header class=\"top\"><span class=\"brand\">ccprof</span><h1 title=\"{command}\">{command}</h1>{notice}</header>\n<main>\n",
        escape(&title),
        STYLES.concat(),
    );
    views.write_to(&mut html)?;

    // Without `<`, no text can end the element.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    write!(
        html,
        "</main>\n<script type=\"application/json\" id=\"data\">{json}</script>\n\
         <script type=\"module\">\n{}</script>\n</body>\n</html>\n",
        script::bundle()
    )?;
    Ok(html)
}

fn heap_sections(subject: &Subject) -> Vec<Section> {
    let run = &subject.tree.profile.run;
    if run.heap.is_none() {
        return Vec::new();
    }
    let cutoff = Cutoff::Rows(20);
    let mut sections = heap::sections(subject, cutoff);
    if Metric::Use.is_measured(run) {
        sections.insert(1, ldv::section(subject, cutoff));
    }
    sections
}

fn detail_sections(subject: &Subject) -> Vec<Section> {
    let (tree, profile) = (&subject.tree, subject.tree.profile);
    let sections = [
        (!profile.latencies.is_empty()).then(|| latency::section(profile, ROWS)),
        wall::async_centres(subject, ROWS),
        (tree.has_data(Metric::Wall)).then(|| wall::by_stack(subject, ROWS)),
        (profile.threads.len() > 1).then(|| threads::section(tree, ROWS)),
        ticks::section(subject, ROWS),
        uninstrumented::section(&profile.run),
    ];
    sections.into_iter().flatten().collect()
}
