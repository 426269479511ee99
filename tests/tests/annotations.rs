//! Every shape of code that can be annotated: it compiles in both builds under strict lints, behaves
//! alike in both, and gives the entries that are derived by hand from the fixtures.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use ccprof_tests::{Export, Project, Run, is_installed};

const EDITIONS_WITH_ASYNC: [&str; 3] = ["2018", "2021", "2024"];

/// Runs both builds, which must print the same, and gives the profile.
#[track_caller]
fn profile_like_plain(project: &Project, arguments: &[&str]) -> Export {
    let profiled = project.profile(arguments);
    assert_eq!(profiled.run.stdout, plain_output(project, arguments));
    profiled.export
}

fn plain_output(project: &Project, arguments: &[&str]) -> String {
    project.cargo(&["run"]).args(arguments).succeed().stdout
}

fn in_edition(fixture: &str, edition: &str) -> Project {
    let project = Project::fixture(fixture);
    let path = project.dir.join("Cargo.toml");
    let manifest = fs::read_to_string(&path).unwrap();
    assert!(manifest.contains("edition = \"2024\""));
    fs::write(
        path,
        manifest.replace("\"2024\"", &format!("\"{edition}\"")),
    )
    .unwrap();
    project
}

#[test]
fn synchronous_shapes() {
    let export = profile_like_plain(&Project::fixture("shapes"), &[]);
    let outline = "
        1 $::main
          2 $::functions::generic
          1 $::functions::opaque
          1 $::functions::foreign
          1 $::functions::line_below
          1 $::functions::line_above
          2 $::functions::fallible
          1 $::functions::patterns
          1 a chosen name
          1 $::functions::outer
            1 $::functions::outer::inner
          1 $::functions::doubled
            1 product
          1 $::functions::finish

          2 $::containers::Counter::bump
          1 method's own name
          1 $::containers::Count::twice
            2 <$::containers::Counter as $::containers::Count>::count
          2 $::containers::Wrapper::into_inner
          1 $::containers::unimported::run
            1 $::containers::unimported::run::local
            1 module's own name
            1 $::containers::unimported::nested::deep
            1 $::containers::unimported::exempt::loud
          1 imported
            1 $::containers::imported::qualified

          4 step
            3 inner
          1 temporary
          1 braces
          1 operand
          1 digit
          1 statement
            1 digit";
    export.assert_entries("shapes", outline);
}

#[test]
fn edition_2015_without_std_and_with_the_runtime_renamed() {
    let export = profile_like_plain(&Project::fixture("shapes-2015"), &[]);
    let outline = "
        1 $::make
        1 call
          0 $::make
            1 $::old_names
        1 $::bare::without_prelude
        1 $::read";
    export.assert_entries("shapes_2015", outline);
}

#[test]
fn async_functions_are_entered_once_and_charged_for_every_poll() {
    let outline = "
        1 above
          1 $::generic
            1 leaf
          1 $::borrowed
            1 leaf
          2 $::coerced
            2 leaf
          1 $::fallible
            1 leaf
          1 $::opaque
            1 leaf
          1 $::callback
            1 leaf
          1 $::unsendable_output
            1 leaf
          1 $::unsendable_argument
            1 leaf
          3 $::recursive
          1 $::Label::append
            1 $::Label::text
              1 leaf
          1 $::Label::shown
            1 leaf
          1 $::traced
            1 leaf
          1 block
            1 leaf";
    let export = profile_like_plain(&Project::fixture("shapes-async"), &["--", "functions"]);
    export.assert_entries("shapes_async::functions", outline);
}

#[test]
fn returned_futures_are_entered_at_the_call_and_charged_for_every_poll() {
    let outline = "
        1 below
          2 $::block
            1 leaf
          2 $::early
            2 leaf
          3 $::boxed
            1 leaf
          1 $::aliased
            1 leaf
          1 $::cloneable
          2 $::recursive
          1 $::hidden_return
          1 leaf
          1 $::concrete";
    let export = profile_like_plain(&Project::fixture("shapes-async"), &["--", "returned"]);
    export.assert_entries("shapes_async::returned", outline);
}

#[test]
fn async_trait_methods_count_alike_wherever_the_attribute_is() {
    let outline = "
        1 <$::Above as $::Service>::call
          1 leaf
        1 <$::Below as $::Service>::call
          1 leaf
        1 <$::OnMethod as $::Service>::call
          1 leaf
        1 $::Service::provided
          1 <$::Above as $::Service>::call
            1 leaf
        1 $::Native::native
          1 leaf";
    let export = profile_like_plain(&Project::fixture("shapes-async"), &["--", "traits"]);
    export.assert_entries("shapes_async::traits", outline);
}

