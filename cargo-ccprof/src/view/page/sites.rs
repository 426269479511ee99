//! The value sites, a card each: its facts and its verdict beside its usual values.

use std::fmt::{self, Write};

use super::markup::{self, prose};
use crate::analysis::Cutoff;
use crate::view::Subject;
use crate::view::document::Block;
use crate::view::report::values;
use crate::view::text::escape;

const SITES: Cutoff = Cutoff::Rows(50);

/// Writes nothing if there is no site.
pub fn write(html: &mut String, subject: &Subject) -> fmt::Result {
    if subject.tree.profile.sites.is_empty() {
        return Ok(());
    }
    // The text report has a site's facts, its name first, and then its table.
    for block in values::section(subject, SITES).blocks {
        match block {
            Block::Facts(facts) => {
                html.push_str("<section class=\"card site\">\n");
                write_facts(html, &facts)?;
            }
            Block::Table(table) => {
                markup::write_table(html, &table)?;
                html.push_str("</section>\n");
            }
            Block::Paragraph(text) => writeln!(html, "<p class=\"caveat\">{}</p>", prose(&text))?,
            Block::Notes(notes) => markup::write_notes(html, &notes)?,
        }
    }
    Ok(())
}

fn write_facts(html: &mut String, facts: &[(&str, String)]) -> fmt::Result {
    let Some(((_, title), facts)) = facts.split_first() else {
        return Ok(());
    };
    writeln!(html, "<div>\n<h2>{}</h2>\n<dl>", escape(title))?;
    for (name, value) in facts {
        let class = match *name {
            "line" => "quote",
            "verdict" if !value.starts_with("none") => "verdict",
            _ => "fact",
        };
        let value = escape(value);
        writeln!(html, "<dt>{name}</dt><dd class=\"{class}\">{value}</dd>")?;
    }
    writeln!(html, "</dl>\n</div>")
}
