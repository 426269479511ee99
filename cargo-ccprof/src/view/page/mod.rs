//! `report.html`: the overview, the flamegraphs and the top centres, in one file that needs no other.

use std::fmt::{self, Write};

use anyhow::Result;

use super::chart::Chart;
use super::document::{Block, Section, Table};
use super::flamegraph::{self, Setting};
use super::report::{centres, overview};
use super::text::{self, escape};
use super::{MARKUP_MARK, Subject, units};
use crate::analysis::Cutoff;

pub fn render(subject: &Subject) -> Result<String> {
    let command = text::keep_start(&text::command_line(&subject.tree.profile.run), 80);
    let program = escape(&command);
    let mut html = format!(
        "<!doctype html>\n{MARKUP_MARK}\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{program} – ccprof</title>\n\
         <style>\n{}</style>\n</head>\n<body>\n<h1><small>ccprof</small> {program}</h1>\n",
        include_str!("page.css")
    );
    write_section(&mut html, &overview::section(subject))?;
    // Without any, the notes have said why.
    if subject.metrics_with_data().next().is_some() {
        write_flamegraphs(&mut html, subject)?;
    }
    for svg in Chart::ALL
        .iter()
        .filter_map(|chart| chart.render(&subject.tree))
    {
        writeln!(html, "<section class=\"chart\">\n{svg}</section>")?;
    }
    write_section(
        &mut html,
        &centres::section(subject, Cutoff::Rows(centres::ROWS)),
    )?;
    html.push_str("<footer>The call tree and the other tables are in report.txt.</footer>\n</body>\n</html>\n");
    Ok(html)
}

/// Each graph has a frame of its own, because its script takes the whole window for itself.
fn write_flamegraphs(html: &mut String, subject: &Subject) -> Result<()> {
    html.push_str("<section>\n<h2>Flamegraphs</h2>\n<div class=\"tabs\">\n");
    for (index, metric) in subject.metrics_with_data().enumerate() {
        let graph = flamegraph::render(subject, metric, Setting::InPage)?;
        let without_prolog = &graph.svg[graph.svg.find("<svg").unwrap_or(0)..];
        let document = format!(
            "<!doctype html><style>body{{margin:0}}body>svg{{display:block;width:100%}}</style>{without_prolog}"
        );
        let (name, heading) = (metric.name(), units::heading(metric));
        let checked = if index == 0 { " checked" } else { "" };
        writeln!(
            html,
            "<input type=\"radio\" name=\"metric\" id=\"{name}\"{checked}>\
             <label for=\"{name}\">{heading}</label>\n\
             <div><iframe title=\"{heading}\" height=\"{}\" srcdoc=\"{}\"></iframe></div>",
            graph.height,
            document.replace('&', "&amp;").replace('"', "&quot;"),
        )?;
    }
    html.push_str(
        "</div>\n<p>A box is as wide as its stack's inherited cost, and has its crate's colour. \
         Hover for figures; click to zoom.</p>\n</section>\n",
    );
    Ok(())
}

fn write_section(html: &mut String, section: &Section) -> fmt::Result {
    writeln!(html, "<section>\n<h2>{}</h2>", section.title)?;
    for block in &section.blocks {
        match block {
            Block::Paragraph(prose) => writeln!(html, "<p>{}</p>", escape(prose))?,
            Block::Facts(facts) => {
                html.push_str("<dl>\n");
                for (name, value) in facts {
                    writeln!(html, "<dt>{name}</dt><dd>{}</dd>", escape(value))?;
                }
                html.push_str("</dl>\n");
            }
            Block::Notes(notes) => {
                for note in notes {
                    writeln!(html, "<p class=\"note\">{}</p>", escape(note))?;
                }
            }
            Block::Table(table) => write_table(html, table)?,
        }
    }
    writeln!(html, "</section>")
}

fn write_table(html: &mut String, table: &Table) -> fmt::Result {
    html.push_str("<div class=\"table\"><table>\n<thead>\n<tr><td></td>");
    for (heading, columns) in table.groups() {
        write!(
            html,
            "<th class=\"group\" colspan=\"{columns}\">{heading}</th>"
        )?;
    }
    write!(html, "</tr>\n<tr><th>{}</th>", table.label_title)?;
    for column in &table.columns {
        write!(html, "<th>{}</th>", column.title)?;
    }
    html.push_str("</tr>\n</thead>\n<tbody>\n");
    for row in &table.rows {
        write!(html, "<tr><td>{}</td>", escape(&row.label))?;
        for figure in &row.figures {
            write!(html, "<td>{}</td>", escape(figure))?;
        }
        html.push_str("</tr>\n");
    }
    writeln!(html, "</tbody>\n</table></div>")
}
