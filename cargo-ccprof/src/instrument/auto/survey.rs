//! Finds a crate's files, its functions, and the code that is out of reach.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ccprof_expand::{Facts, Function, SPELLINGS, is_annotation, is_global_allocator};
use proc_macro2::{Delimiter, LineColumn, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, FnArg, ImplItem, Item, ItemConst, ItemMod, ItemStatic, ItemType, Lit,
    LitStr, Macro, Meta, Signature, TraitItem, UseRename, Visibility,
};

use super::conditions;
use super::cycles::{Caller, Callers};
use super::gaps::{Cause, Gaps};
use super::names::{Owner, Scope, TypeHomes};
use super::shape::Shape;
use super::tails::{Calls, Target};
use super::types::names_in;
use super::{Request, hidden, parse};

#[derive(Default)]
pub struct Survey {
    /// By path from the folder of the crate root, spelt as rustc spells it.
    pub files: BTreeMap<PathBuf, SourceFile>,
    /// Each of those, once for every time that rustc loads it.
    pub loaded: Vec<PathBuf>,
    pub functions: Vec<Found>,
    pub homes: TypeHomes,
    pub gaps: Gaps,
    pub callers: Callers,
    /// For each of the callers, whether an annotation has charge of it.
    pub is_annotated: Vec<bool>,
    pub facts: Facts,
    /// Whether a macro may declare a module that has not been read.
    pub may_hide_files: bool,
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
    /// Its place among the callers.
    pub caller: usize,
}

impl Survey {
    /// Reads the crate's root and its modules.
    pub fn of(request: &Request) -> Self {
        let survey = Self::knowing(request, Facts::default());
        // An annotation may be used before the import that renames it.
        match survey.facts.annotations.is_empty() {
            true => survey,
            false => Self::knowing(request, survey.facts),
        }
    }

    fn knowing(request: &Request, facts: Facts) -> Self {
        let root = Position {
            scope: Scope::root(request.crate_name),
            ..Position::default()
        };
        let mut walk = Walk {
            survey: Self {
                facts,
                ..Self::default()
            },
            request,
            seen: BTreeMap::new(),
            macros: Vec::new(),
            calls_item_macro: false,
            at: root,
        };
        walk.file(request.root.to_owned(), PathBuf::new());
        for file in request.hidden {
            if walk.has_seen(&request.folder.join(file)) {
                continue;
            }
            let module = hidden::module_of(file);
            let enter = |at: &mut Position| {
                (module.iter()).for_each(|name| at.scope.enter_module(&name.to_string_lossy()));
            };
            walk.within(enter, |walk| walk.file(file.clone(), module.clone()));
        }
        let has_other_sources = || hidden::sources_in(request.folder).any(|it| !walk.has_seen(&it));
        let may_hide_files =
            walk.survey.may_hide_files || walk.calls_item_macro && has_other_sources();
        let mut survey = Self {
            may_hide_files,
            ..walk.survey
        };
        survey.facts.learn_macros(&walk.macros);
        survey
    }
}

#[derive(Clone, Default)]
struct Position {
    file: PathBuf,
    /// Where `mod x;` looks for its file, and where `#[path]` starts from.
    modules: PathBuf,
    paths: PathBuf,
    scope: Scope,
    /// Whether an annotation has charge of the code.
    is_annotated: bool,
}

struct Walk<'a> {
    survey: Survey,
    request: &'a Request<'a>,
    /// By canonical path: where a file and its modules are in the list of those loaded.
    seen: BTreeMap<PathBuf, Range<usize>>,
    /// The name and the rules of each `macro_rules!`.
    macros: Vec<(String, TokenStream)>,
    calls_item_macro: bool,
    at: Position,
}

