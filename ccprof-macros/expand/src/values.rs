//! `#[cost_centre(values(a))]`: arguments as value sites.
//!
//! ```text
//! fn f(a: A) { BODY }   →   fn f(a: A) { value(site!("(a)", …), peeled!(&a)); BODY }
//! ```
//!
//! The added statement compiles for every type, so that no program builds only without profiling.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Pat, PatIdent, PatType, Signature};

use crate::annotation::Wishes;
use crate::guard;
use crate::parameters::is_cfg;

/// A statement for each argument that is asked for.
pub fn sites(signature: &Signature, wishes: &Wishes) -> TokenStream {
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
        Some(quote! {
            #(#conditions)*
            ::__ccprof::value(
                ::__ccprof::site!(#name, #is_named_after_function, #file, #line),
                ::__ccprof::peeled!(&#binding),
            );
        })
    };
    wishes.values.iter().filter_map(site).collect()
}

/// The parameter that binds the name, and the name as it is written there.
fn find<'a>(signature: &'a Signature, asked: &Ident) -> Option<(&'a PatType, Ident)> {
    signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(parameter) => Some((parameter, binding(&parameter.pat, asked)?)),
        FnArg::Receiver(_) => None,
    })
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
