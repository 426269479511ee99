//! Walks an annotated item and picks what to wrap.
//!
//! A nested item with an annotation of its own is left for that annotation to expand. The exception
//! is a bare `#[cost_centre]` inside a `mod`, where the name may not be in scope: the walker removes
//! it and does its work.

use proc_macro2::{Span, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, ExprCall, ExprMethodCall, ImplItemFn, Item, ItemImpl, ItemMod, Macro,
    TraitItemFn,
};

use crate::annotation::{self, Annotation, Wishes};
use crate::syntax::{attributes, ends_in, keyword_span};
use crate::{Build, Function, imports, lazy, values};

pub const NO_BODY: &str = "a function without a body cannot be a cost centre; \
    annotate its implementations";
pub const WRONG_ITEM: &str =
    "`#[cost_centre]` goes on a function, an `impl`, a `trait`, an inline `mod` or a lazy static";
const NOT_LAZY: &str = "only a lazy static has work to charge; \
    expected `LazyLock::new(…)` or `Lazy::new(…)` with a closure or a function's name";
const NOT_INLINE: &str = "`#[cost_centre]` cannot see into a module in another file; \
    annotate the items there";
const NAMED_CONTAINER: &str = "only a function or a lazy static takes a `name`; \
    put it on the functions inside";
const NO_ARGUMENTS: &str = "only a function has arguments to record; put `values` on one";

/// What the annotations round the current node ask for.
#[derive(Clone, Copy, PartialEq)]
enum Coverage {
    Nothing,
    /// In an annotated function.
    LazyStatics,
    /// In an annotated `impl`, `trait` or `mod`.
    Everything,
}

/// What an item's own annotation asks for.
enum Claim {
    Asked(Wishes),
    Skipped,
    /// It has none, so the coverage decides.
    Inherited,
}

pub struct Walker {
    build: Build,
    coverage: Coverage,
    /// False for a source rewriter, which leaves annotations to the macro.
    expands_annotations: bool,
    in_module: bool,
    annotations_removed: usize,
    pub errors: Vec<Error>,
}

impl Walker {
    pub fn new(build: Build) -> Self {
        Self {
            build,
            coverage: Coverage::Nothing,
            expands_annotations: true,
            in_module: false,
            annotations_removed: 0,
            errors: Vec::new(),
        }
    }

    /// Whether the walked tree may differ from the user's tokens.
    pub fn has_edited(&self) -> bool {
        self.build == Build::Profiled || self.annotations_removed > 0
    }

    /// Walks `item`, which has the annotation `own`, if any.
    pub fn item(&mut self, item: &mut Item, own: Option<Annotation>) {
        let Some(own) = self.claim(attributes(item), own) else {
            return;
        };
        let coverage = match item {
            Item::Impl(block) if is_global_allocator(block) => Coverage::Nothing,
            Item::Impl(_) | Item::Trait(_) | Item::Mod(_) => {
                self.coverage_inside(&own, Coverage::Everything)
            }
            _ => self.coverage_inside(&own, Coverage::LazyStatics),
        };
        // `other_item` rewrites a `lazy_static!`, with its chosen name; a visit would do so twice.
        if !matches!(item, Item::Macro(_)) {
            self.covering(coverage, |walker| visit_mut::visit_item_mut(walker, item));
        }
        match item {
            Item::Fn(f) => self.function(Function::new(&f.attrs, &mut f.sig, &mut f.block), own),
            _ if matches!(own, Claim::Skipped) => {}
            _ => self.other_item(item, own),
        }
    }

    /// Walks `method`, which has the annotation `own`, if any.
    pub fn method(&mut self, method: &mut ImplItemFn, own: Option<Annotation>) {
        let Some(own) = self.claim(Some(&mut method.attrs), own) else {
            return;
        };
        self.function_and_body(
            Function::new(&method.attrs, &mut method.sig, &mut method.block),
            own,
        );
    }

    /// Settles which annotation applies to an item. `None` leaves the item to one that is still on it.
    fn claim(
        &mut self,
        attributes: Option<&mut Vec<Attribute>>,
        mut own: Option<Annotation>,
    ) -> Option<Claim> {
        if let Some(attributes) = attributes {
            while self.in_module
                && let Some(parsed) = annotation::take_bare(attributes)
            {
                self.annotations_removed += 1;
                own = Some(parsed.unwrap_or_else(|error| {
                    self.errors.push(error);
                    Annotation::Skip
                }));
            }
            if attributes.iter().any(annotation::is_annotation) {
                return None;
            }
        }
        Some(match own {
            Some(Annotation::Wrap(wishes)) => Claim::Asked(wishes),
            Some(Annotation::Skip) => Claim::Skipped,
            None => Claim::Inherited,
        })
    }