#[test]
fn arguments_drop_in_the_plain_order_and_only_async_ones_in_the_centre() {
    // The four futures that never start hold 7, 3, 3 and 3 values, and enter nothing.
    let outline = "
        19 drop
        2 parameters
          17 drop
          1 leaf
        2 unused self
          6 drop
          1 leaf
        2 part of self
          6 drop
          1 leaf
        2 self in a macro
          6 drop
          1 leaf
        2 moved from self
          6 drop
          1 leaf";
    for edition in EDITIONS_WITH_ASYNC {
        let export = profile_like_plain(&in_edition("shapes-async", edition), &["--", "drops"]);
        // Who pays for the last expression's temporary.
        let synchronous = match edition {
            "2024" => {
                "
        1 caller
          1 drop
          1 synchronous
            1 drop"
            }
            _ => {
                "
        1 caller
          2 drop
          1 synchronous"
            }
        };
        export.assert_entries("", &format!("{outline}{synchronous}"));
    }
}

#[test]
fn a_future_grows_by_two_words_a_level() {
    const WORD: usize = size_of::<usize>();
    let project = Project::fixture("shapes-async");
    let plain = plain_output(&project, &["--", "sizes"]);
    let profiled = project.profile(&["--", "sizes"]).run.stdout;
    assert_eq!([plain.lines().count(), profiled.lines().count()], [8, 8]);

    for (plain, profiled) in plain.lines().zip(profiled.lines()) {
        let number = |line: &str, column| {
            line.split(' ')
                .nth(column)
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        let words = 2 * number(plain, 1);
        let limit = number(plain, 2).next_multiple_of(WORD) + words * WORD;
        assert!(number(profiled, 2) <= limit, "{plain} became {profiled}");
    }
}

#[test]
fn closures_thunks_and_lazy_statics_run_under_their_own_stacks() {
    let outline = "
        1 maker
        1 user
          0 maker
            2 work
        1 delayer
          2 work
        1 forcer
        1 adder
          2 work

        1 asker
          2 work
        0 CAF
          10 work
          1 table
            1 work
          1 macro table
            1 work";
    for edition in EDITIONS_WITH_ASYNC {
        let export = profile_like_plain(&in_edition("shapes-deferred", edition), &[]);
        export.assert_entries("", outline);
    }
}

#[test]
fn the_attribute_goes_above_or_below_a_test_attribute() {
    let synchronous = "
        1 $::tests::above
          1 $::functions::generic
        1 $::tests::below
          1 $::functions::generic";
    let asynchronous = "
        1 $::tests::above
          1 $::functions::generic
            1 leaf
        1 $::tests::below
          1 $::functions::generic
            1 leaf";
    for (fixture, outline) in [("shapes", synchronous), ("shapes-async", asynchronous)] {
        let profiled = Project::fixture(fixture).profile_of("test", &["--release"], |_| {});
        profiled
            .complete()
            .export
            .assert_entries(&fixture.replace('-', "_"), outline);
    }
}

#[test]
fn pedantic_clippy_has_nothing_to_say() {
    if !is_installed("cargo-clippy") {
        return;
    }
    for fixture in ["shapes", "shapes-async", "shapes-deferred"] {
        let project = Project::fixture(fixture);
        let clippy = project.cargo(&["clippy", "--all-targets"]).succeed();
        assert!(!clippy.stderr.contains("warning"), "{}", clippy.stderr);
    }
}

#[test]
fn a_plain_build_has_the_machine_code_of_the_unannotated_program() {
    if !is_installed("objcopy") {
        return;
    }
    let project = Project::fixture("shapes-unchanged");
    let binary = project.target_dir.join("release/shapes-unchanged");
    let machine_code = || {
        assert_eq!(plain_output(&project, &["--release"]), "Ready(\"0 1 2\")\n");
        let section = project.scratch().join("text");
        Command::new("objcopy")
            .args(["--output-target=binary", "--only-section=.text"])
            .args([&binary, &section])
            .succeed();
        fs::read(section).unwrap()
    };

    let annotated = machine_code();
    let symbols = Command::new("nm").arg(&binary).succeed().stdout;
    assert!(symbols.contains("shapes_unchanged") && !symbols.contains("ccprof"));

    let unannotated = fs::read(project.dir.join("unannotated.rs")).unwrap();
    fs::write(project.dir.join("src/main.rs"), unannotated).unwrap();
    assert!(!annotated.is_empty() && annotated == machine_code());
}

#[test]
fn auto_wraps_async_functions_as_the_attribute_does() {
    let outlines = [
        (
            "functions",
            "$::functions::run;$::functions::borrowed;$::pause",
        ),
        (
            "traits",
            "$::traits::run;<$::traits::Below as $::traits::Service>::call;<$::Pause as Future>::poll;leaf",
        ),
        (
            "returned",
            "$::returned::run;$::returned::boxed;<$::Pause as Future>::poll;leaf",
        ),
        ("drops", "$::main"),
    ];
    for edition in ["2018", "2024"] {
        let project = in_edition("shapes-async", edition);
        for file in fs::read_dir(project.dir.join("src")).unwrap() {
            let path = file.unwrap().path();
            let text = fs::read_to_string(&path)
                .unwrap()
                .replace("#![deny(", "#![allow(");
            let lines = text
                .lines()
                .filter(|line| !line.trim_start().starts_with("#[cost_centre"));
            fs::write(path, Vec::from_iter(lines).join("\n")).unwrap();
        }
        for (part, path) in outlines {
            let profiled = project.profile(&["--auto=all", "--", part]);
            assert_eq!(profiled.run.stdout, plain_output(&project, &["--", part]));
            assert!(
                !profiled.export.json["run"]["uninstrumented"]
                    .to_string()
                    .contains("does not compile")
            );
            let path = path.replace('$', "shapes_async");
            let entries = profiled.export.entries();
            assert!(
                entries
                    .iter()
                    .any(|(found, count)| found.ends_with(&path) && *count == 1),
                "{path} in {entries:#?}"
            );
        }
    }
}

#[test]
fn annotations_and_auto_make_one_tree() {
    let project = Project::fixture("shapes");
    let annotated = project.profile(&[]).export.entries();
    let mixed = project.profile(&["--auto=all"]).export.entries();
    let by_centre = |entries: BTreeMap<String, u64>| {
        let mut sums = BTreeMap::<String, u64>::new();
        for (path, count) in entries {
            *sums
                .entry(path.rsplit(';').next().unwrap().to_owned())
                .or_default() += count;
        }
        sums
    };
    let (annotated, mut mixed) = (by_centre(annotated), by_centre(mixed));
    assert_eq!(mixed["shapes::functions::run"], 1);
    assert!(
        !mixed
            .keys()
            .any(|name| name.ends_with("::quiet") || name.ends_with("skipped")),
        "{mixed:#?}"
    );
    mixed.retain(|name, _| annotated.contains_key(name));
    assert_eq!(mixed, annotated);
}

#[test]
fn tail_calls_stay_jumps_and_a_renamed_annotation_counts_once() {
    let project = Project::fixture("shapes");
    fs::write(
        project.dir.join("src/main.rs"),
        r#"#![deny(warnings)]
        use ccprof_rt::{cost_centre, cost_centre as timed};

        struct Noisy(&'static str);
        impl Drop for Noisy {
            fn drop(&mut self) { println!("{}", self.0) }
        }
        impl Noisy {
            #[cost_centre]
            fn drops(self, mut n: u8, (_, _b): (Noisy, Noisy), kept: Noisy) -> Box<dyn Send> {
                thread_local!(static UNIQUE: () = ());
                let _local = Noisy("local");
                n -= 1;
                if n == 0 { return Box::new(UNIQUE.with(|()| Noisy("temporary").0.len())) }
                Noisy("inner").drops(n, (Noisy("c"), Noisy("d")), kept)
            }
        }

        #[cost_centre]
        fn ping(n: u64) -> u64 { if n == 0 { 0 } else { pong(n - 1) } }
        #[cost_centre]
        fn pong(n: u64) -> u64 { ping(n) }

        struct Both;
        #[cost_centre]
        impl Both {
            #[timed(name = "once")]
            fn named() {}
            #[timed(skip)]
            fn skipped() {}
        }

        fn main() {
            Noisy("outer").drops(2, (Noisy("a"), Noisy("b")), Noisy("kept"));
            println!("{} {:?}", ping(std::hint::black_box(5_000_000)), (Both::named(), Both::skipped()));
        }"#,
    )
    .unwrap();
    let profiled = project.profile_with(&[], |_| {});
    assert_eq!(profiled.run.stdout, plain_output(&project, &["--release"]));
    let outline = "
        2 $::Noisy::drops
        5000001 $::ping
          5000000 $::pong
        1 once";
    profiled.export.assert_entries("shapes", outline);
}

#[test]
fn an_await_that_a_macro_hides_in_scc_is_refused() {
    let project = Project::fixture("shapes");
    fs::write(
        project.dir.join("src/main.rs"),
        "macro_rules! wait { () => { async {}.await } }
        fn main() { drop(async { ccprof_rt::scc!(\"held\", wait!()) }) }",
    )
    .unwrap();
    let said = project.ccprof(&["build"]).succeed().stderr;
    assert!(said.contains("a macro in `scc!` awaits"), "{said}");
}
