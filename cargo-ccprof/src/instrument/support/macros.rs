//! The macros that the wrapper brings into every crate. The tool builds this offline, so without syn.

extern crate proc_macro;

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap()
}

fn call(name: &str, arguments: TokenStream) -> TokenStream {
    let mut call = tokens(name);
    call.extend([TokenTree::from(Group::new(Delimiter::Brace, arguments))]);
    call
}

/// Imported by `#[macro_use]`, this hides the built-in attribute, in the output of macros too.
#[proc_macro_attribute]
pub fn global_allocator(_: TokenStream, item: TokenStream) -> TokenStream {
    let text: String = item.to_string().split_whitespace().collect();
    if text.ends_with("=System;") || text.ends_with("alloc::System;") {
        call("::__ccprof::leave_to_default_allocator!", item)
    } else {
        call("::__ccprof::count_allocator!", item)
    }
}

/// Hides the built-in attribute likewise, so that a test which a macro makes is a centre too.
#[proc_macro_attribute]
pub fn test(_: TokenStream, item: TokenStream) -> TokenStream {
    let text: String = item.to_string().split_whitespace().collect();
    let has_centre = ["__ccprof::centre!", "cost_centre", "cost_center"]
        .iter()
        .any(|sign| text.contains(sign));
    let mut item = Vec::from_iter(item);
    let is_const = item.iter().any(|token| token.to_string() == "const");
    if let (Some(TokenTree::Group(body)), false) = (item.last_mut(), has_centre || is_const) {
        let mut guarded = tokens("::__ccprof::enter_test!();");
        guarded.extend([TokenTree::from(body.clone())]);
        let span = body.span();
        *body = Group::new(Delimiter::Brace, guarded);
        body.set_span(span);
    }
    let mut test = tokens("#[::__ccprof::builtin_test]");
    test.extend(item);
    test
}

/// Loads the recorder. Coming from a macro, the paths mean the same in every edition and raise no lint.
#[proc_macro]
pub fn __ccprof_load(_: TokenStream) -> TokenStream {
    tokens("use ::__ccprof as _;")
}

#[proc_macro]
pub fn __ccprof_load_allocator(_: TokenStream) -> TokenStream {
    tokens("use ::__ccprof_allocator as _;")
}

#[proc_macro]
pub fn __ccprof_load_shared(_: TokenStream) -> TokenStream {
    tokens("use ::__ccprof_shared as _;")
}

#[proc_macro]
pub fn __ccprof_start(settings: TokenStream) -> TokenStream {
    call("::__ccprof::start_before_main!", settings)
}