    fn coverage_inside(&self, own: &Claim, when_asked: Coverage) -> Coverage {
        match own {
            Claim::Skipped => Coverage::Nothing,
            Claim::Asked(_) if self.coverage != Coverage::Everything => when_asked,
            _ => self.coverage,
        }
    }

    fn covering(&mut self, coverage: Coverage, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.coverage, coverage);
        walk(self);
        self.coverage = outer;
    }

    fn function_and_body(&mut self, function: Function, own: Claim) {
        let coverage = self.coverage_inside(&own, Coverage::LazyStatics);
        self.covering(coverage, |walker| walker.visit_block_mut(function.body));
        self.function(function, own);
    }

    fn function(&mut self, function: Function, own: Claim) {
        let wishes = match (own, function.obstacle()) {
            (Claim::Asked(wishes), None) => wishes,
            (Claim::Asked(_), Some(obstacle)) => {
                return self.error(obstacle.span, obstacle.reason);
            }
            (Claim::Inherited, None) if self.coverage == Coverage::Everything => Wishes::default(),
            _ => return,
        };
        let sites = values::sites(function.signature, &wishes).unwrap_or_else(|error| {
            self.errors.push(error);
            TokenStream::new()
        });
        if self.build == Build::Profiled {
            function.wrap_with_sites(wishes.name.as_ref(), sites);
        }
    }

    fn other_item(&mut self, item: &mut Item, own: Claim) {
        let Claim::Asked(Wishes { name, values }) = own else {
            if self.rewrites_lazy_statics() {
                lazy::charge_item(item, None);
            }
            return;
        };
        if let Some(argument) = values.first() {
            self.error(argument.span(), NO_ARGUMENTS);
        }
        let is_lazy = match self.build {
            Build::Profiled => lazy::charge_item(item, name.as_ref()),
            Build::Plain => lazy::charge_item(&mut item.clone(), None),
        };
        match item {
            _ if is_lazy => {}
            Item::Static(item) => self.error(item.ident.span(), NOT_LAZY),
            Item::Mod(item) if item.content.is_none() => self.error(item.ident.span(), NOT_INLINE),
            Item::Impl(_) | Item::Trait(_) | Item::Mod(_) => {
                if let Some(name) = name {
                    self.error(name.span(), NAMED_CONTAINER);
                }
            }
            _ => self.error(keyword_span(item), WRONG_ITEM),
        }
    }

    fn rewrites_lazy_statics(&self) -> bool {
        self.build == Build::Profiled && self.coverage != Coverage::Nothing
    }

    fn error(&mut self, span: Span, message: &str) {
        self.errors.push(Error::new(span, message));
    }
}

impl VisitMut for Walker {
    fn visit_item_mut(&mut self, item: &mut Item) {
        self.item(item, None);
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut ImplItemFn) {
        self.method(method, None);
    }

    fn visit_trait_item_fn_mut(&mut self, method: &mut TraitItemFn) {
        match (
            self.claim(Some(&mut method.attrs), None),
            &mut method.default,
        ) {
            (Some(own), Some(body)) => {
                self.function_and_body(Function::new(&method.attrs, &mut method.sig, body), own);
            }
            (Some(Claim::Asked(_)), None) => self.error(method.sig.ident.span(), NO_BODY),
            _ => {}
        }
    }

    fn visit_item_mod_mut(&mut self, module: &mut ItemMod) {
        let removed_before = self.annotations_removed;
        let outer = std::mem::replace(&mut self.in_module, self.expands_annotations);
        visit_mut::visit_item_mod_mut(self, module);
        self.in_module = outer;
        if self.annotations_removed > removed_before {
            imports::excuse(module);
        }
    }

    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        if self.rewrites_lazy_statics() {
            lazy::charge_get_or_init(call);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        visit_mut::visit_expr_call_mut(self, call);
        if self.rewrites_lazy_statics() {
            lazy::charge_get_or_init_by_path(call);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if self.rewrites_lazy_statics() {
            lazy::charge_lazy_static(call, None);
        }
    }
}

/// Charges the lazy statics in an item to `MAIN;CAF`, but for those under an annotation.
pub fn charge_lazy_statics(item: &mut Item) {
    let mut walker = Walker {
        coverage: Coverage::LazyStatics,
        expands_annotations: false,
        ..Walker::new(Build::Profiled)
    };
    walker.item(item, None);
}

/// An allocator runs inside the recorder's own hook, where no centre may be entered.
pub fn is_global_allocator(block: &ItemImpl) -> bool {
    let implemented = block.trait_.as_ref();
    implemented.is_some_and(|(path, _)| ends_in(path, &["GlobalAlloc"]))
}
