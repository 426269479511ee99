//! The values of `--config`, which the library that reads cargo's files does not take.

use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::{Table, Value};

/// The last comes first.
pub struct Overrides(Vec<Table>);

impl Overrides {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let parse = |argument: &String| {
            let text = std::fs::read_to_string(argument).unwrap_or_else(|_| argument.clone());
            text.parse().with_context(|| {
                format!("--config {argument} is neither a TOML file nor a TOML setting")
            })
        };
        arguments
            .iter()
            .rev()
            .map(parse)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        self.0.iter().find_map(|table| {
            keys[1..]
                .iter()
                .try_fold(table.get(keys[0])?, |value, key| value.get(key))
        })
    }

    pub fn words(&self, keys: &[&str]) -> Option<Vec<String>> {
        match self.get(keys)? {
            Value::String(text) => Some(text.split_whitespace().map(str::to_owned).collect()),
            list => list.clone().try_into().ok(),
        }
    }

    pub fn for_target(&self, setting: &str, target: &str, cfgs: &[Cfg]) -> Option<Vec<String>> {
        let platforms = self
            .0
            .iter()
            .filter_map(|table| table.get("target")?.as_table())
            .flat_map(Table::keys);
        let mut matching = platforms.filter(|key| {
            key.parse::<Platform>()
                .is_ok_and(|platform| platform.matches(target, cfgs))
        });
        matching.find_map(|key| self.words(&["target", key, setting]))
    }
}
