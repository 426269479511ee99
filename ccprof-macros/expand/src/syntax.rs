//! Small questions about syntax, and error output.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::{Attribute, Error, Expr, Item, Path};

/// Whether the last segment of `path` is one of `names`. A macro cannot resolve paths, so this is
/// how it recognises them.
pub fn ends_in(path: &Path, names: &[&str]) -> bool {
    let last = path.segments.last();
    last.is_some_and(|segment| is_one_of(&segment.ident, names))
}

pub fn is_one_of(ident: &Ident, names: &[&str]) -> bool {
    names.iter().any(|name| ident == name)
}

/// Whether one of `names` occurs in `tokens`, at any depth, and not as a lifetime.
pub fn mentions(tokens: TokenStream, names: &[&str]) -> bool {
    let mut follows_quote = false;
    tokens.into_iter().any(|token| {
        let is_quote = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        match (token, std::mem::replace(&mut follows_quote, is_quote)) {
            (TokenTree::Ident(ident), false) => is_one_of(&ident, names),
            (TokenTree::Group(group), _) => mentions(group.stream(), names),
            _ => false,
        }
    })
}

/// The names of the macros that `tokens` call, but for the recorder's.
pub fn macros_in(tokens: TokenStream) -> Vec<String> {
    use TokenTree::{Group, Ident, Punct};
    const BEFORE_NOT: &[&str] = &["if", "while", "match", "return", "break", "in", "mut"];

    let (tokens, mut names) = (Vec::from_iter(tokens), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let Group(group) = token else { continue };
        names.extend(macros_in(group.stream()));
        match &tokens[..at] {
            [.., Ident(owner), _, _, _, _] if owner == "__ccprof" => {}
            [.., Ident(name), Punct(bang)] if bang.as_char() == '!' => {
                names.extend((!is_one_of(name, BEFORE_NOT)).then(|| name.to_string()));
            }
            _ => {}
        }
    }
    names
}

/// The argument in `Type::function(argument)`, if `Type` is one of `types`.
pub fn sole_argument<'a>(
    expr: &'a mut Expr,
    types: &[&str],
    function: &str,
) -> Option<&'a mut Expr> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Path(callee) = &*call.func else {
        return None;
    };
    let mut segments = callee.path.segments.iter().rev();
    let matches = segments.next()?.ident == function && is_one_of(&segments.next()?.ident, types);
    (matches && call.args.len() == 1).then(|| &mut call.args[0])
}

/// Replaces `expr` with the tokens that `around` makes from it.
pub fn surround(expr: &mut Expr, around: impl FnOnce(&Expr) -> TokenStream) {
    *expr = Expr::Verbatim(around(expr));
}

/// The attributes of the kinds of item that may be, or hold, something to wrap or to skip.
pub fn attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    Some(match item {
        Item::Const(item) => &mut item.attrs,
        Item::Enum(item) => &mut item.attrs,
        Item::Fn(item) => &mut item.attrs,
        Item::ForeignMod(item) => &mut item.attrs,
        Item::Impl(item) => &mut item.attrs,
        Item::Macro(item) => &mut item.attrs,
        Item::Mod(item) => &mut item.attrs,
        Item::Static(item) => &mut item.attrs,
        Item::Struct(item) => &mut item.attrs,
        Item::Trait(item) => &mut item.attrs,
        Item::Type(item) => &mut item.attrs,
        Item::Union(item) => &mut item.attrs,
        _ => return None,
    })
}

/// Unlike `Error::to_compile_error`, this does not name `::core`, which edition 2015 lacks.
pub fn compile_error(error: Error) -> TokenStream {
    let invocations = error.into_iter().map(|error| {
        let message = error.to_string();
        quote_spanned!(error.span()=> compile_error! { #message })
    });
    invocations.collect()
}
