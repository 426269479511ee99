//! Stacks follow GHC's rules: against GHC's own results, and against a naive model.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;

use ccprof_tests::{Export, Project, Run};

/// Case, stack and entries, from GHC 9.0.2's profiles of the same programs in Haskell.
const GHC_ENTRIES: &str = include_str!("../data/ghc-entries.tsv");

#[test]
fn all_eleven_cases_give_the_stacks_and_entries_of_ghc() {
    let mut cases: BTreeMap<&str, BTreeMap<String, u64>> = BTreeMap::new();
    for line in GHC_ENTRIES.lines() {
        let [case, stack, entries] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        cases
            .entry(case)
            .or_default()
            .insert(stack.to_owned(), entries.parse().unwrap());
    }
    assert_eq!(cases.len(), 11);
    let project = Project::fixture("ghc");
    for profile in ["release", "dev"] {
        for (case, expected) in &cases {
            let mut entries = project
                .profile(&["--profile", profile, case])
                .export
                .entries();
            assert_eq!(entries.remove("CAF"), (*case == "caf").then_some(0));
            let entries = entries
                .into_iter()
                .map(|(path, count)| (path.replace(&format!("ghc::{case}::"), ""), count));
            assert_eq!(
                &BTreeMap::from_iter(entries),
                expected,
                "{case} in {profile}"
            );
        }
    }
}

#[test]
fn recursion_that_is_a_loop_in_a_plain_build_stays_one() {
    let project = Project::fixture("ghc");
    let profiled = project.profile(&["loops"]);
    assert_eq!(
        profiled.run.stdout,
        project
            .cargo(&["run", "--release", "loops"])
            .succeed()
            .stdout
    );
    for function in ["tail", "accumulating", "Countdown::statement"] {
        assert_eq!(
            profiled
                .export
                .row(&format!("ghc::loops::root;ghc::loops::{function}"))
                .get("entries"),
            10_000_001
        );
    }
    let back_edges = profiled
        .export
        .list("back_edges")
        .iter()
        .map(|edge| edge["count"].as_u64());
    assert_eq!(Vec::from_iter(back_edges), [Some(10_000_000); 3]);
}

#[test]
fn random_calls_give_what_a_naive_model_gives() {
    let project = Project::fixture("script");
    let program = project.build(&[]);
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        // Few centres make recursion; many make wide tables.
        let centres = [3, 6, 41][seed as usize % 3];
        let mut script: Vec<Step> = (0..60)
            .map(|_| Step::random(&mut random, centres, 5))
            .collect();
        script = script
            .into_iter()
            .map(|step| Step::new('u', 0, vec![step]))
            .collect();
        // Often enough that edges which share a home are moved apart.
        let hot = (0..centres)
            .filter(|_| random.bool())
            .map(|centre| Step::new('e', centre, Vec::new()));
        script.push(Step::new('r', 9000, hot.collect()));

        let (export, model) = (play(&project, &program, &script, None), Model::of(&script));
        let is_modelled = |path: &str| path.starts_with("script") && !path.ends_with("aside");
        let rows = export.rows().into_iter().map(|(path, row)| {
            (
                path,
                ["entries", "allocs", "bytes", "words"].map(|metric| row.get(metric)),
            )
        });
        let rows: BTreeMap<_, _> = rows
            .filter(|(path, costs)| is_modelled(path) && *costs != [0; 4])
            .collect();
        assert_eq!(rows, model.costs, "seed {seed}");
        let edges = export.list("back_edges").iter();
        let edges = edges.map(|edge| {
            (
                (Export::path(&edge["from"]), Export::path(&edge["to"])),
                edge["count"].as_u64().unwrap(),
            )
        });
        assert_eq!(BTreeMap::from_iter(edges), model.back_edges, "seed {seed}");
    }
}

#[test]
fn past_the_limit_on_stacks_costs_go_to_a_bucket_and_totals_stay_exact() {
    let project = Project::fixture("script");
    let program = project.build(&[]);
    let call = |centre, body| Step::new('e', centre, body);
    let pairs = |outer| {
        (20..39).map(move |inner| {
            call(
                outer,
                vec![call(inner, vec![Step::new('a', 10, Vec::new())])],
            )
        })
    };
    let script: Vec<Step> = (0..20).flat_map(pairs).collect();

    let (whole, cut) = (
        play(&project, &program, &script, None),
        play(&project, &program, &script, Some("50")),
    );
    assert_eq!(cut.rows().len(), 50);
    // `MAIN`, the bucket, `script`, two outer centres with 19 children each, and a third with 6.
    let unplaced = 20 * 19 - (19 + 19 + 6);
    assert_eq!(
        cut.row("OVERFLOW").counts(),
        [unplaced + 17 * 19, unplaced, unplaced * 10]
    );
    for metric in ["entries", "allocs", "bytes", "words"] {
        assert_eq!(cut.total(metric), whole.total(metric), "{metric}");
    }
    assert!(
        cut.notes()[0].contains("limit of 50 stacks"),
        "{:?}",
        cut.notes()
    );
}

