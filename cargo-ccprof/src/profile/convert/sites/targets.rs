//! Names the function behind a pointer, and the type behind a vtable.
//!
//! Symbols in Rust's legacy mangling say nothing of generic arguments, nor which closure is meant.
//! The debug information does, and without it distinct targets would pass for one.

use super::Code;
use crate::profile::convert::binary::Binary;
use crate::profile::convert::demangled::{after_destructor, before, is_closure};

/// The words before a vtable's methods: the destructor, the size and the alignment.
const FIRST_METHOD: u64 = 3;

impl Code<'_> {
    /// Where `name` knows nothing, the offset in the file, which is the same in every run.
    pub(super) fn target(
        &mut self,
        address: u64,
        name: fn(&Binary, u64) -> Option<String>,
    ) -> String {
        let mut modules = self.modules.iter();
        let Some(module) = modules.find(|module| module.addresses.contains(&address)) else {
            return format!("[{address:#x}]");
        };
        let offset = address.wrapping_sub(module.bias);
        let named = (self.symbols.binary(module)).and_then(|binary| name(binary, offset));
        named.unwrap_or_else(|| {
            let file = module.path.file_name().unwrap_or_default().display();
            format!("[{file}+{offset:#x}]")
        })
    }
}

pub fn function(binary: &Binary, address: u64) -> Option<String> {
    let (symbol, instance) = binary.instance(address)?;
    Some(function_name(&symbol, instance) + &binary.distinction(address))
}

/// The optimiser lets types share functions that have the same code, under the name of any one of
/// them. So the methods that the fewest vtables have decide.
pub fn type_of_vtable(binary: &Binary, address: u64) -> Option<String> {
    let slot = |index: u64| binary.function_pointer(address.checked_add(index * 8)?);
    let type_of = |(function, holders), is_destructor: bool| {
        let (symbol, instance) = binary.instance(function)?;
        // The next vtable may follow at once.
        (after_destructor(&symbol).is_some() == is_destructor).then_some(())?;
        Some((
            holders,
            self_type(&symbol, instance)? + &binary.distinction(function),
        ))
    };
    let methods = (FIRST_METHOD..).map_while(slot);
    let methods = methods.filter_map(|method| type_of(method, false));
    let destructor = slot(0).and_then(|destructor| type_of(destructor, true));
    let likeliest = methods
        .chain(destructor)
        .min_by_key(|&(holders, _)| holders);
    Some(likeliest?.1)
}

/// `instance` is the function's name in the debug information, such as `sort<u8>` or `{closure#1}`.
fn function_name(symbol: &str, instance: &str) -> String {
    let implemented = symbol
        .strip_prefix('<')
        .and_then(|qualified| qualified[before(qualified, " as ").len()..].strip_prefix(" as "));
    if implemented
        .unwrap_or(symbol)
        .starts_with("core::ops::function::Fn")
        && let Some(called) = self_type(symbol, instance)
    {
        return called;
    }
    let (name, arguments) = split_generics(instance);
    let path = match symbol.strip_suffix("{{closure}}") {
        Some(parent) if !name.is_empty() => format!("{parent}{name}"),
        _ => symbol.to_owned(),
    };
    match arguments {
        "" => path,
        _ => format!("{path}::<{}>", tidy(arguments)),
    }
}

/// The type that a function of a vtable is for.
fn self_type(symbol: &str, instance: &str) -> Option<String> {
    let (_, arguments) = split_generics(instance);
    let first_argument = || Some(tidy(before(arguments, ", "))).filter(|it| !it.is_empty());
    let written = if is_closure(symbol) {
        return None;
    } else if let Some(qualified) = symbol.strip_prefix('<') {
        before(qualified, " as ")
    } else if let Some((_, header)) = symbol.split_once("<impl ") {
        let header = before(header, ">");
        header
            .get(before(header, " for ").len()..)?
            .strip_prefix(" for ")?
    } else if arguments.is_empty() {
        let dropped = after_destructor(symbol)?;
        return Some(split_generics(dropped).1.to_owned());
    } else {
        // A trait's own method.
        return first_argument();
    };
    let is_parameter = |text: &str| text.chars().all(char::is_alphanumeric);
    match split_generics(written) {
        _ if arguments.is_empty() => Some(written.to_owned()),
        (name, "") if is_parameter(name) => first_argument(),
        (name, inner)
            if !inner.is_empty() && inner.split(',').all(|it| is_parameter(it.trim())) =>
        {
            Some(format!("{name}<{}>", tidy(arguments)))
        }
        _ => Some(format!("{written} with <{}>", tidy(arguments))),
    }
}

fn split_generics(name: &str) -> (&str, &str) {
    let parts = name.strip_suffix('>').and_then(|name| name.split_once('<'));
    parts.unwrap_or((name, ""))
}

/// A closure's type gets the name of its function.
fn tidy(types: &str) -> String {
    types.replace("{closure_env#", "{closure#")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_and_closures_get_names_of_their_own() {
        for (symbol, instance, expected) in [
            ("app::double", "double", "app::double"),
            ("strlen", "", "strlen"),
            (
                "<app::f::{closure#2} as core::ops::function::FnOnce<(u8,)>>::call_once",
                "",
                "app::f::{closure#2}",
            ),
            ("app::sort", "sort<u8>", "app::sort::<u8>"),
            ("app::f::{{closure}}", "{closure#1}", "app::f::{closure#1}"),
            (
                "core::ops::function::FnOnce::call_once",
                "call_once<app::f::{closure_env#2}<u8, i8>, (u8, u8)>",
                "app::f::{closure#2}<u8, i8>",
            ),
        ] {
            assert_eq!(function_name(symbol, instance), expected);
        }
    }

    #[test]
    fn a_method_tells_its_type() {
        for (symbol, instance, expected) in [
            ("<a::Circle as a::Shape>::area", "area", "a::Circle"),
            ("a::m::<impl a::Shape<i8> for u8>::area", "area", "u8"),
            (
                "<a::Pair<A,B> as a::Shape>::area",
                "area<u8, i8>",
                "a::Pair<u8, i8>",
            ),
            ("<T as a::Shape>::area", "area<fn() -> u8>", "fn() -> u8"),
            ("<&T as a::Shape>::area", "area<u8>", "&T with <u8>"),
            ("core::ptr::drop_glue::<a::Circle>", "", "a::Circle"),
            ("a::Shape::describe", "describe<a::Circle>", "a::Circle"),
            ("core::ptr::drop_in_place<a::Circle>", "", "a::Circle"),
        ] {
            assert_eq!(self_type(symbol, instance).as_deref(), Some(expected));
        }
        assert_eq!(self_type("a::free", "free"), None);
        assert_eq!(self_type("<a::T as a::Run>::run::{closure#0}", ""), None);
    }
}
