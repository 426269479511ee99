use insta::assert_snapshot;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::profile::fixtures::{self, Builder};
use crate::profile::{BackEdge, Category, StackId, ThreadId};

fn texts(profile: &Profile) -> Vec<(String, String)> {
    let files = files(profile).unwrap().into_iter();
    files
        .map(|(name, content)| (name, String::from_utf8(content).unwrap()))
        .collect()
}

fn names(profile: &Profile) -> Vec<String> {
    texts(profile).into_iter().map(|(name, _)| name).collect()
}

#[test]
fn full_report() {
    assert_snapshot!(report(&fixtures::interpreter(), Contents::default()));
}

#[test]
fn report_with_wall_time_and_latencies() {
    assert_snapshot!(report(&fixtures::server(), Contents::default()));
}

#[test]
fn report_with_a_cutoff() {
    let contents = Contents {
        flat: true,
        tree: true,
        cutoff_percent: Some(40.0),
        ..Contents::default()
    };
    assert_snapshot!(report(&fixtures::interpreter(), contents));
}

#[test]
fn summary_after_a_run() {
    assert_snapshot!(summary(&fixtures::interpreter()));
}

#[test]
fn summary_without_ticks_or_allocations() {
    let mut profile = Builder::new().counts(&["app::main"], 1, 0, 0).build();
    profile.run.allocations_seen = false;
    profile.run.cpu_ns = 300_000;
    assert_snapshot!(summary(&profile));
}

#[test]
fn tick_table_alone() {
    assert_snapshot!(tick_table(&fixtures::interpreter(), 12.0));
}

#[test]
fn an_empty_tick_table_still_has_its_first_line() {
    let table = tick_table(&Builder::new().build(), f64::NAN);
    assert!(
        table.starts_with("0.000 seconds, 0 ticks\nnote: No tick"),
        "{table}"
    );
}

#[test]
fn a_missing_latency_table_names_its_flag() {
    let contents = Contents {
        latency: true,
        ..Contents::default()
    };
    assert!(report(&fixtures::interpreter(), contents).contains("Run again with `--latency`"));
}

#[test]
fn only_metrics_with_data_get_a_graph() {
    assert_eq!(
        names(&Builder::new().build()),
        ["report.txt", "report.html"]
    );
    assert_eq!(
        names(&fixtures::server())[2..],
        [
            "cpu.svg",
            "wall.svg",
            "bytes.svg",
            "allocs.svg",
            "words.svg",
            "entries.svg"
        ]
    );
}

#[test]
fn unseen_allocations_get_no_figure() {
    let mut profile = fixtures::interpreter();
    profile.run.allocations_seen = false;
    assert_eq!(names(&profile)[2..], ["cpu.svg", "entries.svg"]);
    let report = report(&profile, Contents::default());
    assert!(report.contains("Allocated  unknown"));
    assert!(!report.contains("allocs") && !report.contains("bytes"));
}

#[test]
fn every_view_shows_the_notes() {
    let profile = fixtures::server();
    let threads = Contents {
        threads: true,
        ..Contents::default()
    };
    let printed = [
        summary(&profile),
        tick_table(&profile, 0.0),
        report(&profile, threads),
    ];
    for text in texts(&profile)
        .into_iter()
        .map(|(_, text)| text)
        .chain(printed)
    {
        assert!(text.contains(&profile.run.notes[0]));
    }
}

#[test]
fn the_same_profile_gives_the_same_bytes() {
    assert!(texts(&fixtures::interpreter()) == texts(&fixtures::interpreter()));
}

#[test]
fn the_users_text_stays_text() {
    let profile = fixtures::awkward();
    let printed = [summary(&profile), tick_table(&profile, 0.0)];
    let files = texts(&profile);
    for text in files.iter().map(|(_, text)| text).chain(&printed) {
        assert!(!text.contains(['\x1b', '\0', '\u{9b}', '\u{202e}', '\u{ffff}']));
        assert!(text.contains("red␛[31m␊line␀"));
    }
    let page = &files[1].1;
    assert!(!page.contains("<b>"));
    assert!(page.contains(">&lt;/script&gt;&lt;b&gt;&amp;amp;&quot;'<"));
}

#[test]
fn the_summary_fits_a_terminal() {
    let mut profile = fixtures::uniform_tree(500, 3);
    profile.frames[1].name = format!("{}::the_function", "長".repeat(200));
    profile.records[0].costs.entries = 2;
    profile.run.command.push("長".repeat(200));
    profile.run.ending = Some("長".repeat(200));
    let text = summary(&profile);
    assert!(text.contains("..the_function"));
    assert!(text.lines().count() <= 20, "{text}");
    assert!(text.lines().all(|line| line.width() <= 100), "{text}");
}

#[test]
fn the_summary_has_the_top_centre_of_each_metric() {
    let mut builder = Builder::new();
    for index in 0..20 {
        builder.ticks(&[&format!("slow{index}")], Category::Own, 10, &[]);
    }
    let text = summary(
        &builder
            .counts(&["greedy"], 1, 1, 99)
            .counts(&["busy"], 99, 0, 0)
            .build(),
    );
    assert!(
        ["slow0", "greedy", "busy", "(12 more centres)"]
            .iter()
            .all(|row| text.contains(row)),
        "{text}"
    );
}

#[test]
fn depth_needs_no_call_stack_and_no_wide_lines() {
    let mut profile = fixtures::uniform_tree(5_000, 1);
    profile.back_edges.push(BackEdge {
        from: StackId(5_000),
        to: StackId(1),
        thread: ThreadId(0),
        count: 1,
    });
    let render = move || {
        profile.validate().unwrap();
        assert_eq!(files(&profile).unwrap().len(), 3);
        report(
            &profile,
            Contents {
                cutoff_percent: Some(0.0),
                ..Contents::default()
            },
        )
    };
    let thread = std::thread::Builder::new().stack_size(128 * 1024);
    let text = thread.spawn(render).unwrap().join().unwrap();
    assert!(text.contains("[5000] app::f5000"));
    assert!(text.lines().all(|line| line.width() < 160));
}
