//! Parses a source file as far as syn can. It rejects some code of edition 2015, such as
//! `Box<Fn(u8)>`; an item that holds any stays as tokens, and its neighbours are still parsed.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, File, ImplItem, Item, Result, TraitItem};

pub fn file(text: &str) -> Result<File> {
    syn::parse_file(text).or_else(|_| {
        let parser = |input: ParseStream| {
            Ok(File {
                attrs: input.call(Attribute::parse_inner)?,
                items: list(input, unparsed_item)?,
                ..syn::parse_file("")?
            })
        };
        parser.parse_str(code(text))
    })
}

pub fn tokens(text: &str) -> Option<TokenStream> {
    code(text).parse().ok()
}

/// The text without a byte order mark or a shebang, on the same lines.
pub fn code(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let is_attribute = |rest: &str| rest.trim_start().starts_with('[');
    match text.strip_prefix("#!") {
        Some(rest) if !is_attribute(rest) => &text[text.find('\n').unwrap_or(text.len())..],
        _ => text,
    }
}

fn list<T: Parse>(input: ParseStream, unparsed: fn(Vec<TokenTree>) -> T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let ahead = input.fork();
        items.push(match ahead.parse() {
            Ok(item) => {
                input.advance_to(&ahead);
                item
            }
            Err(_) => unparsed(up_to_an_end(input)?),
        });
    }
    Ok(items)
}

/// Takes tokens as far as a `;` or a block.
fn up_to_an_end(input: ParseStream) -> Result<Vec<TokenTree>> {
    let mut tokens = Vec::new();
    while !input.is_empty() {
        tokens.push(input.parse()?);
        match tokens.last() {
            Some(TokenTree::Punct(end)) if end.as_char() == ';' => break,
            Some(TokenTree::Group(end)) if end.delimiter() == Delimiter::Brace => break,
            _ => {}
        }
    }
    Ok(tokens)
}

fn unparsed_item(tokens: Vec<TokenTree>) -> Item {
    container(&tokens).unwrap_or_else(|| Item::Verbatim(TokenStream::from_iter(tokens)))
}

/// An `impl`, `trait` or `mod` whose fault lies in one of its items.
fn container(tokens: &[TokenTree]) -> Option<Item> {
    let [head @ .., TokenTree::Group(body)] = tokens else {
        return None;
    };
    let mut empty = Group::new(body.delimiter(), TokenStream::new());
    empty.set_span(body.span());
    let mut item = syn::parse2(head.iter().cloned().chain([empty.into()]).collect()).ok()?;
    let contents = |input: ParseStream| {
        let inner = input.call(Attribute::parse_inner)?;
        match &mut item {
            Item::Impl(block) => {
                block.attrs.extend(inner);
                block.items = list(input, |rest| ImplItem::Verbatim(rest.into_iter().collect()))?;
            }
            Item::Trait(block) => {
                block.attrs.extend(inner);
                block.items = list(input, |rest| {
                    TraitItem::Verbatim(rest.into_iter().collect())
                })?;
            }
            Item::Mod(syn::ItemMod {
                attrs,
                content: Some((_, items)),
                ..
            }) => {
                attrs.extend(inner);
                *items = list(input, unparsed_item)?;
            }
            _ => return Err(input.error("it holds no items")),
        }
        Ok(())
    };
    contents.parse2(body.stream()).ok()?;
    Some(item)
}
