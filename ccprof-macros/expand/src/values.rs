//! `#[cost_centre(values(a))]`: arguments as value sites.
//!
//! ```text
//! fn f(a: A) { BODY }   →   fn f(a: A) { value(site!("(a)", …), peeled!(&a)); BODY }
//! ```
//!
//! The added statement compiles for every type, so that no program builds only without profiling.
//! A type that plainly has no value is an error here; for any other the report has a note.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, FnArg, Pat, PatIdent, PatType, Result, Signature, Token, Type, token};

use crate::annotation::Wishes;
use crate::guard;
use crate::parameters::is_cfg;
use crate::syntax::ends_in;

const USAGE: &str = "expected the names of arguments, as in `values(a, b)`";
const CONTAINERS: &[&str] = &[
    "BTreeMap", "BTreeSet", "HashMap", "HashSet", "Option", "Result", "Vec", "VecDeque",
];

/// Parses what follows the word `values`, which is at `key`.
pub fn parse(input: ParseStream, key: Span) -> Result<Vec<Ident>> {
    if !input.peek(token::Paren) {
        return Err(Error::new(key, USAGE));
    }
    let list;
    syn::parenthesized!(list in input);
    let mut names = Vec::new();
    while !list.is_empty() {
        let span = list.span();
        let name = Ident::parse_any(&list).map_err(|_| Error::new(span, USAGE))?;
        if !list.is_empty() && list.parse::<Token![,]>().is_err() {
            let message = format!("{USAGE}; `value!` takes any expression");
            return Err(Error::new(span, message));
        }
        if names.contains(&name) {
            return Err(Error::new(span, format!("`{name}` is given twice")));
        }
        names.push(name);
    }
    match names.is_empty() {
        true => Err(Error::new(key, USAGE)),
        false => Ok(names),
    }
}

/// A statement for each argument that is asked for.
pub fn sites(signature: &Signature, wishes: &Wishes) -> Result<TokenStream> {
    let centre = wishes.name.as_ref().map(|name| name.value());
    let site = |asked: &Ident| {
        let (parameter, binding) = find(signature, asked)?;
        let conditions = parameter.attrs.iter().filter(|it| is_cfg(it));
        let name = format!("{}({})", centre.as_deref().unwrap_or(""), asked.unraw());
        let is_named_after_function = centre.is_none();
        let (file, line) = (
            guard::file(binding.span()),
            binding.span().start().line as u32,
        );
        Ok(quote! {
            #(#conditions)*
            ::__ccprof::value(
                ::__ccprof::site!(#name, #is_named_after_function, #file, #line),
                ::__ccprof::peeled!(&#binding),
            );
        })
    };
    wishes.values.iter().map(site).collect()
}

/// The parameter that binds the name, and the name as it is written there.
fn find<'a>(signature: &'a Signature, asked: &Ident) -> Result<(&'a PatType, Ident)> {
    let error = |message| Err(Error::new(asked.span(), message));
    let found = signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(parameter) => Some((parameter, binding(&parameter.pat, asked)?)),
        FnArg::Receiver(_) => None,
    });
    match found {
        None if asked == "self" => {
            error("`values` cannot record `self`; put `value!` round one of its fields".to_owned())
        }
        None => error(format!("`{}` has no argument `{asked}`", signature.ident)),
        Some((PatType { pat, ty, .. }, _))
            if matches!(**pat, Pat::Ident(_)) && has_no_value(ty) =>
        {
            error(format!(
                "`{asked}` is not an integer, a float, a `bool`, a `char` or a string; \
                 put `value!` round something about it, such as its length"
            ))
        }
        Some(found) => Ok(found),
    }
}

fn binding(pattern: &Pat, asked: &Ident) -> Option<Ident> {
    struct Search(Ident, Option<Ident>);

    impl VisitMut for Search {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            if binding.ident.unraw() == self.0 {
                self.1 = Some(binding.ident.clone());
            }
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }

    let mut search = Search(asked.unraw(), None);
    search.visit_pat_mut(&mut pattern.clone());
    search.1
}

fn has_no_value(ty: &Type) -> bool {
    match ty {
        Type::Group(inner) => has_no_value(&inner.elem),
        Type::Paren(inner) => has_no_value(&inner.elem),
        Type::Reference(inner) => has_no_value(&inner.elem),
        Type::Path(ty) => ends_in(&ty.path, CONTAINERS),
        Type::Array(_) | Type::Slice(_) | Type::Tuple(_) => true,
        Type::FnPtr(_) | Type::Ptr(_) | Type::TraitObject(_) => true,
        _ => false,
    }
}
