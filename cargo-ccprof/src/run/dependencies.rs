//! Which packages a build holds. `cargo tree` knows, and its answer is kept for as long as it is true.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use cargo_metadata::semver::{Version, VersionReq};

use super::config::{self, Config};
use super::{Failed, Goal, Request};
use crate::instrument::fingerprint;

pub const RUNTIME: &str = "ccprof-rt";

/// The names of those that are compiled for the target. `roots` are used if the user named none.
pub fn in_build(request: &Request, config: &Config, roots: &[String]) -> Result<BTreeSet<String>> {
    let Request {
        options,
        selection,
        goal,
        ..
    } = request;
    let has_dev = !matches!(goal, Goal::Run | Goal::Build)
        || !options.example.is_empty()
        || selection.needs_dev_dependencies();
    let edges = if has_dev {
        "normal,dev,no-proc-macro"
    } else {
        "normal,no-proc-macro"
    };
    let mut words = Vec::from(
        [
            "tree",
            "--prefix=none",
            "--edges",
            edges,
            "--target",
            &config.target,
        ]
        .map(OsString::from),
    );
    words.extend(options.resolution_words());
    words.extend(selection.package_words());
    // A feature may belong to another of the default members.
    if options.package.is_empty() && !selection.workspace && options.features.is_empty() {
        words.extend(roots.iter().map(|root| format!("--package={root}").into()));
    }

    let packages = serde_json::to_string(&config.metadata.packages)?;
    let answer = || {
        let lock = std::fs::read(config.metadata.workspace_root.join("Cargo.lock")).ok();
        config
            .own_dir
            .join("packages")
            .join(fingerprint((&words, &packages, lock)))
    };
    let tree = match std::fs::read_to_string(answer()) {
        Ok(tree) => tree,
        Err(_) => {
            let mut cargo = config::cargo();
            cargo.args(&words).args(options.quiet.then_some("--quiet"));
            // Cargo may leave a note on the compiler in its target directory.
            cargo.env("CARGO_TARGET_DIR", &config.own_dir);
            let output = cargo
                .stdin(Stdio::null())
                .stderr(Stdio::inherit())
                .output()
                .context("could not start cargo")?;
            ensure!(output.status.success(), Failed(output.status));
            // By now cargo may have written the lock file.
            let (path, tree) = (answer(), String::from_utf8(output.stdout)?);
            fs_err::create_dir_all(path.with_file_name(""))?;
            let scratch = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
            fs_err::write(scratch.path(), &tree)?;
            scratch.persist(path)?;
            tree
        }
    };
    let mut names = BTreeSet::new();
    for (name, rest) in tree.lines().filter_map(|line| line.split_once(" v")) {
        if name == RUNTIME {
            let version = rest.split(' ').next().unwrap_or_default();
            check_runtime(&version.parse()?, &env!("CARGO_PKG_VERSION").parse()?)?;
        }
        names.insert(name.to_owned());
    }
    Ok(names)
}

/// The tool's recorder has all that a runtime calls if that is no newer, and of the same series by
/// cargo's rules. Several such runtimes may be in one build, and share the recorder.
fn check_runtime(runtime: &Version, tool: &Version) -> Result<()> {
    let install = format!("`cargo install cargo-ccprof --version {runtime}`");
    let problem = format!("this build has {RUNTIME} {runtime}, and this is cargo-ccprof {tool}");
    ensure!(runtime <= tool, "{problem}, which is older; run {install}");
    ensure!(
        VersionReq::parse(&format!("^{runtime}"))?.matches(tool),
        "{problem}, which cannot serve it; run {install}, or move to {RUNTIME} {tool} \
         (`cargo tree --invert {RUNTIME}@{runtime}` shows what depends on it)"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_serves_the_runtimes_of_its_series_up_to_its_own() {
        for (runtime, tool, is_served) in [
            ("0.3.2", "0.3.2", true),
            ("0.3.0", "0.3.2", true),
            ("0.3.3", "0.3.2", false),
            ("0.2.9", "0.3.2", false),
            ("1.0.4", "1.2.0", true),
            ("1.2.0", "2.0.0", false),
            ("1.0.0-rc.1", "1.0.0-rc.1", true),
        ] {
            let checked = check_runtime(&runtime.parse().unwrap(), &tool.parse().unwrap());
            assert_eq!(checked.is_ok(), is_served, "{runtime} with {tool}");
        }
    }
}
