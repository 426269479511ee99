//! What a profiler's annotations cost `cargo build` while profiling is off. This has no target.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Part;
use crate::bench::Bench;
use crate::builder::WORKSPACE;
use crate::process::{self, Time};
use crate::rounds;
use crate::table::{Table, increase, number};
use crate::whole_process::CLOCKS;

pub const PART: Part = Part {
    name: "plain-build",
    title: "A plain build",
    run,
};

const ROUNDS: usize = 10;
const FUNCTIONS: usize = 200;

fn run(bench: &mut Bench) -> Result<Table> {
    let runtime = Path::new(WORKSPACE).join("../../ccprof-rt");
    let runtime = format!("ccprof-rt = {{ path = {runtime:?} }}");
    let folder = tempfile::tempdir()?;
    let create = |name, dependency, attribute| {
        Project::create(folder.path().join(name), dependency, attribute)
    };
    let projects = [
        create("plain", "", "")?,
        create("ccprof", &runtime, "#[ccprof_rt::cost_centre]")?,
        create("hotpath", r#"hotpath = "=0.30.3""#, "#[hotpath::measure]")?,
    ];

    let mut times = [[Time::LONGEST; 2]; 3];
    rounds::interleave(bench.rounds(ROUNDS), &[0, 1, 2], |_, &at| {
        let [clean, again] = &mut times[at];
        clean.keep_least(projects[at].build_clean()?);
        again.keep_least(projects[at].build_after_edit()?);
        Ok(())
    })?;

    let mut table = Table::new(
        "A debug build of 200 annotated functions, with profiling off, and what each crate adds.",
        ["cost", "no annotations", "ccprof-rt", "hotpath"],
    );
    for (build, name) in ["clean build", "build after an edit"]
        .into_iter()
        .enumerate()
    {
        for (clock, ns) in CLOCKS {
            let [plain, ours, theirs] = times.map(|it| ns(it[build]) / 1e6);
            let [ours, theirs] = [ours, theirs].map(|it| increase(it - plain));
            table.push(vec![
                format!("{name}, {clock} ms"),
                number(plain),
                ours,
                theirs,
            ]);
        }
    }
    let mut compiled = vec!["other crates compiled".to_owned()];
    let mut locked = vec!["other packages in Cargo.lock".to_owned()];
    for project in &projects {
        compiled.push((project.compiled_crates()? - 1).to_string());
        locked.push((project.locked_packages()? - 1).to_string());
    }
    table.push(compiled);
    table.push(locked);
    Ok(table)
}

struct Project {
    folder: PathBuf,
    source: String,
}

impl Project {
    fn create(folder: PathBuf, dependency: &str, attribute: &str) -> Result<Self> {
        let function = |n| {
            format!("{attribute}\nfn f{n}(x: u64) -> u64 {{ (0..x).map(|it| it ^ {n}).sum() }}\n")
        };
        let calls = String::from_iter((0..FUNCTIONS).map(|n| format!("f{n}(1); ")));
        let source =
            String::from_iter((0..FUNCTIONS).map(function)) + &format!("fn main() {{ {calls} }}\n");
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("src/main.rs"), &source)?;
        let manifest = format!(
            "[package]\nname = \"app\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependency}\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        // Pins the versions.
        fs::copy(
            Path::new(WORKSPACE).join("Cargo.lock"),
            folder.join("Cargo.lock"),
        )?;
        let project = Self { folder, source };
        // Downloads what it needs.
        project.cargo(&["build"])?;
        Ok(project)
    }

    fn cargo(&self, words: &[&str]) -> Result<process::Finished> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(words).current_dir(&self.folder);
        process::run(cargo.env("CARGO_TARGET_DIR", "target"))
    }

    fn build_clean(&self) -> Result<Time> {
        self.cargo(&["clean"])?;
        Ok(self.cargo(&["build", "--frozen"])?.time)
    }

    fn build_after_edit(&self) -> Result<Time> {
        fs::write(self.folder.join("src/main.rs"), &self.source)?;
        Ok(self.cargo(&["build", "--frozen"])?.time)
    }

    fn compiled_crates(&self) -> Result<usize> {
        let tree = self.cargo(&["tree", "--prefix=none"])?.stdout;
        Ok(tree.lines().filter(|line| !line.ends_with("(*)")).count())
    }

    fn locked_packages(&self) -> Result<usize> {
        let lock = fs::read_to_string(self.folder.join("Cargo.lock"))?;
        Ok(lock.matches("[[package]]").count())
    }
}
