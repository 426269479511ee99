//! The text report's sections as HTML, and the small pieces that the overviews share.

use std::fmt::{self, Write};

use crate::analysis::Metric;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::text::escape;
use crate::view::units;

/// The text, with what is between backticks as code.
pub fn prose(text: &str) -> String {
    if !text.matches('`').count().is_multiple_of(2) {
        return escape(text).into_owned();
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => escape(piece).into_owned(),
        _ => format!("<code>{}</code>", escape(piece)),
    };
    text.split('`').enumerate().map(piece).collect()
}

/// A link to a centre's source, which the script completes. `content` is markup.
pub fn source_link(centre: &str, metric: Metric, content: &str) -> String {
    format!(
        "<a data-view=\"source\" data-metric=\"{}\" data-centre=\"{}\">{content}</a>",
        metric.name(),
        escape(centre)
    )
}

/// As `nameLabel` in the script makes it.
pub fn name(name: &str) -> String {
    let (path, leaf) = name.split_at(name.rfind("::").map_or(0, |at| at + 2));
    format!(
        "<span class=\"name\" title=\"{}\"><span class=\"path\"><bdi dir=\"ltr\">{}</bdi></span>\
         <span class=\"leaf\">{}</span></span>",
        escape(name),
        escape(path),
        escape(leaf)
    )
}

/// As `barLabel` in the script makes it.
pub fn bar(percent: f64, amount: &str, share: &str) -> String {
    format!(
        "<span class=\"bar\" style=\"--part: {percent:.1}%\"><span class=\"amount\">{amount}</span> \
         <span class=\"share\">{}</span></span>",
        escape(share)
    )
}

/// A card with a table. Each row's cells are markup.
pub fn write_ranking(
    html: &mut String,
    title: &str,
    headings: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    writeln!(
        html,
        "<section class=\"card\" aria-label=\"{title}\">\n<h2>{title}</h2>\n\
         <table class=\"leaders\">\n<thead><tr><th>{}</th></tr></thead>\n<tbody>",
        headings.join("</th><th>")
    )?;
    for cells in rows {
        writeln!(html, "<tr><td>{}</td></tr>", cells.join("</td><td>"))?;
    }
    writeln!(html, "</tbody>\n</table>\n</section>")
}

/// A total, which links to its flamegraph. `figure` and `detail` are markup.
pub fn write_tile(html: &mut String, metric: Metric, figure: &str, detail: &str) -> fmt::Result {
    let target = format!("data-view=\"flame\" data-metric=\"{}\"", metric.name());
    write_tile_to(html, &target, units::heading(metric), figure, detail)
}

/// `target` is the link's attributes.
pub fn write_tile_to(
    html: &mut String,
    target: &str,
    title: &str,
    figure: &str,
    detail: &str,
) -> fmt::Result {
    writeln!(
        html,
        "<a class=\"card tile\" {target}><span>{title}</span> \
         <strong>{figure}</strong> <small>{detail}</small></a>",
    )
}

/// Takes a section's notes out of it, so that they can go nearer the top.
pub fn take_notes(section: &mut Section) -> Vec<String> {
    let mut taken = Vec::new();
    section.blocks.retain_mut(|block| {
        let Block::Notes(notes) = block else {
            return true;
        };
        taken.append(notes);
        false
    });
    taken
}

pub fn write_notes(html: &mut String, notes: &[String]) -> fmt::Result {
    (notes.iter()).try_for_each(|note| writeln!(html, "<p class=\"note\">{}</p>", prose(note)))
}

pub fn write_sections(
    html: &mut String,
    sections: impl IntoIterator<Item = Section>,
) -> fmt::Result {
    (sections.into_iter()).try_for_each(|section| write_section(html, &section))
}

pub fn write_section(html: &mut String, section: &Section) -> fmt::Result {
    writeln!(html, "<section class=\"card\">\n<h2>{}</h2>", section.title)?;
    for block in &section.blocks {
        match block {
            Block::Paragraph(text) => writeln!(html, "<p>{}</p>", prose(text))?,
            Block::Facts(facts) => write_facts(html, facts)?,
            Block::Notes(notes) => write_notes(html, notes)?,
            Block::Table(table) => write_table(html, table)?,
        }
    }
    writeln!(html, "</section>")
}

fn write_facts(html: &mut String, facts: &[(&str, String)]) -> fmt::Result {
    html.push_str("<dl>\n");
    for (name, value) in facts {
        writeln!(html, "<dt>{name}</dt><dd>{}</dd>", escape(value))?;
    }
    writeln!(html, "</dl>")
}

pub fn write_table(html: &mut String, table: &Table) -> fmt::Result {
    html.push_str("<div class=\"table\"><table>\n<thead>\n");
    let groups = table.groups();
    if !groups.is_empty() {
        html.push_str("<tr><td></td>");
        for (heading, columns) in groups {
            write!(
                html,
                "<th class=\"group\" colspan=\"{columns}\">{heading}</th>"
            )?;
        }
        html.push_str("</tr>\n");
    }
    write!(html, "<tr><th>{}</th>", table.label_title)?;
    for column in &table.columns {
        write!(html, "<th>{}</th>", column.title)?;
    }
    html.push_str("</tr>\n</thead>\n<tbody>\n");
    let is_indented = |row: &Row| row.label.starts_with(' ');
    let is_outline = table.rows.iter().any(is_indented);
    for row in &table.rows {
        let is_aside = !row.figures.is_empty() && row.figures.iter().all(String::is_empty);
        let class = match is_aside {
            true => " class=\"aside\"",
            false if is_outline && !is_indented(row) => " class=\"parent\"",
            false => "",
        };
        let label = match is_aside {
            true => escape(&row.label).into_owned(),
            false => with_small_callers(&row.label),
        };
        write!(html, "<tr{class}><td>{label}</td>")?;
        for figure in &row.figures {
            write_cell(html, figure)?;
        }
        html.push_str("</tr>\n");
    }
    writeln!(html, "</tbody>\n</table></div>")
}

/// A stack is written `leaf ← caller` or `caller;leaf`.
fn with_small_callers(label: &str) -> String {
    if let Some(at) = label.find(" ← ") {
        let (leaf, callers) = label.split_at(at);
        return format!("{}<small>{}</small>", escape(leaf), escape(callers));
    }
    match label.rsplit_once(';') {
        Some((callers, leaf)) if !leaf.starts_with(' ') => {
            format!("<small>{};</small><wbr>{}", escape(callers), escape(leaf))
        }
        _ => escape(label).into_owned(),
    }
}

/// A share gets a bar, and a growth does not.
fn write_cell(html: &mut String, figure: &str) -> fmt::Result {
    let number = figure.trim_start_matches(['<', '≥', '≤']).strip_suffix('%');
    let number = number.filter(|number| !number.starts_with(['+', '-']));
    match number.and_then(|number| number.parse().ok()) {
        Some(percent) => write!(html, "<td>{}</td>", bar(percent, "", figure)),
        None => write!(html, "<td>{}</td>", escape(figure)),
    }
}
