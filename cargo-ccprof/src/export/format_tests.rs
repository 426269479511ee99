//! What no installed reader can check. The end-to-end tests give each format to its real reader.

use serde_json::{Value, json};

use super::{callgrind, dhat, ghc, memprof, pprof, speedscope};
use crate::analysis::{CallTree, Metric};
use crate::profile::fixtures::{self, AWKWARD_NAMES, Builder};
use crate::profile::{Category, Churn, HeapStack, Held, Origin, Profile, Reads, StackId};

type Writer = fn(&CallTree, &mut dyn std::io::Write) -> std::io::Result<()>;

const TEXT_FORMATS: [Writer; 6] = [
    |tree, out| speedscope::write(tree, &[Metric::Entries], out),
    |tree, out| callgrind::write(tree, Metric::Entries, out),
    dhat::write,
    ghc::prof::write,
    ghc::json::write,
    ghc::hp::write_by_stack,
];

fn bytes(profile: &Profile, write: Writer) -> Vec<u8> {
    let mut out = Vec::new();
    write(&CallTree::new(profile), &mut out).unwrap();
    out
}

fn text(profile: &Profile, write: Writer) -> String {
    String::from_utf8(bytes(profile, write)).unwrap()
}

/// Three centres of a Haskell program that GHC 9.0.2 profiled, with their figures.
fn biography() -> Profile {
    let mut profile = Builder::new()
        .counts(&[], 0, 1, 14_552)
        .counts(&["spin"], 2, 1, 2_151_111_992)
        .ticks(&["spin"], Category::Own, 350, &[])
        .counts(&["read_early"], 1, 0, 0)
        .counts(&["read_early", "early"], 0, 1, 160_000)
        .counts(&["never"], 1, 1, 720_016)
        .ticks(&["never"], Category::Own, 1, &[])
        .counts(&["unreached"], 0, 0, 0)
        .build();
    profile.run.origins = vec![Origin {
        started_ns: 1_798_855_080 * 1_000_000_000,
        ended_ns: Some(1_798_855_200 * 1_000_000_000),
        ..Origin::default()
    }];
    profile
}

#[test]
fn ghc_prof_has_the_columns_of_ghcs_report() {
    // The spacing is GHC's, but for the widths of the names.
    let expected = "\
\tSat Jan  2 02:00 2027 Time and Allocation Profiling Report  (Final)

\t   app +RTS ccprof -RTS input.txt

\ttotal time  =        0.35 secs   (351 ticks @ 1000 us, 1 processor)
\ttotal alloc = 2,152,006,560 bytes  (excludes profiling overheads)

COST CENTRE MODULE SRC            %time %alloc  ticks     bytes

spin        app    src/main.rs:1   99.7  100.0    350 2151111992


                                                    individual      inherited
COST CENTRE MODULE SRC           no.     entries  %time %alloc   %time %alloc  ticks     bytes

MAIN        MAIN   <built-in>      1           0    0.0    0.0   100.0  100.0      0     14552
 never      app    src/main.rs:1   2           1    0.3    0.0     0.3    0.0      1    720016
 read_early app    src/main.rs:1   3           1    0.0    0.0     0.0    0.0      0         0
  early     app    src/main.rs:1   4           0    0.0    0.0     0.0    0.0      0    160000
 spin       app    src/main.rs:1   5           2   99.7  100.0    99.7  100.0    350 2151111992
";
    assert_eq!(text(&biography(), ghc::prof::write), expected);
}

#[test]
fn ghc_json_has_the_keys_and_units_of_ghcs() {
    let found: Value = serde_json::from_slice(&bytes(&biography(), ghc::json::write)).unwrap();
    let centre = |id, label| json!({"id": id, "label": label, "module": "app", "src_loc": "src/main.rs:1", "is_caf": false});
    let node = |[id, entries, alloc, ticks]: [u64; 4], children: &[Value]| json!({"id": id, "entries": entries, "alloc": alloc, "ticks": ticks, "children": children});
    let expected = json!({
        "program": "app", "arguments": ["target/release/app", "input.txt"], "rts_arguments": ["ccprof"],
        "end_time": "Sat Jan  2 02:00 2027", "initial_capabilities": 0,
        "total_time": 0.35, "total_ticks": 351, "tick_interval": 1000, "total_alloc": 2_152_006_560u64,
        "cost_centres": [
            {"id": 1, "label": "MAIN", "module": "MAIN", "src_loc": "<built-in>", "is_caf": false},
            centre(2, "spin"), centre(3, "read_early"), centre(4, "early"), centre(5, "never"), centre(6, "unreached"),
        ],
        "profile": node([1, 0, 14_552, 0], &[
            node([5, 1, 720_016, 1], &[]),
            node([3, 1, 0, 0], &[node([4, 0, 160_000, 0], &[])]),
            node([2, 2, 2_151_111_992, 350], &[]),
            node([6, 0, 0, 0], &[]),
        ]),
    });
    assert_eq!(found, expected);
}

#[test]
fn a_name_is_one_field_of_ghcs_report() {
    let report = text(&fixtures::awkward(), ghc::prof::write);
    let rows = Vec::from_iter(report.lines().skip_while(|line| !line.starts_with("MAIN")));
    assert_eq!(rows.len(), AWKWARD_NAMES.len() + 1);
    assert!(rows.iter().all(|row| row.split_whitespace().count() == 11));
}

#[test]
fn no_text_format_has_a_character_that_acts_on_a_terminal() {
    let is_active = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || c == '\u{202e}';
    for write in TEXT_FORMATS {
        let text = text(&fixtures::awkward(), write);
        assert!(!text.contains(is_active), "{text:?}");
    }
}

