//! `[package.metadata.ccprof]` and `[workspace.metadata.ccprof]`.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::instrument::auto::{Level, Pattern};

/// What one table, or the command line, says of `--auto`.
#[derive(Default)]
pub struct Wishes {
    pub level: Option<Level>,
    pub dependencies: Vec<String>,
    pub patterns: Vec<Pattern>,
}

impl Wishes {
    /// `metadata` is the table named `kind.metadata` in the file `manifest`.
    pub fn read(metadata: &Value, kind: &str, manifest: &str) -> Result<Self> {
        let read = |table: &Value| {
            let mut wishes = Self::default();
            let table = table.as_object().context("it must be a table")?;
            table
                .iter()
                .try_for_each(|(key, value)| wishes.set(key, value))?;
            anyhow::Ok(wishes)
        };
        let is_misspelt = |name: &&String| {
            let letters = name.to_lowercase().replace(['-', '_'], "");
            *name != "ccprof" && ["ccprof", "cargoccprof", "ccprofrt"].contains(&&*letters)
        };
        let mut names = metadata.as_object().into_iter().flat_map(|it| it.keys());
        if let Some(name) = names.find(is_misspelt) {
            bail!(
                "[{kind}.metadata.{name}] in {manifest} would be ignored; name it [{kind}.metadata.ccprof]"
            );
        }
        let wishes = metadata.get("ccprof").map(read).transpose();
        Ok(wishes
            .with_context(|| format!("cannot use [{kind}.metadata.ccprof] in {manifest}"))?
            .unwrap_or_default())
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        let texts = || match value {
            Value::String(text) => Ok(vec![text.clone()]),
            list => serde_json::from_value(list.clone())
                .ok()
                .with_context(|| format!("`{key}` must be a list of strings, not {list}")),
        };
        match &*key.replace('_', "-") {
            "auto" => {
                self.level = Some(match value {
                    Value::Bool(false) => Level::Off,
                    Value::Bool(true) => Level::Default,
                    Value::String(all) if all == "all" => Level::All,
                    other => bail!("`auto` must be true, false or \"all\", not {other}"),
                });
            }
            "auto-deps" => self.add_dependencies(&texts()?),
            "auto-include" => self.add_patterns(&texts()?, true),
            "auto-exclude" => self.add_patterns(&texts()?, false),
            _ => bail!(
                "`{key}` is no setting; the settings are auto, auto-deps, auto-include and auto-exclude"
            ),
        }
        Ok(())
    }

    /// As with cargo's features, commas and spaces both part names.
    pub fn add_dependencies(&mut self, lists: &[String]) {
        let names = lists.iter().flat_map(|list| list.split([',', ' ']));
        self.dependencies
            .extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
    }

    pub fn add_patterns(&mut self, texts: &[String], includes: bool) {
        // A comma may also be part of a type.
        let texts = texts
            .iter()
            .flat_map(|text| text.split(move |c| c == ',' && !text.contains('<')))
            .filter(|text| !text.trim().is_empty());
        let pattern = |text: &str| Pattern {
            text: text.trim().to_owned(),
            includes,
        };
        self.patterns.extend(texts.map(pattern));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_table_under_a_misspelt_name_is_refused() {
        for name in ["cargo-ccprof", "cargo_ccprof", "CCProf", "cc-prof"] {
            let wishes = Wishes::read(&json!({name: {}}), "package", "Cargo.toml");
            let error = wishes.err().unwrap().to_string();
            assert!(error.ends_with("name it [package.metadata.ccprof]"));
        }
    }

    #[test]
    fn a_trailing_comma_adds_no_pattern() {
        let mut wishes = Wishes::default();
        wishes.add_patterns(&["a, b,".into()], false);
        let texts = Vec::from_iter(wishes.patterns.iter().map(|it| &it.text));
        assert_eq!(texts, ["a", "b"]);
    }
}
