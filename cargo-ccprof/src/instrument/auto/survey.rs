//! Finds a crate's files, its functions, and the code that is out of reach.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ccprof_expand::{Function, is_annotation, is_global_allocator};
use proc_macro2::{LineColumn, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, ImplItem, Item, ItemMod, Lit, LitStr, Macro, Meta, Signature, TraitItem,
};

use super::conditions::{self, Conditions};
use super::gaps::{Cause, Gaps};
use super::names::{Owner, Scope, TypeHomes};
use super::parse;
use super::shape::Shape;
use crate::instrument::shadow::Replacements;

pub struct Survey {
    /// By path from the folder of the crate root, spelt as rustc spells it.
    pub files: BTreeMap<PathBuf, SourceFile>,
    /// Each of those, once for every time that rustc loads it.
    pub loaded: Vec<PathBuf>,
    pub functions: Vec<Found>,
    pub homes: TypeHomes,
    pub gaps: Gaps,
}

pub struct SourceFile {
    pub text: String,
    pub syntax: syn::File,
}

/// A function that is compiled and has no annotation.
pub struct Found {
    pub file: PathBuf,
    /// Of its `fn`.
    pub start: LineColumn,
    /// From its first attribute to its last brace.
    pub lines: std::ops::RangeInclusive<usize>,
    pub scope: Scope,
    pub name: String,
    pub is_test: bool,
    pub can_be_wrapped: bool,
    pub shape: Shape,
}

impl Survey {
    /// Reads `root`, in `folder`, and its modules. The files in `edited` are taken from there.
    pub fn of(
        crate_name: &str,
        folder: &Path,
        root: &Path,
        edited: &Replacements,
        conditions: &Conditions,
    ) -> Self {
        let mut walk = Walk {
            survey: Self {
                files: BTreeMap::new(),
                loaded: Vec::new(),
                functions: Vec::new(),
                homes: TypeHomes::default(),
                gaps: Gaps::default(),
            },
            folder,
            edited,
            conditions,
            seen: BTreeMap::new(),
            at: Position {
                scope: Scope::root(crate_name),
                ..Position::default()
            },
        };
        walk.file(root.to_owned(), PathBuf::new());
        walk.survey
    }
}

#[derive(Clone, Default)]
struct Position {
    file: PathBuf,
    /// Where `mod x;` looks for its file, and where `#[path]` starts from.
    modules: PathBuf,
    paths: PathBuf,
    scope: Scope,
}

struct Walk<'a> {
    survey: Survey,
    folder: &'a Path,
    edited: &'a Replacements,
    conditions: &'a Conditions,
    /// By canonical path: where a file and its modules are in the list of those loaded.
    seen: BTreeMap<PathBuf, Range<usize>>,
    at: Position,
}