fn play(project: &Project, program: &Path, script: &[Step], max_stacks: Option<&str>) -> Export {
    let (dir, mut text) = (project.scratch(), String::new());
    script.iter().for_each(|step| step.write(&mut text));
    fs::write(dir.join("script"), text).unwrap();
    let mut command = ccprof_tests::built_program(program);
    command.envs(max_stacks.map(|limit| ("CCPROF_MAX_STACKS", limit)));
    command
        .env("CCPROF_DIR", &dir)
        .stdin(File::open(dir.join("script")).unwrap())
        .succeed();
    Export::of(&dir)
}

/// As `fixtures/script` reads it.
struct Step {
    kind: char,
    number: usize,
    body: Vec<Step>,
}

impl Step {
    fn new(kind: char, number: usize, body: Vec<Step>) -> Self {
        Self { kind, number, body }
    }

    fn random(random: &mut fastrand::Rng, centres: usize, depth: u32) -> Self {
        let kind = random
            .choice("eeeeeeeeeeeeeeaaaakkcctturps".chars().collect::<Vec<_>>())
            .unwrap();
        let number = match kind {
            'e' => random.usize(..centres),
            'a' => random.usize(1..100),
            _ => random.usize(..4),
        };
        let len = if depth == 0 || "akp".contains(kind) {
            0
        } else {
            random.usize(..5)
        };
        Self::new(
            kind,
            number,
            (0..len)
                .map(|_| Self::random(random, centres, depth - 1))
                .collect(),
        )
    }

    fn write(&self, text: &mut String) {
        write!(text, "{}{} ", self.kind, self.number).unwrap();
        self.body.iter().for_each(|step| step.write(text));
        text.push_str(") ");
    }
}

/// The rules, with a stack as a list of names.
#[derive(Default)]
struct Model {
    costs: BTreeMap<String, [u64; 4]>,
    back_edges: BTreeMap<(String, String), u64>,
    slots: [Option<Vec<String>>; 4],
}

fn push(mut stack: Vec<String>, centre: &str) -> Vec<String> {
    match stack.iter().position(|name| name == centre) {
        Some(at) => stack.truncate(at + 1),
        None => stack.push(centre.to_owned()),
    }
    stack
}

impl Model {
    fn of(script: &[Step]) -> Self {
        let mut model = Self::default();
        model.costs.insert("script".to_owned(), [1, 0, 0, 0]);
        model.play(&["script".to_owned()], script);
        model
    }

    fn charge(&mut self, stack: &[String], costs: [usize; 4]) {
        let sums = self.costs.entry(stack.join(";")).or_default();
        sums.iter_mut()
            .zip(costs)
            .for_each(|(sum, cost)| *sum += cost as u64);
    }

    /// `None` if it panics.
    fn play(&mut self, stack: &[String], steps: &[Step]) -> Option<()> {
        for &Step {
            kind,
            number,
            ref body,
        } in steps
        {
            match (kind, self.slots.get(number).cloned().flatten()) {
                ('e', _) => {
                    let reached = push(stack.to_vec(), &format!("c{}", number.min(39)));
                    self.charge(&reached, [1, 0, 0, 0]);
                    if reached.len() <= stack.len() {
                        *self
                            .back_edges
                            .entry((stack.join(";"), reached.join(";")))
                            .or_default() += 1;
                    }
                    self.play(&reached, body)?;
                }
                ('a', _) => self.charge(stack, [0, 1, number, number.div_ceil(8)]),
                ('r', _) => (0..number).try_for_each(|_| self.play(stack, body))?,
                ('k', _) => self.slots[number] = Some(stack.to_vec()),
                ('c', Some(captured)) => {
                    let shared = stack
                        .iter()
                        .zip(&captured)
                        .take_while(|(a, b)| a == b)
                        .count();
                    self.play(
                        &captured[shared..]
                            .iter()
                            .fold(stack.to_vec(), |stack, centre| push(stack, centre)),
                        body,
                    )?;
                }
                ('t', Some(captured)) => self.play(&captured, body)?,
                ('p', _) => return None,
                ('u' | 's', _) => _ = self.play(stack, body),
                _ => {}
            }
        }
        Some(())
    }
}
