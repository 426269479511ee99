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
mod spots;

use std::fmt::{self, Write};

use anyhow::Result;

use self::data::Data;
use self::metrics::MetricData;
use super::diff::Report;
use super::document::{Block, Section};
use super::report::{heap, latency, ldv, threads, ticks, uninstrumented, values, wall};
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

const ROWS: Cutoff = Cutoff::Rows(50);

pub fn render(subject: &Subject) -> Result<String> {
    let describe = |metric| MetricData::new(&subject.tree, metric, Noise::default());
    let metrics = subject.metrics_with_data().map(describe).collect();
    let data = Data::new(subject, None, metrics);
    let mut overview = String::new();
    overview::write(&mut overview, subject, &data.spots)?;
    let mut views = String::new();
    write_view(&mut views, "Heap", &heap_sections(subject))?;
    write_view(&mut views, "Values", &value_sections(subject))?;
    write_view(&mut views, "Details", &detail_sections(subject))?;
    assemble(subject, &overview, &views, &data)
}

/// The same page, whose figures are changes.
pub fn render_diff(report: &Report) -> Result<String> {
    let subject = &Subject::new(report.comparison.new);
    let differences = report.differences.iter();
    let metrics = (differences.filter(|it| it.total.larger() > 0))
        .map(|it| MetricData::new(&subject.tree, it.metric, it.noise));
    let data = Data::new(subject, Some(report.comparison.old), metrics.collect());
    let layout = report.layout(10, 160);
    let mut overview = String::new();
    changes::write(&mut overview, report, report.leading_sections(layout))?;

    let mut views = String::new();
    write_view(&mut views, "Stacks", &report.stack_sections(layout))?;
    write_view(&mut views, "Heap", &of_the_new(heap_sections(subject)))?;
    let mut values = Vec::from_iter(report.site_section(layout));
    values.extend(of_the_new(value_sections(subject)));
    write_view(&mut views, "Values", &values)?;
    write_view(&mut views, "Details", &of_the_new(detail_sections(subject)))?;
    assemble(subject, &overview, &views, &data)
}

/// Says that sections compare nothing.
fn of_the_new(mut sections: Vec<Section>) -> Vec<Section> {
    for section in &mut sections {
        let scope = "These are the new profile's figures.".to_owned();
        section.blocks.insert(0, Block::Paragraph(scope));
    }
    sections
}

fn assemble(subject: &Subject, overview: &str, views: &str, data: &Data) -> Result<String> {
    let command = text::command_line(&subject.tree.profile.run);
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
         <header class=\"top\"><span class=\"brand\">ccprof</span><h1 title=\"{command}\">{command}</h1>{notice}</header>\n<main>\n\
         <section id=\"overview\" class=\"view document\" tabindex=\"-1\" aria-label=\"Overview\">\n",
        escape(&title),
        STYLES.concat(),
    );
    html.push_str(overview);
    html.push_str("</section>\n");
    html.push_str(views);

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

/// A view without sections is left out.
fn write_view(html: &mut String, name: &str, sections: &[Section]) -> fmt::Result {
    if sections.is_empty() {
        return Ok(());
    }
    let id = name.to_lowercase();
    writeln!(
        html,
        "<section id=\"{id}\" class=\"view document\" tabindex=\"-1\" aria-label=\"{name}\" hidden>"
    )?;
    for section in sections {
        markup::write_section(html, section)?;
    }
    writeln!(html, "</section>")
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

/// A section for each site, whose facts start it.
fn value_sections(subject: &Subject) -> Vec<Section> {
    if subject.tree.profile.sites.is_empty() {
        return Vec::new();
    }
    let mut sections: Vec<Section> = Vec::new();
    for block in values::section(subject, ROWS).blocks {
        match (sections.last_mut(), &block) {
            (Some(site), Block::Table(_)) => site.blocks.push(block),
            _ => sections.push(Section {
                title: "",
                blocks: vec![block],
            }),
        }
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
