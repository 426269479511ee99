//! Reads a budgets file, and knows the line of everything in it.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Budget, Fault, Limit, Scope, amount};
use crate::analysis::Metric;
use crate::analysis::filter::quoted;

const TABLES: &str = "`[total]` or `[budget.\"PATTERN\"]`";

type Key<'t> = Spanned<DeString<'t>>;
type Value<'t> = Spanned<DeValue<'t>>;

/// Budgets and their limits are in the order of the file.
pub fn parse(text: &str) -> Result<Vec<Budget>, Fault> {
    let reader = Reader {
        line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
    };
    let document = DeTable::parse(text).map_err(|error| {
        let message = format!(
            "this is not valid TOML: {}. Patterns and units go in quotes, as in `[budget.\"app::parse\"]` and `bytes = \"20 KiB\"`",
            error.message()
        );
        reader.fault(error.span().unwrap_or_default(), message)
    })?;
    let mut budgets = Vec::new();
    for (key, value) in document.get_ref() {
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("total", _) => budgets.push(reader.budget(None, key, value)?),
            ("budget", DeValue::Table(patterns)) => {
                for (key, value) in patterns {
                    budgets.push(reader.budget(Some(key.get_ref().to_string()), key, value)?);
                }
            }
            ("budget", _) => {
                return Err(reader.fault(key.span(), format!("a budget starts with {TABLES}")));
            }
            (other, _) => {
                let message = format!("unknown key {}; limits go under {TABLES}", quoted(other));
                return Err(reader.fault(key.span(), message));
            }
        }
    }
    if budgets.is_empty() {
        let message = format!(
            "there are no budgets, so nothing could fail; add {TABLES}, or use `check --write`"
        );
        return Err(Fault { line: 1, message });
    }
    budgets.sort_by_key(|budget| budget.line);
    Ok(budgets)
}

struct Reader {
    line_ends: Vec<usize>,
}

impl Reader {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn fault(&self, span: Range<usize>, message: String) -> Fault {
        Fault {
            line: self.line(span),
            message,
        }
    }

    fn table<'v, 't>(&self, key: &Key, value: &'v Value<'t>) -> Result<&'v DeTable<'t>, Fault> {
        let table = value.get_ref().as_table().filter(|it| !it.is_empty());
        table.ok_or_else(|| {
            let message = format!(
                "{} has no limits; a budget is {TABLES}, and then lines such as `allocs = 10` or `individual.bytes = \"1 KiB\"`",
                quoted(key.get_ref())
            );
            self.fault(key.span(), message)
        })
    }

    fn budget(&self, pattern: Option<String>, key: &Key, value: &Value) -> Result<Budget, Fault> {
        let mut limits = Vec::new();
        for (key, value) in self.table(key, value)? {
            let scope = match key.get_ref().as_ref() {
                "individual" if pattern.is_some() => Scope::Individual,
                "inherited" if pattern.is_some() => Scope::Inherited,
                // As in reports, a centre's entries are its own.
                "entries" if pattern.is_some() => {
                    limits.push(self.limit(Scope::Individual, key, value)?);
                    continue;
                }
                _ => {
                    limits.push(self.limit(Scope::Inherited, key, value)?);
                    continue;
                }
            };
            for (key, value) in self.table(key, value)? {
                limits.push(self.limit(scope, key, value)?);
            }
        }
        limits.sort_by_key(|limit| limit.line);
        Ok(Budget {
            pattern,
            line: self.line(key.span()),
            limits,
        })
    }

    fn limit(&self, scope: Scope, key: &Key, value: &Value) -> Result<Limit, Fault> {
        let name = key.get_ref();
        let Some(metric) = Metric::ALL.into_iter().find(|it| it.name() == name) else {
            let message = format!(
                "unknown key {}; a limit is one of {}, and under a pattern it may follow `individual.` or `inherited.`",
                quoted(name),
                Metric::ALL.map(Metric::name).join(", ")
            );
            return Err(self.fault(key.span(), message));
        };
        let text = match value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Float(number) => number.as_str().to_owned(),
            DeValue::Integer(number) => u64::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |it| it.to_string()),
            other => {
                let message = format!(
                    "{name} needs a number, or one with its unit in quotes; found: {}",
                    other.type_str()
                );
                return Err(self.fault(key.span(), message));
            }
        };
        let most = amount::parse(metric, &text).map_err(|reason| {
            self.fault(
                value.span(),
                format!("{} is no limit for {name}: {reason}", quoted(&text)),
            )
        })?;
        Ok(Limit {
            metric,
            scope,
            most,
            line: self.line(key.span()),
        })
    }
}
