//! `#[cost_centre]`: parses the item, has it walked, and prints the result.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block, Error, Expr, ImplItemFn, Item, Result, Signature, Stmt, Token};

use crate::annotation::Annotation;
use crate::items::{NO_BODY, WRONG_ITEM, Walker};
use crate::syntax::compile_error;
use crate::{Build, fragments};

/// Expands `#[cost_centre(arguments)] item`. After an error the item is still there, so that the
/// error is the only one.
pub fn cost_centre(arguments: TokenStream, item: TokenStream, build: Build) -> TokenStream {
    let mut walker = Walker::new(build);
    let annotation = syn::parse2(arguments).unwrap_or_else(|error| {
        walker.errors.push(error);
        Annotation::Skip
    });
    let walked = walk(
        &mut walker,
        annotation,
        fragments::parenthesise(item.clone()),
    );
    let output = match walked {
        Ok(rewritten) if walker.has_edited() => rewritten,
        Ok(_) => item,
        Err(error) => {
            walker.errors.push(error);
            item
        }
    };
    let errors = walker.errors.into_iter().map(compile_error);
    quote!(#output #(#errors)*)
}

fn walk(walker: &mut Walker, annotation: Annotation, tokens: TokenStream) -> Result<TokenStream> {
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
    match unusual_function.parse2(tokens) {
        Ok(Some(mut function)) => {
            walker.method(&mut function, Some(annotation));
            Ok(function.into_token_stream())
        }
        Ok(None) => Err(Error::new(Span::call_site(), NO_BODY)),
        Err(_) => Err(match parsed {
            Ok(_) => Error::new(Span::call_site(), WRONG_ITEM),
            Err(error) => Error::new(
                error.span(),
                format!("`#[cost_centre]` cannot parse this item: {error}"),
            ),
        }),
    }
}

/// Parses a function that `syn::Item` rejects, such as one whose body uses `async` as a name in
/// edition 2015. The body stays as tokens. Gives `None` for a function without a body.
fn unusual_function(input: ParseStream) -> Result<Option<ImplItemFn>> {
    let mut attrs = input.call(Attribute::parse_outer)?;
    let vis: syn::Visibility = input.parse()?;
    let defaultness: Option<Token![default]> = input.parse()?;
    let sig: Signature = input.parse()?;
    if input.parse::<Option<Token![;]>>()?.is_some() {
        return Ok(None);
    }
    let body;
    let brace_token = syn::braced!(body in input);
    attrs.extend(body.call(Attribute::parse_inner)?);
    let stmts = vec![Stmt::Expr(Expr::Verbatim(body.parse()?), None)];

    let mut function: ImplItemFn = syn::parse2(quote!(#vis #defaultness #sig {}))?;
    function.attrs = attrs;
    function.block = Block { brace_token, stmts };
    Ok(Some(function))
}
