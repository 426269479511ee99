//! The heap over time, for `hp2ps` and its like: by stack as under `+RTS -hc`, or by state as under `-hb`.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{RTS_ARGUMENT, seconds, word};
use crate::analysis::{self, CallTree, Metric};
use crate::export::facts;
use crate::profile::{Census, Profile, StackId};

/// The peak knows every stack, but hp2ps draws twenty bands and slows with the square of the rest.
const BANDS_IN_A_CENSUS: usize = 32;
/// hp2ps takes the room for its key from the graph.
const LONGEST_BAND: usize = 48;
/// No stack's band looks like this, since theirs start with a number in parentheses.
const OTHER_STACKS: &str = "other_stacks";

type Bands = Vec<(String, u64)>;

pub fn write_by_stack(tree: &CallTree, out: &mut dyn Write) -> io::Result<()> {
    let profile = tree.profile;
    let numbers = super::stack_numbers(tree);
    let bands = |census: &Census| {
        let mut stacks = census.stacks.clone();
        stacks.sort_by_key(|&(stack, bytes)| (Reverse(bytes), numbers[stack.index()]));
        stacks.truncate(BANDS_IN_A_CENSUS);
        let rest = (stacks.iter()).fold(census.live, |left, band| left.saturating_sub(band.1));
        let named =
            |(stack, bytes): (StackId, u64)| (band(profile, stack, numbers[stack.index()]), bytes);
        let bands = stacks
            .into_iter()
            .map(named)
            .chain([(OTHER_STACKS.into(), rest)]);
        bands.filter(|&(_, bytes)| bytes > 0).collect()
    };
    write(
        profile,
        &analysis::censuses_with_peak(&profile.heap),
        bands,
        out,
    )
}

pub fn write_by_state(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let bands = |census: &Census| {
        let states = census.states;
        // Untracked blocks are what GHC calls inherently used.
        let (void, untracked) = match Metric::Void.is_measured(&profile.run) {
            true => (Some(states.void), 0),
            false => (None, states.void),
        };
        let others = [
            ("LAG", states.lag),
            ("USE", states.in_use),
            ("INHERENT_USE", untracked),
            ("DRAG", states.drag),
        ];
        let bands = void.map(|bytes| ("VOID", bytes)).into_iter().chain(others);
        bands.map(|(name, bytes)| (name.into(), bytes)).collect()
    };
    write(profile, &profile.heap.timeline.censuses, bands, out)
}

pub(super) fn starts_a_file(text: &str) -> bool {
    text.starts_with(&start())
}

fn start() -> String {
    format!("JOB \"{RTS_ARGUMENT}: ")
}

fn write(
    profile: &Profile,
    censuses: &[Census],
    bands: impl Fn(&Census) -> Bands,
    out: &mut dyn Write,
) -> io::Result<()> {
    let job = fit_for_postscript(&profile.run.command_line());
    writeln!(out, "{}{}\"", start(), job.replace('"', "'"))?;
    writeln!(
        out,
        "DATE \"{}\"",
        super::date(facts::started_ns(&profile.run))
    )?;
    writeln!(out, "SAMPLE_UNIT \"seconds\"\nVALUE_UNIT \"bytes\"")?;

    let mut marks = Vec::from_iter(profile.heap.timeline.marks.iter().map(|mark| mark.time_ns));
    marks.sort_unstable();
    let mut marks = marks.into_iter().peekable();
    write_sample(0, &[], out)?;
    for census in censuses {
        while let Some(time_ns) = marks.next_if(|&time_ns| time_ns <= census.time_ns) {
            writeln!(out, "MARK {:.6}", seconds(time_ns))?;
        }
        write_sample(census.time_ns, &bands(census), out)?;
    }
    write_sample(censuses.last().map_or(0, |last| last.time_ns), &[], out)
}

fn write_sample(time_ns: u64, bands: &[(String, u64)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "BEGIN_SAMPLE {:.6}", seconds(time_ns))?;
    for (name, bytes) in bands {
        writeln!(out, "{name}\t{bytes}")?;
    }
    writeln!(out, "END_SAMPLE {:.6}", seconds(time_ns))
}

/// `(number)leaf/parent/...`. The number keeps names apart once cut, and from words such as `MARK`.
fn band(profile: &Profile, stack: StackId, number: u32) -> String {
    const CUT: &str = "...";

    if stack == StackId::ROOT {
        return "MAIN".into();
    }
    let callers = std::iter::successors(Some(stack), |&stack| profile.parent(stack));
    let names = callers
        .take_while(|&stack| stack != StackId::ROOT)
        .take(LONGEST_BAND);
    let names = Vec::from_iter(names.map(|stack| word(&profile.leaf(stack).name)));
    let mut path = fit_for_postscript(&names.join("/"));
    if path.chars().count() > LONGEST_BAND {
        path = String::from_iter(path.chars().take(LONGEST_BAND - CUT.len())) + CUT;
    }
    format!("({number}){path}")
}

/// hp2ps copies text into PostScript strings, where these would end the string and begin code.
fn fit_for_postscript(text: &str) -> String {
    text.replace('(', "[").replace(')', "]").replace('\\', "/")
}
