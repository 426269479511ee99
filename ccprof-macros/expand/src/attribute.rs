//! `#[cost_centre]`: parses the item, has it walked, and prints the result.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block, Error, Expr, ImplItemFn, Item, Result, Signature, Stmt, Token};

use crate::annotation::Annotation;
use crate::items::Walker;
use crate::syntax::compile_error;
use crate::{Facts, fragments};

/// Expands `#[cost_centre(arguments)] item`.
pub fn cost_centre(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let walked = syn::parse2(arguments)
        .and_then(|annotation| walk(annotation, fragments::parenthesise(item.clone())));
    walked.unwrap_or_else(|error| {
        let message = format!("`#[cost_centre]` cannot parse this item: {error}");
        let error = compile_error(Error::new(error.span(), message));
        quote!(#item #error)
    })
}

fn walk(annotation: Annotation, tokens: TokenStream) -> Result<TokenStream> {
    let facts = Facts::of_this_crate();
    let mut walker = Walker::for_annotation(&facts);
    let parsed = syn::parse2::<Item>(tokens.clone());
    match parsed {
        Ok(Item::Verbatim(_)) | Err(_) => {}
        Ok(mut item) => {
            walker.item(&mut item, Some(annotation));
            return Ok(item.into_token_stream());
        }
    }
    if matches!(annotation, Annotation::Skip) {
        return Ok(tokens);
    }
    let unusual = unusual_function.parse2(tokens);
    let mut function = unusual.map_err(|error| parsed.err().unwrap_or(error))?;
    walker.method(&mut function, Some(annotation));
    Ok(function.into_token_stream())
}

/// Parses a function that `syn::Item` rejects, such as one whose body uses `async` as a name in
/// edition 2015. The body stays as tokens.
fn unusual_function(input: ParseStream) -> Result<ImplItemFn> {
    let mut attrs = input.call(Attribute::parse_outer)?;
    let vis: syn::Visibility = input.parse()?;
    let defaultness: Option<Token![default]> = input.parse()?;
    let sig: Signature = input.parse()?;
    let body;
    let brace_token = syn::braced!(body in input);
    attrs.extend(body.call(Attribute::parse_inner)?);
    let stmts = vec![Stmt::Expr(Expr::Verbatim(body.parse()?), None)];

    let mut function: ImplItemFn = syn::parse2(quote!(#vis #defaultness #sig {}))?;
    function.attrs = attrs;
    function.block = Block { brace_token, stmts };
    Ok(function)
}
