//! The report of `+RTS -P`: totals, the dearest centres, and the tree.

use std::io::{self, BufWriter, Write};

use super::{RTS_ARGUMENT, word};
use crate::analysis::{self, CallTree, Recursion};
use crate::export::facts;
use crate::profile::{Costs, Frame, StackId, printable};

const TITLE: &str = "Time and Allocation Profiling Report  (Final)";
const HEADINGS: [&str; 3] = ["COST CENTRE", "MODULE", "SRC"];
/// A centre is in the first table if it has more than this of the time or of the bytes.
const LEAST_PERCENT: f64 = 1.0;

pub fn write(tree: &CallTree, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let names = Vec::from_iter(tree.profile.frames.iter().map(names));
    write_totals(tree, &mut out)?;
    write_centres(tree, &names, &mut out)?;
    write_tree(tree, &names, &mut out)?;
    out.flush()
}

pub(super) fn starts_a_file(text: &str) -> bool {
    let mut lines = text.lines();
    lines.next().is_some_and(|line| line.ends_with(TITLE))
        && lines.nth(1).is_some_and(|line| line.contains(&mark()))
}

fn mark() -> String {
    format!(" +RTS {RTS_ARGUMENT} -RTS")
}

fn write_totals(tree: &CallTree, out: &mut impl Write) -> io::Result<()> {
    let (run, total) = (&tree.profile.run, tree.total());
    writeln!(out, "\t{} {TITLE}\n", super::date(facts::ended_ns(run)))?;
    write!(out, "\t   {}{}", word(super::program(tree)), mark())?;
    for argument in run.command.iter().skip(1) {
        write!(out, " {}", printable(argument))?;
    }
    writeln!(
        out,
        "\n\n\ttotal time  = {:11.2} secs   ({} ticks @ {} us, 1 processor)",
        super::seconds(total.cpu_ns),
        total.ticks,
        super::tick_us(tree),
    )?;
    let bytes = with_commas(total.bytes);
    writeln!(
        out,
        "\ttotal alloc = {bytes:>11} bytes  (excludes profiling overheads)\n"
    )
}

fn write_centres(tree: &CallTree, names: &[Names], out: &mut impl Write) -> io::Result<()> {
    let mut centres = analysis::centres(tree, &Recursion::new(tree.profile));
    centres.retain(|centre| {
        let percents = percents(tree, &centre.individual);
        percents.iter().any(|&percent| percent > LEAST_PERCENT)
    });
    let widths = Widths::of(centres.iter().map(|centre| (0, &names[centre.id.index()])));
    widths.write(0, &HEADINGS, out)?;
    writeln!(out, "  %time %alloc  ticks     bytes\n")?;
    for centre in &centres {
        let [time, alloc] = percents(tree, &centre.individual);
        let Costs { ticks, bytes, .. } = centre.individual;
        widths.write(0, &names[centre.id.index()], out)?;
        writeln!(out, " {time:6.1} {alloc:6.1}  {ticks:5} {bytes:9}")?;
    }
    writeln!(out, "\n")
}

fn write_tree(tree: &CallTree, names: &[Names], out: &mut impl Write) -> io::Result<()> {
    let names_of = |stack: StackId| &names[tree.profile.stacks[stack.index()].frame.index()];
    let is_shown = |stack: StackId| {
        let costs = tree.inherited(stack);
        stack == StackId::ROOT || costs.entries > 0 || costs.bytes > 0 || costs.ticks > 0
    };
    let rows = || tree.walk().filter(|&(stack, _)| is_shown(stack));
    let widths = Widths::of(rows().map(|(stack, depth)| (depth, names_of(stack))));
    let numbers = super::stack_numbers(tree);
    let digits = numbers.len().to_string().len().max("no.".len());

    widths.write(0, &[""; 3], out)?;
    writeln!(
        out,
        " {:digits$} {:11}  {:>12}   {:>12}",
        "", "", "individual", "inherited"
    )?;
    widths.write(0, &HEADINGS, out)?;
    writeln!(
        out,
        " {:digits$}     entries  %time %alloc   %time %alloc  ticks     bytes\n",
        "no."
    )?;
    for (stack, depth) in rows() {
        let costs @ Costs {
            entries,
            ticks,
            bytes,
            ..
        } = tree.individual(stack);
        let [time, alloc] = percents(tree, costs);
        let [all_time, all_alloc] = percents(tree, tree.inherited(stack));
        widths.write(depth, names_of(stack), out)?;
        write!(out, " {:digits$} {entries:11}", numbers[stack.index()])?;
        write!(
            out,
            "  {time:5.1}  {alloc:5.1}   {all_time:5.1}  {all_alloc:5.1}"
        )?;
        writeln!(out, "  {ticks:5} {bytes:9}")?;
    }
    Ok(())
}

/// A centre's label, module and source.
type Names = [String; 3];

fn names(frame: &Frame) -> Names {
    [&frame.name, super::module(frame), &super::source(frame)].map(word)
}

/// Those of the columns of names, in characters.
struct Widths([usize; 3]);

impl Widths {
    fn of<'n>(rows: impl Iterator<Item = (usize, &'n Names)>) -> Self {
        let mut widths = HEADINGS.map(str::len);
        for (depth, names) in rows {
            for ((width, name), indent) in widths.iter_mut().zip(names).zip([depth, 0, 0]) {
                *width = (*width).max(indent + name.chars().count());
            }
        }
        Widths(widths)
    }

    fn write(
        &self,
        depth: usize,
        names: &[impl AsRef<str>; 3],
        out: &mut impl Write,
    ) -> io::Result<()> {
        // `format!` pads a character at a time, and to no more than 65,535.
        let mut spaces = |count: usize, then: &str| {
            const SPACES: [u8; 64] = [b' '; 64];
            (0..count / SPACES.len()).try_for_each(|_| out.write_all(&SPACES))?;
            out.write_all(&SPACES[..count % SPACES.len()])?;
            out.write_all(then.as_bytes())
        };
        let [label, module, source] = names.each_ref().map(AsRef::as_ref);
        let left_by = |column: usize, name: &str| self.0[column] - name.chars().count();
        spaces(depth, label)?;
        spaces(left_by(0, label) - depth + 1, module)?;
        spaces(left_by(1, module) + 1, source)?;
        spaces(left_by(2, source), "")
    }
}

/// Of the time, and of the bytes.
fn percents(tree: &CallTree, costs: &Costs) -> [f64; 2] {
    let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole.max(1) as f64;
    let total = tree.total();
    [
        percent(costs.cpu_ns, total.cpu_ns),
        percent(costs.bytes, total.bytes),
    ]
}

fn with_commas(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}