impl Walk<'_> {
    fn within(&mut self, enter: impl FnOnce(&mut Position), walk: impl FnOnce(&mut Self)) {
        let outer = self.at.clone();
        enter(&mut self.at);
        walk(self);
        self.at = outer;
    }

    fn gap(&mut self, cause: Cause, span: Span) {
        self.survey
            .gaps
            .add(&self.at.file, cause, span.start().line);
    }

    /// A file that cannot be read is left for rustc to complain of.
    fn file(&mut self, file: PathBuf, modules: PathBuf) {
        if file.is_absolute() {
            return self.survey.gaps.add(&file, Cause::Elsewhere, 1);
        }
        let read = || std::fs::read_to_string(self.folder.join(&file)).ok();
        let Some(text) = self.edited.get(&file).cloned().or_else(read) else {
            return;
        };
        let canonical = std::fs::canonicalize(self.folder.join(&file)).unwrap_or_default();
        if let Some(earlier) = self.seen.get(&canonical) {
            return self.survey.loaded.extend_from_within(earlier.clone());
        }
        let first = self.survey.loaded.len();
        self.survey.loaded.push(file.clone());
        self.seen.insert(canonical.clone(), first..first);
        let Ok(mut syntax) = parse::file(&text) else {
            return self.survey.gaps.add(&file, Cause::Unparsed, 1);
        };
        if self.in_force(&mut syntax.attrs).is_some() {
            let enter = |at: &mut Position| {
                at.paths = file.with_file_name("");
                (at.file, at.modules) = (file.clone(), modules);
            };
            self.within(enter, |walk| walk.visit_file_mut(&mut syntax));
            self.survey.files.insert(file, SourceFile { text, syntax });
            self.seen.insert(canonical, first..self.survey.loaded.len());
        }
    }

    /// `None` if the item is not compiled, or an annotation has charge of it.
    fn in_force(&self, attributes: &mut Vec<Attribute>) -> Option<Vec<Meta>> {
        // An annotation under a false condition would keep lazy statics from being charged.
        attributes.retain(|attribute| {
            !is_annotation(attribute)
                || !self
                    .conditions
                    .in_force(std::slice::from_ref(attribute))
                    .is_empty()
        });
        let in_force = self.conditions.in_force(attributes);
        (self.conditions.keep(&in_force) && !attributes.iter().any(is_annotation))
            .then_some(in_force)
    }

    fn module(&mut self, module: &mut ItemMod, attributes: &[Meta]) {
        let name = module.ident.unraw().to_string();
        let chosen = attributes.iter().find_map(|meta| match meta {
            Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Str(path),
                    ..
                }) => Some(self.at.paths.join(path.value())),
                _ => None,
            },
            _ => None,
        });
        let own_folder = self.at.modules.join(&name);
        self.within(
            |at| at.scope.enter_module(&name),
            |walk| match (&module.content, chosen) {
                (Some(_), chosen) => {
                    walk.at.modules = chosen.unwrap_or(own_folder);
                    walk.at.paths = walk.at.modules.clone();
                    visit_mut::visit_item_mod_mut(walk, module);
                }
                (None, Some(file)) => walk.file(file.clone(), file.with_file_name("")),
                (None, None) => {
                    walk.file(own_folder.with_extension("rs"), own_folder.clone());
                    walk.file(own_folder.join("mod.rs"), own_folder);
                }
            },
        );
    }

    fn function(
        &mut self,
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        body: &mut Block,
    ) {
        let Some(in_force) = self.in_force(attributes) else {
            return;
        };
        let (name, start) = (
            signature.ident.unraw().to_string(),
            signature.fn_token.span.start(),
        );
        let first = attributes
            .first()
            .map_or(start, |first| first.pound_token.span.start());
        self.survey.functions.push(Found {
            file: self.at.file.clone(),
            start,
            lines: first.line.min(start.line)..=body.brace_token.span.close().end().line,
            scope: self.at.scope.clone(),
            name: name.clone(),
            is_test: in_force.iter().any(marks_a_test),
            shape: Shape::of(&in_force, signature, body),
            can_be_wrapped: Function::new(attributes, signature, body).can_be_wrapped(),
        });
        self.within(
            |at| at.scope.enter_function(&name),
            |walk| walk.visit_block_mut(body),
        );
    }

    /// Follows the `mod x;` among tokens that are not parsed, and notes their functions.
    fn out_of_reach(&mut self, tokens: TokenStream, cause: Cause) {
        let tokens = Vec::from_iter(tokens);
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [TokenTree::Group(group), ..] => self.out_of_reach(group.stream(), cause),
                // Not the type `fn(…)`.
                [
                    TokenTree::Ident(word),
                    TokenTree::Ident(_) | TokenTree::Punct(_),
                    rest @ ..,
                ] if word == "fn" && has_body(rest) => {
                    self.gap(cause, word.span());
                }
                [TokenTree::Ident(word), rest @ ..] if word == "mod" => {
                    let declaration = tokens[at..].iter().take(3).cloned().collect();
                    match (syn::parse2(declaration), rest) {
                        (Ok(mut module @ ItemMod { content: None, .. }), _) => {
                            self.module(&mut module, &[])
                        }
                        (_, [TokenTree::Punct(_), _, TokenTree::Punct(_), ..]) => {
                            self.gap(cause, word.span())
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn include(&mut self, call: &Macro) {
        match call.parse_body::<LitStr>() {
            Ok(path) => {
                let file = self.at.file.with_file_name(path.value());
                self.file(file.clone(), file.with_file_name(""));
            }
            Err(_) => self.gap(Cause::Generated, call.bang_token.span),
        }
    }
}

/// Whether a block comes before any `;`.
fn has_body(signature: &[TokenTree]) -> bool {
    signature.iter().find_map(|token| match token {
        TokenTree::Punct(mark) if mark.as_char() == ';' => Some(false),
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Brace => Some(true),
        _ => None,
    }) == Some(true)
}

/// Such as `test`, `tokio::test`, `rstest`, `test_case` and `divan::bench`.
fn marks_a_test(attribute: &Meta) -> bool {
    let name = attribute
        .path()
        .segments
        .last()
        .map(|last| last.ident.to_string());
    name.is_some_and(|name| {
        ["test", "bench", "quickcheck"]
            .iter()
            .any(|sign| name.contains(sign))
    })
}

impl VisitMut for Walk<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        let (attributes, defined) = match item {
            Item::Fn(f) => return self.function(&mut f.attrs, &mut f.sig, &mut f.block),
            Item::Verbatim(tokens) => return self.out_of_reach(tokens.clone(), Cause::Unparsed),
            Item::Struct(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Union(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Trait(item) => {
                self.survey.homes.add(&item.ident, &self.at.scope);
                (&mut item.attrs, None)
            }
            Item::Impl(item) => (&mut item.attrs, None),
            Item::Mod(item) => (&mut item.attrs, None),
            Item::Macro(item) => (&mut item.attrs, None),
            Item::Const(item) => (&mut item.attrs, None),
            Item::Static(item) => (&mut item.attrs, None),
            _ => return,
        };
        if let Some(name) = defined {
            return self.survey.homes.add(name, &self.at.scope);
        }
        let Some(attributes) = self.in_force(attributes) else {
            return;
        };
        let owner = match item {
            Item::Mod(module) => return self.module(module, &attributes),
            Item::Impl(block) if is_global_allocator(block) => return,
            Item::Impl(block) => Some(Owner::of_impl(block)),
            Item::Trait(item) => Some(Owner::of_trait(item)),
            _ => None,
        };
        self.within(
            |at| at.scope.enter_owner(owner),
            |walk| visit_mut::visit_item_mut(walk, item),
        );
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(f) => self.function(&mut f.attrs, &mut f.sig, &mut f.block),
            ImplItem::Verbatim(tokens) => self.out_of_reach(tokens.clone(), Cause::Unparsed),
            _ => visit_mut::visit_impl_item_mut(self, item),
        }
    }

    fn visit_trait_item_mut(&mut self, item: &mut TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn {
                attrs,
                sig,
                default: Some(body),
                ..
            }) => self.function(attrs, sig, body),
            TraitItem::Verbatim(tokens) => self.out_of_reach(tokens.clone(), Cause::Unparsed),
            _ => visit_mut::visit_trait_item_mut(self, item),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if call
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "include")
        {
            self.include(call);
        } else if !conditions::edit_items(call, &mut |item| self.visit_item_mut(item)) {
            self.out_of_reach(call.tokens.to_token_stream(), Cause::Macro);
        }
    }
}
