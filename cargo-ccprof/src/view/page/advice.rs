//! The overview's findings.

use std::fmt::{self, Write};

use super::markup::{prose, source_link};
use crate::analysis::Metric;
use crate::view::finding::{self, Advice};
use crate::view::report::advice::{self, HotCentre};
use crate::view::text::escape;
use crate::view::{Subject, units};

/// The others are folded away.
const SHOWN: usize = 3;

pub fn write(html: &mut String, subject: &Subject) -> fmt::Result {
    let findings = finding::worded(subject);
    let (first, others) = findings.split_at(findings.len().min(SHOWN));
    html.push_str("<section class=\"card advice\" aria-label=\"Advice\">\n<h2>Advice</h2>\n");
    for finding in first {
        write_finding(html, finding)?;
    }
    if !others.is_empty() {
        let more = units::counted(others.len() as u64, "more finding", "more findings");
        writeln!(html, "<details><summary>{more}</summary>")?;
        for finding in others {
            write_finding(html, finding)?;
        }
        html.push_str("</details>\n");
    }
    if let Some(hot) = HotCentre::of(subject) {
        let link = source_link(hot.name, Metric::Cpu, &escape(hot.name));
        writeln!(
            html,
            "<p class=\"hot\">{link} {}</p>",
            prose(&hot.predicate(""))
        )?;
    }
    let closing = match findings.is_empty() {
        true => advice::NO_FINDINGS,
        false => advice::RANKING,
    };
    let blind_spots = advice::blind_spots(subject).join(" ");
    writeln!(html, "<p>{closing} {}</p>\n</section>", prose(&blind_spots))
}

fn write_finding(html: &mut String, finding: &Advice) -> fmt::Result {
    let title = escape(&finding.title);
    let title = match &finding.centre {
        Some(centre) => source_link(centre, finding.metric, &title),
        None => format!("<span>{title}</span>"),
    };
    writeln!(
        html,
        "<article>\n<h3>{title}<span class=\"cost\">{}</span></h3>\n<dl>\n<dt>Evidence</dt><dd>{}</dd>",
        escape(&finding.cost),
        prose(&finding.evidence)
    )?;
    if let Some(callers) = &finding.callers {
        writeln!(html, "<dt>Stack</dt><dd>{}</dd>", escape(callers))?;
    }
    if let Some(place) = &finding.place {
        let text = escape(finding.source.as_deref().unwrap_or_default());
        let place = escape(place);
        writeln!(html, "<dt>Line</dt><dd>{place} <code>{text}</code></dd>")?;
    }
    let fix = prose(finding.fix);
    writeln!(html, "<dt>Fix</dt><dd>{fix}</dd>\n</dl>\n</article>")
}