#[test]
fn every_format_is_recognised_however_long_the_command() {
    let binary_formats: [Writer; 2] = [
        |tree, out| pprof::write(tree, Metric::Cpu, &[], out),
        |tree, out| out.write_all(&memprof::encode(tree, memprof::Version::Two).unwrap().bytes),
    ];
    let mut profile = fixtures::awkward();
    profile.run.command = vec!["folder/".repeat(500) + "my app", "x".repeat(5000)];
    for write in TEXT_FORMATS.into_iter().chain(binary_formats) {
        let mut start = bytes(&profile, write);
        start.truncate(1024);
        assert!(super::starts_a_file(&start), "{}", start.escape_ascii());
    }
}

#[test]
fn other_tools_files_are_not_taken_for_exports() {
    let starts: [&[u8]; 8] = [
        b"\x1f\x8b\x08\0\0\0\0\0\x04\xff\x01\0\0\xff\xff",
        b"\xfflprofi\x81\x0d\0\0\0\0\0\0\x40\0\0\0\0\0\0\0\0",
        b"# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\ncmd: ccprof\n",
        b"{\"dhatFileVersion\":2\n,\"mode\":\"heap\",\"cmd\":\"ccprof\"",
        b"{\"exporter\":\"speedscope@1.25.0\",\"name\":\"ccprof\"",
        b"JOB \"ccprof +RTS -hc\"\n",
        b"{\n\"program\": \"ccprof\",\n\"arguments\": [\"ccprof\"],\n\"rts_arguments\": [\"-pj\"],\n",
        b"\tSat Jan  2 02:00 2027 Time and Allocation Profiling Report  (Final)\n\n\t   ccprof +RTS -P -RTS\n",
    ];
    for start in starts {
        assert!(!super::starts_a_file(start), "{}", start.escape_ascii());
    }
}

#[test]
fn cpu_time_is_on_the_line_of_the_centre_where_it_fell() {
    let profile = Builder::new()
        .ticks(
            &["f"],
            Category::Own,
            3,
            &[
                ("inlined", "src/other.rs", 5),
                ("f", "/home/app/src/main.rs", 7),
            ],
        )
        .ticks(&["f"], Category::Callee, 2, &[("g", "src/main.rs", 10)])
        .build();
    let text = text(&profile, |tree, out| {
        callgrind::write(tree, Metric::Cpu, out)
    });
    assert!(
        text.ends_with("fn=(2)\n1 2000000 0 0 0 0\n7 3000000 0 0 0 0\n"),
        "{text}"
    );
}

#[test]
fn memprof_splits_a_count_of_more_than_32_bits() {
    let file = |allocs, bytes| {
        let profile = Builder::new().counts(&["f"], 1, allocs, bytes).build();
        memprof::encode(&CallTree::new(&profile), memprof::Version::Four).map(|file| file.bytes)
    };
    let site = |allocs: u32, bytes: u64| [&allocs.to_le_bytes()[..], &bytes.to_le_bytes()].concat();
    let split = file(6_000_000_001, 90_000_000_001).unwrap();
    for part in [
        site(3_000_000_001, 45_000_000_001),
        site(3_000_000_000, 45_000_000_000),
    ] {
        assert!(split.windows(part.len()).any(|window| window == part));
    }
    assert!(
        file(1 << 63, 0)
            .unwrap_err()
            .to_string()
            .contains("no room")
    );
}

#[test]
fn memprof_has_no_lifetimes_that_llvm_would_call_cold() {
    for (mean_ms, is_written) in [(150_000u64, true), (200_000, false)] {
        let mut profile = Builder::new().counts(&[], 0, 3, 24).build();
        profile.run.heap = Some(Reads::None);
        profile.heap.stacks = vec![HeapStack {
            stack: StackId::ROOT,
            held: Held::default(),
            churn: Churn {
                lifetime_ns: 3 * mean_ms * fixtures::MS,
                ..Churn::default()
            },
        }];
        let file = memprof::encode(&CallTree::new(&profile), memprof::Version::Two).unwrap();
        let lifetime = (3 * mean_ms).to_le_bytes();
        assert_eq!(
            file.bytes.windows(8).any(|word| word == lifetime),
            is_written
        );
        assert_eq!(file.note.is_none(), is_written);
    }
}

#[test]
fn a_deep_tree_needs_no_deep_recursion() {
    let profile = fixtures::uniform_tree(100_000, 1);
    assert_eq!(
        text(&profile, ghc::json::write).matches("]}").count(),
        100_001
    );
}

#[test]
fn default_labels_are_those_that_all_runs_share() {
    let origin = |program: &str, commit: &str| {
        let mut origin = Origin::default();
        (origin.command, origin.build.commit) = (vec![program.into()], Some(commit.into()));
        origin
    };
    let labels = |origins: &[Origin], chosen: &[&str]| {
        let mut run = fixtures::server().run;
        run.origins = origins.into();
        let chosen = Vec::from_iter(chosen.iter().map(|label| label.parse().unwrap()));
        json!(pprof::labels::all(&run, &chosen))
    };
    let [old, new, other] = [
        origin("/a/web", "c1"),
        origin("/b/web", "c2"),
        origin("db", "c1"),
    ];
    assert_eq!(labels(&[], &[]), json!({"service_name": "app"}));
    assert_eq!(
        labels(&[old.clone(), old.clone()], &[]),
        json!({"service_name": "web", "version": "c1"})
    );
    assert_eq!(
        labels(&[old.clone(), new], &[]),
        json!({"service_name": "web"})
    );
    assert_eq!(labels(&[old.clone(), other], &[]), json!({"version": "c1"}));
    assert_eq!(
        labels(&[old], &["version=", "service_name=a=b"]),
        json!({"service_name": "a=b"})
    );
}