impl Walk<'_> {
    fn within(&mut self, enter: impl FnOnce(&mut Position), walk: impl FnOnce(&mut Self)) {
        let outer = self.at.clone();
        enter(&mut self.at);
        walk(self);
        self.at = outer;
    }

    fn has_seen(&self, path: &Path) -> bool {
        (path.canonicalize()).is_ok_and(|it| self.seen.contains_key(&it))
    }

    fn gap(&mut self, cause: Cause, span: Span) {
        if !self.at.is_annotated {
            let line = span.start().line;
            self.survey.gaps.add(&self.at.file, cause, line);
        }
    }

    /// A file that cannot be read is left for rustc to complain of.
    fn file(&mut self, file: PathBuf, modules: PathBuf) {
        if file.is_absolute() {
            return self.survey.gaps.add(&file, Cause::Elsewhere, 1);
        }
        let path = self.request.folder.join(&file);
        let read = || std::fs::read_to_string(&path).ok();
        let Some(text) = self.request.edited.get(&file).cloned().or_else(read) else {
            return;
        };
        let canonical = path.canonicalize().unwrap_or_default();
        if let Some(earlier) = self.seen.get(&canonical) {
            return self.survey.loaded.extend_from_within(earlier.clone());
        }
        let first = self.survey.loaded.len();
        self.survey.loaded.push(file.clone());
        self.seen.insert(canonical.clone(), first..first);
        let Ok(mut syntax) = parse::file(&text) else {
            return self.survey.gaps.add(&file, Cause::Unparsed, 1);
        };
        if let Some((_, is_annotated)) = self.in_force(&mut syntax.attrs) {
            let enter = |at: &mut Position| {
                at.paths = file.with_file_name("");
                (at.file, at.modules, at.is_annotated) = (file.clone(), modules, is_annotated);
            };
            self.within(enter, |walk| walk.visit_file_mut(&mut syntax));
            let tokens = parse::tokens(&text).unwrap_or_default();
            self.survey.callers.note_addresses(tokens);
            self.survey.files.insert(file, SourceFile { text, syntax });
            self.seen.insert(canonical, first..self.survey.loaded.len());
        }
    }

    /// The attributes of an item that is compiled, and whether an annotation has charge of it.
    fn in_force(&self, attributes: &mut Vec<Attribute>) -> Option<(Vec<Meta>, bool)> {
        let conditions = self.request.conditions;
        let is_annotation = |attribute: &Attribute| is_annotation(attribute, &self.survey.facts);
        // An annotation under a false condition would keep lazy statics from being charged.
        attributes.retain(|attribute| {
            !is_annotation(attribute)
                || !conditions
                    .in_force(std::slice::from_ref(attribute))
                    .is_empty()
        });
        let in_force = conditions.in_force(attributes);
        let is_annotated = self.at.is_annotated || attributes.iter().any(is_annotation);
        conditions
            .keep(&in_force)
            .then_some((in_force, is_annotated))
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
        visibility: &Visibility,
    ) {
        let Some((in_force, is_annotated)) = self.in_force(attributes) else {
            return;
        };
        let (name, start) = (
            signature.ident.unraw().to_string(),
            signature.fn_token.span.start(),
        );
        let first = attributes
            .first()
            .map_or(start, |first| first.pound_token.span.start());
        let caller = self.caller(signature, Some(body), visibility, is_annotated);
        self.survey.functions.extend((!is_annotated).then(|| Found {
            caller,
            file: self.at.file.clone(),
            start,
            lines: first.line.min(start.line)..=body.brace_token.span.close().end().line,
            scope: self.at.scope.clone(),
            name: name.clone(),
            is_test: in_force.iter().any(marks_a_test),
            shape: Shape::of(&in_force, signature, body),
            can_be_wrapped: Function::new(attributes, signature, body).can_be_wrapped(),
        }));
        let enter = |at: &mut Position| {
            at.scope.enter_function(&name);
            at.is_annotated = is_annotated;
        };
        self.within(enter, |walk| walk.visit_block_mut(body));
    }

    fn caller(
        &mut self,
        signature: &mut Signature,
        body: Option<&mut Block>,
        visibility: &Visibility,
        is_annotated: bool,
    ) -> usize {
        let name = signature.ident.unraw().to_string();
        let owner = self.at.scope.owner.as_ref().map(|it| &*it.name);
        // Whoever calls a constructor names its type, and a copy is of a type that was in reach.
        if owner.is_none() || signature.receiver().is_some() && name != "clone" {
            let result = signature.output.to_token_stream();
            (self.survey.callers.types).relate(name.clone(), owner, result);
        }
        let is_typed = |input: &&FnArg| matches!(input, FnArg::Typed(_));
        let parameters = signature.inputs.iter().filter(is_typed);
        let (generics, conditions) = (&signature.generics, &signature.generics.where_clause);
        self.survey.callers.all.push(Caller {
            mentions: names_in(quote!(#generics #conditions #(#parameters)* #body), owner),
            name,
            owner: self.at.scope.owner.clone(),
            is_public: matches!(visibility, Visibility::Public(_)),
            calls: body.map_or_else(Calls::default, |body| Calls::of(signature, body)),
        });
        self.survey.is_annotated.push(is_annotated);
        self.survey.is_annotated.len() - 1
    }

    /// Notes the functions and the modules among tokens that are not parsed.
    fn out_of_reach(&mut self, tokens: TokenStream, cause: Cause) {
        let tokens = Vec::from_iter(tokens);
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [TokenTree::Group(group), ..] => self.out_of_reach(group.stream(), cause),
                // Not the type `fn(…)`.
                [
                    TokenTree::Ident(word),
                    name @ (TokenTree::Ident(_) | TokenTree::Punct(_)),
                    rest @ ..,
                ] if word == "fn" && body_of(rest).is_some() => {
                    for target in [Target::Free, Target::Associated] {
                        let code = body_of(rest).unwrap_or_default();
                        (self.survey.callers).note_hidden(target(name.to_string()), code);
                    }
                    self.gap(cause, word.span());
                }
                [TokenTree::Ident(word), rest @ ..] => {
                    self.survey.may_hide_files |=
                        word == "include" || word == "mod" && body_of(rest).is_none();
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
            Err(_) => {
                self.survey.may_hide_files |= !call.tokens.to_string().contains("OUT_DIR");
                self.gap(Cause::Generated, call.bang_token.span);
            }
        }
    }
}

/// The block that comes before any `;`.
fn body_of(signature: &[TokenTree]) -> Option<TokenStream> {
    signature.iter().find_map(|token| match token {
        TokenTree::Punct(mark) if mark.as_char() == ';' => Some(None),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            Some(Some(group.stream()))
        }
        _ => None,
    })?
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
        let types = &mut self.survey.callers.types;
        match &*item {
            Item::Struct(it) => types.define(it.ident.to_string(), it.fields.to_token_stream()),
            Item::Enum(it) => {
                let fields = it.variants.iter().map(|variant| &variant.fields);
                types.define(it.ident.to_string(), quote!(#(#fields)*));
            }
            Item::Type(ItemType { ident, ty, .. })
            | Item::Static(ItemStatic { ident, ty, .. })
            | Item::Const(ItemConst { ident, ty, .. }) => {
                types.relate(ident.to_string(), None, ty.to_token_stream());
            }
            _ => {}
        }
        let (attributes, defined) = match item {
            Item::Fn(f) => return self.function(&mut f.attrs, &mut f.sig, &mut f.block, &f.vis),
            Item::Use(import) => return self.visit_item_use_mut(import),
            Item::Verbatim(tokens) => return self.out_of_reach(tokens.clone(), Cause::Unparsed),
            Item::Struct(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Union(item) => (&mut item.attrs, Some(&item.ident)),
            Item::Trait(item) => {
                self.survey.homes.add(&item.ident, &self.at.scope);
                (self.survey.callers.traits).insert(item.ident.unraw().to_string());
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
        let Some((attributes, is_annotated)) = self.in_force(attributes) else {
            return;
        };
        let owner = match &*item {
            Item::Impl(block) if is_global_allocator(block) => return,
            Item::Impl(block) => Some(Owner::of_impl(block)),
            Item::Trait(item) => Some(Owner::of_trait(item)),
            _ => None,
        };
        if let (Item::Impl(block), Some(owner)) = (&*item, &owner) {
            let (generics, conditions) = (&block.generics, &block.generics.where_clause);
            let bounds = quote!(#generics #conditions);
            (self.survey.callers.types).relate(owner.name.clone(), None, bounds);
        }
        if let Item::Macro(item) = item {
            let tokens = &item.mac.tokens;
            match &item.ident {
                Some(name) => {
                    self.macros.push((name.to_string(), tokens.clone()));
                    (self.survey.callers)
                        .note_hidden(Target::Macro(name.to_string()), tokens.clone());
                }
                None => self.calls_item_macro = true,
            }
        }
        let enter = |at: &mut Position| {
            at.scope.enter_owner(owner);
            at.is_annotated = is_annotated;
        };
        self.within(enter, |walk| match item {
            Item::Mod(module) => walk.module(module, &attributes),
            _ => visit_mut::visit_item_mut(walk, item),
        });
    }

    fn visit_use_rename_mut(&mut self, import: &mut UseRename) {
        if SPELLINGS.iter().any(|name| import.ident == name) {
            (self.survey.facts.annotations).insert(import.rename.to_string());
        }
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(f) => self.function(&mut f.attrs, &mut f.sig, &mut f.block, &f.vis),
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
            }) => self.function(attrs, sig, body, &Visibility::Inherited),
            TraitItem::Fn(f) => _ = self.caller(&mut f.sig, None, &Visibility::Inherited, false),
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
