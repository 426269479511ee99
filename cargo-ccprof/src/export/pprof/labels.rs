//! The labels by which a store of many profiles tells services and their versions apart.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::profile::{Run, program};

/// `KEY=VALUE`, from the command line.
#[derive(Clone, Debug)]
pub struct Label {
    key: String,
    value: String,
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
        // Prometheus's rule, which the stores follow.
        let is_name = key.starts_with(|c: char| !c.is_ascii_digit())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            return Err("a key has letters, digits and `_`, and does not start with a digit");
        }
        Ok(Label {
            key: key.into(),
            value: value.into(),
        })
    }
}

/// The defaults and the chosen labels, in order of key. An empty value takes a label away.
pub fn all<'a>(run: &'a Run, chosen: &'a [Label]) -> BTreeMap<&'a str, &'a str> {
    let mut labels = BTreeMap::new();
    let origins = || run.origins.iter();
    let service = match run.origins.is_empty() {
        true => program(&run.command),
        false => agreed(origins().map(|origin| program(&origin.command))),
    };
    let version = agreed(origins().map(|origin| origin.build.commit.as_deref()));
    labels.extend(service.map(|name| ("service_name", name)));
    labels.extend(version.map(|commit| ("version", commit)));
    labels.extend(chosen.iter().map(|label| (&*label.key, &*label.value)));
    labels.retain(|_, value| !value.is_empty());
    labels
}

/// A merged profile has a default only where all of its runs have the same.
fn agreed<'a>(mut values: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let first = values.next()??;
    values.all(|value| value == Some(first)).then_some(first)
}
