//! What only a reader of the whole crate can tell. The rustc wrapper finds it out, and passes it to
//! the macros as text.

use std::collections::BTreeSet;
use std::fmt;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::syntax::{is_one_of, macros_in, mentions};

/// The variable that holds the text.
pub const FACTS_VARIABLE: &str = "CCPROF_INSTRUMENT";

/// Macros of the standard library, of logging and of errors, that keep no state of the program's.
const STATELESS_MACROS: &str = "addr_of addr_of_mut anyhow assert assert_eq assert_ne bail cfg column concat \
    dbg debug debug_assert debug_assert_eq debug_assert_ne ensure env eprint eprintln error file format \
    format_args info line matches module_path panic print println ready scc stringify todo trace try \
    unimplemented unreachable vec warn write writeln";

/// The usual names of macros that get a function's name from the `type_name` of an item in it.
const NAMING_MACROS: &str = "current_function fn_name func_name function function_name function_path \
    profile_function";

type Names = BTreeSet<String>;

/// Names stand for whatever has them, since neither side can resolve a path.
#[derive(Debug, PartialEq)]
pub struct Facts {
    /// If not, no call is a jump.
    pub is_optimised: bool,
    /// The annotated functions that may be in a cycle of tail calls.
    pub looping_functions: Names,
    /// Those of them that are to be inlined.
    pub inlined_functions: Names,
    /// The other names that `cost_centre` is imported under.
    pub annotations: Names,
    stateless_macros: Names,
    naming_macros: Names,
    awaiting_macros: Names,
}

fn names(words: &str) -> Names {
    words.split_whitespace().map(str::to_owned).collect()
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            is_optimised: true,
            looping_functions: Names::new(),
            inlined_functions: Names::new(),
            annotations: Names::new(),
            stateless_macros: names(STATELESS_MACROS),
            naming_macros: names(NAMING_MACROS),
            awaiting_macros: Names::new(),
        }
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        write!(text, "{}", self.is_optimised)?;
        for names in [
            &self.looping_functions,
            &self.inlined_functions,
            &self.annotations,
            &self.stateless_macros,
            &self.naming_macros,
            &self.awaiting_macros,
        ] {
            write!(text, ";")?;
            names.iter().try_for_each(|name| write!(text, " {name}"))?;
        }
        Ok(())
    }
}

impl Facts {
    pub(crate) fn of_this_crate() -> Self {
        let text = std::env::var(FACTS_VARIABLE).unwrap_or_default();
        match Vec::from_iter(text.split(';'))[..] {
            [
                is_optimised,
                looping,
                inlined,
                annotations,
                stateless,
                naming,
                awaiting,
            ] => Self {
                is_optimised: is_optimised == "true",
                looping_functions: names(looping),
                inlined_functions: names(inlined),
                annotations: names(annotations),
                stateless_macros: names(stateless),
                naming_macros: names(naming),
                awaiting_macros: names(awaiting),
            },
            _ => Self::default(),
        }
    }

    /// Takes in the name and the rules of each `macro_rules!` in the crate.
    pub fn learn_macros(&mut self, definitions: &[(String, TokenStream)]) {
        for (name, _) in definitions {
            self.stateless_macros.insert(name.clone());
            self.naming_macros.remove(name);
            self.awaiting_macros.remove(name);
        }
        // One macro may call another.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (name, rules) in definitions {
                has_changed |= !self.can_copy(rules) && self.stateless_macros.remove(name);
                has_changed |= self.shows_path(rules) && self.naming_macros.insert(name.clone());
                has_changed |= self.awaits(rules) && self.awaiting_macros.insert(name.clone());
            }
        }
    }

    /// Whether two copies of this code act as one, which they do not if each has a static or a type.
    pub(crate) fn can_copy(&self, code: &TokenStream) -> bool {
        #[rustfmt::skip]
        const UNIQUE: &[&str] = &[
            "static", "struct", "enum", "union", "trait", "impl", "no_mangle", "export_name", "macro_export",
        ];
        !mentions(code.clone(), UNIQUE)
            && (macros_in(code.clone()).iter()).all(|name| self.stateless_macros.contains(name))
    }

    /// Whether this code may ask for the `type_name` of something that it defines, which in a closure
    /// or an async block would gain a `{{closure}}`.
    pub(crate) fn shows_path(&self, code: &TokenStream) -> bool {
        let defines = || mentions(code.clone(), &["fn", "struct", "enum", "union", "trait"]);
        mentions(code.clone(), &["type_name"]) && defines()
            || mentions(code.clone(), &["type_name_of_val"])
            || (macros_in(code.clone()).iter()).any(|name| self.naming_macros.contains(name))
    }

    /// Whether this code may suspend its task, outside of any async block or function of its own.
    pub(crate) fn awaits(&self, code: &TokenStream) -> bool {
        use TokenTree::{Group, Ident, Punct};

        let (tokens, mut is_in_async) = (Vec::from_iter(code.clone()), false);
        (0..tokens.len()).any(|at| match &tokens[at..] {
            [Group(group), ..] if is_in_async => {
                is_in_async = group.delimiter() != Delimiter::Brace;
                false
            }
            [Group(group), ..] => self.awaits(&group.stream()),
            [Ident(name), Punct(bang), Group(input), ..] if bang.as_char() == '!' => {
                // crossbeam's `select!` blocks the thread instead, and its arms have no `=`.
                let is_of_futures = || input.stream().into_iter().any(|it| matches!(it, Punct(mark) if mark.as_char() == '=' && mark.spacing() == Spacing::Alone));
                self.awaiting_macros.contains(&name.to_string())
                    || is_one_of(name, &["join", "try_join"])
                    || is_one_of(name, &["select", "select_biased"]) && is_of_futures()
            }
            [Ident(word), ..] => {
                is_in_async |= word == "async";
                !is_in_async && word == "await"
            }
            _ => false,
        })
    }

    /// Whether one of the macros that this code calls hides an `.await`.
    pub(crate) fn hides_await(&self, code: &TokenStream) -> bool {
        let macros = macros_in(code.clone());
        macros.iter().any(|it| self.awaiting_macros.contains(it)) && self.awaits(code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_is_judged_by_those_that_it_calls() {
        let code = |text: &str| text.parse::<TokenStream>().unwrap();
        let definitions = [
            ("outer", "() => { id!(); wait!(f()); here!() }"),
            ("id", "() => {{ static N: A = A::new(); N.next() }}"),
            ("wait", "($f:expr) => { $f.await }"),
            ("here", "() => {{ fn f() {} type_name_of_val(&f) }}"),
            ("race", "() => { tokio::select! { x = f() => x } }"),
            ("start", "($f:expr) => { spawn(async move { $f.await }) }"),
            ("sum", "($a:expr, $($b:tt)*) => { $a + sum!($($b)*) }"),
        ];
        let mut facts = Facts::default();
        facts.learn_macros(&definitions.map(|(name, rules)| (name.to_owned(), code(rules))));
        for (text, expected) in [
            ("outer!()", [false, true, true]),
            (
                "if !(a) { start!(sum!(1)) as &'static str }",
                [true, false, false],
            ),
            ("block_on(async { wait!(f()) })", [true, false, false]),
            ("race!()", [false, false, true]),
            ("unknown![]", [false, false, false]),
        ] {
            let judges = [Facts::can_copy, Facts::shows_path, Facts::hides_await];
            assert_eq!(judges.map(|it| it(&facts, &code(text))), expected, "{text}");
        }
    }
}
