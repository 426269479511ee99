//! Settles what `--auto` does with each package, from the command line, the manifests and what the
//! build depends on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use cargo_metadata::{Metadata, Package};

use super::config::Config;
use super::dependencies::{self, RUNTIME};
use super::manifest::Wishes;
use super::modes::AutoLevel;
use super::{Goal, Modes, Request};
use crate::instrument::auto::{Level, Pattern, Selection, wildcard_matches};

pub struct AutoPlan {
    /// By package. One that is not here keeps its sources.
    pub selections: BTreeMap<String, Selection>,
    /// Those that apply to the whole build.
    pub patterns: BTreeSet<Pattern>,
}

impl AutoPlan {
    pub fn new(request: &Request, config: &Config) -> Result<Self> {
        let metadata = &config.metadata;
        let roots = chosen_packages(request, metadata);
        let in_build = dependencies::in_build(
            request,
            config,
            &Vec::from_iter(roots.iter().copied().map(spec)),
        )?;
        let of_package = |package: &Package| {
            Wishes::read(&package.metadata, "package", package.manifest_path.as_str())
        };

        // The first to name a level decides.
        let command_line = on_command_line(request.modes);
        let mut general = roots
            .iter()
            .copied()
            .map(of_package)
            .collect::<Result<Vec<_>>>()?;
        general.push(Wishes::read(
            &metadata.workspace_metadata,
            "workspace",
            metadata.workspace_root.join("Cargo.toml").as_str(),
        )?);
        let all = || [&command_line].into_iter().chain(&general);
        let level = all().find_map(|wishes| wishes.level);
        let implied = if in_build.contains(RUNTIME) {
            Level::Off
        } else {
            Level::Default
        };
        let patterns = BTreeSet::from_iter(all().flat_map(|wishes| wishes.patterns.clone()));

        let mut selections = BTreeMap::new();
        for name in all().flat_map(|wishes| &wishes.dependencies) {
            let is_meant = |package: &&String| {
                wildcard_matches(&name.replace('_', "-"), &package.replace('_', "-"))
            };
            let meant = Vec::from_iter(in_build.iter().filter(is_meant));
            if meant.is_empty() {
                let problem = format!(
                    "--auto-deps names `{name}`, which is not in this build; `cargo tree` lists the packages that are"
                );
                // A manifest also serves builds with other features.
                ensure!(!command_line.dependencies.contains(name), problem);
                crate::print_warning(&problem);
            }
            let selection = Selection {
                folder: None,
                level: level
                    .filter(|level| *level == Level::All)
                    .unwrap_or(Level::Default),
                patterns: patterns.iter().cloned().collect(),
            };
            selections.extend(
                meant
                    .into_iter()
                    .map(|package| (package.clone(), selection.clone())),
            );
        }
        for package in &metadata.packages {
            let own = of_package(package)?;
            let as_dependency = selections
                .get(package.name.as_str())
                .map(|named| named.level);
            let selection = Selection {
                folder: package.manifest_path.parent().map(Into::into),
                level: (as_dependency.or(command_line.level).or(own.level).or(level))
                    .unwrap_or(implied),
                patterns: BTreeSet::from_iter(patterns.iter().cloned().chain(own.patterns))
                    .into_iter()
                    .collect(),
            };
            selections.insert(package.name.to_string(), selection);
        }
        selections.remove(RUNTIME);
        Ok(Self {
            selections,
            patterns,
        })
    }
}

/// Names a package to cargo, which cannot read back the id of one whose name is not ASCII.
fn spec(package: &Package) -> String {
    match package.name.is_ascii() {
        true => package.id.repr.clone(),
        false => format!("{}@{}", package.name, package.version),
    }
}

fn on_command_line(modes: &Modes) -> Wishes {
    let mut wishes = Wishes {
        level: match modes.auto {
            Some(AutoLevel::Default) => Some(Level::Default),
            Some(AutoLevel::All) => Some(Level::All),
            None => modes.no_auto.then_some(Level::Off),
        },
        ..Wishes::default()
    };
    wishes.add_dependencies(&modes.auto_deps);
    wishes.add_patterns(&modes.auto_include, true);
    wishes.add_patterns(&modes.auto_exclude, false);
    wishes
}

/// The members whose targets the user asked for. If that is none, cargo will say so.
fn chosen_packages<'m>(request: &Request, metadata: &'m Metadata) -> Vec<&'m Package> {
    let Request {
        options,
        selection,
        goal,
        ..
    } = request;
    let is_named = |specs: &[String], package: &Package| {
        specs
            .iter()
            .any(|spec| wildcard_matches(spec.split('@').next().unwrap_or(spec), &package.name))
    };
    let mut packages = metadata.workspace_packages();
    if selection.workspace {
        packages.retain(|package| !is_named(&selection.exclude, package));
    } else if !options.package.is_empty() {
        packages.retain(|package| is_named(&options.package, package));
    } else {
        packages = metadata.workspace_default_packages();
    }
    let names = [&options.bin[..], &options.example].concat();
    let has_program = |package: &&Package| {
        package.targets.iter().any(|target| match names.is_empty() {
            true => target.is_bin(),
            false => (target.is_bin() || target.is_example()) && names.contains(&target.name),
        })
    };
    if *goal == Goal::Run || *goal == Goal::Build && !names.is_empty() {
        packages.retain(has_program);
    }
    packages
}
