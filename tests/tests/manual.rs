//! The manual's commands run, its options exist, and its links lead somewhere.

use std::process::Command;

use ccprof_tests::{Page, Run, ccprof, is_installed, root, shell};

/// The starts of the lines that need more than a project and a shell, and the test that has it.
const RUN_ELSEWHERE: [(&str, &str); 4] = [
    ("cargo add ccprof-rt ", "install/main.rs"),
    ("cargo install ", "install/main.rs"),
    ("cargo ccprof top", "top.rs"),
    ("cargo run --release -p cargo-ccprof ", "output.rs"),
];
/// The tests themselves, and the benchmarks, which take longer than all the tests.
const NOT_RUN: [&str; 2] = ["cargo test", "cargo benchmarks"];

fn script(page: &Page) -> String {
    let is_left_out = |line: &&str| {
        let mut starts = RUN_ELSEWHERE.iter().map(|(start, _)| start).chain(&NOT_RUN);
        starts.any(|start| line.starts_with(start))
    };
    let blocks = page.blocks.iter().filter(|block| block.language == "sh");
    let lines = blocks.flat_map(|block| block.text.lines());
    Vec::from_iter(lines.filter(|line| !is_left_out(line))).join("\n")
}

#[test]
fn the_commands_of_each_page_run_in_order() {
    if !["git", "go", "cargo-nextest"].into_iter().all(is_installed) {
        return;
    }
    for (_, test) in RUN_ELSEWHERE {
        assert!(root().join("tests/tests").join(test).exists(), "{test}");
    }
    let scratch = tempfile::tempdir().unwrap();
    let (fixture, project) = (
        root().join("tests/fixtures/manual"),
        scratch.path().join("checkout"),
    );
    Command::new("cp")
        .arg("-R")
        .args([&fixture, &project])
        .succeed();
    let start = "git init -q; echo target > .gitignore; cargo generate-lockfile; git add -A; git commit -qm start";
    shell(start, &project).succeed();

    // The tutorial has a project and a test of its own.
    for page in Page::all()
        .iter()
        .filter(|page| !page.path.ends_with("tutorial.md"))
    {
        let mut shell = shell(
            &format!("git clean -qfd\nset -x\n{}", script(page)),
            &project,
        );
        shell.env_remove("CARGO_TARGET_DIR").env("BASE", "HEAD");
        shell.succeed();
    }
}

#[test]
fn every_option_in_a_synopsis_is_in_the_help() {
    let (pages, mut checked) = (Page::all(), 0);
    let blocks = pages.iter().flat_map(|page| &page.blocks);
    for block in blocks.filter(|it| it.language.is_empty() && it.text.starts_with("cargo ccprof "))
    {
        for synopsis in block.text.split("cargo ccprof ").skip(1) {
            let mut words = synopsis.split([' ', '\n', '[', ']', '|']);
            let help = ccprof(&[words.next().unwrap(), "--help"]).succeed().stdout;
            let known = Vec::from_iter(help.split([' ', '\n', ',', '[']));
            for option in words.filter(|word| word.starts_with('-') && *word != "--") {
                assert!(known.contains(&option), "{option} in {synopsis}");
                checked += 1;
            }
        }
    }
    assert!(checked > 20, "only {checked} options were found");
}

/// As GitHub makes them.
fn anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let text = heading.to_lowercase().replace(' ', "-");
    text.chars().filter(kept).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = Page::read("README.md");
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            let has_part = || {
                Page::read(&target)
                    .headings
                    .iter()
                    .any(|it| anchor(it) == part)
            };
            let is_whole = target.exists() && (part.is_empty() || has_part());
            assert!(is_whole, "{link} in {}", page.path.display());
        }
        let name = page.path.strip_prefix(root()).unwrap().to_str().unwrap();
        let is_listed = readme.links.iter().any(|link| link == name);
        assert!(is_listed || name.ends_with("README.md"), "{name}");
    }
}
