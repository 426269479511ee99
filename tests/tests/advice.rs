//! Each kind of advice fires on a program that has the fault, and is silent on the mended one.

use std::fs;

use ccprof_tests::{Project, Run, ccprof};

/// A fault of `fixtures/advice`, the title of its finding, and a part of its evidence.
type Case = (&'static str, &'static str, &'static str);

/// The section, with its lines joined.
fn advice(project: &Project, mode: &[&str], arguments: &[&str]) -> String {
    let run = project.profile(&[mode, &["--"], arguments].concat());
    let report = ccprof(&["report", "--advice"]).arg(&run.dir).succeed();
    let (_, section) = report.stdout.split_once("\nAdvice\n").unwrap();
    Vec::from_iter(section.split_whitespace()).join(" ")
}

fn check(mode: &[&str], cases: &[Case]) {
    let project = Project::fixture("advice");
    for &(fault, title, evidence) in cases {
        let faulty = advice(&project, mode, &[fault]);
        let (_, finding) = faulty
            .split_once(&format!(". {title} cost "))
            .expect(&faulty);
        let finding = finding.split(" Finding ").next().unwrap();
        for part in [evidence, " line src/", " | ", " fix "] {
            assert!(finding.contains(part), "{fault}: no {part:?} in {faulty}");
        }
        let mended = advice(&project, mode, &[fault, "mended"]);
        assert!(mended.contains("None of the faults"), "{fault}: {mended}");
    }
}

#[test]
fn in_the_default_mode() {
    check(
        &[],
        &[
            (
                "temporaries",
                "Time in the allocator in advice::time::count_gammas",
                "3,000,000 allocations in 3,000 entries",
            ),
            (
                "tiny",
                "A centre too small to measure: advice::time::step",
                "30,000,000 entries",
            ),
            (
                "value",
                "A dominant value at divisor",
                "`8` in at least 98.0% of 5,000,000 executions",
            ),
            (
                "target",
                "A dominant call target at operation",
                "`advice::time::double` in at least 98.0%",
            ),
        ],
    );
}

#[test]
fn under_heap() {
    check(
        &["--heap"],
        &[
            // From 4 to 2,048 elements is nine doublings.
            (
                "regrowth",
                "A collection grows by repeated realloc in advice::time::squares",
                "180,000 reallocations to a larger size, up to 9 of one block",
            ),
            (
                "temporaries",
                "Short-lived temporaries in advice::time::count_gammas",
                "blocks in 3,000 entries",
            ),
            (
                "leak",
                "Memory that only grows in advice::memory::respond",
                "| black_box(vec![1; 32 << 10])",
            ),
            (
                "log",
                "Memory that only grows in advice::memory::log",
                "to 8.00 MiB",
            ),
        ],
    );
}

#[test]
fn under_ldv() {
    check(
        &["--ldv"],
        &[
            (
                "void",
                "Memory that is never read (void) from advice::memory::make_table",
                "make_table ← advice::memory::void",
            ),
            (
                "drag",
                "Memory kept after its last read (drag) from advice::memory::make_table",
                "follows a read under advice::memory::total",
            ),
            (
                "lag",
                "Memory made long before its first read (lag) in advice::memory::make_table",
                "make_table ← advice::memory::lag",
            ),
        ],
    );
}

#[test]
fn the_summary_and_the_full_report_lead_to_it() {
    let project = Project::fixture("advice");
    for (arguments, has_advice) in [(&["leak"][..], true), (&["leak", "mended"], false)] {
        let run = project.profile(&[&["--heap", "--"], arguments].concat());
        let report = fs::read_to_string(run.dir.join("report.txt")).unwrap();
        for text in [run.run.stderr, report] {
            assert_eq!(
                text.contains("Memory that only grows"),
                has_advice,
                "{text}"
            );
        }
    }
}
